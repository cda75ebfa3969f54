"""What a session's agent did to notes, and taking just that back."""

from dataclasses import dataclass, field

from mnemark.core.errors import NotFound, Refused
from mnemark.features.notes.snapshots import Snapshots
from mnemark.journal.deliveries import DeliveryKind
from mnemark.notes.model import Note
from mnemark.notes.writer import NoteWriter
from mnemark.session.workspace import Workspace


@dataclass
class NoteChange:
    """`outcomes` and `snapshots` are those of each time that the session saved the note, the oldest first."""

    note: Note
    session: str
    outcomes: list[str] = field(default_factory=list)
    snapshots: list[str] = field(default_factory=list)

    @property
    def is_new(self) -> bool:
        # Repeating an old note that is disputed is reported as a conflict too.
        is_own = self.note.source.get("session") == self.session
        return self.outcomes[0] == "created" or (self.outcomes[0] == "conflict" and is_own)

    @property
    def is_edit(self) -> bool:
        return not self.is_new and "updated" in self.outcomes


class SessionChanges:
    def __init__(self, workspace: Workspace, session: str) -> None:
        self._workspace, self._session = workspace, session
        self._writer = NoteWriter(workspace.catalog)
        self._snapshots = Snapshots(self._writer)

    def all(self) -> list[NoteChange]:
        """The latest first."""
        found: dict[str, NoteChange] = {}
        for delivery in self._workspace.journal.deliveries.of(self._session, DeliveryKind.SAVED):
            for entry in delivery.notes:
                for note in self._workspace.catalog.matching(entry.id)[:1]:
                    change = found.pop(entry.id, NoteChange(note, self._session))
                    found[entry.id] = change
                    change.outcomes.append(entry.why)
                    change.snapshots += filter(None, [delivery.snapshot])
        return list(found.values())[::-1]

    def can_revert(self, change: NoteChange) -> bool:
        return change.note.is_live and (change.is_new or bool(change.is_edit and self._last_edit(change)))

    def revert(self, note_id: str) -> str:
        """Archive a new note and bring back what it replaced, or undo edits. Returns the snapshot that redoes it."""
        catalog = self._workspace.catalog
        with self._writer.writing(operation="pre-restore", description="reverting an agent's change"):
            change = next((each for each in self.all() if each.note.id == note_id), None)
            if change is None or not self.can_revert(change):
                raise Refused("changed-meanwhile", "That note has changed since. Choose among its versions instead.")
            if change.is_new:
                replaced = [old for each in change.note.list_of("supersedes") for old in catalog.matching(each)[:1]]
                self._writer.retire(change.note, "forgotten", {"supersedes": None})
                for old in replaced:
                    if old.text_of("superseded_by") == note_id:
                        self._writer.restore(catalog.find(old.path))
            while change.is_edit and (snapshot := self._last_edit(change)):
                self._snapshots.restore(snapshot)
                change.snapshots.remove(snapshot)
                change.note = catalog.find(note_id)
        return self._writer.recording.id

    def _last_edit(self, change: NoteChange) -> str:
        """The session's snapshot that left the note as it is now, so that nobody's later edit is lost."""
        for snapshot in reversed(change.snapshots):
            try:
                versions = self._snapshots.get(snapshot).versions
            except NotFound:  # pruned
                continue
            if any((v.note_id, v.outcome) == (change.note.id, change.note.checksum) for v in versions):
                return snapshot
        return ""
