"""Which folders are one project: monorepos, worktrees, submodules and odd names."""

import os
from pathlib import Path

import pytest

from mnemark import Memory
from support.sandbox import Chat, commit, git, hook, new_repository, run, run_json


def key_of(folder):
    with Memory.open(folder) as memory:
        return memory.project.key


def bodies(folder):
    return [note["body"] for note in run_json("-C", folder, "list")]


@pytest.mark.posix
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


@pytest.mark.git
def test_the_worktrees_of_a_bare_clone_are_one_project_under_its_name(project, home):
    commit(project)
    git(home, "clone", "-q", "--bare", str(project), "till/.bare")
    (home / "till/.git").write_text("gitdir: ./.bare\n")
    git(home / "till", "remote", "remove", "origin")
    git(home / "till", "worktree", "add", "-q", "one")
    assert key_of(home / "till/one") == key_of(home / "till")
    assert key_of(home / "till").startswith("till-")


@pytest.mark.git
def test_a_worktree_keeps_its_project_when_the_main_checkout_moves(project, home):
    commit(project)
    git(project, "worktree", "add", "-q", str(home / "feature"))
    key = key_of(project)
    project.rename(home / "moved")
    assert key_of(home / "feature") == key_of(home / "moved") == key


@pytest.mark.git
def test_a_submodule_and_its_worktree_are_a_project_apart(project, home):
    commit(library := new_repository(home / "library"))
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "lib")
    git(project / "lib", "worktree", "add", "-q", str(home / "lib-fix"))
    assert key_of(home / "lib-fix") == key_of(project / "lib") != key_of(project)


def test_a_monorepo_shares_memory_and_same_named_folders_do_not(home, project):
    (web := project / "packages/web").mkdir(parents=True)
    first, second = new_repository(home / "a/api"), new_repository(home / "b/api")
    for folder in (web, first, second):
        run("-C", folder, "save", f"Saved in {folder.parent.name}")
    assert [bodies(folder) for folder in (project, first, second)] == [
        ["Saved in packages"],
        ["Saved in a"],
        ["Saved in b"],
    ]


@pytest.mark.git
def test_a_worktrees_decision_outlives_it_with_its_branch(project, store):
    commit(project)
    git(project, "worktree", "add", "-q", "-b", "spike", "../wt")
    run("-C", project.parent / "wt", "save", "We chose the pelican queue")
    git(project, "worktree", "remove", "../wt")
    assert run_json("search", "pelican")["hits"][0]["labels"] == ["branch spike"]
    assert len(list((store / "notes/projects").iterdir())) == 1


def test_windows_spellings_are_one_project_with_a_legal_name(store):
    for cwd in ("D:\\My Work\\Проект", "d:/My Work/Проект/"):
        chat = Chat(cwd)
        chat.user("hello")
        hook({**chat.payload("Stop"), "cwd": cwd})
    (journal,) = (store / "journal").glob("*.db")
    assert journal.name.rpartition("-")[0] == "проект"
