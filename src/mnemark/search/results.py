"""What a search asks for and what it returns."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from mnemark.journal.events import Event
    from mnemark.notes.model import Note

_SNIPPET_CHARACTERS = 240


class Filters:
    """Empty means any. `since` and `until` are UTC stamps. `tools` adds commands and tool output to history."""

    def __init__(
        self,
        *,
        types: Sequence[str] = (),
        layer: str = "",
        role: str = "",
        host: str = "",
        session: str = "",
        since: str = "",
        until: str = "",
        tools: bool = False,
        retired: bool = False,
        match_all: bool = False,
    ) -> None:
        self.types = types
        self.layer = layer
        self.role = role
        self.host = host
        self.session = session
        self.since = since
        self.until = until
        self.tools = tools
        self.retired = retired
        self.match_all = match_all


class Hit:
    """A note (`name`, `path`) or a moment of history (`session_id`, `record_id`); the other pair is None."""

    def __init__(self, score: float, words: list[str], note: Note | None = None, event: Event | None = None) -> None:
        self.score = score
        self.note = note
        self.event = event
        self.source = "notes" if note else "history"
        self.text = note.body if note else event.readable if event else ""
        self.snippet = snippet(self.text, words)
        self.name = note.name if note else None
        self.path = note.path if note else None
        self.session_id = event.session if event else None
        self.record_id = event.record_id if event else None
        self.project = ""
        self.labels: list[str] = []
        self.neighbours: list[Event] = []

    def as_dict(self) -> dict[str, Any]:
        fields = {key: getattr(self, key) for key in ("source", "project", "score", "text", "snippet", "labels")}
        if self.note:
            fields |= {key: getattr(self.note, key) for key in ("id", "name", "path", "type", "layer", "description")}
        if self.event:
            fields |= {key: getattr(self.event, key) for key in ("seq", "record_id", "at", "role", "kind")}
            fields |= {"session_id": self.session_id, "neighbours": [event.as_dict() for event in self.neighbours]}
        return fields


class Found:
    """`total` counts every match; `codes` say when only a weaker kind of match was found."""

    def __init__(self, total: int, hits: list[Hit], codes: Sequence[str] = ()) -> None:
        self.total = total
        self.hits = hits
        self.codes = list(codes)

    @classmethod
    def combined(cls, results: list[Found], limit: int) -> Found:
        """Several projects' results as one. Each of them sees the global notes, which count once."""
        if len(results) == 1:
            return results[0]
        hits = sorted((hit for found in results for hit in found.hits), key=lambda hit: -hit.score)
        unique = list({hit.path or id(hit): hit for hit in hits}.values())
        total = sum(found.total for found in results) - len(hits) + len(unique)
        return cls(total, unique[:limit], sorted({code for found in results for code in found.codes}))

    def as_dict(self) -> dict[str, Any]:
        return {"total": self.total, "codes": self.codes, "hits": [hit.as_dict() for hit in self.hits]}


def snippet(text: str, words: list[str], width: int = _SNIPPET_CHARACTERS) -> str:
    lowered = text.lower()
    first = next((at for word in sorted(words, key=len, reverse=True) if (at := lowered.find(word)) >= 0), 0)
    start = max(0, min(first - width // 3, len(text) - width))
    return "…" * bool(start) + " ".join(text[start : start + width].split()) + "…" * (start + width < len(text))
