"""One project's journal: sessions and their events, in SQLite."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mnemark.core.clock import stamp
from mnemark.core.database import Transaction, open_durable
from mnemark.journal.cleaning import clean
from mnemark.journal.deliveries import Deliveries
from mnemark.journal.events import AGENT, USAGE, Event
from mnemark.journal.schema import MIGRATIONS
from mnemark.store.project_store import ProjectStore
from mnemark.store.purge_markers import PurgeMarkers

EXPLICIT_KEY = "mnemark-"  # how the key of an explicit update begins
_SESSION_COLUMNS = "number, id, host, root, branch, head, started, updated, last_seq, tokens, window"
_SELECT_EVENTS = (
    "SELECT e.kind, e.text, e.data, e.key, e.at, s.id, e.position, e.seq "
    "FROM events e JOIN sessions s ON s.number = e.session"
)
_MOST_TOKENS = 1 << 40  # a count that SQLite cannot hold would stop capture at its record for good
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Session:
    """`head` is the commit last seen checked out; `tokens` the context in use, of a `window` if known."""

    __slots__ = tuple(_SESSION_COLUMNS.split(", "))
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

    def __init__(self, row: Sequence[Any]) -> None:
        for field, value in zip(self.__slots__, row, strict=True):
            setattr(self, field, value)

    def as_dict(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in self.__slots__ if field not in ("number", "last_seq")}


class Journal:
    def __init__(self, store: ProjectStore) -> None:
        self.store = store
        store.home.ensure(store.home.journals)
        self.db = open_durable(store.journal_path, MIGRATIONS, store.lock_timeout)
        self._purged: PurgeMarkers | None = None

    @property
    def purged(self) -> PurgeMarkers:
        if self._purged is None:
            self._purged = PurgeMarkers(self.store.state)
        return self._purged

    @property
    def deliveries(self) -> Deliveries:
        return Deliveries(self.db, self.purged)

    def identity(self) -> str:
        """Changes whenever stored events change or go. A cache built under another identity is void."""
        token: str = self.db.execute("SELECT token FROM identity").fetchone()[0]
        return token

    def renew_identity(self) -> None:
        self.db.execute("UPDATE identity SET token=?", (os.urandom(8).hex(),))

    def session(self, session_id: str) -> Session | None:
        row = self.db.execute(f"SELECT {_SESSION_COLUMNS} FROM sessions WHERE id=?", (session_id,)).fetchone()
        return Session(row) if row else None

    def sessions(self, since: str = "", limit: int = -1, offset: int = 0, *, tasks: bool = False) -> list[Session]:
        """Sessions with events, the most recently active first. `tasks` passes over those of only imported text."""
        is_task = "AND EXISTS (SELECT 1 FROM events WHERE session=number AND kind NOT IN ('document', 'tool')) "
        rows = self.db.execute(
            f"SELECT {_SESSION_COLUMNS} FROM sessions WHERE last_seq AND updated >= ? {is_task if tasks else ''}"
            "ORDER BY updated DESC, last_seq DESC LIMIT ? OFFSET ?",
            (since, limit, offset),
        )
        return [Session(row) for row in rows]

    def last_capture(self) -> str:
        """When a transcript was last read with success; empty if never."""
        return self.db.execute("SELECT max(read_at) FROM transcripts").fetchone()[0] or ""

    def cursor(self, path: str) -> tuple[dict[str, Any], str]:
        """How far a transcript has been read, and the id of its session. Both are empty if it is unknown."""
        row = self.db.execute("SELECT cursor, session FROM transcripts WHERE path=?", (path,)).fetchone()
        return (json.loads(row[0]), row[1]) if row else ({}, "")

    def amend_cursor(self, path: str, cursor: dict[str, Any]) -> None:
        """Record a reading that found nothing newer, and so leaves `read_at` alone."""
        self.db.execute("UPDATE transcripts SET cursor=? WHERE path=?", (json.dumps(cursor), path))

    def save_cursor(
        self, path: str, host: str, session: str, cursor: dict[str, Any], skipped: int, unfinished: bool
    ) -> None:
        """Record how far a transcript has been read, and how many more of its lines were `skipped`."""
        self.db.execute(
            "INSERT INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (path) DO UPDATE SET "
            "cursor=excluded.cursor, read_at=excluded.read_at, skipped=skipped + excluded.skipped, "
            "unfinished=excluded.unfinished",
            (path, host, session, json.dumps(cursor), stamp(), skipped, unfinished),
        )

    def ensure_session(self, session_id: str, host: str, root: str = "") -> Session:
        if (session := self.session(session_id)) is None:
            self.db.execute(
                "INSERT OR IGNORE INTO sessions (id, host, root, started, updated) VALUES (?, ?, ?, ?, '')",
                (session_id, host, root, stamp()),
            )
            return self.ensure_session(session_id, host)
        return session

    def describe_session(self, session: Session, **facts: str | int) -> None:
        """Record any of `branch`, `head` and `window` that is known and has changed."""
        for column, value in facts.items():
            if value and value != getattr(session, column):
                self.db.execute(f"UPDATE sessions SET {column}=? WHERE number=?", (value, session.number))
                setattr(session, column, value)

    def append(self, session: Session, events: Iterable[Event]) -> int:
        """The one door into the journal: clean each event and store those that are new. Returns how many."""
        purged = self.purged
        if purged.covers("session", session.id):
            return 0
        rows, usage, window = [], [], 0
        for event in events:
            if event.kind == USAGE:
                usage.append((session.number, event.position, event.at, min(abs(event.data["tokens"]), _MOST_TOKENS)))
                window = min(abs(event.data.get("window", 0)), _MOST_TOKENS) or window
                continue
            clean(event, purged)
            if not event.is_empty:
                data = _encode(event.data) if event.data else ""
                rows.append((session.number, event.position, event.key, event.kind, event.at, event.text, data))
        if not rows and not usage:
            return 0
        with Transaction(self.db):
            self.db.executemany("INSERT OR IGNORE INTO usage VALUES (?, ?, ?, ?)", usage)
            added = self.db.executemany(
                "INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows
            ).rowcount
            if added > 0:
                times = [row[4] for row in rows]
                self.db.execute(
                    "UPDATE sessions SET started=min(started, ?), updated=max(updated, ?), "
                    "last_seq=last_insert_rowid() WHERE number=?",
                    (min(times), max(times), session.number),
                )
            if usage:
                self.db.execute(
                    "UPDATE sessions SET tokens=(SELECT tokens FROM usage WHERE session=number "
                    "ORDER BY position DESC LIMIT 1) WHERE number=?",
                    (session.number,),
                )
                self.describe_session(session, window=window)
        return max(added, 0)

    def record(self, session: Session, event: Event) -> None:
        """Store an explicit update, after everything that the session holds so far."""
        with Transaction(self.db):
            event.position = self.last_position(session)
            event.key = event.key or EXPLICIT_KEY + os.urandom(8).hex()
            event.at = event.at or stamp()
            self.append(session, [event])

    def withdraw_final(self, session_id: str, positions: Iterable[int]) -> None:
        """The turn went on after these words of the agent's. Caches stand, since the events that follow say so too."""
        self.db.executemany(
            "UPDATE events SET data='' "
            "WHERE session=(SELECT number FROM sessions WHERE id=?) AND position=? AND kind=?",
            [(session_id, position, AGENT) for position in positions],
        )

    def last_position(self, session: Session) -> int:
        row = self.db.execute("SELECT max(position) FROM events WHERE session=?", (session.number,)).fetchone()
        return row[0] or 0

    def events(self, session: Session, kinds: Sequence[str] = ()) -> Iterator[Event]:
        """A session's events in order."""
        of_kind = f"AND e.kind IN ({','.join('?' * len(kinds))})" if kinds else ""
        return self.select(f"e.session=? {of_kind} ORDER BY e.position, e.seq", (session.number, *kinds))

    def event(self, seq: int) -> Event | None:
        return next(self.select("e.seq=?", (seq,)), None)

    def around(self, event: Event, count: int) -> list[Event]:
        """An event with up to `count` on each side of it."""
        place = (event.session, event.position, event.seq, count)
        before = "s.id=? AND (e.position, e.seq) < (?, ?) ORDER BY e.position DESC, e.seq DESC LIMIT ?"
        after = "s.id=? AND (e.position, e.seq) > (?, ?) ORDER BY e.position, e.seq LIMIT ?"
        return [*reversed(list(self.select(before, place))), event, *self.select(after, place)]

    def select(self, condition: str, values: Sequence[object] = ()) -> Iterator[Event]:
        """Events that meet an SQL condition over `events e` and `sessions s`."""
        for kind, text, data, key, at, session, position, seq in self.db.execute(
            f"{_SELECT_EVENTS} WHERE {condition}", values
        ):
            event = Event(kind, text, json.loads(data) if data else None, key, at)
            event.session, event.position, event.seq = session, position, seq
            yield event

    def usage(self, session: Session) -> list[tuple[int, str, int]]:
        """(position, time, tokens in context), in order."""
        query = "SELECT position, at, tokens FROM usage WHERE session=? ORDER BY position"
        return self.db.execute(query, (session.number,)).fetchall()

    def drop_session(self, session: Session) -> None:
        """Delete a session. Its transcript's cursor stays, so what was read is not read again."""
        with Transaction(self.db):
            for table in ("events", "usage"):
                self.db.execute(f"DELETE FROM {table} WHERE session=?", (session.number,))
            for table in ("deliveries", "marks", "calls"):
                self.db.execute(f"DELETE FROM {table} WHERE session=?", (session.id,))
            self.db.execute("DELETE FROM sessions WHERE number=?", (session.number,))
            self.renew_identity()
