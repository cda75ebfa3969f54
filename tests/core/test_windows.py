"""What Windows does differently. On other systems its rules are imitated where a test needs them."""

import os
import stat
import subprocess
import sys
from types import SimpleNamespace

import click
import pytest

from mnemark.apps.cli.main import main
from mnemark.core import clock, files, programs
from mnemark.store.checkout import Checkout
from support.mcp_process import ask, running_server
from support.sandbox import contents, run, run_json, stored_bytes, write


@pytest.fixture
def windows_files(monkeypatch):
    def refusing_read_only(action):
        def act(*paths, **options):
            if os.path.exists(paths[-1]) and not os.lstat(paths[-1]).st_mode & stat.S_IWRITE:
                raise PermissionError(13, "Access is denied")
            action(*paths, **options)

        return act

    if os.name != "nt":
        monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))
        for name in ("remove", "unlink", "replace"):
            monkeypatch.setattr(os, name, refusing_read_only(getattr(os, name)))


def with_mode(path, mode):
    path.chmod(mode)
    return path


@pytest.fixture
def read_only_store(project, store, windows_files):
    run("save", "The gate code is heron-4417.", "--name", "gate")
    write(store / "cache/sync/objects/ab/cdef", "heron-4417")
    for path in (store / "cache/sync/objects/ab/cdef", *store.rglob("gate.md")):
        path.chmod(0o444)


@pytest.mark.parametrize("target", [["--text", "heron-4417"], ["--note", "gate"], ["--whole-project", "shop"]])
def test_read_only_files_do_not_survive_a_purge(read_only_store, store, target):
    run("purge", *target, "--yes")
    assert b"heron-4417" not in stored_bytes(store)


def test_read_only_files_move_with_the_store(read_only_store, store, home):
    run("move", home / "vault")
    assert [path.name for path in contents(store) if path.suffix != ".lock"] == ["move.json"]
    assert [note["name"] for note in run_json("list")] == ["gate"]
    assert not next((home / "vault").rglob("gate.md")).stat().st_mode & stat.S_IWRITE


@pytest.mark.posix
def test_removing_a_folder_leaves_what_its_links_point_to(home):
    kept = write(home / "theirs/kept.md", "kept")
    write(home / "ours/note.md", "gone").with_name("link").symlink_to(kept.parent)
    files.remove_tree(home / "ours")
    assert (kept.exists(), (home / "ours").exists()) == (True, False)


@pytest.mark.parametrize("call", ["os.replace", "os.remove", "builtins.open"])
def test_a_file_in_use_is_waited_for(home, monkeypatch, windows_files, call):
    module, name = call.split(".")
    action, refusals = getattr(sys.modules[module], name), [PermissionError(13, "Access is denied")] * 2

    def once_free(*arguments, **options):
        if refusals and any(str(argument).endswith("note.md") for argument in arguments):
            raise refusals.pop()
        return action(*arguments, **options)

    monkeypatch.setattr(call, once_free)
    files.write_atomically(home / "note.md", "new")
    assert files.read_bytes(home / "note.md", 10) == b"new"
    files.remove(home / "note.md")
    assert not refusals and not (home / "note.md").exists()


def test_a_date_before_1970_is_a_date():
    assert clock.stamp(clock.seconds_of("1911-06-15T12:00")).startswith("1911-06-1")
    assert clock.stamp(-0.5) == "1969-12-31T23:59:59Z"


def test_arguments_are_saved_as_typed(project, monkeypatch):
    texts = ["Deploy with $DEPLOY_PASS or %DEPLOY_PASS% set.", "~/tides holds the tables.", "tides.?oml"]
    write(project / "tides.toml", "")
    monkeypatch.setenv("DEPLOY_PASS", "heron")
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    for text in texts:
        monkeypatch.setattr(sys, "argv", ["mnemark", "save", text, "--force"])
        with pytest.raises(SystemExit, match="0"):
            main()
    assert sorted(note["description"] for note in run_json("list")) == sorted(texts)


def test_programs_come_only_from_folders_that_the_path_names_in_full(home, monkeypatch):
    for path in ("git.exe", "bin/git.exe", "first/git.cmd", "second/git.exe"):
        with_mode(write(home / path, ""), 0o755)
    monkeypatch.setattr(programs, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setenv("PATHEXT", ".EXE;.CMD")
    monkeypatch.setenv("PATH", os.pathsep.join(["", ".", "bin", str(home / "first"), str(home / "second")]))
    assert programs.find_program("git") == str(home / "first/git.cmd")
    assert programs.executable("git") == str(home / "second/git.exe")


def test_a_repository_s_own_git_is_not_run(project, monkeypatch):
    for name in ("git", "git.exe"):
        with_mode(write(project / name, ""), 0o755)
    started = []
    monkeypatch.setenv("PATH", ".")
    monkeypatch.setattr(subprocess, "run", lambda command, **_: started.append(command))
    assert (Checkout.containing(str(project)).git("status"), started) == (None, [])


def test_a_repository_s_own_editor_is_not_run(project):
    hook = programs.executable("mnemark-hook")  # it succeeds whatever it is given
    with open(hook, "rb") as file:
        with_mode(write(project / os.path.basename(hook).replace("mnemark-hook", "quill"), file.read()), 0o755)
    options = {"env": {**os.environ, "EDITOR": "quill"}, "input": "", "capture_output": True, "text": True}
    assert "Editing failed" in subprocess.run(["mnemark", "config", "edit"], **options).stderr


def test_the_server_can_load_numpy_while_it_waits_for_input(project):
    """Loading a library that looks at standard input blocks on Windows if another thread is reading that."""
    patch = (
        "import sys, threading\n"
        "from mnemark import Memory\n"
        "def search(*_, search=Memory.search, **options):\n"
        "    assert 'numpy' not in sys.modules\n"
        "    import numpy\n"
        "    return search(*_, **options)\n"
        "Memory.search = search\n"
        "threading.Timer(120, os._exit, [1]).start()"
    )
    run("save", "The tide tables come from the harbour office.")
    with running_server(patch=patch) as server:
        reply = ask(server, "tools/call", name="memory_search", arguments={"query": "tide tables"})
    assert "harbour office" in reply["content"][0]["text"]
