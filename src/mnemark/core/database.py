"""Opening SQLite files: durable ones migrate, caches start again."""

import os
import sqlite3
import time
from collections.abc import Sequence
from typing import Any

from mnemark.core.errors import StoreError
from mnemark.core.files import remove
from mnemark.core.paths import StrPath

LOCK_TIMEOUT = 30.0
HOOK_LOCK_TIMEOUT = 1.5  # how long to wait for a lock while a host is waiting for us
OLDEST_SQLITE = (3, 26)  # Python uses the system's, and RHEL 8 has this one
_SIDE_FILES = ("-wal", "-shm", "")


class _Connection(sqlite3.Connection):
    """A folder or a branch named in another encoding reaches us with lone surrogates, which SQLite cannot bind."""

    def execute(self, statement: str, values: Any = (), /) -> sqlite3.Cursor:
        try:
            return super().execute(statement, values)
        except UnicodeEncodeError:
            if isinstance(values, dict):
                return super().execute(statement, {name: _bindable(value) for name, value in values.items()})
            return super().execute(statement, [_bindable(value) for value in values])


def _bindable(value: object) -> object:
    # Escaped rather than replaced, so that two such names stay two.
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


class Transaction:
    """A write transaction that takes its lock at once, so it never fails halfway on a busy file. Nestable."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def __enter__(self) -> None:
        self._outermost = not self._db.in_transaction
        if self._outermost:
            self._db.execute("BEGIN IMMEDIATE")

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._outermost and self._db.in_transaction:
            self._db.execute("ROLLBACK" if error_type else "COMMIT")


def is_damage(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def open_durable(path: StrPath, migrations: Sequence[str], lock_timeout: float) -> sqlite3.Connection:
    """Open a file whose schema version is the number of `migrations` applied to it."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise _unfit_sqlite()
    db: sqlite3.Connection = _Connection(path, timeout=lock_timeout, isolation_level=None)
    try:
        version = _version(db)
        if version > len(migrations):
            raise StoreError(
                "newer-store",
                f"{path} was written by a newer mnemark (format {version}; this one reads "
                f"up to {len(migrations)}). Nothing was changed. Upgrade mnemark.",
            )
        if version < len(migrations):
            if version:
                _back_up(db, f"{path}.format-{version}.bak")
            _migrate(db, migrations, lock_timeout)
        db.execute("PRAGMA secure_delete=ON")
    except BaseException:
        db.close()
        raise
    return db


def open_cache(path: StrPath, schema: str, version: int, lock_timeout: float) -> sqlite3.Connection:
    """Open a cache, emptying it first if it is damaged or of another version."""
    db: sqlite3.Connection = _Connection(path, timeout=lock_timeout, isolation_level=None)
    try:
        found = _version(db)
        if found == 0:
            _migrate(db, [*[""] * (version - 1), schema], lock_timeout)
        if found in (0, version):
            db.execute("PRAGMA synchronous=OFF")
            return db
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            db.close()
            if "no such module" in str(error):
                raise _unfit_sqlite() from None
            raise
    db.close()
    discard(path)
    return open_cache(path, schema, version, lock_timeout)


def discard(path: StrPath) -> None:
    for suffix in _SIDE_FILES:
        remove(f"{path}{suffix}")


def set_aside(path: StrPath) -> str:
    """Rename a damaged durable file out of the way; it is never deleted."""
    aside = f"{path}.damaged-{time.time_ns()}"
    for suffix in _SIDE_FILES:
        if os.path.exists(f"{path}{suffix}"):
            os.replace(f"{path}{suffix}", f"{aside}{suffix}")
    return aside


def _unfit_sqlite() -> StoreError:
    needed = ".".join(map(str, OLDEST_SQLITE))
    return StoreError(
        "sqlite-unfit",
        f"This Python's SQLite ({sqlite3.sqlite_version}) will not do: mnemark needs {needed} or later, with FTS5. "
        "Install mnemark again with another Python, such as one that uv manages.",
    )


def _version(db: sqlite3.Connection) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    return version


def _back_up(db: sqlite3.Connection, path: StrPath) -> None:
    if not os.path.exists(path):
        partial = f"{path}.{os.getpid()}"
        remove(partial)
        copy = sqlite3.connect(partial)
        try:
            db.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")  # one file, which reading does not add to
        finally:
            copy.close()
        os.replace(partial, path)


def _migrate(db: sqlite3.Connection, migrations: Sequence[str], lock_timeout: float) -> None:
    _enter_wal_mode(db, lock_timeout)
    with Transaction(db):
        # Read again under the lock: another process may have got here first.
        for script in migrations[_version(db) :]:
            for statement in script.split(";\n"):
                db.execute(statement)
        db.execute(f"PRAGMA user_version={len(migrations)}")


def _enter_wal_mode(db: sqlite3.Connection, lock_timeout: float) -> None:
    # SQLite does not apply its busy timeout to this switch.
    deadline = time.monotonic() + lock_timeout
    while True:
        try:
            db.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
