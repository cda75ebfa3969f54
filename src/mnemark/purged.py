"""Markers of what the user purged, so that reading a transcript again does not bring it back.

A marker is a salted hash. For a string it also keeps the length and the first character, to know where to look.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

PURGED = "[purged]"


class PurgeMarkers:
    def __init__(self, state: sqlite3.Connection) -> None:
        self._db = state
        self._rows = state.execute("SELECT kind, initial, length, salt, digest FROM purged").fetchall()

    def add(self, kind: str, text: str) -> None:
        """`kind` is `string`, or the kind of thing that `text` is the id of, such as `session`."""
        salt = os.urandom(16)
        row = (kind, text[0], len(text), salt, _digest(salt, text))
        self._db.execute("INSERT INTO purged VALUES (?, ?, ?, ?, ?)", row)
        self._rows.append(row)

    def covers(self, kind: str, text: str) -> bool:
        return any(k == kind and _digest(salt, text) == digest for k, _, _, salt, digest in self._rows)

    def scrub(self, text: str) -> str:
        for kind, initial, length, salt, digest in self._rows:
            at = text.find(initial) if kind == "string" else -1
            while 0 <= at <= len(text) - length:
                if _digest(salt, text[at : at + length]) == digest:
                    text = text.replace(text[at : at + length], PURGED)
                at = text.find(initial, at + 1)
        return text


def _digest(salt: bytes, text: str) -> bytes:
    from hashlib import blake2b

    return blake2b(text.encode(errors="replace"), salt=salt, digest_size=16).digest()
