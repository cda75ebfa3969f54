"""What an export, an import and a merge need beyond events: rows copied as they stand."""

import json
import sqlite3
from collections.abc import Iterator
from os import PathLike, fspath
from typing import Any

_DELIVERY = "session, kind, at, text, facts"


class Copying:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def deliveries(self) -> Iterator[tuple[str, str, str, str, dict[str, Any]]]:
        """(session, kind, time, text, facts), oldest first."""
        for session, kind, at, text, facts in self._db.execute(f"SELECT {_DELIVERY} FROM deliveries ORDER BY number"):
            yield session, kind, at, text, json.loads(facts)

    def add_delivery(self, session: str, kind: str, at: str, text: str, facts: dict[str, Any]) -> None:
        row = (session, kind, at, text, json.dumps(facts, ensure_ascii=False))
        self._db.execute(f"INSERT INTO deliveries ({_DELIVERY}) VALUES (?, ?, ?, ?, ?)", row)

    def count_deliveries(self, session: str, kind: str, at: str) -> int:
        query = "SELECT count(*) FROM deliveries WHERE session=? AND kind=? AND at=?"
        return int(self._db.execute(query, (session, kind, at)).fetchone()[0])

    def has_usage(self, session: str, position: int) -> bool:
        query = "SELECT 1 FROM usage WHERE session=(SELECT number FROM sessions WHERE id=?) AND position=?"
        return any(self._db.execute(query, (session, position)))

    def take_bookkeeping(self, other_journal: str | PathLike[str]) -> None:
        """Another journal's cursors, so that nothing skipped is read after all, and its deliveries."""
        self._db.execute("ATTACH ? AS source", (fspath(other_journal),))
        try:
            self._db.execute("INSERT OR IGNORE INTO transcripts SELECT * FROM source.transcripts")
            self._db.execute(
                f"INSERT INTO deliveries ({_DELIVERY}) SELECT {_DELIVERY} FROM source.deliveries "
                "WHERE session NOT IN (SELECT session FROM main.deliveries) ORDER BY number"
            )
        finally:
            self._db.execute("DETACH source")
