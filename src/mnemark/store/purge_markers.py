"""Markers of what the user purged, so that reading a transcript again does not bring it back.

A marker is a salted hash. For a string it also keeps the length and the first character, to know where to look.
A purged string is kept out of everything. A purged note's words are kept only out of the events that held them.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from pathlib import Path

from mnemark.core import files
from mnemark.core.database import Transaction

PURGED = "[purged]"
SPARE_COPY = "purged.json"  # beside the database, so that damage to that brings nothing back

Marker = tuple[str, str, int, bytes, bytes]  # kind, first character, length, salt, digest


class PurgeMarkers:
    """`project_ids` gives every id of the project that is asking."""

    def __init__(self, state: sqlite3.Connection, project_ids: Callable[[], Iterable[str]] = tuple) -> None:
        self._db, self._project_ids = state, project_ids
        self._digests: dict[tuple[str, bytes], set[bytes]] = {}
        self._strings: list[tuple[str, int, bytes, bytes]] = []
        self._note_words: list[tuple[str, int, bytes, bytes]] = []
        self._take_in(state.execute("SELECT kind, initial, length, salt, digest FROM purged").fetchall())

    def add(self, kind: str, *texts: str) -> None:
        """`kind` is `string`, or the kind of thing that the texts are ids of, such as `session`."""
        salt = os.urandom(16)  # one for all, so that a whole project's ids cost one hash to look through
        rows = [(kind, text[0], len(text), salt, _digest(salt, text)) for text in texts if not self._has(kind, text)]
        with Transaction(self._db):
            self._db.executemany("INSERT INTO purged VALUES (?, ?, ?, ?, ?)", rows)
        self._take_in(rows)
        self._write_spare_copy()

    def add_notes(self, note_ids: Iterable[str], project_id: str = "") -> None:
        """An id that was derived from a file's name recurs in other projects, so it is marked for its own only."""
        self.add("note", *(f"{project_id}/{each}" if project_id and _is_derived(each) else each for each in note_ids))

    def add_note_words(self, texts: Iterable[str], events: Iterable[tuple[str, str]]) -> None:
        """`events` are the session and key of each one that holds any of `texts`."""
        self.add("note-words", *texts)
        self.add("event", *(f"{session} {key}" for session, key in events))

    def for_event(self, session: str, key: str) -> "PurgeMarkers":
        """The markers to clean one event with."""
        if not self._note_words or not self.covers("event", f"{session} {key}"):
            return self
        wider = copy(self)
        wider._strings = sorted(self._strings + self._note_words, key=lambda marker: -marker[1])
        return wider

    def exported(self) -> list[tuple[str, str, int, str, str]]:
        """Every marker, with its salt and digest in hexadecimal."""
        return self._db.execute("SELECT kind, initial, length, hex(salt), hex(digest) FROM purged").fetchall()

    def restore(self, markers: list[Marker]) -> None:
        """Add those of an export's markers that are not here."""
        with Transaction(self._db):
            known = set(self._db.execute("SELECT salt, digest FROM purged"))
            new = [marker for marker in dict.fromkeys(markers) if marker[3:] not in known]
            self._db.executemany("INSERT INTO purged VALUES (?, ?, ?, ?, ?)", new)
        self._take_in(new)
        self._write_spare_copy()

    def recover(self) -> None:
        """Fill a new database from the spare copy, if there is one."""
        with suppress(FileNotFoundError, ValueError):
            rows = json.loads(self._spare_copy().read_bytes())
            self.restore([(k, i, n, bytes.fromhex(salt), bytes.fromhex(digest)) for k, i, n, salt, digest in rows])

    def _write_spare_copy(self) -> None:
        if rows := self.exported():
            files.write_atomically(self._spare_copy(), json.dumps(rows))

    def _spare_copy(self) -> Path:
        return Path(self._db.execute("PRAGMA database_list").fetchone()[2]).with_name(SPARE_COPY)

    def covers(self, kind: str, text: str) -> bool:
        is_scoped = kind == "note" and _is_derived(text) and self._digests
        if is_scoped and any(self._has(kind, f"{project_id}/{text}") for project_id in self._project_ids()):
            return True
        return self._has(kind, text)

    def _has(self, kind: str, text: str) -> bool:
        return any(k == kind and _digest(salt, text) in digests for (k, salt), digests in self._digests.items())

    def scrub(self, text: str) -> str:
        for initial, length, salt, digest in self._strings:
            at = text.find(initial)
            while 0 <= at <= len(text) - length:
                if _digest(salt, text[at : at + length]) == digest:
                    text = text.replace(text[at : at + length], PURGED)
                at = text.find(initial, at + 1)
        return text

    def _take_in(self, rows: list[Marker]) -> None:
        for kind, initial, length, salt, digest in rows:
            self._digests.setdefault((kind, salt), set()).add(digest)
            if kind == "string":
                self._strings.append((initial, length, salt, digest))
            elif kind == "note-words":
                self._note_words.append((initial, length, salt, digest))


def _is_derived(note_id: str) -> bool:
    return note_id.startswith("h")


def _digest(salt: bytes, text: str) -> bytes:
    from hashlib import blake2b  # it loads OpenSSL, and most stores have no marker

    return blake2b(text.encode(errors="replace"), salt=salt, digest_size=16).digest()
