"""The store's own durable records: projects and their checkouts, sessions' projects, purge markers."""

from __future__ import annotations

import os

from mnemark.database import open_durable

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mnemark.home import Home

MIGRATIONS = (
    """
    CREATE TABLE projects (id TEXT PRIMARY KEY, name TEXT NOT NULL, created TEXT NOT NULL, merged_into TEXT);
    CREATE TABLE checkouts (
        path TEXT PRIMARY KEY, root TEXT NOT NULL, project TEXT NOT NULL, kind TEXT NOT NULL,
        birthmark TEXT NOT NULL, remote TEXT NOT NULL, root_commit TEXT NOT NULL);
    CREATE TABLE sessions (id TEXT PRIMARY KEY, project TEXT NOT NULL, root TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE attachments (
        project TEXT NOT NULL, folder TEXT NOT NULL, writable INTEGER NOT NULL, PRIMARY KEY (project, folder));
    CREATE TABLE purged (
        kind TEXT NOT NULL, initial TEXT NOT NULL, length INTEGER NOT NULL,
        salt BLOB NOT NULL, digest BLOB NOT NULL)
    """,
)


def open_state(home: Home, patience: float) -> sqlite3.Connection:
    return open_durable(os.path.join(home.ensure(home.state), "state.db"), MIGRATIONS, patience)
