"""The file that holds folded tasks. It is apart from their types, which most edits have no need to import."""

import sqlite3

from mnemark.journal.storage import Journal

_VERSION = 10  # raise it whenever the fold, the ranker's weights or the choice of candidates change
_SCHEMA = """
    CREATE TABLE tasks (
        session TEXT PRIMARY KEY, identity TEXT, checked INTEGER, position INTEGER, seq INTEGER, is_behind INTEGER,
        path_rules TEXT, state TEXT);
    CREATE TABLE candidates (session TEXT PRIMARY KEY, identity TEXT, checked INTEGER, found TEXT)
"""


def open_tasks(journal: Journal) -> sqlite3.Connection:
    return journal.store.cache("tasks", _SCHEMA, _VERSION)


def may_have_path_rules(journal: Journal, session: str) -> bool:
    """False if the task was folded, and had no rule that names a path."""
    query = "SELECT 1 FROM tasks WHERE session=? AND path_rules='[]'"
    return not open_tasks(journal).execute(query, (session,)).fetchone()
