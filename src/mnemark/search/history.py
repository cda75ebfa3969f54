"""Searching the journal, through an index that catches up whenever it is used."""

from __future__ import annotations

from mnemark.database import Transaction
from mnemark.journal import events as kinds
from mnemark.search import tokens
from mnemark.search.results import Found, Hit

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mnemark.search.results import Filters
    from mnemark.workspace import Workspace

_VERSION = 1
_SCHEMA = """
    CREATE VIRTUAL TABLE history USING fts5(text, parts, content='', tokenize='porter unicode61');
    CREATE TABLE entries (seq INTEGER PRIMARY KEY, key TEXT UNIQUE, role TEXT);
    CREATE TABLE progress (identity TEXT, seq INTEGER);
    INSERT INTO progress VALUES ('', 0)
"""
_UNSEARCHED = (kinds.THINKING, kinds.SUMMARY, kinds.COMPACTION, kinds.ADOPTED, kinds.CLOSED, kinds.RULE, kinds.REQUEST)


def update_index(workspace: Workspace) -> sqlite3.Connection:
    db, journal = workspace.cache("history", _SCHEMA, _VERSION), workspace.journal
    with Transaction(db):
        identity, done = db.execute("SELECT identity, seq FROM progress").fetchone()
        if identity != journal.identity():
            db.execute("INSERT INTO history (history) VALUES ('delete-all')")
            db.execute("DELETE FROM entries")
            done = 0
        for event in journal.select("e.seq > ? ORDER BY e.seq", (done,)):
            done, text = event.seq, event.readable
            # A fork repeats its parent's records under the same keys.
            entry = (event.seq, f"{event.key} {event.at} {len(text)}", event.role)
            if (
                event.kind not in _UNSEARCHED
                and db.execute("INSERT OR IGNORE INTO entries VALUES (?, ?, ?)", entry).rowcount
            ):
                row = (event.seq, tokens.indexable(text), tokens.parts(text))
                db.execute("INSERT INTO history (rowid, text, parts) VALUES (?, ?, ?)", row)
        db.execute("UPDATE progress SET identity=?, seq=?", (journal.identity(), done))
    return db


def search_history(workspace: Workspace, query: str, filters: Filters, limit: int) -> Found:
    words = tokens.terms(query)
    if not words:
        return Found(0, [])
    rows = (
        update_index(workspace)
        .execute(
            "SELECT seq, -bm25(history, 1, 0.5) AS score FROM history JOIN entries ON seq=history.rowid "
            "WHERE history MATCH ? AND (role != 'tool' OR ?) AND ? IN ('', role) ORDER BY score DESC",
            (tokens.any_of(words), filters.tools or filters.role == "tool", filters.role),
        )
        .fetchall()
    )
    return Found(len(rows), [Hit(score, words, event=workspace.journal.event(seq)) for seq, score in rows[:limit]])
