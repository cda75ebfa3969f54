"""One project's journal: sessions and their events, in SQLite."""

import os
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mnemark.core.clock import stamp
from mnemark.core.database import Transaction, open_durable
from mnemark.journal import undo_log
from mnemark.journal.copying import Copying
from mnemark.journal.counts import Counts
from mnemark.journal.deliveries import Deliveries
from mnemark.journal.events import EXPLICIT_KEY, Event, Kind, encode_data
from mnemark.journal.history import History
from mnemark.journal.purging import delete_session
from mnemark.journal.revisions import Revisions
from mnemark.journal.schema import MIGRATIONS
from mnemark.journal.transcripts import Transcripts
from mnemark.store.project_store import ProjectStore
from mnemark.store.purge_markers import PurgeMarkers

_SESSION_COLUMNS = "number, id, host, root, branch, head, started, updated, last_seq, tokens, window"
_MOST_TOKENS = 1 << 40  # a count that SQLite cannot hold would stop capture at its record for good


@dataclass
class Session:
    """`head` is the commit last seen checked out; `tokens` the context in use, of a `window` if known."""

    number: int
    id: str
    host: str
    root: str
    branch: str
    head: str
    started: str
    updated: str
    last_seq: int
    tokens: int
    window: int

    def as_dict(self) -> dict[str, Any]:
        return {field: value for field, value in asdict(self).items() if field not in ("number", "last_seq")}


class Journal:
    """Sessions, and adding events to them. The other queries are grouped by subject in its attributes."""

    def __init__(self, store: ProjectStore) -> None:
        self.store = store
        store.home.ensure(store.home.journals)
        self._db = open_durable(store.journal_path, MIGRATIONS, store.lock_timeout)
        self.history = History(self._db)
        self.revisions = Revisions(self._db)
        self.transcripts = Transcripts(self._db)
        self.counts = Counts(self._db)
        self.copying = Copying(self._db)

    def attach_to(self, db: sqlite3.Connection, name: str) -> None:
        """Let another connection read the journal's tables, but not write them."""
        db.execute(f"ATTACH ? AS {name}", (f"{Path(self.store.journal_path).absolute().as_uri()}?mode=ro",))

    def close(self) -> None:
        self._db.close()

    def transaction(self) -> Transaction:
        return Transaction(self._db)

    @cached_property
    def purged(self) -> PurgeMarkers:
        return self.store.purge_markers()

    @property
    def deliveries(self) -> Deliveries:
        return Deliveries(self._db, self.purged)

    def identity(self) -> str:
        """Changes whenever stored events change or go. A cache built under another identity is void."""
        token: str = self._db.execute("SELECT token FROM identity").fetchone()[0]
        return token

    def renew_identity(self) -> None:
        self._db.execute("UPDATE identity SET token=?", (os.urandom(8).hex(),))

    def session(self, session_id: str) -> Session | None:
        row = self._db.execute(f"SELECT {_SESSION_COLUMNS} FROM sessions WHERE id=?", (session_id,)).fetchone()
        return Session(*row) if row else None

    def sessions(self, since: str = "", limit: int = -1, offset: int = 0, *, tasks: bool = False) -> list[Session]:
        """Sessions with events, the most recently active first. `tasks` passes over those of only imported text."""
        is_task = "AND EXISTS (SELECT 1 FROM events WHERE session=number AND kind NOT IN ('document', 'tool')) "
        rows = self._db.execute(
            f"SELECT {_SESSION_COLUMNS} FROM sessions WHERE last_seq AND updated >= ? {is_task if tasks else ''}"
            "ORDER BY updated DESC, last_seq DESC LIMIT ? OFFSET ?",
            (since, limit, offset),
        )
        return [Session(*row) for row in rows]

    def idle_sessions(self, since: str) -> list[Session]:
        rows = self._db.execute(f"SELECT {_SESSION_COLUMNS} FROM sessions WHERE last_seq AND updated < ?", (since,))
        return [Session(*row) for row in rows]

    def session_ids(self, start: str) -> list[str]:
        """Those that begin with `start`, with or without events."""
        return [found for (found,) in self._db.execute("SELECT id FROM sessions WHERE instr(id, ?)=1", (start,))]

    def ensure_session(self, session_id: str, host: str, root: str = "") -> Session:
        if (session := self.session(session_id)) is None:
            self._db.execute(
                "INSERT OR IGNORE INTO sessions (id, host, root, started, updated) VALUES (?, ?, ?, ?, '')",
                (session_id, host, root, stamp()),
            )
            return self.ensure_session(session_id, host)
        return session

    def describe_session(self, session: Session, **facts: str | int) -> None:
        """Record any of `branch`, `head` and `window` that is known and has changed."""
        for column, value in facts.items():
            if value and value != getattr(session, column):
                self._db.execute(f"UPDATE sessions SET {column}=? WHERE number=?", (value, session.number))
                setattr(session, column, value)

    def append(self, session: Session, events: Iterable[Event]) -> int:
        """The one door into the journal: clean each event and store those that are new. Returns how many."""
        from mnemark.journal.cleaning import clean  # a cold hook that only reads need not load the redaction

        purged = self.purged
        if purged.covers("session", session.id):
            return 0
        rows, usage, active, window = [], [], [], 0
        for event in events:
            if event.kind == Kind.USAGE:
                usage.append((session.number, event.position, event.at, min(abs(event.data.tokens), _MOST_TOKENS)))
                window = min(abs(event.data.window), _MOST_TOKENS) or window
                continue
            clean(event, purged.for_event(session.id, event.key))
            if not event.is_empty:
                data = encode_data(event)
                rows.append((session.number, event.position, event.key, event.kind, event.at, event.text, data))
                if _is_activity(event):
                    active.append(event.at)
        if not rows and not usage:
            return 0
        with self.transaction():
            self._db.executemany("INSERT OR IGNORE INTO usage VALUES (?, ?, ?, ?)", usage)
            added = self._db.executemany(
                "INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows
            ).rowcount
            if added > 0:
                times = [row[4] for row in rows]
                self._db.execute(
                    "UPDATE sessions SET started=min(started, ?), updated=coalesce(nullif(max(updated, ?), ''), ?), "
                    "last_seq=last_insert_rowid() WHERE number=?",
                    (min(times), max(active, default=""), max(times), session.number),
                )
            if usage:
                self._db.execute(
                    "UPDATE sessions SET tokens=(SELECT tokens FROM usage WHERE session=number "
                    "ORDER BY position DESC LIMIT 1) WHERE number=?",
                    (session.number,),
                )
                self.describe_session(session, window=window)
        return max(added, 0)

    def record(self, session: Session, event: Event, *, is_delivery: bool = False) -> None:
        """Store an explicit update, after everything that the session holds so far.

        With `is_delivery`, it is taken back if the hook that it was made for gets no answer.
        """
        with self.transaction():
            event.position = self.last_position(session)
            event.key = event.key or EXPLICIT_KEY + os.urandom(8).hex()
            event.at = event.at or stamp()
            if self.append(session, [event]) and is_delivery:
                undo_log.record(self._db, "UPDATE identity SET token=?", os.urandom(8).hex())
                undo_log.record(self._db, "DELETE FROM events WHERE session=? AND key=?", session.number, event.key)

    def last_position(self, session: Session) -> int:
        row = self._db.execute("SELECT max(position) FROM events WHERE session=?", (session.number,)).fetchone()
        return row[0] or 0

    def usage(self, session: Session) -> list[tuple[int, str, int]]:
        """(position, time, tokens in context), in order."""
        query = "SELECT position, at, tokens FROM usage WHERE session=? ORDER BY position"
        return self._db.execute(query, (session.number,)).fetchall()

    def drop_session(self, session: Session) -> None:
        """Delete a session. Its transcript's cursor stays, so what was read is not read again."""
        with self.transaction():
            delete_session(self._db, session.id)
            self.renew_identity()


def _is_activity(event: Event) -> bool:
    """Closing a task, or the user's tidying of it from outside, is no work in that session."""
    return event.kind != Kind.CLOSED and not (event.key.startswith(EXPLICIT_KEY) and event.data.by == "user")
