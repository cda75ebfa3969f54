"""Copying a store's files, each checked against its original."""

import filecmp
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from mnemark.core import files
from mnemark.core.database import LOCK_TIMEOUT, discard, is_damage
from mnemark.core.errors import StoreError
from mnemark.core.files import full_sync
from mnemark.core.paths import is_within
from mnemark.store.home import parts_in

Version = list[int]

_SAME_TICK_NS = 2_000_000_000  # the coarsest clock of any file system


def contents(store: Path) -> Iterator[str]:
    """Every file and link of the store, from its root. Links are not followed."""
    for top in parts_in(store):
        if top.is_symlink() or not top.is_dir():
            yield top.name
            continue
        for folder, folders, names in os.walk(top, onerror=files.raise_unless_gone):
            links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
            yield from (os.path.relpath(os.path.join(folder, name), store) for name in (*names, *links))


def is_database(name: str) -> bool:
    return name.endswith(".db") and not name.startswith("notes" + os.sep)


def is_disposable(name: str) -> bool:
    """Locks, half-written files, SQLite's side files and the caches that are keyed by the old paths."""
    folder, file_name = os.path.split(name)
    if folder == "cache" or (file_name.startswith(".mnemark-") and file_name.endswith(".tmp")):
        return True
    return not name.startswith("notes" + os.sep) and name.endswith((".lock", ".db-wal", ".db-shm"))


def version(path: Path) -> Version:
    facts = path.lstat()
    return [facts.st_mtime_ns, facts.st_size]


class Mirror:
    """Makes `target` a copy of `source`. Each `update` copies only what changed since the last."""

    def __init__(self, source: Path, target: Path) -> None:
        self.source, self.target = source, target
        self.copied: dict[str, Version] = {}
        self._unsure: set[str] = set()

    def update(self, held: dict[str, sqlite3.Connection]) -> None:
        """`held` has the connection to use for a database that the caller has locked."""
        names = {name for name in contents(self.source) if not is_disposable(name)}
        for name in sorted(names):
            try:
                self._copy_if_changed(name, held.get(name))
            except FileNotFoundError:
                if os.path.lexists(self.source / name):
                    raise
                names.remove(name)
                self.copied[name] = []
        for name in self.copied.keys() - names:
            files.remove(self.target / name)
            del self.copied[name]
        for folder in {os.path.dirname(name) for name in names}:
            files.sync_folder(self.target / folder)

    def _copy_if_changed(self, name: str, db: sqlite3.Connection | None) -> None:
        original, copy = self.source / name, self.target / name
        seen = version(original)
        has_log = is_database(name) and os.path.exists(f"{original}-wal")
        if self.copied.get(name) == seen and not has_log and name not in self._unsure:
            return
        self._unsure.discard(name)
        if has_log or time.time_ns() - seen[0] < _SAME_TICK_NS:
            self._unsure.add(name)  # it may change again and keep this version
        copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if original.is_symlink():
            self._copy_link(original, copy)
        elif not (is_database(name) and _copy_database(original, copy, db)) and original.is_file():
            copy_file(original, copy)
        self.copied[name] = seen

    def _copy_link(self, original: Path, copy: Path) -> None:
        pointed = os.path.realpath(original)
        if is_within(pointed, str(self.source)):
            pointed = os.path.relpath(pointed, original.parent)
        files.remove(copy)
        os.symlink(pointed, copy)


def copy_file(original: Path, copy: Path) -> None:
    before = version(original)
    files.remove(copy)
    files.when_free(lambda: shutil.copyfile(original, copy))
    _flush(copy)
    shutil.copystat(original, copy)  # after the flush, which on Windows needs a file that can be written
    filecmp.clear_cache()
    # One that is being written just now has a new version, and so is copied again.
    if not files.when_free(lambda: filecmp.cmp(original, copy, shallow=False)) and version(original) == before:
        raise _mismatch(copy)


def _copy_database(original: Path, copy: Path, held: sqlite3.Connection | None) -> bool:
    """False for a damaged one. SQLite does the reading: closing the file any other way drops this process's locks."""
    discard(copy)
    source = held or sqlite3.connect(original, timeout=LOCK_TIMEOUT, isolation_level=None)
    try:
        source.execute("BEGIN")
        expected = _summary(source)
        with closing(sqlite3.connect(copy)) as target:
            source.backup(target)
        with closing(sqlite3.connect(copy)) as target:
            if _summary(target) != expected:
                raise _mismatch(copy)
    except sqlite3.DatabaseError as error:
        if held or not is_damage(error):
            raise
        discard(copy)
        return False
    finally:
        source.rollback()
        if not held:
            source.close()
    _flush(copy)
    shutil.copymode(original, copy)
    return True


def _summary(db: sqlite3.Connection) -> dict[str, object]:
    """Every row of every table, boiled down, and SQLite's own verdict on the file."""
    summary: dict[str, object] = {"": db.execute("PRAGMA quick_check(1)").fetchone()}
    for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type='table' AND rootpage").fetchall():
        quoted = table.replace('"', '""')
        summary[table] = sum(map(hash, db.execute(f'SELECT * FROM "{quoted}"')))
    return summary


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDWR)
    try:
        full_sync(descriptor)
    finally:
        os.close(descriptor)


def _mismatch(copy: Path) -> StoreError:
    return StoreError("copy-differs", f"{copy} is not the same as its original. Nothing was moved. Check that drive.")
