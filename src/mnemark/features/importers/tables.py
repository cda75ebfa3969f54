"""Reading another tool's SQLite file without changing it or adding a file beside it."""

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnemark.core.errors import Refused

Row = dict[str, Any]
_ATTEMPTS = 5
_HEADER = b"SQLite format 3\0"


@dataclass
class Tables:
    """The `rows` of the tables that were asked for, and the names of the `others` that are not empty."""

    rows: dict[str, list[Row]]
    others: list[str]

    def __getitem__(self, name: str) -> list[Row]:
        return self.rows.get(name, [])


def read_tables(path: Path, wanted: Collection[str]) -> Tables:
    """The tables as they were at one moment, with whatever is still in the write-ahead log."""
    path = path.resolve()
    with path.open("rb") as file:
        if file.read(len(_HEADER)) != _HEADER:
            raise Refused("not-a-store", f"{path} is not an SQLite database.")
    problem = "it keeps changing"
    for _ in range(_ATTEMPTS):
        before = _state(path)
        try:
            if "-wal" in before and "-shm" in before:
                # The tool may be running, so SQLite's own locks give the snapshot.
                return _read(f"{path.as_uri()}?mode=ro&readonly_shm=1", wanted)
            has_log = "-wal" in before or "-journal" in before
            tables = _read_copy(path, before, wanted) if has_log else _read(f"{path.as_uri()}?immutable=1", wanted)
            if _state(path) == before:
                return tables
        except (sqlite3.DatabaseError, FileNotFoundError) as error:
            problem = str(error)
        time.sleep(0.05)
    advice = "Stop the tool that uses it and try again; if it is damaged, repair a copy with sqlite3's .recover."
    raise Refused("source-unreadable", f"{path} cannot be read: {problem}. {advice}")


def _state(path: Path) -> dict[str, tuple[int, int]]:
    """The time and size of the file and of each side file that holds anything."""
    state = {}
    for suffix in ("", "-wal", "-shm", "-journal"):
        try:
            facts = Path(f"{path}{suffix}").stat()
        except FileNotFoundError:
            continue
        if facts.st_size:
            state[suffix] = (facts.st_mtime_ns, facts.st_size)
    return state


def _read_copy(path: Path, suffixes: Collection[str], wanted: Collection[str]) -> Tables:
    """A log that nothing has open can be replayed only by writing, so that is done to a copy."""
    with tempfile.TemporaryDirectory(prefix="mnemark-import-") as folder:
        copy = Path(folder, "source.db")
        for suffix in suffixes:
            shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
        return _read(copy.as_uri(), wanted)


def _read(uri: str, wanted: Collection[str]) -> Tables:
    tables = Tables({}, [])
    with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as db:
        db.text_factory = lambda data: data.decode(errors="replace")
        db.execute("BEGIN")
        listing = "SELECT name FROM sqlite_master WHERE type='table' AND rootpage > 0 ORDER BY name"
        for (name,) in db.execute(listing).fetchall():
            if name.startswith("sqlite_") or "_fts" in name:
                continue
            cursor = db.execute('SELECT * FROM "{}"'.format(name.replace('"', '""')))
            if name in wanted:
                columns = [column[0] for column in cursor.description]
                tables.rows[name] = [dict(zip(columns, map(_plain, row), strict=True)) for row in cursor]
            elif cursor.fetchone():
                tables.others.append(name)
    return tables


def _plain(value: Any) -> Any:
    return value.decode(errors="replace").replace("\0", "") if isinstance(value, bytes) else value
