"""Faults of the same kinds as those reported: odd layouts, one bad record, a store that came back in part."""

import json
import os
import shutil
from pathlib import Path

import pytest

from mnemark import Memory
from mnemark.hosts.claude_code.transcript import ClaudeReader
from mnemark.journal.events import USER, Event
from support.sandbox import Chat, commit, git, new_repository, run, run_json, stored_bytes


def key_of(folder):
    with Memory.open(folder) as memory:
        return memory.project.key


def test_a_folder_and_a_branch_named_in_another_encoding_are_remembered(home):
    first, second = (new_repository(Path(os.fsdecode(bytes(home) + name))) for name in (b"/caf\xe9", b"/caf\xe8"))
    (first / ".git/HEAD").write_bytes(b"ref: refs/heads/caf\xe9\n")
    run("-C", first, "save", "The queue is called heron")
    chat = Chat(first)
    assert "heron" in chat.start().context
    chat.user("fix the export")
    assert not chat.stop().notice
    assert "fix the export" in chat.compact()
    assert key_of(first) != key_of(second)


def test_the_worktrees_of_a_bare_clone_are_one_project_under_its_name(project, home):
    commit(project)
    git(home, "clone", "-q", "--bare", str(project), "till/.bare")
    (home / "till/.git").write_text("gitdir: ./.bare\n")
    git(home / "till", "remote", "remove", "origin")
    git(home / "till", "worktree", "add", "-q", "one")
    assert key_of(home / "till/one") == key_of(home / "till")
    assert key_of(home / "till").startswith("till-")


def test_a_worktree_keeps_its_project_when_the_main_checkout_moves(project, home):
    commit(project)
    git(project, "worktree", "add", "-q", str(home / "feature"))
    key = key_of(project)
    project.rename(home / "moved")
    assert key_of(home / "feature") == key_of(home / "moved") == key


def test_a_submodule_and_its_worktree_are_a_project_apart(project, home):
    commit(library := new_repository(home / "library"))
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "lib")
    git(project / "lib", "worktree", "add", "-q", str(home / "lib-fix"))
    assert key_of(home / "lib-fix") == key_of(project / "lib") != key_of(project)


def test_no_one_record_stops_capture_or_later_starts(chat, project):
    chat.user("fix the export")
    chat.tool("Write", {"file_path": "a\0b"}, "No such file", failed=True)
    chat.tool("TodoWrite", {"todos": json.dumps([{"content": "Add the column", "status": "pending"}])}, "Updated.")
    odd = {"uuid": "x\ud800", "gitBranch": "y\udc80", "timestamp": "2026-13-45T99:00:00.000Z"}
    chat.append(type="assistant", message={"content": "Looking.", "usage": {"input_tokens": 10**30}}, **odd)
    chat.user("also fix the import")
    handoff = chat.compact()
    assert "also fix the import" in handoff
    assert "Add the column" in handoff
    assert "fix the export" in Chat(project).start().context


def test_private_words_recall_nothing_and_leave_no_trace(chat, store):
    run("save", "The heron queue is slow")
    assert not chat.prompt("<private>is the heron queue slow</private> thanks").context
    assert b"the prompt has" not in stored_bytes(store)
    assert "heron" in chat.prompt("is the heron queue slow").context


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


def test_a_format_of_which_only_the_bookkeeping_is_known_is_reported_and_read_later(chat, monkeypatch):
    chat.append(type="attachment", attachment={"type": "hook_success"})
    assert not chat.hook("UserPromptSubmit", prompt="fix the export").notice
    assert not chat.hook("SessionEnd").notice
    assert "Capture is failing" not in run("status").output
    chat.append(type="human", text="a pelican")
    assert "Capture is failing" in chat.stop().notice

    monkeypatch.setattr(ClaudeReader, "read", lambda _, record: [Event(USER, record.get("text", ""))])
    with Memory.open(chat.project) as memory:
        assert memory.ingest(chat.path).added == 1
