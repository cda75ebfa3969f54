"""Comparing the notes with each other. It catches what never passed a save's check: hand edits, imports, `force`."""

from dataclasses import dataclass, field
from typing import Any

from mnemark.features.inbox.findings import conflict_item, duplicate_item
from mnemark.features.inbox.items import Item
from mnemark.features.inbox.queue import Inbox
from mnemark.notes.catalog import Order, Subset
from mnemark.notes.model import Note
from mnemark.search import similarity

MOST_SCANNED = 300
_MOST_PAIRS = 30


@dataclass
class Scan:
    """`found` are sure enough for the inbox. `pairs`, the older note first, are alike in a way that needs judging."""

    scanned: int = 0
    total: int = 0
    found: list[Item] = field(default_factory=list)
    pairs: list[tuple[Note, Note]] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        pairs = [[{"id": note.id, "name": note.name, "text": note.body} for note in pair] for pair in self.pairs]
        found = [item.as_dict() for item in self.found]
        return {"scanned": self.scanned, "total": self.total, "found": found, "pairs": pairs}


def scan_notes(inbox: Inbox, layer: str = "") -> Scan:
    """Compare the most recently changed notes with all the others. A caller that cannot write queues nothing."""
    catalog, caller = inbox.workspace.catalog, inbox.workspace.caller
    inbox.notes.writer.refresh()
    notes = catalog.notes(Subset.IN_FORCE, Order.NEWEST)
    recency = {note.path: place for place, note in enumerate(notes)}
    notes = [note for note in notes if layer in ("", note.layer) and not note.is_unapproved]
    result, seen = Scan(min(len(notes), MOST_SCANNED), len(notes)), set()
    can_write = not (caller.subagent or caller.read_only)
    for note in notes[:MOST_SCANNED]:
        compared = similarity.compare(catalog, note.body, note)
        for other in filter(None, [compared.restates, *compared.clashes, *compared.neighbours]):
            newer, older = sorted((note, other), key=lambda side: recency.get(side.path, 0))
            is_linked = older.id in newer.list_of("conflicts_with") or newer.id in older.list_of("conflicts_with")
            if (older.id, newer.id) in seen or is_linked:
                continue
            seen.add((older.id, newer.id))
            conflict, duplicate = conflict_item(catalog, older, newer), duplicate_item(catalog, older, newer)
            if inbox.is_resolved(conflict) or inbox.is_resolved(duplicate):
                continue
            if other in compared.neighbours:
                result.pairs.append((older, newer))
                continue
            result.found.append(item := duplicate if other is compared.restates else conflict)
            if can_write:
                inbox.queue(item.kind, item.summary, item.left, item.right)
    result.pairs = sorted(result.pairs, key=lambda pair: -similarity.overlap(pair[0].body, pair[1].body))[:_MOST_PAIRS]
    return result
