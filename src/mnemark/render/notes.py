"""Showing notes to a model: one at a time, and the brief that opens a context window."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mnemark.core.message import Message
from mnemark.journal.deliveries import ShownNote
from mnemark.notes.catalog import Catalog, Subset
from mnemark.notes.labels import labels
from mnemark.notes.model import Note
from mnemark.notes.note_types import is_preference, note_types, type_of
from mnemark.render.block import Block, escape
from mnemark.text.clipping import clip, one_line, size

_FULL_BYTES = 1500
_LINE_BYTES = 200
_MOST_CONSIDERED = 200
_SHORT_BYTES = 300  # a preference of this size costs little more than its index line
_HEADINGS_BYTES = 45


def entry(catalog: Catalog, note: Note, form: str) -> str:
    """A note in `full`, as an index `line` or by `name`, always with its file name and labels."""
    return _in_form(_head(note, labels(catalog, note)), note, form)


def _head(note: Note, marks: list[str]) -> str:
    return f"- {note.file_name}" + (f" [{'; '.join(marks)}]" if marks else "")


def _in_form(head: str, note: Note, form: str) -> str:
    if form == "name":
        return head
    if form == "line" or not note.body:
        return f"{head} — {one_line(note.description, _LINE_BYTES)}"
    is_repeated = " ".join(note.body[:400].split()).startswith(note.description.rstrip("…"))
    lead = "" if is_repeated else f" — {one_line(note.description, _LINE_BYTES)}"
    # Corrections are added at the end, so a long note loses its middle.
    return f"{head}{lead}: {clip(note.body, _FULL_BYTES, keep_end=True)}"


def shown(note: Note, why: str, text: str) -> ShownNote:
    """The record of one injected note, as kept with a delivery."""
    return ShownNote(note.id, note.name, why, size(text), why.as_json() if isinstance(why, Message) else None)


@dataclass
class _Listing:
    """A note in the brief, in the `form` that there is room for so far."""

    note: Note
    wanted: str  # the form that its type asks for
    head: str
    form: str = "name"
    used: int = 0  # the cost of that form

    @property
    def section(self) -> str:
        if self.wanted != "full":
            return "index"
        return "preferences" if is_preference(self.note.type) else "standing"

    def least_cost(self, form: str) -> int:
        """A cheap floor under `cost`, since in a large store most notes have no room for more than their name."""
        if form == "full" and self.note.body:
            return len(self.head) + min(len(self.note.body), _FULL_BYTES // 2)
        return len(self.head) + min(len(self.note.description), _LINE_BYTES) // 2

    def text(self, form: str) -> str:
        return _in_form(self.head, self.note, form)

    def cost(self, form: str) -> int:
        return size(escape(self.text(form))) + 2


def add_notes(block: Block, catalog: Catalog, budget: int, uses: Mapping[str, int] | None = None) -> list[ShownNote]:
    """Name every note that fits in `budget` more bytes, then say more of each. Returns what was shown.

    `uses` counts, by id, how often notes were lately recalled or opened.
    """
    block.budget = min(block.used + budget, block.limit)
    beyond_budget = block.limit - block.budget if catalog.store.config.brief.overflow == "relax" else 0
    room = block.room - (block.limit - block.budget) - _HEADINGS_BYTES
    candidates, total = _candidates(catalog, uses or {})
    disputed = catalog.disputed()
    listings: list[_Listing] = []
    for note, wanted in candidates:
        listing = _Listing(note, wanted, _head(note, labels(catalog, note, may_be_disputed=note.id in disputed)))
        listing.used = listing.cost("name")
        if listing.used > room:
            if room < _SHORT_BYTES:
                break
            continue
        room -= listing.used
        listings.append(listing)

    def extend(listing: _Listing, form: str) -> None:
        nonlocal room
        allowed = room + (beyond_budget if form == "full" else 0)
        if form == listing.form or listing.least_cost(form) - listing.used > allowed:
            return
        more = listing.cost(form) - listing.used
        if more <= allowed:
            listing.form, listing.used, room = form, listing.used + more, room - more

    preferences = [listing for listing in listings if listing.wanted == "full"]
    for listing in preferences:
        if listing.least_cost("line") - listing.used <= room + beyond_budget:
            is_short = listing.least_cost("full") <= _SHORT_BYTES and listing.cost("full") <= _SHORT_BYTES
            extend(listing, "full" if is_short else "line")
    for listing in listings:
        if listing.wanted == "line":
            extend(listing, "line")
    for listing in preferences:
        extend(listing, "full")
    added = []
    # Shown in an order that use does not change, so that a resumed session is not sent the same notes again.
    listings.sort(key=lambda each: each.note.name)
    for listing in sorted(listings, key=lambda each: (each.note.importance, each.note.updated), reverse=True):
        if block.add(listing.section, text := listing.text(listing.form), vital=True):
            added.append(shown(listing.note, listing.form, text))
    block.leave_out("index", total - len(listings))
    return added


def _candidates(catalog: Catalog, uses: Mapping[str, int]) -> tuple[Iterator[tuple[Note, str]], int]:
    """The notes worth considering, best first and each with its type's form, and how many there are in all."""
    types = note_types(catalog.store.config)
    # A host that loads a folder itself is not sent it.
    folders = [layer.folder for layer in catalog.layers if not layer.host or layer.host != catalog.store.caller.host]
    forms = {word: form for word in catalog.types() if (form := type_of(word, types).inject) != "never"}

    def is_wanted(note: Note) -> bool:
        return note.folder in folders and note.type in forms

    def rank(note: Note) -> tuple[int, bool, int, str]:
        return note.importance, forms[note.type] == "full", uses.get(note.id, 0), note.updated

    used = (note for note_id in uses for note in catalog.active(note_id) if is_wanted(note) and catalog.is_listed(note))
    # Each run is in order already, so a note is read only when its turn comes.
    runs = [iter(sorted(used, key=rank, reverse=True))]
    total = -sum(map(is_wanted, catalog.rules(Subset.LISTED)))  # rules have a section of their own
    for is_full in (True, False):
        if words := [word for word, form in forms.items() if (form == "full") == is_full]:
            total += (count := catalog.count(Subset.LISTED, folders=folders, types=words))
            ranked = catalog.ranked(folders, words, min(count, _MOST_CONSIDERED))
            runs.append(note for note in ranked if note.id not in uses)
    merged = heapq.merge(*runs, key=rank, reverse=True)
    return ((note, forms[note.type]) for note in merged if not note.is_rule), total
