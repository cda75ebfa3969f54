import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mnemark import Memory
from support.sandbox import new_repository

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def project(home, monkeypatch):
    """The samples are of a project called tidepool."""
    folder = new_repository(home / "work/tidepool")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def sample(home, project):
    """Copy a made-up store into the home, making each database from its SQL."""

    def copy(name, to=None):
        folder = shutil.copytree(SAMPLES / name, to or home / "sources" / name, dirs_exist_ok=True)
        for script in list(folder.rglob("*.sql")):
            with closing(sqlite3.connect(script.with_suffix(".db"))) as db:
                db.executescript(f"BEGIN; {script.read_text(encoding='utf-8')} COMMIT;")
            script.unlink()
        return folder

    return copy


@pytest.fixture
def sql():
    def execute(database, script):
        with closing(sqlite3.connect(database)) as db:
            db.executescript(script)

    return execute


@pytest.fixture
def history(project):
    """The texts that a search of a project's history finds."""

    def search(query, of=""):
        with Memory.open(project, project=of) as memory:
            return [hit.text for hit in memory.search(query, source="history").hits]

    return search
