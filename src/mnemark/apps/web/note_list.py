"""Listing notes a page at a time, with the counts for the tabs."""

from collections import Counter
from dataclasses import dataclass, field

from mnemark.core.limits import RESULTS
from mnemark.notes.catalog import Order, Subset
from mnemark.notes.model import Note
from mnemark.notes.note_types import note_types, type_of
from mnemark.search.notes import search_notes
from mnemark.search.results import Filters
from mnemark.session.workspace import Workspace
from mnemark.text import tokens

_LIVE = ("active", "broken")
_RETIRED = ("archived", "superseded")
_MOST_WORDS = 12


@dataclass
class NoteList:
    """The notes of one `layer` (or all) that match `query`. Its tabs are the types, and `forgotten`."""

    workspace: Workspace
    layer: str = ""
    query: str = ""
    is_approximate: bool = False
    _matches: list[tuple[int, str, str]] = field(default_factory=list)  # (number, status, type), best first
    _sizes: Counter[tuple[str, str]] = field(default_factory=Counter)  # by (status, type as written)

    def __post_init__(self) -> None:
        catalog = self.workspace.catalog
        self._types = note_types(self.workspace.config)
        self._folders = [layer.folder for layer in catalog.layers if self.layer in ("", layer.name)]
        if self.query:
            self._matches = self._as_typed() or self._close_matches()
            self._sizes.update((status, word) for _, status, word in self._matches)
            return
        for status, folder, word, size in catalog.tally():
            self._sizes[status, word] += size * (folder in self._folders)

    def count(self, tab: str = "") -> int:
        return sum(size for (status, word), size in self._sizes.items() if self._is_on(tab, status, word))

    def notes(self, tab: str, offset: int, limit: int) -> list[Note]:
        if not self.query:
            return self._listed(tab, offset, limit)
        numbers = [number for number, status, word in self._matches if self._is_on(tab, status, word)]
        return self.workspace.catalog.numbered(*numbers[offset : offset + limit])

    def _is_on(self, tab: str, status: str, word: str) -> bool:
        if tab == "forgotten":
            return status in _RETIRED
        return status in _LIVE and tab in ("", type_of(word, self._types).name)

    def _listed(self, tab: str, offset: int, limit: int) -> list[Note]:
        """Broken files, then notes in the brief's order; forgotten ones by when they went."""
        catalog = self.workspace.catalog
        # A condition that every note meets is left out, so that the index alone can skip to a page.
        folders = self._folders if self.layer else None
        if tab == "forgotten":
            return catalog.notes(Subset.RETIRED, Order.LAST_WRITTEN, folders=folders, limit=limit, offset=offset)
        notes: list[Note] = []
        for status, subset in (("broken", Subset.BROKEN), ("active", Subset.ACTIVE)):
            sizes = {w: size for (s, w), size in self._sizes.items() if s == status and self._is_on(tab, s, w)}
            total, words = sum(sizes.values()), list(sizes) if tab else None
            if (wanted := min(limit - len(notes), total - offset)) > 0:
                notes += catalog.notes(subset, Order.RANK, folders=folders, types=words, limit=wanted, offset=offset)
            offset = max(0, offset - total)
        return notes

    def _as_typed(self) -> list[tuple[int, str, str]]:
        """Notes with every word, or the start of it, since the last may be half typed."""
        words = [word.replace('"', '""') for word in tokens.indexable(self.query).split()[:_MOST_WORDS]]
        if not (words := [word for word in words if any(map(str.isalnum, word))]):
            return []
        expression = " ".join(f'"{word}"*' for word in words)
        return self.workspace.catalog.text_matches(expression, self._folders)

    def _close_matches(self) -> list[tuple[int, str, str]]:
        """What an agent's search would find: some of the words, other spellings, related words."""
        hits = search_notes(self.workspace.catalog, self.query, Filters(layer=self.layer, retired=True), RESULTS).hits
        self.is_approximate = bool(hits)
        notes = [hit.note for hit in hits if hit.note]
        return [(n, note.status, note.type) for note in notes if (n := self.workspace.catalog.number_of(note.path))]
