"""Reading OpenCode's SQLite database, which holds all its sessions. A session's path is DATABASE/SESSION."""

import os
import sqlite3
from pathlib import Path
from typing import Any, Self

from mnemark.core.errors import Refused
from mnemark.hosts.opencode import data_folder

_PATIENCE_SECONDS = 1.0
_DEEPEST_SUBAGENT = 20
UNREADABLE = "transcript-unknown"


class Database:
    """Its errors are Refused, never sqlite3's, which would be taken for damage to mnemark's own store."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)
        self._connection: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._connection:
            self._connection.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        try:
            if self._connection is None:
                escaped = self.path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
                self._connection = sqlite3.connect(f"file:{escaped}?mode=ro", timeout=_PATIENCE_SECONDS, uri=True)
                self._connection.text_factory = lambda data: data.decode("utf-8", "replace")
            return self._connection.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise Refused(UNREADABLE, f"{self.path} cannot be read as OpenCode's database: {error}.") from None


def databases() -> list[str]:
    """Each release channel has its own; the stable one's comes first."""
    folder = Path(data_folder())
    if chosen := os.environ.get("OPENCODE_DB"):
        paths = [folder / chosen]
    else:
        paths = sorted(folder.glob("opencode*.db"), key=lambda path: len(path.name))
    return [str(path) for path in paths if path.is_file()]


def locate(session: str) -> tuple[str, str] | None:
    """The database that holds a session, and the user's session that it is, or is a subagent of."""
    for path in databases():
        with Database(path) as database:
            owner = session
            for _ in range(_DEEPEST_SUBAGENT):
                if not (rows := database.rows("SELECT parent_id FROM session WHERE id=?", owner)):
                    break
                if not rows[0][0]:
                    return path, owner
                owner = rows[0][0]
    return None
