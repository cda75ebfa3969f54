"""Destroying a note, a session, a string or a whole project everywhere in the store.

Every step is safe to repeat. Markers come first, so that a hook running meanwhile does not store the thing again.
"""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from mnemark.core import files
from mnemark.core.caller import Caller
from mnemark.core.errors import Excluded, NotFound, Refused
from mnemark.core.limits import NOTE_BYTES, QUERY_CHARACTERS
from mnemark.core.paths import slug
from mnemark.features.notes.service import name_for
from mnemark.features.purge.erase import SHORTEST_BYTES, Needles, files_under, has_table, rewrite_database, scrub_tables
from mnemark.features.purge.store_files import Purged, documents_holding, finish, scrubbed, sweep
from mnemark.journal import purging
from mnemark.notes.frontmatter import Document
from mnemark.notes.model import INDEX_FILE, Layer, LayerName, Note
from mnemark.notes.parsing import parse_note
from mnemark.notes.records import (
    Records,
    database_path,
    purge_note_records,
    purge_project_records,
    purge_session_records,
)
from mnemark.notes.writer import NoteWriter, new_id
from mnemark.search.trace import session_named
from mnemark.session.catch_up import catch_up_latest
from mnemark.session.workspace import Workspace
from mnemark.store.home import Home
from mnemark.store.purge_markers import PURGED

_TELLING_CHARACTERS = 20  # a shorter name or description may be an everyday phrase, which must stay in the history


def purge_text(workspace: Workspace, text: str) -> Purged:
    writer, result = NoteWriter(workspace.catalog), Purged()
    workspace.caller.require_user("purge")
    text = text.strip()
    if len(text.encode(errors="replace")) < SHORTEST_BYTES or len(text) > QUERY_CHARACTERS or text in PURGED:
        limits = f"at least {SHORTEST_BYTES} bytes and at most {QUERY_CHARACTERS:,} characters"
        raise Refused("schema-invalid", f"Give a string of {limits}; a shorter one would match by chance.")
    with writer.writing():
        workspace.journal.purged.add("string", text)
        needles, old_names = Needles([text]), []
        layers = _outside_layers(workspace)
        for folder in (str(workspace.home.notes), *(layer.folder for layer in layers if layer.writable)):
            for path in [path for path in files_under(folder) if path.lower().endswith(".md")]:
                if os.path.islink(path) and folder != str(workspace.home.notes):
                    continue  # a cloned repository's link could lead anywhere
                is_named_after = _is_named_after(path, needles)
                if scrubbed(path, needles, result) and is_named_after:
                    old_names.append(os.path.basename(path)[:-3])
                    result.changed[-1] = _renamed(path)
        needles = Needles([text, *old_names])
        for path in files_under(str(workspace.home.notes)) if old_names else ():
            if os.path.basename(path) == INDEX_FILE:
                scrubbed(path, needles, result)
        sweep(workspace, needles, partial(scrub_tables, needles=needles), result)
    finish(writer, needles.spellings, [str(workspace.home.path), *(layer.folder for layer in layers)], result)
    return result


def purge_note(workspace: Workspace, reference: str) -> Purged:
    """With its versions, its deliveries and its text in this project's history so far. The words stay free to use."""
    writer, result = NoteWriter(workspace.catalog), Purged()
    workspace.caller.require_user("purge")
    with writer.writing():
        note = workspace.catalog.find(reference)
        layer = workspace.catalog.layer_of(note)
        if not layer.writable:
            raise Refused("read-only", f"{layer.folder} is attached read-only. Delete {note.path} yourself.")
        needles = Needles(_texts_of(writer, note, layer))
        catch_up_latest(workspace)
        workspace.journal.purged.add_notes([note.id], "" if layer.name == LayerName.GLOBAL else workspace.project.id)

        def forget_rows(db: sqlite3.Connection) -> None:
            if has_table(db, "versions"):
                purge_note_records(db, workspace, note)
            if has_table(db, "deliveries"):
                purging.forget_note(db, note.id, note.file_name, needles.are_in)

        def forget_history(db: sqlite3.Connection) -> None:
            forget_rows(db)
            if has_table(db, "events"):
                workspace.journal.purged.add_note_words(needles.texts, purging.events_where(db, needles.are_in))
                scrub_tables(db, needles)

        def is_foreign(path: str) -> bool:
            return path.startswith(str(workspace.home.journals)) and not path.startswith(str(workspace.journal_path))

        # The file goes last: until then, a purge that was cut short can be run again.
        sweep(workspace, needles, forget_history, result, within=lambda path: not is_foreign(path))
        if layer.name in (LayerName.GLOBAL, LayerName.ATTACHED):  # other projects may have been given it
            sweep(workspace, Needles([]), forget_rows, result, traces=[note.id], within=is_foreign)
        for copy in workspace.catalog.with_id(note.id):
            if copy.folder == note.folder:
                writer.destroy(copy)
                result.deleted.append(copy.path)
    finish(writer, needles.spellings, [layer.folder], result, only_here=True)
    return result


def purge_session(workspace: Workspace, reference: str) -> Purged:
    writer, result = NoteWriter(workspace.catalog), Purged()
    workspace.caller.require_user("purge")
    with writer.writing():
        try:
            session = session_named(workspace.journal, reference).id
        except NotFound:
            if not workspace.projects.of_session(reference):
                raise
            session = reference  # another project's, or only in a backup
        workspace.journal.purged.add("session", session)

        def forget_rows(db: sqlite3.Connection) -> None:
            if has_table(db, "events"):
                purging.forget_session(db, session)
            if has_table(db, "items"):
                purge_session_records(db, session)

        sweep(workspace, Needles([]), forget_rows, result, traces=[session])
        from_it = workspace.catalog.mentioning(session)
        result.remaining += [note.path for note in from_it] + documents_holding(workspace, [session])
    finish(writer, [], [], result)
    return result


def purge_project(home: Home, reference: str, caller: Caller) -> Purged:
    """It takes no open workspace, because the project to be rid of is often one that has just been excluded."""
    caller.require_user("purge")
    with Workspace.even_if_excluded(reference, home, caller) as workspace:
        writer, result = NoteWriter(workspace.catalog), Purged()
        with writer.writing():
            sessions = workspace.projects.sessions(workspace.project)
            notes = workspace.catalog.notes(layers=[LayerName.PROJECT])
            workspace.journal.purged.add("session", *{*sessions, *(known.id for known in workspace.journal.sessions())})
            workspace.journal.purged.add_notes([note.id for note in notes], workspace.project.id)
            owners = list(workspace.projects.identity(workspace.project).ids)
            if rewrite_database(database_path(workspace), partial(_forget_records, owners), workspace.lock_timeout):
                result.changed.append(database_path(workspace))
            result.deleted += files_under(str(workspace.notes_folder))
            for path in result.deleted:  # the folder may be a link, which is not followed below
                files.remove(path)
            files.remove_tree(workspace.notes_folder)
        workspace.close()
        result.deleted += [
            path for path in files_under(str(home.journals)) if path.startswith(str(workspace.journal_path))
        ]
        for path in result.deleted:
            files.remove(path)
        workspace.reopen()
        finish(writer, [], [], result)
    return result


def _forget_records(projects: Sequence[str], db: sqlite3.Connection) -> None:
    for project in projects if has_table(db, "snapshots") else ():
        purge_project_records(db, project)


def _texts_of(writer: NoteWriter, note: Note, layer: Layer) -> list[str]:
    """The body and description of every version of a note."""
    with Records(writer.catalog.store) as records:
        texts = records.past_texts(note)
    versions = [note, *(parse_note(layer, note.path, text.encode(), 0) for text in texts)]
    descriptions = {version.description.rstrip("…") for version in versions}
    said = {version.body for version in versions} | {text for text in descriptions if len(text) >= _TELLING_CHARACTERS}
    # What another note also says is that note's too, and stays.
    return [text for text in said if not writer.catalog.is_said_elsewhere(text, note)]


def _outside_layers(workspace: Workspace) -> list[Layer]:
    """Every project's team and attached folders."""
    layers = list(workspace.catalog.layers)
    for project in workspace.projects.all():
        try:
            with workspace.of_project(project) as other:
                layers += other.catalog.layers
        except Excluded:
            continue
    return list(
        {layer.folder: layer for layer in layers if layer.name in (LayerName.TEAM, LayerName.ATTACHED)}.values()
    )


def _is_named_after(path: str, needles: Needles) -> bool:
    """A name made from a note's first words can hold the string, or its start. One that only resembles it does not."""
    name, slugged = os.path.basename(path)[:-3].lower(), slug(needles.texts[0])
    if os.path.basename(path) == INDEX_FILE or not slugged:
        return False
    try:
        description = str(Document(files.read_text(path, NOTE_BYTES)).fields().get("description", ""))
    except (OSError, Refused):
        description = ""
    made = name_for(description)
    is_made = made in (name, name.rstrip("0123456789").removesuffix("-"))
    return slugged[:_TELLING_CHARACTERS] in name or (is_made and made != name_for(needles.scrub(description)))


def _renamed(path: str) -> str:
    renamed = os.path.join(os.path.dirname(path), f"note-{new_id()}.md")
    files.replace(path, renamed)
    with suppress(Refused):
        data = files.read_bytes(renamed, NOTE_BYTES)
        document = Document(files.decode(data))
        document.update({"name": os.path.basename(renamed)[:-3]})
        files.write_atomically(renamed, files.encode_edit(str(document), data, renamed))
    return renamed
