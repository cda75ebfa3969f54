"""Totals over the whole journal, for reports."""

import sqlite3
from contextlib import closing
from pathlib import Path


def idle_sessions_in(journal: Path, since: str) -> int:
    """By its file, so that every project can be counted, even an excluded one."""
    with closing(sqlite3.connect(f"{journal.absolute().as_uri()}?mode=ro", uri=True)) as db:
        return int(db.execute("SELECT count(*) FROM sessions WHERE last_seq AND updated < ?", (since,)).fetchone()[0])


class Counts:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def sessions(self) -> int:
        return self._number("SELECT count(*) FROM sessions WHERE last_seq")

    def events(self) -> int:
        return self._number("SELECT count(*) FROM events")

    def events_by_kind(self) -> dict[str, int]:
        """The commonest first."""
        return dict(self._db.execute("SELECT kind, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC"))

    def skipped_lines(self) -> int:
        return self._number("SELECT total(skipped) FROM transcripts")

    def partly_read_transcripts(self) -> int:
        return self._number("SELECT total(unfinished) FROM transcripts")

    def last_delivery_number(self) -> int:
        return self._number("SELECT max(number) FROM deliveries")

    def deliveries_by_kind(self) -> list[tuple[str, int, int]]:
        """(kind, times, bytes) of those that had any text."""
        query = "SELECT kind, count(*), sum(length(CAST(text AS BLOB))) FROM deliveries WHERE text != '' GROUP BY 1"
        return self._db.execute(query).fetchall()

    def recalls_by_note(self) -> list[tuple[str, int]]:
        """(note id, times recalled or opened), the most first."""
        return self._db.execute(
            "SELECT json_extract(note.value, '$.id'), count(*) FROM deliveries, json_each(facts, '$.notes') note "
            "WHERE kind IN ('recall', 'edit', 'opened') AND json_valid(facts) GROUP BY 1 ORDER BY 2 DESC, 1"
        ).fetchall()

    def _number(self, query: str) -> int:
        return int(self._db.execute(query).fetchone()[0] or 0)
