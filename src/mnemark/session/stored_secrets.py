"""Redacting once more what was stored when less was caught: every journal, the notes' snapshots, and their backups.

It goes in short steps, each safe to repeat, so it needs no lock and any process may be killed in the middle.
"""

import json
import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from mnemark.core import files
from mnemark.core.database import Transaction, is_damage
from mnemark.store.project_store import ProjectStore
from mnemark.text.redact import REDACTION_VERSION, without_secrets

_COLUMNS = (
    *(("events", "text"), ("events", "data"), ("deliveries", "text"), ("deliveries", "facts")),
    *(("versions", "text"), ("versions", "name"), ("versions", "file"), ("snapshots", "description")),
    *(("items", "data"), ("rulings", "summary")),
)
_JSON_COLUMNS = ("data", "facts")
_ROWS_A_STEP = 100
_LOCK_SECONDS = 0.1
_VACUUM_BYTES_A_SECOND = 30_000_000


def redact_stored(store: ProjectStore, seconds: float, *, may_overrun: bool = False) -> None:
    """Work for about `seconds`. `may_overrun` allows the one step that cannot be split: rewriting a large file."""
    home, deadline = store.home, time.monotonic() + seconds
    done = home.state / f"redacted-{REDACTION_VERSION}"
    if done.exists():
        return
    progress = home.state / f"redacting-{REDACTION_VERSION}"
    found = [*home.journals.glob("*.db*"), *home.state.glob("upkeep.db*")]
    databases = [path for path in found if path.suffix in (".db", ".bak")]
    # A store that is busy, full or read-only now gets its turn later.
    with suppress(OSError, sqlite3.OperationalError):
        home.ensure(progress)
        databases.sort(key=lambda path: path != store.journal_path)
        if all([_Redaction(store, path, progress).advance(deadline, may_overrun) for path in databases]):  # noqa: C419
            done.touch(0o600)
            for flag in list(progress.iterdir()):
                flag.unlink(missing_ok=True)
            progress.rmdir()


class _Redaction:
    """One database's. Flag files say what is still owed for the rows that changed."""

    def __init__(self, store: ProjectStore, path: Path, progress: Path) -> None:
        self._store, self._path = store, path
        self._place, self._stale_caches, self._old_pages, self._done = (
            progress / f"{path.name}.{flag}" for flag in ("place", "caches", "pages", "done")
        )

    def advance(self, deadline: float, may_overrun: bool) -> bool:
        """Returns whether it is finished."""
        if self._done.exists():
            return True
        if time.monotonic() > deadline:
            return False
        address = f"{self._path.absolute().as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, timeout=_LOCK_SECONDS, isolation_level=None, uri=True)) as db:
                db.execute("PRAGMA secure_delete=ON")
                tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
                if not self._redact_rows(db, tables, deadline):
                    return False
                if self._stale_caches.exists():
                    self._drop_caches(db, tables)
                if self._old_pages.exists() and not self._drop_old_pages(db, deadline, may_overrun):
                    return False
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        self._done.touch(0o600)
        return True

    def _redact_rows(self, db: sqlite3.Connection, tables: set[str], deadline: float) -> bool:
        try:
            index, after = map(int, self._place.read_text().split())
        except (FileNotFoundError, ValueError):
            index = after = 0
        while index < len(_COLUMNS):
            table, column = _COLUMNS[index]
            last = self._step(db, table, column, after) if table in tables else None
            index, after = (index + 1, 0) if last is None else (index, last)
            if time.monotonic() > deadline:
                break
        files.write_atomically(self._place, f"{index} {after}", durable=False)
        return index == len(_COLUMNS)

    def _step(self, db: sqlite3.Connection, table: str, column: str, after: int) -> int | None:
        """Returns the last row read. The write lock is held only to store the results."""
        query = f"SELECT rowid, {column} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_ROWS_A_STEP}"
        rows = db.execute(query, (after,)).fetchall()
        changes = [(new, row, old) for row, old in rows if old and (new := _redacted(old, table, column)) != old]
        if changes:
            self._stale_caches.touch(0o600)
            self._old_pages.touch(0o600)
            with Transaction(db):
                db.executemany(f"UPDATE {table} SET {column}=? WHERE rowid=? AND {column}=?", changes)
        return rows[-1][0] if rows else None

    def _drop_caches(self, db: sqlite3.Connection, tables: set[str]) -> None:
        if "identity" in tables:
            db.execute("UPDATE identity SET token=?", (os.urandom(8).hex(),))
            if self._path == self._store.journal_path:
                self._store.discard_caches()
            for cache in list(self._store.home.cache.glob(f"{self._path.stem}.*")):
                cache.unlink(missing_ok=True)
        self._stale_caches.unlink(missing_ok=True)

    def _drop_old_pages(self, db: sqlite3.Connection, deadline: float, may_overrun: bool) -> bool:
        """A page that SQLite once rearranged may hold a stray copy of a row, which only a rewrite removes."""
        if not may_overrun and self._path.stat().st_size > (deadline - time.monotonic()) * _VACUUM_BYTES_A_SECOND:
            return False
        db.execute("VACUUM")
        is_busy, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not is_busy


def _redacted(text: str, table: str, column: str) -> str:
    if column in _JSON_COLUMNS:
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
            redacted = _redacted_value(value)
            return text if redacted == value else json.dumps(redacted, ensure_ascii=False)
    return without_secrets(text, suspects=not (table == "versions" and "\nallow_secret: true" in text))


def _redacted_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted_value(item) for item in value]
    return without_secrets(value) if isinstance(value, str) else value
