"""Opening SQLite files: durable ones migrate, caches start again."""

import errno
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from mnemark.core.errors import StoreError
from mnemark.core.files import remove
from mnemark.core.paths import StrPath

LOCK_TIMEOUT = 30.0
HOOK_LOCK_TIMEOUT = 1.5  # how long to wait for a lock while a host is waiting for us
OLDEST_SQLITE = (3, 26)  # Python uses the system's, and RHEL 8 has this one
_SIDE_FILES = ("-wal", "-shm", "")
_POLL_SECONDS = 0.01
_WAL_BYTES = 4_000_000  # about where SQLite would checkpoint by itself
_LARGEST_COPY = 64_000_000

# The WAL-reset bug (sqlite.org/wal.html#walresetbug) loses committed pages if one connection restarts the WAL just as
# another begins a checkpoint. Hooks, servers and commands all write one file and would each checkpoint after a commit,
# so we meet its conditions. Where it is not fixed, a checkpoint runs only under the write lock, which a restart needs.
# The one that SQLite runs when the last connection closes has the file to itself.
_HAS_WAL_RESET_BUG = not any(
    first <= sqlite3.sqlite_version_info < end
    for first, end in (((3, 44, 6), (3, 45)), ((3, 50, 7), (3, 51)), ((3, 51, 3), (4,)))
)

_is_in_memory = ContextVar("is_in_memory", default=False)


class _Connection(sqlite3.Connection):
    def __init__(self, path: StrPath, lock_timeout: float) -> None:
        super().__init__(path, timeout=_POLL_SECONDS, isolation_level=None)
        self._path, self._lock_timeout = path, lock_timeout

    def execute(self, statement: str, values: Any = (), /) -> sqlite3.Cursor:
        try:
            return self._in_turn(statement, values)
        except UnicodeEncodeError:
            # A folder or a branch named in another encoding reaches us with lone surrogates, which SQLite cannot bind.
            if isinstance(values, dict):
                return self._in_turn(statement, {name: _bindable(value) for name, value in values.items()})
            return self._in_turn(statement, [_bindable(value) for value in values])

    def executemany(self, statement: str, rows: Any, /) -> sqlite3.Cursor:
        with Transaction(self):
            return super().executemany(statement, rows)

    def _in_turn(self, statement: str, values: Any) -> sqlite3.Cursor:
        """SQLite's own wait backs off, so whoever has waited longest is least likely to be next. This one does not.

        A queue that moves is waited for twice as long as a lock that stays with one holder.
        """
        started, written = time.monotonic(), None
        while True:
            try:
                return super().execute(statement, values)
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or error.sqlite_errorcode == sqlite3.SQLITE_BUSY_SNAPSHOT:
                    raise
                written = written or self._wal_state()
                if time.monotonic() - started > self._lock_timeout * (1 if written == self._wal_state() else 2):
                    raise
                time.sleep(_POLL_SECONDS / 2)  # for some locks SQLite does not wait at all

    def _wal_state(self) -> tuple[int, int]:
        """Its size, and when it was last written."""
        try:
            facts = os.stat(f"{self._path}-wal")
        except OSError:
            return 0, 0
        return facts.st_size, facts.st_mtime_ns

    def checkpoint_if_due(self) -> None:
        """Only if the write lock is free. A second connection does it, since none can inside its own transaction."""
        if _HAS_WAL_RESET_BUG and self._wal_state()[0] > _WAL_BYTES:
            with suppress(sqlite3.OperationalError), closing(_Connection(self._path, 0)) as other, Transaction(other):
                self.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def close(self) -> None:
        with suppress(sqlite3.Error):  # it may be closed already
            if self.total_changes and not self.in_transaction:
                self.checkpoint_if_due()
        super().close()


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
            if isinstance(self._db, _Connection) and self._db.total_changes:
                self._db.checkpoint_if_due()


def _code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_damage(error: BaseException) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_unwritable(error: BaseException) -> bool:
    """Whether a file was locked, or the disk had no room."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


@contextmanager
def in_memory() -> Iterator[None]:
    """Databases opened inside this are copies in memory, so they need neither room nor the write lock."""
    token = _is_in_memory.set(True)
    try:
        yield
    finally:
        _is_in_memory.reset(token)


def connect(path: StrPath, lock_timeout: float) -> sqlite3.Connection:
    """A connection that is safe to write with, in autocommit mode."""
    db = _copy_of(path, lock_timeout) if _is_in_memory.get() else _Connection(path, lock_timeout)
    try:
        db.execute("PRAGMA fullfsync=ON")  # on macOS a plain fsync stops at the drive's cache
        if _HAS_WAL_RESET_BUG:
            db.execute("PRAGMA wal_autocheckpoint=0")
            db.execute(f"PRAGMA journal_size_limit={_WAL_BYTES}")  # so that a longer file means a checkpoint is due
    except BaseException:
        db.close()
        raise
    return db


def _copy_of(path: StrPath, lock_timeout: float) -> sqlite3.Connection:
    """A file too large to copy is used in place, where it can at least be read."""
    copy = _Connection(":memory:", lock_timeout)
    if os.path.exists(path):
        source = _open_without_room(path, lock_timeout)
        if os.path.getsize(path) > _LARGEST_COPY:
            copy.close()
            return source
        with closing(source):
            source.backup(copy)
    return copy


def _open_without_room(path: StrPath, lock_timeout: float, locking: str = "NORMAL") -> sqlite3.Connection:
    """Even a reader has to make the -shm file, unless it takes the database for itself."""
    db = _Connection(path, lock_timeout)
    try:
        db.execute(f"PRAGMA locking_mode={locking}")
        db.execute("PRAGMA wal_autocheckpoint=0")
        _version(db)
    except sqlite3.Error as error:
        db.close()
        if locking == "EXCLUSIVE" or not is_unwritable(error):
            raise
        return _open_without_room(path, lock_timeout, "EXCLUSIVE")
    return db


def open_durable(path: StrPath, migrations: Sequence[str], lock_timeout: float) -> sqlite3.Connection:
    """Open a file whose schema version is the number of `migrations` applied to it."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise _unfit_sqlite()
    db = connect(path, lock_timeout)
    try:
        version = _version(db)
        if version > len(migrations):
            raise StoreError(
                "newer-store",
                f"{path} was written by a newer mnemark (format {version}; this one reads "
                f"up to {len(migrations)}). Nothing was changed. Upgrade mnemark.",
            )
        if version < len(migrations):
            if version and not _is_in_memory.get():
                _back_up(db, f"{path}.format-{version}.bak")
            _migrate(db, migrations)
        db.execute("PRAGMA secure_delete=ON")
    except BaseException:
        db.close()
        raise
    return db


def open_cache(path: StrPath, schema: str, version: int, lock_timeout: float) -> sqlite3.Connection:
    """Open a cache, emptying it first if it is damaged or of another version."""
    with ExitStack() as unless_returned:
        try:
            db = unless_returned.enter_context(closing(connect(path, lock_timeout)))
            if (found := _version(db)) in (0, version):
                db.execute("PRAGMA synchronous=OFF")
                if not found:
                    _migrate(db, [*[""] * (version - 1), schema])
                unless_returned.pop_all()
                return db
        except sqlite3.DatabaseError as error:
            if "no such module" in str(error):
                raise _unfit_sqlite() from None
            if not is_damage(error):
                raise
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


def _migrate(db: sqlite3.Connection, migrations: Sequence[str]) -> None:
    db.execute("PRAGMA journal_mode=WAL")
    with Transaction(db):
        # Read again under the lock: another process may have got here first.
        for script in migrations[_version(db) :]:
            for statement in script.split(";\n"):
                db.execute(statement)
        db.execute(f"PRAGMA user_version={len(migrations)}")
