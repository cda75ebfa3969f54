"""Keeping a project's memory true: the inbox, promotion, snapshots, sources, pruning and purging."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mnemark.core.errors import Excluded, Refused
from mnemark.core.message import Message
from mnemark.features.inbox import items as kinds
from mnemark.features.inbox import promote as promotion
from mnemark.features.inbox import scan as scanning
from mnemark.features.inbox.findings import conflict_item, duplicate_item
from mnemark.features.inbox.items import Item, Ruling, Side
from mnemark.features.inbox.promote import Promoted
from mnemark.features.inbox.queue import Inbox
from mnemark.features.notes.service import Notes
from mnemark.features.notes.snapshots import Snapshots
from mnemark.features.purge import prune as pruning
from mnemark.features.purge import targets
from mnemark.features.purge.store_files import Purged
from mnemark.journal.events import Event
from mnemark.notes import citation_check
from mnemark.notes.citation_check import Citation
from mnemark.notes.model import GLOBAL, PROJECT, Note
from mnemark.notes.note_types import DEFAULT_TYPE, note_types, type_of
from mnemark.notes.versions import Version
from mnemark.session.catch_up import catch_up
from mnemark.session.workspace import Workspace
from mnemark.text.clipping import one_line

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


class Upkeep:
    """Notes are named by name, id or path. Failures raise MnemarkError.

    `snapshots` has `create`, `recent`, `get` and `restore`. Every change through `NoteStore` takes one by itself.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.notes = Notes(workspace)
        self.snapshots = Snapshots(self.notes.writer)
        self._inbox = Inbox(self.notes)

    # The inbox

    def inbox(self) -> list[Item]:
        """Everything that waits for a ruling, the most pressing kind first."""
        return self._inbox.items()

    def rule(self, item_id: str, verdict: str) -> Ruling:
        """Carry out one of an item's `verdicts`, after a snapshot. It is remembered until a side changes."""
        return self._inbox.rule(item_id, verdict)

    def undo(self, ruling_id: str = "") -> Ruling:
        """Undo a ruling, by its id or its item's; by default the latest. The item returns to the inbox."""
        return self._inbox.undo(ruling_id)

    def rulings(self, limit: int = 20) -> list[Ruling]:
        """The newest first."""
        return self._inbox.rulings(limit)

    def scan(self, layer: str = "") -> scanning.Scan:
        """Compare the notes with each other, with no model. Sure duplicates and clashes are queued."""
        return scanning.scan(self._inbox, layer)

    # Adding to the inbox. Each call is safe to repeat, and returns None if the same thing was ruled on before.
    # Texts are redacted first. An item lapses when one of its notes changes or is retired.

    def propose_note(
        self,
        text: str,
        *,
        quote: str = "",
        type: str = DEFAULT_TYPE,
        name: str = "",
        description: str = "",
        source: dict[str, str] | None = None,
        supersedes: Sequence[str] = (),
        topic: str = "",
    ) -> Item | None:
        """Offer a note, which is written only if accepted, and then archives the notes that it `supersedes`.

        The caller has verified `quote`. `source` is the note's: `said_by`, `session`, `record`.
        """
        if not text.strip():
            raise Refused("schema-invalid", "A note needs some text.")
        old = [self._find(reference) for reference in supersedes]
        gist, names = one_line(description or text, 200), ", ".join(note.name for note in old)
        replacing = Message("A proposed note in place of {names}: {text}", names=names, text=gist)
        return self._inbox.queue(
            kinds.PROPOSAL,
            replacing if old else Message("A proposed note: {text}", text=gist),
            Side("proposed", text.strip()),
            Side("quote", quote) if quote else None,
            type=type_of(type, note_types(self.workspace.config)).name,
            name=name,
            description=description,
            topic=topic,
            source=source or {"said_by": "agent"},
            supersedes=[note.id for note in old],
            superseded_texts=[note.body for note in old],
        )

    def flag_conflict(self, older: str, newer: str, reason: str = "") -> Item | None:
        """Two notes contradict each other. Both stay in use; `conflicts_with` in the newer would hide the older."""
        item = conflict_item(self.workspace, *self._pair(older, newer), reason)
        return self._inbox.queue(item.kind, item.summary, item.left, item.right)

    def flag_duplicate(self, older: str, newer: str, reason: str = "") -> Item | None:
        item = duplicate_item(self.workspace, *self._pair(older, newer), reason)
        return self._inbox.queue(item.kind, item.summary, item.left, item.right)

    def flag_outdated(self, reference: str, reason: str) -> Item | None:
        note = self._find(reference)
        summary = Message("{name} may be out of date: {why}", name=note.name, why=one_line(reason, 200))
        return self._inbox.queue(kinds.OUTDATED, summary, Side.of(note), Side("why", reason))

    # One note

    def confirm(self, reference: str) -> Note:
        """The note still holds: it is no longer stale, and what it cites is fingerprinted as it is now."""
        return self.notes.confirm(reference)

    def citations(self, note: Note | str) -> list[Citation]:
        """Each citation with its `state` in this working tree: valid, changed, missing or unchecked."""
        return citation_check.check(self.workspace, self._find(note) if isinstance(note, str) else note)

    def versions(self, reference: Note | str) -> list[Version]:
        """The note's file before each change, the newest first. `snapshots.restore(v.snapshot, [id])` restores one."""
        return self.snapshots.versions(self._find(reference))

    def lineage(self, reference: str) -> list[Note]:
        """The chain of supersession that a note is part of, oldest first."""
        return self.notes.lineage(reference)

    def source(self, reference: Note | str, window: int = 8) -> Source:
        """Up to `window` events around the one that a note came from."""
        note = self._find(reference)
        source = Source(note, self.notes.writer.is_hand_edited(note))
        session, record = (str(note.source.get(key, "")) for key in ("session", "record"))
        bound = self.workspace.projects.of_session(session) if note.layer == GLOBAL else None
        try:
            # A global note may have been said in another project, whose history is the user's to read.
            is_elsewhere = bound and not self.workspace.caller.is_agent
            workspace = self.workspace.of_project(bound[0]) if bound and is_elsewhere else self.workspace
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
            if workspace is not self.workspace:
                workspace.close()
        return source

    def promote(self, references: Sequence[str], target: str = GLOBAL, *, dismiss: bool = False) -> list[Promoted]:
        """Move notes to `global` memory or add them to `agents-md`. For an agent, `global` only proposes them.

        `dismiss` withdraws the proposal instead. If one note is refused, none is promoted.
        """
        writer = self.notes.writer
        with writer.writing(operation="pre-promote", description="dismissed" if dismiss else f"to {target}"):
            notes = list({note.id: note for note in map(self.workspace.catalog.find, references)}.values())
            if dismiss:
                proposed = [note for note in notes if note.is_set("global_candidate") and note.layer == PROJECT]
                for note in proposed:
                    writer.update(note, {"global_candidate": None})
                return [Promoted("dismissed" if note in proposed else "already", note, note.path) for note in notes]
            notes = [self._promoted_twin(note) or note for note in notes]
            for note in notes:
                promotion.require_promotable(note, target)
            return [promotion.promote(writer, note, target) for note in notes]

    # Destroying. These are the user's alone.

    def prune(self, days: int = pruning.DEFAULT_DAYS, *, apply: bool = False) -> pruning.Pruned:
        """The archived notes and the snapshots older than `days`. They are deleted only with `apply`."""
        return pruning.prune(self.notes.writer, days, apply)

    def purge_note(self, reference: str) -> Purged:
        """Destroy a note, its versions, and its text wherever the store has it."""
        return targets.purge_note(self.workspace, reference)

    def purge_session(self, reference: str) -> Purged:
        """Destroy a session's history. Notes that came from it stay, and are listed."""
        return targets.purge_session(self.workspace, reference)

    def purge_text(self, text: str) -> Purged:
        """Replace a string with `[purged]` in every project."""
        return targets.purge_text(self.workspace, text)

    def _find(self, reference: Note | str) -> Note:
        if isinstance(reference, Note):
            return reference
        self.notes.writer.refresh()
        return self.workspace.catalog.find(reference)

    def _pair(self, older: str, newer: str) -> tuple[Note, Note]:
        left, right = self._find(older), self.workspace.catalog.find(newer)
        if left.id == right.id:
            raise Refused("schema-invalid", f"{left.file_name} is on both sides. Name two notes.")
        return left, right

    def _promoted_twin(self, note: Note) -> Note | None:
        """The global note that a note gave way to when it was promoted before."""
        successors = self.workspace.catalog.matching(note.text_of("superseded_by")) if note.status != "active" else []
        return next((other for other in successors if other.layer == GLOBAL and other.status == "active"), None)
