"""A store that is older, newer or partly lost keeps its memory."""

import shutil
import sqlite3
import time
from pathlib import Path

import pytest

from mnemark import Memory
from mnemark.journal import storage as journal_store
from mnemark.store import state
from support.sandbox import run, run_json, stored_bytes


@pytest.mark.parametrize("how", ["emptied", "only the notes"])
def test_a_lost_registry_does_not_hide_the_notes(chat, project, store, how):
    run("save", "The queue is called heron")
    if how == "emptied":
        (store / "state/state.db").write_bytes(b"")
    else:
        for folder in [part for part in store.iterdir() if part.is_dir() and part.name != "notes"]:
            shutil.rmtree(folder)
    started = chat.start()
    assert "heron" in started.context
    assert "The registry was missing" in started.notice
    assert len(run_json("project", "list")) == 1


def test_an_older_journal_migrates_after_a_backup_and_a_newer_store_is_left_alone(project, store, chat, monkeypatch):
    chat.exchange("a pelican", "An answer.")
    chat.stop()
    with monkeypatch.context() as later:
        later.setattr(journal_store, "MIGRATIONS", (*journal_store.MIGRATIONS, "CREATE TABLE added (x)"))
        later.setattr(state, "MIGRATIONS", (*state.MIGRATIONS, "CREATE TABLE added (x)"))
        assert run_json("status")["project"]["events"] == 2
    (backup,) = (store / "journal").glob("*.bak")
    assert sqlite3.connect(backup).execute("SELECT count(*) FROM events").fetchone() == (2,)

    def durable():
        return [stored_bytes(store / folder) for folder in ("state", "journal", "notes")]

    before = durable()
    assert "written by a newer mnemark" in run("save", "x", code=1).output
    chat.user("more")
    assert "newer mnemark" in chat.stop().notice
    assert durable() == before


def test_rebuilding_the_index_loses_nothing_even_when_cut_short(project, store):
    with Memory.open(project) as memory:
        folder = Path(memory.save("The first").path).parent
    for number in range(10_049):
        (folder / f"{number}.md").write_text(f"Fact {number}")
    shutil.rmtree(store / "cache")
    with Memory.open(project) as memory:
        memory.workspace.catalog.refresh(deadline=time.monotonic() + 0.2)
    assert run_json("status")["project"]["notes"] == 10_050
