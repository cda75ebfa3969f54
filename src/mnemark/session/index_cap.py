"""How big an index is, against what a host will load of it. The variables are Engramory's."""

import os
from typing import Any

from mnemark.core import files
from mnemark.notes.model import INDEX_FILE

OK, WARN, OVER = "ok", "warn", "over"
READABLE_BYTES = 16_000_000
HOW_TO_SHRINK = (
    "Shorten the lines and move their detail into notes, merge notes that overlap, and archive finished work."
    " If it is still too long, ask the user what to retire."
)
_DEFAULTS = {
    "HARD": 200,
    "WARN": 150,
    "HARD_BYTES": 25_600,
    "WARN_BYTES": 20_480,
    "NOTE_WARN_BYTES": 12_288,
    "LINE_WARN_BYTES": 200,
}


def threshold(name: str) -> int:
    """`$ENGRAMORY_<name>` if that is a positive number, otherwise the default."""
    try:
        chosen = int(os.environ.get(f"ENGRAMORY_{name}", ""))
    except ValueError:
        chosen = 0
    return chosen if chosen > 0 else _DEFAULTS[name]


def index_name() -> str:
    return os.environ.get("ENGRAMORY_INDEX_NAME") or INDEX_FILE


def read_index(path: str) -> str:
    """An index's text with its own line ends, which count towards the cap."""
    data = files.read_bytes(path, READABLE_BYTES)
    return data.decode(files.encoding_of(data), "replace")


class Fill:
    """The lines and UTF-8 bytes of an index."""

    __slots__ = ("bytes", "lines")

    def __init__(self, lines: int = 0, size: int = 0) -> None:
        self.lines = lines
        self.bytes = size

    @classmethod
    def of(cls, text: str) -> "Fill":
        return cls(text.count("\n") + (text[-1:] not in ("", "\n")), len(text.encode(errors="replace")))

    @property
    def state(self) -> str:
        if self.lines > threshold("HARD") or self.bytes > threshold("HARD_BYTES"):
            return OVER
        return WARN if self.lines > threshold("WARN") or self.bytes > threshold("WARN_BYTES") else OK

    def grew_past_cap(self, before: "Fill") -> bool:
        return self.lines > max(before.lines, threshold("HARD")) or self.bytes > max(
            before.bytes, threshold("HARD_BYTES")
        )

    def __str__(self) -> str:
        return f"{self.lines:,} of {threshold('HARD'):,} lines, {self.bytes:,} of {threshold('HARD_BYTES'):,} bytes"

    def as_dict(self) -> dict[str, Any]:
        most_lines, most_bytes = threshold("HARD"), threshold("HARD_BYTES")
        return {
            "state": self.state,
            "lines": self.lines,
            "bytes": self.bytes,
            "max_lines": most_lines,
            "max_bytes": most_bytes,
            "percent": int(100 * max(self.lines / most_lines, self.bytes / most_bytes)),
        }
