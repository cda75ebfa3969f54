"""The index of the journal: a cache that catches up whenever it is used.

What was said and what tools printed are indexed apart, so that a search of the one never pays for the other.
"""

import sqlite3
from hashlib import blake2b

from mnemark.core.database import Transaction
from mnemark.journal.events import Event, Kind
from mnemark.journal.storage import Journal
from mnemark.text import tokens

_VERSION = 3
_SCHEMA = """
    CREATE VIRTUAL TABLE history USING fts5(text, parts, content='', tokenize='porter unicode61');
    CREATE TABLE entries (
        place INTEGER PRIMARY KEY, seq INTEGER, role TEXT, at TEXT, words INTEGER, fingerprint BLOB UNIQUE);
    CREATE TABLE sessions (number INTEGER PRIMARY KEY, id TEXT UNIQUE, host TEXT, turns INTEGER, words INTEGER);
    CREATE TABLE progress (identity TEXT, seq INTEGER, entries INTEGER, words INTEGER);
    INSERT INTO progress VALUES ('', 0, 0, 0)
"""
# An entry's `place` is its session's number times this, plus its turn. Its neighbours are at place ± 1.
SESSION_SPAN = 1 << 24
_TOOL_KINDS = (Kind.COMMAND, Kind.EDIT, Kind.TOOL)
_UNSEARCHED = (
    *(Kind.THINKING, Kind.SUMMARY, Kind.COMPACTION, Kind.INTERRUPTED, Kind.PROMPTED),
    *(Kind.ADOPTED, Kind.CLOSED, Kind.REOPENED, Kind.RULE, Kind.REQUEST),
)
_BATCH = 5000


def updated_index(journal: Journal, *, tools: bool = False) -> sqlite3.Connection:
    """The index of what was said, or of `tools`, brought up to date in batches that each survive a kill."""
    db, journal = journal.store.cache("tool-output" if tools else "history", _SCHEMA, _VERSION), journal
    only, without = (_TOOL_KINDS, ()) if tools else ((), _TOOL_KINDS + _UNSEARCHED)
    identity = journal.identity()
    newest = journal.history.last_seq()
    while _done(db, identity) < newest or db.execute("SELECT identity FROM progress").fetchone()[0] != identity:
        with Transaction(db):
            identity = journal.identity()
            if (done := _done(db, identity)) == 0:
                _clear(db, identity)
            end = max(done, min(done + _BATCH, newest))
            sessions: dict[str, list[Event]] = {}
            for event in journal.history.as_stored(done, end, only=only, without=without):
                sessions.setdefault(event.session, []).append(event)
            for events in sessions.values():
                _add(db, journal, events)
            db.execute("UPDATE progress SET seq=?", (end,))
    return db


def _done(db: sqlite3.Connection, identity: str) -> int:
    row = db.execute("SELECT seq FROM progress WHERE identity=?", (identity,)).fetchone()
    return row[0] if row else 0


def _clear(db: sqlite3.Connection, identity: str) -> None:
    db.execute("INSERT INTO history (history) VALUES ('delete-all')")
    db.execute("DELETE FROM entries")
    db.execute("DELETE FROM sessions")
    db.execute("UPDATE progress SET identity=?, entries=0, words=0", (identity,))


def _add(db: sqlite3.Connection, journal: Journal, events: list[Event]) -> None:
    """Append one session's events."""
    session = journal.session(events[0].session)
    if session is None:
        return
    db.execute("INSERT OR IGNORE INTO sessions VALUES (?, ?, ?, 0, 0)", (session.number, session.id, session.host))
    (turns,) = db.execute("SELECT turns FROM sessions WHERE number=?", (session.number,)).fetchone()
    rows: list[tuple[int, str, str]] = []
    all_words = 0
    for event in events:
        text = tokens.indexable(readable := event.readable)
        place, words = session.number * SESSION_SPAN + turns + len(rows), text.count(" ") + 1
        # A fork repeats its parent's records under the same keys.
        fingerprint = blake2b(f"{event.key} {event.at} {readable}".encode(), digest_size=8).digest()
        entry = (place, event.seq, event.role, event.at, words, fingerprint)
        if db.execute("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?)", entry).rowcount:
            rows.append((place, text, tokens.parts(readable)))
            all_words += words
    db.executemany("INSERT INTO history (rowid, text, parts) VALUES (?, ?, ?)", rows)
    added = (len(rows), all_words)
    db.execute("UPDATE sessions SET turns=turns + ?, words=words + ? WHERE number=?", (*added, session.number))
    db.execute("UPDATE progress SET entries=entries + ?, words=words + ?", added)
