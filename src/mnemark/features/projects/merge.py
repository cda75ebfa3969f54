"""Making two projects one."""

import os

from mnemark.core import files
from mnemark.core.database import discard
from mnemark.core.errors import Refused
from mnemark.features.projects.link import require_real
from mnemark.journal.events import Event, EventData, Kind
from mnemark.notes.model import INDEX_FILE, LayerName
from mnemark.notes.parsing import is_archived
from mnemark.notes.writer import NoteWriter
from mnemark.session.workspace import Workspace


def merge(source: Workspace, target: Workspace) -> dict[str, int]:
    """Move `source`'s notes and sessions into `target`, and its checkouts with them. Safe to repeat if cut short."""
    target.caller.require_user("merge projects")
    require_real(source.project, target.project)
    if source.project.id == target.project.id:
        raise Refused("same-project", "Those are already one project. `mnemark project list` shows the others.")
    sessions = source.journal.sessions()
    for session in sessions:
        copy = target.journal.ensure_session(session.id, session.host, session.root)
        target.journal.describe_session(copy, branch=session.branch, head=session.head, window=session.window)
        usage = []
        for position, at, tokens in source.journal.usage(session):
            usage.append(Event(Kind.USAGE, "", EventData(tokens=tokens), at=at))
            usage[-1].position = position
        target.journal.append(copy, [*source.journal.history.of_session(session.id), *usage])
    writer = NoteWriter(target.catalog)
    with writer.writing():
        source.catalog.refresh()
        notes = source.catalog.notes(layers=[LayerName.PROJECT])
        for note in notes:
            origin = source.catalog.layer_of(note)
            writer.move(
                note,
                target.catalog.layer(LayerName.PROJECT),
                {},
                archived=is_archived(origin, note.path),
                origin=origin,
            )
    target.journal.copying.take_bookkeeping(source.journal_path)
    target.projects.mark_merged(source.project, target.project)
    source.discard_caches()
    source.close()
    # Everything is in the target now. A second copy would outlive a purge.
    discard(source.journal_path)
    files.remove(source.notes_folder / INDEX_FILE)
    for folder, _, _ in os.walk(source.notes_folder, topdown=False):
        if not os.listdir(folder):
            os.rmdir(folder)
    return {"notes": len(notes), "sessions": len(sessions)}
