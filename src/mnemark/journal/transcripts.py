"""The transcripts that the journal knows, and how far each has been read."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any

from mnemark.core.clock import stamp

_SELECT = "SELECT path, host, session, cursor, read_at FROM transcripts"


@dataclass
class Transcript:
    """`cursor` is in the form that its host's reader gave it, and is empty until the first reading."""

    path: str
    host: str
    session: str
    cursor: dict[str, Any]
    read_at: str = ""


class Transcripts:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, path: str) -> Transcript | None:
        return next(iter(self._select(f"{_SELECT} WHERE path=?", path)), None)

    def cursor(self, path: str) -> dict[str, Any]:
        return transcript.cursor if (transcript := self.get(path)) else {}

    def all(self) -> list[Transcript]:
        return self._select(_SELECT)

    def of_session(self, session: str) -> list[Transcript]:
        return self._select(f"{_SELECT} WHERE session=?", session)

    def unfinished(self) -> list[Transcript]:
        return self._select(f"{_SELECT} WHERE unfinished")

    def has_unread_part(self, session: str) -> bool:
        return any(self._db.execute("SELECT 1 FROM transcripts WHERE session=? AND unfinished", (session,)))

    def not_read_by(self, reader_version: int) -> list[Transcript]:
        """Those that were read by another version, the latest first."""
        query = f"{_SELECT} WHERE read_at != '' AND NOT instr(cursor, ?) ORDER BY read_at DESC"
        return self._select(query, f'"reader": {reader_version}')

    def latest(self, count: int) -> list[Transcript]:
        """The `count` last added, and the `count` last read."""
        parts = (f"SELECT * FROM ({_SELECT} ORDER BY {column} DESC LIMIT ?)" for column in ("rowid", "read_at"))
        return self._select(" UNION ".join(parts), count, count)

    def last_capture(self) -> str:
        """When a transcript was last read with success; empty if never."""
        return self._db.execute("SELECT max(read_at) FROM transcripts").fetchone()[0] or ""

    def add(self, transcript: Transcript) -> None:
        """One that is already known stays as it is."""
        row = (transcript.path, transcript.host, transcript.session, json.dumps(transcript.cursor), transcript.read_at)
        self._db.execute("INSERT OR IGNORE INTO transcripts VALUES (?, ?, ?, ?, ?, 0, 0)", row)

    def save_cursor(
        self, path: str, host: str, session: str, cursor: dict[str, Any], skipped: int, unfinished: bool
    ) -> None:
        """Record how far a transcript has been read, and how many more of its lines were `skipped`."""
        self._db.execute(
            "INSERT INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (path) DO UPDATE SET "
            "cursor=excluded.cursor, read_at=excluded.read_at, skipped=skipped + excluded.skipped, "
            "unfinished=excluded.unfinished",
            (path, host, session, json.dumps(cursor), stamp(), skipped, unfinished),
        )

    def amend_cursor(self, path: str, cursor: dict[str, Any]) -> None:
        """Record a reading that found nothing newer, and so leaves `read_at` alone."""
        self._db.execute("UPDATE transcripts SET cursor=? WHERE path=?", (json.dumps(cursor), path))

    def _select(self, query: str, *values: object) -> list[Transcript]:
        rows = self._db.execute(query, values)
        return [Transcript(path, host, session, json.loads(cursor), at) for path, host, session, cursor, at in rows]
