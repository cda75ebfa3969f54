"""Destroying a note, a session or a string everywhere in the store. Every step is safe to repeat."""

import json
import os
import shutil
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from mnemark import files
from mnemark.database import discard, is_damage
from mnemark.errors import Excluded, NotFound, Refused
from mnemark.limits import NOTE_BYTES, QUERY_CHARACTERS, SETTINGS_BYTES
from mnemark.notes.frontmatter import Document
from mnemark.notes.history import Records, database_path, stored_folder
from mnemark.notes.model import ATTACHED, INDEX_FILE, TEAM, Layer, Note
from mnemark.notes.parsing import parse_note
from mnemark.notes.service import name_for
from mnemark.notes.store import NoteStore, new_id
from mnemark.paths import slug
from mnemark.purged import PURGED, PurgeMarkers
from mnemark.search.trace import session_named
from mnemark.task.documents import FILE_NAMES
from mnemark.upkeep.scrubbing import (
    SHORTEST_BYTES,
    Needles,
    files_under,
    has_table,
    holds,
    is_database,
    rewrite_database,
    scrub_file,
    scrub_tables,
)
from mnemark.workspace import Workspace

_PAGE_SAFE_CHARACTERS = 16
_TELLING_CHARACTERS = 20  # a shorter name or description may be an everyday phrase, which must stay in the history
# The versions of one note. An id derived from a file's name is the same in every project.
_OF_NOTE = "note_id IN (:id, 'AGENTS.md#' || :id) AND (folder IN (:folder, '') OR note_id NOT LIKE 'h%')"
_Change = Callable[[sqlite3.Connection], None]


@dataclass
class Purged:
    """Paths. `remaining` still hold it, or may, and are not mnemark's to change: the user must see to them."""

    changed: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    remaining: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def purge_text(store: NoteStore, text: str) -> Purged:
    workspace, result = store.workspace, Purged()
    workspace.caller.require_user("purge")
    text = text.strip()
    if len(text.encode(errors="replace")) < SHORTEST_BYTES or len(text) > QUERY_CHARACTERS or text in PURGED:
        limits = f"at least {SHORTEST_BYTES} bytes and at most {QUERY_CHARACTERS:,} characters"
        raise Refused("schema-invalid", f"Give a string of {limits}; a shorter one would match by chance.")
    with store.writing():
        _mark(workspace, "string", [text])
        needles, old_names = Needles([text]), []
        layers = _outside_layers(workspace)
        for folder in (workspace.home.notes, *(layer.folder for layer in layers if layer.writable)):
            for path in [path for path in files_under(folder) if path.lower().endswith(".md")]:
                if os.path.islink(path) and folder != workspace.home.notes:
                    continue  # a cloned repository's link could lead anywhere
                is_named_after = _is_named_after(path, needles)
                if _scrubbed(path, needles, result) and is_named_after:
                    old_names.append(os.path.basename(path)[:-3])
                    result.changed[-1] = _renamed(path)
        needles = Needles([text, *old_names])
        for path in files_under(workspace.home.notes) if old_names else ():
            if os.path.basename(path) == INDEX_FILE:
                _scrubbed(path, needles, result)
        _sweep(workspace, needles, lambda db: None, result)
    _finish(store, needles.spellings, [workspace.home.path, *(layer.folder for layer in layers)], result)
    return result


def purge_note(store: NoteStore, reference: str) -> Purged:
    workspace, result = store.workspace, Purged()
    workspace.caller.require_user("purge")
    with store.writing():
        note = workspace.catalog.find(reference)
        layer = workspace.catalog.layer_of(note)
        if not layer.writable:
            raise Refused("read-only", f"{layer.folder} is attached read-only. Delete {note.path} yourself.")
        needles = Needles(_texts_of(store, note, layer))
        _mark(workspace, "string", needles.texts)
        _mark(workspace, "note", [note.id])

        def forget_rows(db: sqlite3.Connection) -> None:
            if has_table(db, "versions"):
                values = {"id": note.id, "folder": stored_folder(workspace, note.folder)}
                snapshots = f"SELECT snapshot FROM versions WHERE {_OF_NOTE}"
                db.execute(f"UPDATE snapshots SET description='' WHERE id IN ({snapshots})", values)
                db.execute(f"DELETE FROM versions WHERE {_OF_NOTE}", values)
                db.execute("DELETE FROM items WHERE instr(data, ?)", (json.dumps(note.id),))
                db.execute("DELETE FROM rulings WHERE instr(note_ids, ?)", (note.id,))
            if has_table(db, "deliveries"):
                _strike_from_deliveries(db, note)

        # The file goes last: until then, a purge that was cut short can be run again.
        _sweep(workspace, needles, forget_rows, result)
        for copy in workspace.catalog.select("n.id=:id AND n.folder=:folder", {"id": note.id, "folder": note.folder}):
            store.destroy(copy)
            result.deleted.append(copy.path)
    _finish(store, needles.spellings, [workspace.home.path, layer.folder], result)
    return result


def purge_session(store: NoteStore, reference: str) -> Purged:
    workspace, result = store.workspace, Purged()
    workspace.caller.require_user("purge")
    with store.writing():
        try:
            session = session_named(workspace.journal, reference).id
        except NotFound:
            if not workspace.projects.of_session(reference):
                raise
            session = reference  # another project's, or only in a backup
        _mark(workspace, "session", [session])

        def forget_rows(db: sqlite3.Connection) -> None:
            if has_table(db, "events"):
                for table in ("events", "usage"):
                    db.execute(
                        f"DELETE FROM {table} WHERE session IN (SELECT number FROM sessions WHERE id=?)", (session,)
                    )
                for table, column in (("marks", "session"), ("calls", "session"), ("sessions", "id")):
                    db.execute(f"DELETE FROM {table} WHERE {column}=?", (session,))
                # What other sessions were told of this one's task quotes it.
                db.execute("UPDATE deliveries SET text=? WHERE instr(text, ?)", (PURGED, session[:8]))
                db.execute(
                    "UPDATE deliveries SET text=?1 WHERE session IN (SELECT s.id FROM sessions s JOIN events e "
                    "ON e.session=s.number WHERE e.kind='adopted' AND instr(e.data, ?2))",
                    (PURGED, session),
                )
                db.execute("DELETE FROM deliveries WHERE session=?", (session,))
            if has_table(db, "items"):
                theirs = "SELECT id FROM items WHERE instr(data, ?1)"
                db.execute(f"UPDATE rulings SET summary=?2 WHERE item IN ({theirs})", (session, PURGED))
                db.execute(f"DELETE FROM items WHERE id IN ({theirs})", (session,))

        _sweep(workspace, Needles([]), forget_rows, result, traces=[session])
        from_it = workspace.catalog.select("instr(n.meta, :session)", {"session": json.dumps(session)})
        result.remaining += [note.path for note in from_it] + _documents_holding(workspace, [session])
    _finish(store, [], [], result)
    return result


def _texts_of(store: NoteStore, note: Note, layer: Layer) -> list[str]:
    """The body and description of every version of a note."""
    with Records(store.workspace) as records:
        query = f"SELECT text FROM versions WHERE {_OF_NOTE} AND note_id=:id AND text IS NOT NULL"
        folder = stored_folder(store.workspace, note.folder)
        texts = [text for (text,) in records.execute(query, id=note.id, folder=folder)]
    versions = [note, *(parse_note(layer, note.path, text.encode(), 0) for text in texts)]
    descriptions = {version.description.rstrip("…") for version in versions}
    said = {version.body for version in versions} | {text for text in descriptions if len(text) >= _TELLING_CHARACTERS}
    # What another note also says is that note's too, and stays.
    elsewhere = "n.id != :id AND (instr(n.body, :text) OR instr(n.description, :text))"
    return [text for text in said if not store.workspace.catalog.count(elsewhere, {"id": note.id, "text": text})]


def _strike_from_deliveries(db: sqlite3.Connection, note: Note) -> None:
    query = "SELECT number, facts FROM deliveries WHERE instr(facts, ?) OR instr(text, ?)"
    for number, stored in db.execute(query, (json.dumps(note.id), f"- {note.file_name}")).fetchall():
        facts = json.loads(stored)
        facts["notes"] = [shown for shown in facts.get("notes", ()) if shown.get("id") != note.id]
        row = (PURGED, json.dumps(facts, ensure_ascii=False), number)
        db.execute("UPDATE deliveries SET text=CASE text WHEN '' THEN '' ELSE ? END, facts=? WHERE number=?", row)


def _mark(workspace: Workspace, kind: str, texts: Sequence[str]) -> None:
    """Markers come first, so that a hook running meanwhile does not store it again."""
    markers: PurgeMarkers = workspace.journal.purged
    for text in texts:
        if not markers.covers(kind, text):
            markers.add(kind, text)


def _sweep(workspace: Workspace, needles: Needles, change: _Change, result: Purged, traces: Sequence[str] = ()) -> None:
    """Every journal, backup, record and log. `traces` give away a damaged database that holds the thing."""
    home = workspace.home
    # These say where things are. They hold no conversation, and the store needs them as they are.
    spared = tuple(os.path.join(home.state, name) for name in ("state.db", "wiring", "sync.json"))
    # A string can straddle two pages, but then one of its ends is whole.
    ends = [
        end
        for text in needles.spellings
        for length in [min(_PAGE_SAFE_CHARACTERS, (len(text) + 1) // 2)]
        for end in (text[:length], text[-length:])
    ]

    def scrub(db: sqlite3.Connection) -> None:
        change(db)
        if needles.texts:
            scrub_tables(db, needles)

    for path in [path for folder in (home.journals, home.state, home.log) for path in files_under(folder)]:
        if path.startswith(spared) or path.endswith(("-wal", "-shm", "-journal", ".lock")) or not os.path.exists(path):
            continue
        if not is_database(path):
            if needles.texts and holds(path, [*ends, "…"]):
                _scrubbed(path, needles, result)
            continue
        try:
            if rewrite_database(path, scrub, workspace.patience):
                result.changed.append(path)
        except sqlite3.DatabaseError as error:
            if not is_damage(error) or path in (workspace.journal_path, database_path(workspace)):
                raise
            if any(os.path.exists(part) and holds(part, [*ends, *traces]) for part in (path, path + "-wal")):
                discard(path)
                result.deleted.append(path)


def _finish(store: NoteStore, texts: Sequence[str], folders: Sequence[str], result: Purged) -> None:
    """Drop every project's caches, write the indexes again, and look at what is really left."""
    workspace = store.workspace
    workspace.discard_caches()
    for name in os.listdir(workspace.home.cache):
        if os.path.isfile(path := os.path.join(workspace.home.cache, name)):
            files.remove(path)
        else:  # sync's copy of its remote
            shutil.rmtree(path, ignore_errors=True)
    for path in files_under(workspace.home.notes):
        if os.path.basename(path).startswith(".mnemark-") and holds(path, texts):
            files.remove(path)  # left by a write that was killed
    store.refresh()
    workspace.close()  # reading a connected database as a plain file would drop its locks
    try:
        for folder in dict.fromkeys(folders):
            result.remaining += [path for path in files_under(folder) if holds(path, texts)]
    finally:
        workspace.reopen()
    result.remaining += _documents_holding(workspace, texts)
    result.changed, result.remaining = sorted(set(result.changed)), sorted(set(result.remaining))


def _documents_holding(workspace: Workspace, texts: Sequence[str]) -> list[str]:
    """The files that `task export` and `promote` write into checkouts, from where they are easily committed."""
    projects = workspace.projects
    roots = {workspace.root, *(root for project in projects.all() for root in projects.folders(project))}
    served = [root for root in roots if root and workspace.config.serves(root)]
    paths = [os.path.join(root, name) for root in served for name in (*FILE_NAMES.values(), "AGENTS.md")]
    return [path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK) and holds(path, texts)]


def _outside_layers(workspace: Workspace) -> list[Layer]:
    """Every project's team and attached folders."""
    layers = list(workspace.catalog.layers)
    for project in workspace.projects.all():
        try:
            with workspace.of_project(project) as other:
                layers += other.catalog.layers
        except Excluded:
            continue
    return list({layer.folder: layer for layer in layers if layer.name in (TEAM, ATTACHED)}.values())


def _scrubbed(path: str, needles: Needles, result: Purged) -> bool:
    try:
        changed = scrub_file(path, needles, SETTINGS_BYTES)
    except (OSError, Refused):
        result.remaining.append(path)
        return False
    result.changed += [path] * changed
    return changed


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
    os.rename(path, renamed)
    try:
        document = Document(files.read_text(renamed, NOTE_BYTES))
        document.update({"name": os.path.basename(renamed)[:-3]})
    except Refused:
        return renamed
    files.write_atomically(renamed, str(document))
    return renamed
