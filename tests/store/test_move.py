import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from mnemark import Memory
from mnemark.core.errors import Refused, StoreError
from mnemark.store import move, verified_copy
from mnemark.store.home import Home
from support.sandbox import run, run_json

# Moves the store, and dies without cleaning up at the given call of a function.
KILLED = """
import importlib, os, sys
from mnemark.store.home import Home
from mnemark.store import move
module, name, count = importlib.import_module(sys.argv[1]), sys.argv[2], [int(sys.argv[3])]
real = getattr(module, name)
def dying(*arguments, **options):
    count[0] -= 1
    return real(*arguments, **options) if count[0] else os._exit(9)
setattr(module, name, dying)
move.move(Home.locate(), sys.argv[4])
"""
WRITER = """
import os, sys
from mnemark import Memory
number = 0
while not os.path.exists(sys.argv[1]):
    with Memory.open(".") as memory:
        print(memory.save(f"Fact {number}.", name=f"fact-{number}", force=True).name, flush=True)
    number += 1
"""


@pytest.fixture
def filled(project, chat):
    with Memory.open(project) as memory:
        memory.save("Deploys go through the blue pipeline.", name="deploys")
        memory.save("Answer briefly.", name="brief", layer="global")
        chat.exchange("Rename the ledger table.", "I'll start on it.")
        memory.ingest(chat.path)
    run("config", "set", "brief.budget", "4000")


def assert_whole(project, place):
    with Memory.open(project) as memory:
        assert memory.workspace.home.path == place
        assert {"deploys", "brief"} <= {note.name for note in memory.notes()}
        assert all(note.path.startswith(str(place)) for note in memory.notes())
        assert memory.search("ledger", source="history").total == 1
        assert memory.workspace.config.brief.budget == 4000


def test_a_moved_store_is_found_from_the_old_place(filled, project, home, store, chat):
    run("setup", "codex")
    wiring = {path: path.read_bytes() for path in (home / ".codex").rglob("*") if path.is_file()}
    assert run_json("move", home / "vault")["to"] == str(home / "vault")
    assert_whole(project, home / "vault")
    assert "deploys.md" in chat.start().context
    assert os.listdir(store) == ["move.json"]
    assert os.name == "nt" or (home / "vault").stat().st_mode & 0o777 == 0o700
    run("setup", "codex")
    assert {path: path.read_bytes() for path in wiring} == wiring  # so Codex still trusts its hooks


def test_moving_on_and_back(filled, project, home, store):
    for place in (home / "one", home / "two", home / "one", store):
        run("move", place)
        assert_whole(project, place)
    assert not (store / "move.json").exists()
    assert Home.locate(home / "two").path == store


@pytest.mark.parametrize(
    ("function", "call", "is_finished"),
    [
        ("move._record", 2, False),
        ("verified_copy.copy_file", 2, False),
        ("move._alone_with", 1, False),
        ("move._record", 4, False),
        ("move._clear", 1, True),
        ("move.version", 2, True),
        ("move._record", 5, True),
    ],
)
def test_a_killed_move_is_undone_or_finished(filled, project, home, store, function, call, is_finished):
    module, name = function.split(".")
    command = [sys.executable, "-c", KILLED, f"mnemark.store.{module}", name, str(call), home / "vault"]
    assert subprocess.run(command).returncode == 9
    assert_whole(project, home / "vault" if is_finished else store)
    assert (os.listdir(store) == ["move.json"]) == is_finished
    assert (home / "vault").exists() == is_finished
    run("move", home / "elsewhere")
    assert_whole(project, home / "elsewhere")


def test_a_killed_move_is_settled_from_its_target_too(filled, project, home):
    command = [sys.executable, "-c", KILLED, "mnemark.store.move", "_clear", "1", home / "vault"]
    assert subprocess.run(command).returncode == 9
    run("--home", home / "vault", "move", home / "elsewhere")
    assert_whole(project, home / "elsewhere")


def test_every_save_made_during_a_move_is_kept(filled, project, home):
    command = [sys.executable, "-c", WRITER, home / "stop"]
    with ExitStack() as stack:
        writers = [stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True)) for _ in range(2)]
        try:
            saved = [writer.stdout.readline() for writer in writers]
            run("move", home / "vault")
        finally:
            (home / "stop").touch()
        saved += [line for writer in writers for line in writer.stdout]
    assert [writer.returncode for writer in writers] == [0, 0]
    with Memory.open(project) as memory:
        assert sorted(map(str.strip, saved)) == sorted(n.name for n in memory.notes() if n.name.startswith("fact"))


def test_what_an_editor_saves_in_the_old_place_is_carried_over(filled, project, home, store, monkeypatch):
    clear = move._clear

    def edit_then_clear(*places):
        note = store / "notes/global/brief.md"
        note.write_text(note.read_text() + "Use no emoji.\n")
        clear(*places)

    with monkeypatch.context() as patch:
        patch.setattr(move, "_clear", edit_then_clear)
        run("move", home / "vault")
    (store / "notes/global").mkdir(parents=True)
    (store / "notes/global/brief.md").write_text("Write in English.")
    with Memory.open(project) as memory:
        assert memory.get("brief").body.endswith("Use no emoji.")
        assert memory.get("brief-from-old-place").body == "Write in English."
    assert os.listdir(store) == ["move.json"]


def test_a_store_that_stays_open_is_not_moved(filled, memory, project, home, store):
    with pytest.raises(Refused, match="kept the store open"):
        move.move(Home.locate(), home / "vault", wait=0)
    memory.save("Still here.", name="still")
    assert not (home / "vault").exists()
    memory.transfer.move(home / "vault")
    assert list((home / "vault/notes").rglob("still.md"))


def test_a_bad_copy_is_undone(filled, project, home, store, monkeypatch):
    monkeypatch.setattr(verified_copy.shutil, "copyfile", lambda _, copy: open(copy, "w").close())
    with pytest.raises(StoreError, match="not the same"):
        move.move(Home.locate(), home / "vault")
    assert_whole(project, store)
    assert not (home / "vault").exists()


@pytest.mark.posix
def test_links_and_damaged_files_move_too(filled, home, store):
    (home / "kept.md").write_text("Linked fact.")
    (store / "notes/global/linked.md").symlink_to("../../../kept.md")
    (store / "journal/old.db").write_bytes(b"not a database" * 100)
    run("move", home / "far/away")
    assert (home / "far/away/notes/global/linked.md").read_text() == "Linked fact."
    assert (home / "far/away/journal/old.db").read_bytes() == b"not a database" * 100


@pytest.mark.parametrize("target", ["work", ".mnemark", ".mnemark/notes/inner", "", "work/shop/.git/HEAD"])
def test_unfit_targets_are_refused(filled, project, home, store, target):
    assert run_json("move", home / target, code=1)["error"]["code"] in ("bad-target", "target-not-empty")
    assert_whole(project, store)


def test_an_agent_cannot_move_the_store(filled, home):
    assert "user-only" in run("move", home / "vault", code=1, env={"CODEX_THREAD_ID": "t"}).output


def test_a_missing_drive_is_reported_and_no_empty_store_begun(filled, project, home, store, chat):
    run("move", home / "drive/vault")
    shutil.move(home / "drive", home / "unplugged")
    assert "which is not there" in run("list", code=1).output
    assert "which is not there" in chat.start().notice
    assert not (home / "drive").exists()
    shutil.move(home / "unplugged", home / "drive")
    assert_whole(project, home / "drive/vault")
    assert json.loads((store / "move.json").read_text())["step"] == "forwards"
