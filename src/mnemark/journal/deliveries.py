"""What mnemark gave each session, what it has already shown in this context window, and who made a call."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Iterable
from typing import Any

from mnemark.core.clock import stamp
from mnemark.core.database import Transaction
from mnemark.journal import undo_log
from mnemark.store.purge_markers import PurgeMarkers

_CALLS_KEPT = 500
_MARK = "INSERT OR IGNORE INTO marks VALUES (?, ?)"
_NEXT_SESSION = ""
_RESUME_WITHIN_SECONDS = 3600


class Deliveries:
    def __init__(self, db: sqlite3.Connection, purged: PurgeMarkers) -> None:
        self._db = db
        self._purged = purged

    def add(self, session: str, kind: str, text: str, facts: dict[str, Any] | None = None) -> None:
        """`kind` is brief, handoff, compaction, recall, edit, nudge, reminder, opened or saved."""
        purged = self._purged
        if not purged.covers("session", session):
            row = (
                session,
                kind,
                stamp(),
                purged.scrub(text),
                purged.scrub(json.dumps(facts or {}, ensure_ascii=False)),
            )
            with Transaction(self._db):
                number = self._db.execute("INSERT INTO deliveries VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
                undo = "DELETE FROM deliveries WHERE number=? AND session=? AND kind=? AND at=?"
                undo_log.record(self._db, undo, number, *row[:3])

    def of(self, session: str = "", *kinds: str) -> list[dict[str, Any]]:
        """Deliveries to one session, or to all, oldest first."""
        conditions = ["session=?" if session else "?=''"]
        if kinds:
            conditions.append(f"kind IN ({','.join('?' * len(kinds))})")
        rows = self._db.execute(
            f"SELECT number, session, kind, at, text, facts FROM deliveries WHERE {' AND '.join(conditions)} "
            "ORDER BY number",
            (session, *kinds),
        )
        return [
            {"number": number, "session": to, "kind": kind, "at": at, "text": text, **json.loads(facts)}
            for number, to, kind, at, text, facts in rows
        ]

    def last(self, session: str, kind: str) -> dict[str, Any]:
        """The facts of the latest delivery of a kind; empty if there was none."""
        query = "SELECT facts FROM deliveries WHERE session=? AND kind=? ORDER BY number DESC LIMIT 1"
        row = self._db.execute(query, (session, kind)).fetchone()
        return json.loads(row[0]) if row else {}

    def sessions(self, start: str = "") -> list[str]:
        """The ids, beginning with `start`, of the sessions that were given anything. The latest comes first."""
        query = "SELECT session FROM deliveries WHERE instr(session, ?)=1 GROUP BY session ORDER BY max(number) DESC"
        return [session for (session,) in self._db.execute(query, (start,))]

    def withdraw_compactions(self, session: str, after: int) -> None:
        """Take back what was given for compactions beyond the first `after`."""
        self._db.execute(
            "DELETE FROM deliveries WHERE session=? AND kind IN ('compaction', 'handoff') "
            "AND json_extract(facts, '$.compaction') > ?",
            (session, after),
        )

    def marks(self, session: str) -> set[str]:
        return {mark for (mark,) in self._db.execute("SELECT mark FROM marks WHERE session=?", (session,))}

    def mark(self, session: str, marks: Iterable[str]) -> int:
        """Note things as shown in this context window. Returns how many were not yet, so one racer wins."""
        rows = [(session, mark) for mark in marks]
        if not rows:
            return 0
        with Transaction(self._db):
            new = [row for row in rows if self._db.execute(_MARK, row).rowcount]
            for row in new:
                undo_log.record(self._db, "DELETE FROM marks WHERE session=? AND mark=?", *row)
        return len(new)

    def start_window(self, session: str) -> set[str]:
        """Clear the marks, and return them."""
        with Transaction(self._db):
            marks = self.marks(session)
            for mark in marks:
                undo_log.record(self._db, _MARK, session, mark)
            self._db.execute("DELETE FROM marks WHERE session=?", (session,))
        return marks

    def queue_resume(self, session: str) -> None:
        """Have the project's next new session take over the task of `session`."""
        with Transaction(self._db):
            self.start_window(_NEXT_SESSION)
            self.mark(_NEXT_SESSION, [f"{stamp()} {session}"])

    def take_queued_resume(self) -> str:
        """The session queued within the last hour, once."""
        if not self.marks(_NEXT_SESSION) or not (queued := self.start_window(_NEXT_SESSION)):
            return ""
        at, _, session = queued.pop().partition(" ")
        return session if at >= stamp(time.time() - _RESUME_WITHIN_SECONDS) else ""

    def note_call(self, call_id: str, session: str, subagent: bool) -> None:
        with Transaction(self._db):
            self._db.execute("INSERT OR REPLACE INTO calls VALUES (?, ?, ?)", (call_id, session, subagent))
            self._db.execute("DELETE FROM calls WHERE rowid < last_insert_rowid() - ?", (_CALLS_KEPT,))

    def maker_of(self, call_id: str) -> tuple[str, bool] | None:
        """The session that made a tool call, and whether a subagent did."""
        row = self._db.execute("SELECT session, subagent FROM calls WHERE id=?", (call_id,)).fetchone()
        return (row[0], bool(row[1])) if row else None
