"""The tokens spent each day across all projects, and what the model has already read."""

import hashlib
from collections.abc import Iterable
from typing import Any, Self

from mnemark.core import clock
from mnemark.core.database import LOCK_TIMEOUT, Transaction, open_durable
from mnemark.core.errors import Refused
from mnemark.features.model.endpoint import UNAVAILABLE, Endpoint, is_configured
from mnemark.store.config import Config
from mnemark.store.home import Home

MIGRATIONS = (
    """
    CREATE TABLE calls (number INTEGER PRIMARY KEY, day TEXT NOT NULL, tokens INTEGER NOT NULL);
    CREATE INDEX calls_by_day ON calls (day);
    CREATE TABLE read (mark TEXT PRIMARY KEY) WITHOUT ROWID
    """,
)


def mark_of(*parts: str) -> str:
    """Stands for something that the model read, and holds none of its text."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:20]


class Ledger:
    def __init__(self, home: Home) -> None:
        self._db = open_durable(home.ensure(home.state) / "llm.db", MIGRATIONS, LOCK_TIMEOUT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def today(self) -> tuple[int, int]:
        """Calls and tokens since midnight UTC."""
        query = "SELECT count(*), coalesce(sum(tokens), 0) FROM calls WHERE day=?"
        calls, tokens = self._db.execute(query, (clock.today(),)).fetchone()
        return calls, tokens

    def reserve(self, tokens: int, cap: int) -> int | None:
        """Charge a call before it is made, so that neither a kill nor a parallel run gets past the cap."""
        with Transaction(self._db):
            spent = self.today()[1]
            if spent + tokens > cap:
                facts = f"{spent:,} of today's {cap:,} tokens are spent, and the next call may take {tokens:,}"
                raise Refused(UNAVAILABLE, f"{facts}. Wait until midnight UTC, or raise llm.daily_tokens.")
            return self._db.execute("INSERT INTO calls VALUES (NULL, ?, ?)", (clock.today(), tokens)).lastrowid

    def settle(self, call: int | None, tokens: int) -> None:
        self._db.execute("UPDATE calls SET tokens=? WHERE number=?", (tokens, call))

    def has_read(self, mark: str) -> bool:
        return self._db.execute("SELECT 1 FROM read WHERE mark=?", (mark,)).fetchone() is not None

    def note_read(self, marks: Iterable[str]) -> None:
        with Transaction(self._db):
            self._db.executemany("INSERT OR IGNORE INTO read VALUES (?)", [(mark,) for mark in marks])


def model_status(home: Home, config: Config) -> dict[str, Any] | None:
    """None while no model is configured. `problem` is why it could not be called from this process."""
    if not is_configured(config):
        return None
    problem = None
    try:
        Endpoint.of(config)
    except Refused as error:
        problem = str(error)
    with Ledger(home) as ledger:
        calls, tokens = ledger.today()
    settings = {key: config.value(f"llm.{key}") for key in ("provider", "model", "daily_tokens")}
    return {**settings, "calls_today": calls, "tokens_today": tokens, "problem": problem}
