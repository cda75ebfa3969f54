"""The conversation that a note came from."""

from dataclasses import dataclass, field
from typing import Any

from mnemark.core.errors import Excluded
from mnemark.journal.events import Event
from mnemark.notes.model import LayerName, Note
from mnemark.notes.writer import NoteWriter
from mnemark.session.catch_up import catch_up
from mnemark.session.workspace import Workspace

_MOST_EVENTS = 24


@dataclass
class Source:
    """Where a note came from. `events` is the conversation around `origin`; it is empty if that is not kept here.

    `hand_edited` is None for a note that mnemark did not write.
    """

    note: Note
    hand_edited: bool | None
    origin: Event | None = None
    events: list[Event] = field(default_factory=list)

    @property
    def summary(self) -> str:
        edited = " It was edited by hand since." if self.hand_edited else ""
        absent = "" if self.origin else " Its conversation is not on this machine."
        if not self.note.source.get("session"):
            absent = " It came from no recorded conversation."
        return f"{self.note.file_name} was said by: {self.note.said_by or 'not recorded'}.{edited}{absent}"

    def as_dict(self) -> dict[str, Any]:
        return {
            "id": self.note.id,
            "name": self.note.name,
            "said_by": self.note.said_by,
            "hand_edited": self.hand_edited,
            "origin": self.origin and self.origin.seq,
            "events": [event.as_dict() for event in self.events],
        }


def find_source(current: Workspace, note: Note, window: int = 8) -> Source:
    """Up to `window` events around the one that a note came from."""
    source = Source(note, NoteWriter(current.catalog).is_hand_edited(note))
    session, record = (str(note.source.get(key, "")) for key in ("session", "record"))
    bound = current.projects.of_session(session) if note.layer == LayerName.GLOBAL else None
    try:
        # A global note may have been said in another project, whose history is the user's to read.
        is_elsewhere = bound and not current.caller.is_agent
        workspace = current.of_project(bound[0]) if bound and is_elsewhere else current
    except Excluded:
        return source
    try:
        if session:
            catch_up(workspace, session)
        source.origin = workspace.journal.history.first_of_record(session, record)
        if source.origin:
            source.events = workspace.journal.history.around(
                source.origin, (max(1, min(window, _MOST_EVENTS)) - 1) // 2
            )
    finally:
        if workspace is not current:
            workspace.close()
    return source
