"""The one inbox: what the files show, with what other code has queued, less what has been resolved."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from mnemark.core import clock
from mnemark.core.errors import NotFound, Refused
from mnemark.core.message import Message
from mnemark.features.inbox import findings
from mnemark.features.inbox.items import MEANINGS, VERDICTS, Item, ItemKind, Side, Verdict, new_item
from mnemark.features.inbox.resolve import carry_out
from mnemark.features.notes.service import Notes
from mnemark.features.notes.snapshots import Snapshots
from mnemark.journal.cleaning import clean_value
from mnemark.notes.model import Note
from mnemark.notes.note_types import DEFAULT_TYPE, note_types, type_of
from mnemark.notes.records import Records, Resolution
from mnemark.text.clipping import one_line

_SHORTEST_ID = 4


class Inbox:
    def __init__(self, notes: Notes) -> None:
        self.notes = notes
        self.workspace = notes.workspace

    def items(self) -> list[Item]:
        """Everything that waits, the most pressing kind first."""
        self.notes.writer.refresh()
        found = {item.id: item for item in self._every()}
        return sorted(found.values(), key=lambda item: list(MEANINGS).index(item.kind))

    def resolve(self, item_id: str, verdict: str) -> Resolution:
        """Carry out one of an item's `verdicts`, after a snapshot. It is remembered until a side changes."""
        writer = self.notes.writer
        with writer.writing(operation="pre-resolve", description=f"{verdict} on {item_id}"):
            item = self._find(item_id)
            chosen = self._checked(item, verdict)
            records = writer.recording.begin()
            carry_out(self.notes, item, chosen)
            facts = (item.id, item.kind, item.summary, chosen, clock.stamp(), self.workspace.caller.role)
            resolution = Resolution("r" + os.urandom(5).hex(), *facts, writer.recording.id)
            records.add_resolution(resolution, item.notes)
        return resolution

    def undo(self, resolution_id: str = "") -> Resolution:
        """By its id or its item's; by default the latest. The item returns to the inbox."""
        with self.notes.writer.writing(operation="pre-restore", description="undoing a ruling"):
            resolution = next((r for r in self.resolutions(-1) if resolution_id in ("", r.id, r.item)), None)
            if resolution is None:
                subject = f"There is no ruling {resolution_id[:40]!r}" if resolution_id else "Nothing has been ruled on"
                raise NotFound(f"{subject}. `mnemark review history` lists the rulings.")
            if resolution.role == "user":
                self.workspace.caller.require_user("undo their own ruling")
            snapshots = Snapshots(self.notes.writer)
            if not snapshots.was_reversed(resolution.snapshot):
                snapshots.restore(resolution.snapshot, whole=True)
            with Records(self.workspace) as records:
                records.delete_resolution(resolution.id)
        return resolution

    def resolutions(self, limit: int = 20) -> list[Resolution]:
        """The newest first."""
        with Records(self.workspace) as records:
            return records.resolutions(limit)

    def is_resolved(self, item: Item) -> bool:
        with Records(self.workspace) as records:
            return records.is_resolved(item.id)

    # Adding is safe to repeat, and gives None if the same thing was resolved before. Texts are redacted first.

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
        old = [self.notes.get(reference) for reference in supersedes]
        gist, names = one_line(description or text, 200), ", ".join(note.name for note in old)
        replacing = Message("A proposed note in place of {names}: {text}", names=names, text=gist)
        return self.queue(
            ItemKind.PROPOSAL,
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
        item = findings.conflict_item(self.workspace.catalog, *self._pair(older, newer), reason)
        return self.queue(item.kind, item.summary, item.left, item.right)

    def flag_duplicate(self, older: str, newer: str, reason: str = "") -> Item | None:
        item = findings.duplicate_item(self.workspace.catalog, *self._pair(older, newer), reason)
        return self.queue(item.kind, item.summary, item.left, item.right)

    def flag_outdated(self, reference: str, reason: str) -> Item | None:
        note = self.notes.get(reference)
        summary = Message("{name} may be out of date: {why}", name=note.name, why=one_line(reason, 200))
        return self.queue(ItemKind.OUTDATED, summary, Side.of(note), Side("why", reason))

    def queue(self, kind: ItemKind, summary: str, left: Side, right: Side | None = None, **details: Any) -> Item | None:
        """Keep an item until it is resolved, or one of its notes changes or is retired."""
        self.workspace.caller.require_write()
        sides = [side and ({"note": side.note.id} if side.note else vars(side)) for side in (left, right)]
        message = summary.as_json() if isinstance(summary, Message) else None
        stored = {"summary": summary, "message": message, "sides": sides, "details": details}
        data = clean_value(stored, self.workspace.purge_markers())
        item = self._restored_item(kind, data)
        if item is None or self.is_resolved(item):
            return None
        with Records(self.workspace) as records:
            records.put_item(item.id, kind, data)
        return item

    def _pair(self, older: str, newer: str) -> tuple[Note, Note]:
        left, right = self.notes.get(older), self.workspace.catalog.find(newer)
        if left.id == right.id:
            raise Refused("schema-invalid", f"{left.file_name} is on both sides. Name two notes.")
        return left, right

    def _every(self) -> Iterator[Item]:
        with Records(self.workspace) as records:
            resolved, rows = records.resolved_items(), records.items()
        for item_id, project, kind, data in rows:
            item = self._restored_item(ItemKind(kind), data)
            # A merge of projects changes every id, so it cannot tell there whether a side has changed.
            if (
                item
                and (item.id == item_id or project != self.workspace.project.id)
                and not {item_id, item.id} & resolved
            ):
                yield item
        # A clash that is still marked in a file hides a note, so it is listed even if it was resolved before.
        conflicts = findings.conflicts(self.workspace.catalog)
        yield from (item for item in conflicts if item.id not in resolved or self._hides(item))
        yield from (item for item in findings.find_items(self.workspace) if item.id not in resolved)

    def _hides(self, item: Item) -> bool:
        older, newer = item.notes
        hiding = self.workspace.catalog.linking("conflicts_with", older.id)
        return self.workspace.catalog.layer_of(newer).writable and any(note.id == newer.id for note in hiding)

    def _restored_item(self, kind: ItemKind, data: dict[str, Any]) -> Item | None:
        sides = []
        for stored in filter(None, data["sides"]):
            if stored["note"] and not (note := self._active(stored["note"])):
                return None
            sides.append(Side.of(note) if stored["note"] and note else Side(stored["label"], stored["text"]))
        summary = Message.restored(data["summary"], data.get("message"))
        return new_item(self.workspace.catalog, kind, summary, *sides, **data["details"])

    def _active(self, note_id: str) -> Note | None:
        return next(iter(self.workspace.catalog.active(note_id)), None)

    def _find(self, item_id: str) -> Item:
        """By its id, or by a start of it that fits no other."""
        fitting = {}
        for item in self._every():
            if item.id == item_id:
                return item
            if len(item_id) >= _SHORTEST_ID and item.id.startswith(item_id):
                fitting[item.id] = item
        if len(fitting) > 1:
            raise Refused("ambiguous", f"{item_id!r} fits {', '.join(fitting)}. Give more of the id.")
        if fitting:
            return fitting.popitem()[1]
        advice = "It was ruled on, or one side has changed. `mnemark review` lists what waits."
        raise NotFound(f"The inbox has no item {item_id[:40]!r}. {advice}")

    def _checked(self, item: Item, verdict: str) -> Verdict:
        if verdict in VERDICTS and verdict != Verdict.DISMISS and Verdict.ACCEPT in item.verdicts:
            verdict = Verdict.ACCEPT  # with one side there is only one thing to keep
        if verdict not in item.verdicts:
            raise Refused("schema-invalid", f"The verdicts for {item.id} are {', '.join(item.verdicts)}.")
        if verdict in item.user_only:
            self.workspace.caller.require_user(f"change global memory, with `mnemark review rule {item.id} {verdict}`")
        return Verdict(verdict)
