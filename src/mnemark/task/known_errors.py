"""The errors that sessions got past: a cache over the journal, which catches up whenever it is used."""

import json
from collections.abc import Sequence
from itertools import islice, pairwise

from mnemark.core.database import Transaction
from mnemark.core.records import dumps, load
from mnemark.journal.events import Kind
from mnemark.journal.ingest import has_passed
from mnemark.journal.storage import Journal
from mnemark.task.failures import Failure
from mnemark.task.fixes import KINDS, WINDOW, Fix, failure_in, fix_of

_VERSION = 1
_SCHEMA = """
    CREATE TABLE fixes (start TEXT, key TEXT, session TEXT, program TEXT, at TEXT, is_past INTEGER, fix TEXT,
        PRIMARY KEY (start, key, session, program));
    CREATE TABLE unsettled (session TEXT, seq INTEGER, PRIMARY KEY (session, seq)) WITHOUT ROWID;
    CREATE TABLE progress (identity TEXT, seq INTEGER);
    INSERT INTO progress VALUES ('', 0)
"""
# Of several tries in one session, the first that led to a pass has all that was done.
_ADD = """
    INSERT INTO fixes VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (start, key, session, program)
    DO UPDATE SET at=excluded.at, is_past=excluded.is_past, fix=excluded.fix WHERE NOT is_past
"""
_BATCH = 500
_MOST_STARTS = 500
_TELLING_WORDS = 7  # an error this long is the same error whichever program printed it


class KnownErrors:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._db = journal.store.cache("errors", _SCHEMA, _VERSION)

    def update(self, deadline: float | None = None) -> None:
        """Read the commands stored since the last time, in batches that each survive a kill."""
        db, history = self._db, self._journal.history
        identity, newest = self._journal.identity(), history.last_seq()
        while self._done(identity) < newest:
            with Transaction(db):
                if (done := self._done(identity)) <= 0:
                    db.execute("DELETE FROM fixes")
                    db.execute("DELETE FROM unsettled")
                end = max(done, min(done + _BATCH, newest))
                commands = list(history.as_stored(done, end, only=(Kind.COMMAND,)))
                failed = [(event.session, event.seq) for event in commands if failure_in(event)]
                db.executemany("INSERT OR IGNORE INTO unsettled VALUES (?, ?)", failed)
                for session in {event.session for event in commands}:
                    for (seq,) in db.execute("SELECT seq FROM unsettled WHERE session=?", (session,)).fetchall():
                        self._settle(session, seq, newest)
                db.execute("UPDATE progress SET identity=?, seq=?", (identity, end))
            if has_passed(deadline):
                return

    def for_failure(self, failure: Failure, other_than: str) -> Fix | None:
        """The latest fix from another session."""
        is_telling = len(failure.key.split()) >= _TELLING_WORDS
        for key, fix in self._starting([_start(failure.key)], other_than):
            if key == failure.key and (fix.program == failure.command.program or (is_telling and not fix.is_reworded)):
                return fix
        return None

    def for_pasted(self, lines: Sequence[str], other_than: str) -> Fix | None:
        """`lines` are keys, which may have the user's own words around the error's."""
        starts = list(dict.fromkeys(" ".join(pair) for line in lines for pair in pairwise(line.split())))
        found = self._starting(starts[:_MOST_STARTS], other_than)
        return next((fix for key, fix in found if any(f" {key} " in f" {line} " for line in lines)), None)

    def _starting(self, starts: list[str], other_than: str) -> list[tuple[str, Fix]]:
        rows = self._db.execute(
            f"SELECT key, fix FROM fixes WHERE start IN ({','.join('?' * len(starts))}) AND session != ? "
            "AND (SELECT identity FROM progress) = ? ORDER BY is_past DESC, at DESC, rowid DESC LIMIT 200",
            (*starts, other_than, self._journal.identity()),
        )
        return [(key, load(Fix, json.loads(fix))) for key, fix in rows]

    def _done(self, identity: str) -> int:
        row = self._db.execute("SELECT seq FROM progress WHERE identity=?", (identity,)).fetchone()
        return row[0] if row else 0

    def _settle(self, session: str, seq: int, newest: int) -> None:
        history = self._journal.history
        if (event := history.event(seq)) and (failure := failure_in(event)):
            later = history.following(session, (event.position, seq), newest)
            following = list(islice((each for each in later if each.kind in KINDS), WINDOW))
            if fix := fix_of(event, failure, following):
                row = (_start(failure.key), failure.key, session, fix.program, fix.at, bool(fix.passed), dumps(fix))
                self._db.execute(_ADD, row)
            if not (fix and fix.passed) and len(following) < WINDOW:
                return
        self._db.execute("DELETE FROM unsettled WHERE session=? AND seq=?", (session, seq))


def _start(key: str) -> str:
    return " ".join(key.split()[:2])
