import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from mnemark.core import database, files
from mnemark.core.database import Transaction, in_memory, open_durable

SCHEMA = ["CREATE TABLE things (data BLOB)"]


def test_with_the_wal_reset_bug_no_checkpoint_runs_beside_a_writer(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_HAS_WAL_RESET_BUG", True)
    path, could_write = tmp_path / "a.db", []
    with closing(open_durable(path, SCHEMA, 1)) as db, closing(sqlite3.connect(path, timeout=0)) as rival:

        def try_writing(statement):
            if "wal_checkpoint" in statement:
                try:
                    rival.executescript("BEGIN IMMEDIATE; COMMIT")
                    could_write.append(True)
                except sqlite3.OperationalError:
                    could_write.append(False)

        db.set_trace_callback(try_writing)
        for _ in range(30):
            with Transaction(db):
                db.execute("INSERT INTO things VALUES (zeroblob(1000000))")
        assert set(could_write) == {False}
        assert db.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)
        assert (tmp_path / "a.db-wal").stat().st_size < 6_000_000


def test_a_copy_in_memory_is_written_while_the_file_is_locked(tmp_path):
    with closing(open_durable(tmp_path / "a.db", SCHEMA, 1)) as db:
        db.execute("INSERT INTO things VALUES (1)")
        with Transaction(db), in_memory(), closing(open_durable(tmp_path / "a.db", SCHEMA, 0)) as copy:
            copy.execute("INSERT INTO things VALUES (2)")
            assert copy.execute("SELECT * FROM things").fetchall() == [(1,), (2,)]
        assert db.execute("SELECT * FROM things").fetchall() == [(1,)]


@pytest.mark.posix
def test_macos_is_asked_for_a_full_sync(tmp_path, monkeypatch):
    with closing(open_durable(tmp_path / "a.db", SCHEMA, 1)) as db:
        assert db.execute("PRAGMA fullfsync").fetchone() == (1,)
    asked = []
    fcntl = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda _, command: asked.append(command))
    monkeypatch.setattr(files, "fcntl", fcntl, raising=False)
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
    files.write_atomically(tmp_path / "note.md", "text")
    assert asked == [51, 51]  # the file, and its folder
