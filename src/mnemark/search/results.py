"""What a search asks for and what it returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mnemark.journal.events import Event
from mnemark.notes.model import Note
from mnemark.text.tokens import normalised
from mnemark.text.words import shared_start, stem

_SNIPPET_CHARACTERS = 240
_PLACES_OF_A_WORD, _MOST_PLACES = 8, 200


@dataclass(kw_only=True)
class Filters:
    """Empty means any. `since` and `until` are UTC stamps. `tools` adds commands and tool output to history."""

    types: Sequence[str] = ()
    layer: str = ""
    role: str = ""
    host: str = ""
    session: str = ""
    since: str = ""
    until: str = ""
    tools: bool = False
    retired: bool = False
    match_all: bool = False


@dataclass(eq=False)
class Hit:
    """A note (`name`, `path`) or a moment of history (`session_id`, `record_id`); the other pair is None."""

    score: float
    words: list[str] = field(repr=False)
    note: Note | None = None
    event: Event | None = None
    project: str = ""
    labels: list[str] = field(default_factory=list)
    neighbours: list[Event] = field(default_factory=list)
    later: Event | None = None  # a message of the user's that may correct it

    def __post_init__(self) -> None:
        note, event = self.note, self.event
        self.source = "notes" if note else "history"
        self.text = note.body if note else event.readable if event else ""
        self.name = note.name if note else None
        self.path = note.shown_path if note else None
        self.session_id = event.session if event else None
        self.record_id = event.record_id if event else None

    @property
    def snippet(self) -> str:
        """The passage with the most words of the query; a note's description if they are only there."""
        if self.note and not _places(self.text, self.words):
            return snippet(self.note.description or self.text, self.words)
        return snippet(self.text, self.words)

    def as_dict(self) -> dict[str, Any]:
        fields = {key: getattr(self, key) for key in ("source", "project", "score", "text", "snippet", "labels")}
        if self.note:
            fields |= {key: getattr(self.note, key) for key in ("id", "name", "path", "type", "layer", "description")}
        if self.event:
            fields |= {key: getattr(self.event, key) for key in ("seq", "record_id", "at", "role", "kind")}
            fields |= {"session_id": self.session_id, "neighbours": [event.as_dict() for event in self.neighbours]}
            fields["later"] = self.later and self.later.as_dict()
        return fields


@dataclass
class Found:
    """`total` counts every match; `codes` say when only a weaker kind of match was found."""

    total: int
    hits: list[Hit]
    codes: list[str] = field(default_factory=list)

    @classmethod
    def combined(cls, results: list[Found], limit: int) -> Found:
        """Several projects' results as one. Each of them sees the global notes, which count once."""
        if len(results) == 1:
            return results[0]
        hits = sorted((hit for found in results for hit in found.hits), key=lambda hit: -hit.score)
        unique = list({hit.path or id(hit): hit for hit in hits}.values())
        total = sum(found.total for found in results) - len(hits) + len(unique)
        best = max(results, key=lambda found: max((hit.score for hit in found.hits), default=-1))
        return cls(total, interleaved(unique)[:limit], best.codes)

    def as_dict(self) -> dict[str, Any]:
        return {"total": self.total, "codes": self.codes, "hits": [hit.as_dict() for hit in self.hits]}


def tiered(tier: int, score: float) -> float:
    """A hit's score: the whole part is its class of match, and the fraction orders it within the class."""
    return tier + max(score, 0) / (max(score, 0) + 10)


def interleaved(hits: list[Hit]) -> list[Hit]:
    """Notes and history in turn, since their scores do not compare, but a better class of match always first."""
    turns: dict[tuple[int, str], int] = {}
    keyed = []
    for hit in hits:
        group = (int(hit.score), hit.source)
        turns[group] = turns.get(group, 0) + 1
        keyed.append(((-group[0], turns[group], hit.source != "notes"), hit))
    return [hit for _, hit in sorted(keyed, key=lambda pair: pair[0])]


def snippet(text: str, words: list[str], width: int = _SNIPPET_CHARACTERS) -> str:
    places = _places(text, words)
    reach = width * 2 // 3

    def letters_shown(start: int) -> int:
        return sum(map(len, {word for at, word in places if start <= at < start + reach}))

    first = max((at for at, _ in places), key=letters_shown, default=0)
    start = max(0, min(first - width // 4, len(text) - width))
    opening, closing = "…" if start else "", "…" if start + width < len(text) else ""
    return opening + " ".join(text[start : start + width].split()) + closing


def _places(text: str, words: list[str]) -> list[tuple[int, str]]:
    """Where the words occur, a few times each. A long word may have another ending."""
    places: list[tuple[int, str]] = []
    lowered = normalised(text).lower()
    scale = len(text) / (len(lowered) or 1)  # near enough, where normalising changed the length
    for word in words:
        start = word if word in lowered or len(word) < 6 else _start_of(word)
        at = lowered.find(start)
        for _ in range(_PLACES_OF_A_WORD):
            if at < 0 or len(places) >= _MOST_PLACES:
                break
            places.append((int(at * scale), start))
            at = lowered.find(start, at + len(start))
    return sorted(places)


def _start_of(word: str) -> str:
    """What its other forms begin with. The stemmer knows only English endings."""
    return shared_start(word, stem(word)) if word.isascii() else word[: max(4, len(word) - 3)]
