"""Relocating the store: copy, verify, switch, clear.

Each step is in the old place's `move.json`. Writing SWITCHED there is the one moment at which the store moves:
a move cut short before it is undone, and one cut short after it is finished.
"""

import filecmp
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mnemark.core import files
from mnemark.core.errors import MnemarkError, Refused
from mnemark.core.paths import StrPath, canonical, is_within
from mnemark.store import faults
from mnemark.store.home import MOVE_RECORD, Home, MoveRecord, Step, move_record, parts_in, trail
from mnemark.store.state import open_state, state_path
from mnemark.store.verified_copy import Mirror, Version, contents, copy_file, is_database, is_disposable, version

WAIT_SECONDS = 30.0
_LOCK = "move.lock"
_VERSIONS = "move-copied.json"  # apart from the record, which every process reads
_IGNORED = (".DS_Store", "lost+found", "desktop.ini", "Thumbs.db")


def checked_target(home: Home, folder: StrPath) -> Path:
    """The real path of `folder`. Raises Refused unless the store can move there."""
    if not os.fspath(folder).strip() or "\0" in os.fspath(folder):
        raise Refused("bad-target", "Name the folder to move the store to.")
    source, target = canonical(home.path), canonical(folder)
    if not os.path.isabs(target):
        raise Refused("bad-target", f"{target} is not a path on this system.")
    if is_within(target, source):
        raise Refused("bad-target", f"The store is in {source} already. Choose a folder outside it.")
    if os.path.lexists(target):
        is_earlier_place = os.path.isdir(target) and canonical(trail(Path(target))[-1]) == source
        allowed = {*_IGNORED, *((MOVE_RECORD, _LOCK) if is_earlier_place else ())}
        if not os.path.isdir(target) or set(os.listdir(target)) - allowed:
            raise Refused("target-not-empty", f"{target} is not an empty folder. Choose a new or an empty one.")
    return Path(target)


def move(home: Home, folder: StrPath, wait: float = WAIT_SECONDS) -> dict[str, Any]:
    """Move the store to `folder`, waiting up to `wait` seconds for a moment when nothing has it open."""
    open_state(home, WAIT_SECONDS).close()
    source = home.path.resolve()
    try:
        with _lock(source):
            if move_record(source) or home.path.resolve() != source:
                raise Timeout(_LOCK)
            mirror = Mirror(source, checked_target(home, folder))
            try:
                _copy_and_switch(home, mirror, wait)
            finally:
                _settle(source)
    except Timeout:
        raise Refused("move-running", "Another move of this store is under way. Wait for it to end.") from None
    size = sum(size for _, size in mirror.copied.values())
    return {"from": str(source), "to": str(mirror.target), "files": len(mirror.copied), "bytes": size}


def settle(place: Path) -> None:
    """Undo or finish the move recorded in `place`, unless it is still running. Never raises: it is tried again."""
    try:
        with suppress(Timeout), _lock(place):
            _settle(place)
    except (OSError, MnemarkError) as error:
        faults.record(Home(place), "move", "move-unsettled", f"A move could not be tidied up in {place}: {error}")


def _copy_and_switch(home: Home, mirror: Mirror, wait: float) -> None:
    source, target = mirror.source, mirror.target
    copying = MoveRecord(Step.COPYING, target, was_there=target.is_dir(), was_pointer=move_record(target) is not None)
    _record(source, copying)
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(PermissionError):  # some mounts have no modes
        target.chmod(0o700)
    _record(target, MoveRecord(Step.FORWARDS, source))  # so that nobody takes half a copy for a store
    mirror.update({})
    mirror.update({})  # what changed during that long pass, so that little is left for when others must wait
    _record(source, replace(copying, waiting=True))
    with _alone_with(state_path(home), wait) as state:
        mirror.update({os.path.join("state", "state.db"): state})
        files.write_atomically(source / _VERSIONS, json.dumps(mirror.copied))
        _record(source, MoveRecord(Step.SWITCHED, target))


@contextmanager
def _alone_with(path: Path, wait: float) -> Iterator[sqlite3.Connection]:
    """Every user of the store has its state open, so having that file alone means having the store alone."""
    deadline = time.monotonic() + wait
    while True:
        with closing(sqlite3.connect(path, timeout=0.25, isolation_level=None)) as db:
            try:
                db.execute("PRAGMA locking_mode=EXCLUSIVE")
                db.execute("BEGIN EXCLUSIVE")
                db.execute("COMMIT")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            else:
                yield db
                return
        if time.monotonic() > deadline:
            advice = "Nothing was moved. Let it finish, or close it, and try again."
            raise Refused("store-in-use", f"Another program has kept the store open for {wait:.0f} s. {advice}")
        time.sleep(0.01)


def _settle(place: Path) -> None:
    record = move_record(place)
    if record is None:
        return
    if record.step is Step.COPYING:
        _undo(place, record)
        return
    store = trail(place)[-1]
    if store == place:
        return  # the store is out of reach, or this is the target of a move that its source will finish
    if record.step is Step.FORWARDS and move_record(store):
        return  # what is here may be a copy in the making
    _clear(place, store)
    files.remove(place / _VERSIONS)
    if record.step is Step.SWITCHED:
        # The pointer back goes first, or the two would form a circle.
        if (back := move_record(store)) and back.to == place.resolve():
            files.remove(store / MOVE_RECORD)
            files.sync_folder(store)
        _record(place, MoveRecord(Step.FORWARDS, store))
    _remove_lock(place)


def _undo(source: Path, record: MoveRecord) -> None:
    target = record.to
    pointer = move_record(target)
    if pointer and pointer.to == source.resolve():  # otherwise nothing was copied, and what is there is not ours
        for part in parts_in(target):
            files.remove_tree(part)
        if not record.was_pointer:
            files.remove(target / MOVE_RECORD)
            files.remove(target / _LOCK)
    if not record.was_there:
        with suppress(OSError):
            target.rmdir()
    files.remove(source / _VERSIONS)
    files.remove(source / MOVE_RECORD)
    _remove_lock(source)


def _clear(old: Path, store: Path) -> None:
    """Empty the old place. What an editor has saved there since it was copied goes to the store first."""
    copied: dict[str, Version] = {}
    with suppress(FileNotFoundError):
        copied = json.loads((old / _VERSIONS).read_bytes())
    for name in list(contents(old)):
        path = old / name
        is_kept = not (is_disposable(name) or is_database(name) or name.startswith(("log" + os.sep, "cache" + os.sep)))
        with suppress(FileNotFoundError):
            if is_kept and path.is_file() and version(path) != copied.get(name):
                _carry_over(path, store / name, copied.get(name))
            files.remove(path)
    for part in parts_in(old):
        for folder, _, _ in os.walk(part, topdown=False):
            with suppress(OSError):  # written to just now; the next start takes that over too
                os.rmdir(folder)


def _carry_over(late: Path, path: Path, copied: Version | None) -> None:
    """It replaces only the copy of its own earlier version. Beside anything else it gets another name."""
    stem, suffix = path.stem, path.suffix
    number = 0
    while os.path.lexists(path) and (number or version(path) != copied):
        if filecmp.cmp(late, path, shallow=False):
            return
        number += 1
        path = path.with_name(f"{stem}-from-old-place{f'-{number}' if number > 1 else ''}{suffix}")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = path.with_name(".mnemark-late.tmp")
    copy_file(late, partial)
    files.replace(partial, path)
    files.sync_folder(path.parent)


def _record(place: Path, record: MoveRecord) -> None:
    data = {"format": 1} | {key: value for key, value in asdict(record).items() if value}
    files.write_atomically(place / MOVE_RECORD, json.dumps(data, default=str) + "\n")


def _remove_lock(place: Path) -> None:
    with suppress(OSError):  # Windows keeps a lock file that is held
        (place / _LOCK).unlink()


def _lock(place: Path) -> FileLock:
    """Unlike `files.locked` it never waits: whoever holds it is doing the work already."""
    return FileLock(place / _LOCK, timeout=0)
