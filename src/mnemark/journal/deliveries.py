"""What mnemark gave each session, what it has already shown in this context window, and who made a call."""

import json
import sqlite3
import time
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from mnemark.core.clock import stamp
from mnemark.core.database import Transaction
from mnemark.core.records import dumps, load
from mnemark.journal import undo_log
from mnemark.store.purge_markers import PurgeMarkers

_CALLS_KEPT = 500
_DELIVERIES_COUNTED = 500
_MARK = "INSERT OR IGNORE INTO marks VALUES (?, ?)"
_NEXT_SESSION = ""
_COLUMNS = ("number", "session", "kind", "at", "text")
_RESUME_WITHIN_SECONDS = 3600


class DeliveryKind(StrEnum):
    BRIEF = "brief"
    HANDOFF = "handoff"
    COMPACTION = "compaction"
    RECALL = "recall"
    EDIT = "edit"
    ERROR = "error"
    NUDGE = "nudge"
    REMINDER = "reminder"
    OPENED = "opened"
    SAVED = "saved"


@dataclass
class ShownNote:
    """A note in a delivery, with the size of the text that was shown."""

    id: str = ""
    name: str = ""
    why: str = ""
    bytes: int = 0
    why_message: Any = None  # `why` in a form that the page can translate


@dataclass
class Delivery:
    """The receipt for something that a session was given, or did with a note."""

    kind: DeliveryKind
    text: str = ""
    notes: list[ShownNote] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # that were about to be edited
    seq: int = 0  # the session's last event then
    compaction: int = 0  # its number; 0 for a task taken over
    served: int = 0  # the compactions up to this one need no further handoff
    cause: str = ""  # of a handoff
    trigger: str = ""  # of a compaction
    freshness: str = ""  # of the checkpoint
    budget: int = 0  # the bytes that the settings allowed it then
    snapshot: str = ""  # of what a saved note changed
    number: int = 0
    session: str = ""
    at: str = ""

    @property
    def bytes(self) -> int:
        return len(self.text.encode(errors="replace"))


class Mark(StrEnum):
    """Something that happens once in a context window."""

    NOTE = "note"  # given in full
    OFFERED = "offered"  # brought up for a prompt or an edit
    RULE = "rule"
    BRIEF = "brief"
    HANDOFF = "handoff"
    EDIT = "edit"
    ERROR = "error"
    NUDGE = "nudge"
    REMINDER = "reminder"
    COMPACTING = "compacting"
    HELD = "held"
    OPENED = "opened"
    REOPENED = "reopened"


class Deliveries:
    def __init__(self, db: sqlite3.Connection, purged: PurgeMarkers) -> None:
        self._db = db
        self._purged = purged

    def add(self, session: str, delivery: Delivery) -> None:
        purged = self._purged
        if not purged.covers("session", session):
            facts = {name: value for name, value in vars(delivery).items() if name not in _COLUMNS and value}
            text, encoded = purged.scrub(delivery.text), purged.scrub(dumps(facts))
            row = (session, delivery.kind, stamp(), text, encoded)
            with Transaction(self._db):
                number = self._db.execute("INSERT INTO deliveries VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
                undo = "DELETE FROM deliveries WHERE number=? AND session=? AND kind=? AND at=?"
                undo_log.record(self._db, undo, number, *row[:3])

    def of(self, session: str = "", *kinds: DeliveryKind) -> list[Delivery]:
        """Deliveries to one session, or to all, oldest first."""
        kinds = kinds or tuple(DeliveryKind)
        whose = "session=?" if session else "?=''"
        return self._select(f"{whose} AND kind IN ({','.join('?' * len(kinds))}) ORDER BY number", session, *kinds)

    def last(self, session: str, kind: DeliveryKind) -> Delivery:
        """The latest of a kind; a blank one if there was none."""
        found = self._select("session=? AND kind=? ORDER BY number DESC LIMIT 1", session, kind)
        return found[0] if found else Delivery(kind)

    def _select(self, condition: str, *values: str) -> list[Delivery]:
        rows = self._db.execute(f"SELECT facts, {', '.join(_COLUMNS)} FROM deliveries WHERE {condition}", values)
        return [load(Delivery, json.loads(facts) | dict(zip(_COLUMNS, row, strict=True))) for facts, *row in rows]

    def note_uses(self) -> Counter[str]:
        """By id, how often notes were lately opened by an agent or brought up by a prompt or an edit."""
        recent = "number > (SELECT max(number) FROM deliveries) - ? AND kind IN ('opened', 'recall', 'edit')"
        rows = self._db.execute(f"SELECT facts FROM deliveries WHERE {recent}", (_DELIVERIES_COUNTED,))
        return Counter(note.get("id", "") for (facts,) in rows for note in json.loads(facts).get("notes", ()))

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

    def claim(self, session: str, mark: Mark, *about: object) -> bool:
        """Set a mark in this context window. Returns whether it is new, so that of racing hooks one wins."""
        return self._set(session, _spelled(mark, about))

    def has(self, session: str, mark: Mark, *about: object) -> bool:
        query = "SELECT 1 FROM marks WHERE session=? AND mark=?"
        return bool(session and self._db.execute(query, (session, _spelled(mark, about))).fetchone())

    def count(self, session: str, mark: Mark) -> int:
        return sum(each.partition(":")[0] == mark for each in self._marks(session))

    def _marks(self, session: str) -> set[str]:
        return {mark for (mark,) in self._db.execute("SELECT mark FROM marks WHERE session=?", (session,))}

    def _set(self, session: str, mark: str) -> bool:
        with Transaction(self._db):
            if is_new := bool(self._db.execute(_MARK, (session, mark)).rowcount):
                undo_log.record(self._db, "DELETE FROM marks WHERE session=? AND mark=?", session, mark)
        return is_new

    def start_window(self, session: str) -> set[str]:
        """Clear the marks, and return them."""
        with Transaction(self._db):
            marks = self._marks(session)
            for mark in marks:
                undo_log.record(self._db, _MARK, session, mark)
            self._db.execute("DELETE FROM marks WHERE session=?", (session,))
        return marks

    def queue_resume(self, session: str) -> None:
        """Have the project's next new session take over the task of `session`."""
        with Transaction(self._db):
            self.start_window(_NEXT_SESSION)
            self._set(_NEXT_SESSION, f"{stamp()} {session}")

    def cancel_resume(self, session: str) -> None:
        """If the task of `session` is the one queued, no session takes it over."""
        with Transaction(self._db):
            if any(mark.partition(" ")[2] == session for mark in self._marks(_NEXT_SESSION)):
                self.start_window(_NEXT_SESSION)

    def take_queued_resume(self) -> str:
        """The session queued within the last hour, once."""
        return _still_queued(self.start_window(_NEXT_SESSION)) if self._marks(_NEXT_SESSION) else ""

    def queued_resume(self) -> str:
        return _still_queued(self._marks(_NEXT_SESSION))

    def note_call(self, call_id: str, session: str, subagent: bool) -> None:
        with Transaction(self._db):
            self._db.execute("INSERT OR REPLACE INTO calls VALUES (?, ?, ?)", (call_id, session, subagent))
            self._db.execute("DELETE FROM calls WHERE rowid < last_insert_rowid() - ?", (_CALLS_KEPT,))

    def maker_of(self, call_id: str) -> tuple[str, bool] | None:
        """The session that made a tool call, and whether a subagent did."""
        row = self._db.execute("SELECT session, subagent FROM calls WHERE id=?", (call_id,)).fetchone()
        return (row[0], bool(row[1])) if row else None

    def take_maker_of(self, digest: str) -> tuple[str, bool] | None:
        """The same for a call that has no id. It is then forgotten, since another session may make one just like it."""
        if maker := self.maker_of(digest):
            with Transaction(self._db):
                self._db.execute("DELETE FROM calls WHERE id=?", (digest,))
        return maker


def _still_queued(marks: set[str]) -> str:
    at, _, session = max(marks, default="").partition(" ")
    return session if at >= stamp(time.time() - _RESUME_WITHIN_SECONDS) else ""


def _spelled(mark: Mark, about: tuple[object, ...]) -> str:
    return ":".join(map(str, (mark, *about)))
