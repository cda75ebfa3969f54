"""The store's own durable records: projects and their checkouts, sessions' projects, purge markers."""

import sqlite3
import time
from pathlib import Path

from mnemark.core.database import open_durable
from mnemark.store.home import Home, move_record

_GIVE_WAY_SECONDS = 5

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


def state_path(home: Home) -> Path:
    return home.ensure(home.state) / "state.db"


def open_state(home: Home, lock_timeout: float) -> sqlite3.Connection:
    """While this connection is open the store stays where it is: a move needs the file to itself."""
    _give_way_to_move(home, min(lock_timeout, _GIVE_WAY_SECONDS))
    while True:
        place = home.path
        try:
            db = open_durable(state_path(home), MIGRATIONS, lock_timeout)
        except (OSError, sqlite3.Error):
            if home.path == place:
                raise
            continue
        if home.path == place:
            return db
        db.close()  # it moved while we waited for the file


def _give_way_to_move(home: Home, seconds: float) -> None:
    """Busy processes overlap, and would never leave a waiting move its moment alone."""
    deadline = time.monotonic() + seconds
    while (record := move_record(home.path)) and record.waiting and time.monotonic() < deadline:
        time.sleep(0.02)
