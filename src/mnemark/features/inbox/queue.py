"""The one inbox: what the files show, with what other code has queued, less what has been ruled on."""

import json
import os
from collections.abc import Iterator
from typing import Any

from mnemark.core import clock
from mnemark.core.errors import NotFound, Refused
from mnemark.core.message import Message
from mnemark.features.inbox import findings
from mnemark.features.inbox.items import ACCEPT, DISMISS, MEANINGS, VERDICTS, Item, Ruling, Side, new_item
from mnemark.features.inbox.resolve import carry_out
from mnemark.features.notes.service import Notes
from mnemark.features.notes.snapshots import Snapshots
from mnemark.journal.cleaning import clean_value
from mnemark.notes.model import Note
from mnemark.notes.versions import OF_PROJECT, Records

_SHORTEST_ID = 4
_RULINGS = "SELECT id, item, kind, summary, verdict, at, role, snapshot FROM rulings"


class Inbox:
    def __init__(self, notes: Notes) -> None:
        self.notes = notes
        self.workspace = notes.workspace

    def items(self) -> list[Item]:
        self.notes.writer.refresh()
        return self._items()

    def rule(self, item_id: str, verdict: str) -> Ruling:
        writer = self.notes.writer
        with writer.writing(operation="pre-resolve", description=f"{verdict} on {item_id}"):
            item = self._find(item_id)
            verdict = self._checked(item, verdict)
            records = writer.recording.begin()
            carry_out(self.notes, item, verdict)
            facts = (item.id, item.kind, item.summary, verdict, clock.stamp(), self.workspace.caller.role)
            ruling = Ruling("r" + os.urandom(5).hex(), *facts, writer.recording.id)
            records.execute(
                "INSERT INTO rulings VALUES "
                "(:id, :project, :item, :kind, :summary, :verdict, :at, :role, :snapshot, :note_ids)",
                **ruling.as_dict(),
                note_ids=" ".join(note.id for note in item.notes),
            )
        return ruling

    def undo(self, ruling_id: str = "") -> Ruling:
        with self.notes.writer.writing(operation="pre-restore", description="undoing a ruling"):
            ruling = next((r for r in self.rulings(-1) if ruling_id in ("", r.id, r.item)), None)
            if ruling is None:
                subject = f"There is no ruling {ruling_id[:40]!r}" if ruling_id else "Nothing has been ruled on"
                raise NotFound(f"{subject}. `mnemark review history` lists the rulings.")
            if ruling.role == "user":
                self.workspace.caller.require_user("undo their own ruling")
            Snapshots(self.notes.writer).restore(ruling.snapshot, whole=True)
            with Records(self.workspace) as records:
                records.execute("DELETE FROM rulings WHERE id=:id", id=ruling.id)
        return ruling

    def rulings(self, limit: int) -> list[Ruling]:
        with Records(self.workspace) as records:
            query = f"{_RULINGS} WHERE {OF_PROJECT} ORDER BY rowid DESC LIMIT :limit"
            return [Ruling(*row) for row in records.execute(query, limit=limit)]

    def is_ruled(self, item: Item) -> bool:
        with Records(self.workspace) as records:
            return bool(records.execute("SELECT 1 FROM rulings WHERE item=:item", item=item.id).fetchone())

    def queue(self, kind: str, summary: str, left: Side, right: Side | None = None, **details: Any) -> Item | None:
        """Keep an item until it is ruled on or one of its notes changes. None if it was ruled on before."""
        self.workspace.caller.require_write()
        sides = [side and ({"note": side.note.id} if side.note else vars(side)) for side in (left, right)]
        message = summary.as_json() if isinstance(summary, Message) else None
        stored = {"summary": summary, "message": message, "sides": sides, "details": details}
        data = clean_value(stored, self.workspace.purge_markers())
        item = self._revived(kind, data)
        if item is None or self.is_ruled(item):
            return None
        with Records(self.workspace) as records:
            insert = "INSERT OR REPLACE INTO items VALUES (:id, :project, :at, :kind, :data)"
            records.execute(insert, id=item.id, at=clock.stamp(), kind=kind, data=json.dumps(data, ensure_ascii=False))
        return item

    def _items(self) -> list[Item]:
        found = {item.id: item for item in self._every()}
        return sorted(found.values(), key=lambda item: list(MEANINGS).index(item.kind))

    def _every(self) -> Iterator[Item]:
        with Records(self.workspace) as records:
            ruled = {item for (item,) in records.execute("SELECT item FROM rulings")}
            query = f"SELECT id, project, kind, data FROM items WHERE {OF_PROJECT} ORDER BY rowid"
            rows = records.execute(query).fetchall()
        for item_id, project, kind, data in rows:
            item = self._revived(kind, json.loads(data))
            # A merge of projects changes every id, so it cannot tell there whether a side has changed.
            if item and (item.id == item_id or project != self.workspace.project.id) and not {item_id, item.id} & ruled:
                yield item
        for finder in findings.FINDERS:
            # A clash that is still marked in a file hides a note, so it is listed even if it was ruled on before.
            for item in finder(self.workspace):
                if item.id not in ruled or (finder is findings.conflicts and self._hides(item)):
                    yield item

    def _hides(self, item: Item) -> bool:
        older, newer = item.notes
        hiding = self.workspace.catalog.linking("conflicts_with", older.id)
        return self.workspace.catalog.layer_of(newer).writable and any(note.id == newer.id for note in hiding)

    def _revived(self, kind: str, data: dict[str, Any]) -> Item | None:
        sides = []
        for stored in filter(None, data["sides"]):
            if stored["note"] and not (note := self._active(stored["note"])):
                return None
            sides.append(Side.of(note) if stored["note"] and note else Side(stored["label"], stored["text"]))
        summary = Message.restored(data["summary"], data.get("message"))
        return new_item(self.workspace, kind, summary, *sides, **data["details"])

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

    def _checked(self, item: Item, verdict: str) -> str:
        if verdict in VERDICTS and verdict != DISMISS and ACCEPT in item.verdicts:
            verdict = ACCEPT  # with one side there is only one thing to keep
        if verdict not in item.verdicts:
            raise Refused("schema-invalid", f"The verdicts for {item.id} are {', '.join(item.verdicts)}.")
        if verdict in item.user_only:
            self.workspace.caller.require_user(f"change global memory, with `mnemark review rule {item.id} {verdict}`")
        return verdict
