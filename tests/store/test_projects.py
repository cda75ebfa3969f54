import shutil

import pytest

from mnemark import Memory
from mnemark.core.errors import Excluded
from support.sandbox import Chat, call_tool, commit, git, new_repository, run, run_json, stored_bytes, write_files


def project_of(folder):
    with Memory.open(folder) as memory:
        return memory.project.id


@pytest.mark.posix
@pytest.mark.git
def test_subfolders_symlinks_and_worktrees_are_one_project(home, project):
    before_first_commit = project_of(project)
    commit(project, {"packages/web/a.txt": ""})
    (home / "link").symlink_to(project / "packages")
    git(project, "worktree", "add", "-q", "../wt")
    places = (project, project / "packages/web", home / "link", project.parent / "wt/packages")
    assert {project_of(place) for place in places} == {before_first_commit}


@pytest.mark.git
@pytest.mark.parametrize("has_commit", [False, True])
def test_a_renamed_checkout_keeps_its_project(project, has_commit):
    if has_commit:
        commit(project)
    before = project_of(project)
    assert project_of(project.rename(project.with_name("renamed"))) == before


@pytest.mark.git
def test_a_checkout_copied_elsewhere_and_deleted_keeps_its_project(home, project, monkeypatch):
    commit(project)
    before = project_of(project)
    monkeypatch.chdir(home)
    shutil.copytree(project, home / "other-disk")
    shutil.rmtree(project)
    assert project_of(home / "other-disk") == before


@pytest.mark.git
def test_a_shared_template_does_not_merge_two_checkouts(home, project):
    commit(project)
    first = project_of(project)
    shutil.copytree(project, home / "from-template")
    assert project_of(home / "from-template") != first


@pytest.mark.git
def test_clones_of_one_remote_are_one_project_however_it_is_spelled(home, store):
    urls = (
        "git@example.org:Team/shop.git",
        "https://me:hunter2pass@example.org/team/shop",
        "ssh://git@example.org:22/team/shop/",
    )
    ids = set()
    for number, url in enumerate(urls):
        git(folder := new_repository(home / f"clone{number}"), "remote", "add", "origin", url)
        ids.add(project_of(folder))
    assert len(ids) == 1
    assert b"hunter2pass" not in stored_bytes(store)


@pytest.mark.git
def test_another_repository_at_the_same_path_is_another_project(home):
    commit(folder := new_repository(home / "api"), {"a": "1"})
    first = project_of(folder)
    folder.rename(home / "old-api")
    commit(new_repository(folder), {"b": "2"})
    assert project_of(folder) != first
    assert project_of(home / "old-api") == first


@pytest.mark.git
def test_a_plain_folder_keeps_its_project_when_it_becomes_a_repository(home):
    (folder := home / "notes/drafts").mkdir(parents=True)
    (folder.parent / "Makefile").touch()
    before = project_of(folder.parent)
    assert project_of(folder) == before != project_of(home)
    git(folder.parent, "init", "-q")
    assert project_of(folder) == before


@pytest.mark.parametrize("order", [1, -1])
def test_outside_git_markers_decide_whatever_the_order_of_use(home, order):
    files = ("package.json", "clients/CLAUDE.md", "clients/acme/go.mod", "clients/acme/cmd/a.go", "clients/globex/a")
    write_files(home, dict.fromkeys((*files, "clients/old/.hg/requires", "clients/old/web/package.json"), ""))
    names = ("", "acme", "acme/cmd", "globex", "old", "old/web")
    found = {name: project_of(home / "clients" / name) for name in names[::order]}
    assert (found["acme"], found["old"]) == (found["acme/cmd"], found["old/web"])
    assert len(set(found.values())) == 4


def test_a_parents_notes_stay_with_it_and_a_child_is_told_where(home):
    (child := home / "clients/globex").mkdir(parents=True)
    run("-C", child.parent, "save", "Acme pays below list price")
    started = Chat(child).start()
    assert "Acme" not in started.raw
    assert "mnemark --project clients-" in started.notice
    assert len(run_json("-C", child.parent, "list")) == 1


def test_a_folder_keeps_its_memory_when_a_marker_appears_above_it(home):
    (inner := home / "app/src").mkdir(parents=True)
    run("-C", inner, "save", "The port is 1111")
    (home / "app/package.json").touch()
    assert len(run_json("-C", inner, "list")) == 1


@pytest.mark.git
def test_a_dotfiles_repository_does_not_swallow_folders_under_home(home):
    git(home, "init", "-q")
    for name in "ab":
        (home / name).mkdir()
    assert len({project_of(home), project_of(home / "a"), project_of(home / "b")}) == 3


@pytest.mark.git
def test_a_pin_makes_a_project_of_its_own_in_every_worktree(project):
    (inner := project / "billing").mkdir()
    run("-C", inner, "project", "pin")
    commit(project)
    git(project, "worktree", "add", "-q", "../wt")
    assert project_of(project.parent / "wt/billing") == project_of(inner) != project_of(project)


def test_merging_brings_notes_history_and_checkouts(home, project):
    other = new_repository(home / "old")
    chat = Chat(other)
    chat.exchange("why is the gateway called heron?", "After the office pond.")
    chat.stop()
    run("-C", other, "save", "Old fact about queues", "--name", "fact")
    run("-C", other, "save", "Retired thing", "--name", "gone")
    run("-C", other, "forget", "gone")
    run("save", "New remark on colours", "--name", "fact")
    assert run_json("project", "merge", other) == {"notes": 2, "sessions": 1}
    assert project_of(other) == project_of(project)
    assert {note["name"] for note in run_json("list")} == {"fact", "fact-2"}
    assert [note["name"] for note in run_json("list", "--status", "retired")] == ["gone"]
    assert run_json("search", "heron")["total"] == 1


def test_relinking_changes_a_checkouts_project_and_loses_nothing(project):
    run("save", "A fact")
    was = run_json("project", "link", "--new")["was"]
    assert run_json("list") == []
    run("project", "link", was)
    assert len(run_json("list")) == 1


def test_a_session_stays_in_the_project_that_it_began_in(home, project, chat):
    chat.start()
    chat.user("rename the config loader")
    chat.project = new_repository(home / "elsewhere")
    chat.edit("x.py")
    assert "rename the config loader" in chat.compact()
    assert [row["id"] for row in run_json("task", "list")] == [chat.session]


def test_a_session_that_moved_before_its_first_hook_stays_too(home, project, chat):
    chat.user("rename the config loader")
    chat.project = new_repository(home / "elsewhere")
    chat.edit("x.py")
    chat.stop()
    assert [row["id"] for row in run_json("task", "list")] == [chat.session]
    assert run_json("-C", chat.project, "task", "list") == []


@pytest.mark.parametrize("setting", ["projects.exclude", "projects.allow"])
def test_a_session_begun_where_memory_is_off_stays_off_when_it_moves(home, project, store, chat, setting):
    other = new_repository(home / "open")
    run("-C", other, "save", "Answer briefly", "--type", "feedback")
    run("config", "set", setting, project if setting.endswith("exclude") else other)
    chat.start()
    chat.user("the confidential merger")
    chat.project = other
    chat.exchange("go on", "The confidential terms are drafted.")
    assert (chat.stop().raw, chat.hook("SessionStart", source="resume").raw, chat.compact()) == ("", "", "")
    assert b"confidential" not in stored_bytes(store)


@pytest.mark.git
@pytest.mark.parametrize("setting", ["projects.exclude", "projects.allow"])
def test_an_excluded_folder_is_neither_captured_nor_served(home, project, store, chat, setting):
    run("save", "Global preference", "--global", "--type", "user")
    run("save", "A fact about pelicans")
    commit(project, {"sub/a": ""})
    git(project, "worktree", "add", "-q", str(home / "wt"))
    other = new_repository(home / "open")
    run("config", "set", setting, home / "work" if setting.endswith("exclude") else other)
    chat.user("the confidential merger")
    assert (chat.start().raw, chat.stop().raw, chat.compact()) == ("", "", "")
    run("ingest")
    assert b"confidential" not in stored_bytes(store)
    for place in (project, project / "sub", home / "wt"):
        with pytest.raises(Excluded):
            Memory.open(place)
    assert "[excluded]" in call_tool(project, "memory_search", {"query": "pelicans"})
    assert "[excluded]" in run("list", code=1).output
    assert "[excluded]" in run("-C", other, "--project", "shop", "list", code=1).output
    assert run_json("-C", other, "search", "pelicans", "--all-projects")["total"] == 0


def test_work_in_an_excluded_child_folder_is_left_out(project, store, chat):
    run("config", "set", "projects.exclude", project / "secret", "--yes")
    chat.user("look around")
    chat.write({"read": "secret/plan.txt", "output": "acquire the rival"})
    for command in ("cat secret/plan.txt", f'head "{project}/secret/a b"', "cd secret && cat plan.txt"):
        chat.write({"bash": command, "output": "acquire the rival"})
    chat.write({"bash": "cat secrets.py", "output": "nothing hidden"})
    chat.edit("secret/plan.txt")
    chat.edit("secrets.py")
    assert chat.task()["files"] == [{"path": "secrets.py"}]
    assert b"acquire the rival" not in stored_bytes(store) and b"nothing hidden" in stored_bytes(store)


@pytest.mark.git
def test_a_session_keeps_its_worktree_when_another_reads_its_transcript(project, home):
    commit(project)
    git(project, "worktree", "add", "-q", str(home / "other-tree"))
    first = Chat(project)
    first.start()
    first.user("Make the refund webhook idempotent on event id.")
    first.edit("app/refunds.py")
    Chat(home / "other-tree").start()
    task = first.task()
    assert (task["session"]["root"], task["files"]) == (str(project), [{"path": "app/refunds.py"}])


@pytest.mark.git
def test_files_stay_relative_when_a_sessions_tree_is_removed_or_moved(project, home):
    commit(project)
    git(project, "worktree", "add", "-q", str(home / "tree"))
    removed, moved = Chat(home / "tree"), Chat(project)
    for chat in (removed, moved):
        chat.start()
    removed.edit("app/refunds.py")
    git(project, "worktree", "remove", str(home / "tree"))
    moved.project = project.rename(home / "renamed")
    moved.edit("app/refunds.py")
    for chat in (removed, moved):
        task = run_json("-C", moved.project, "task", "show", "--session", chat.session)
        assert task["files"] == [{"path": "app/refunds.py"}]


def test_a_checkout_that_was_moved_and_then_excluded_is_not_served_by_its_old_path(home):
    old = new_repository(home / "acme")
    run("-C", old, "save", "The contract runs until May")
    new = old.rename(home / "client-acme")
    assert len(run_json("-C", new, "list")) == 1
    run("config", "set", "projects.exclude", new)
    assert run_json("-C", home, "search", "contract", "--all-projects")["total"] == 0
    assert "[excluded]" in run("--project", "acme", "list", code=1).output


@pytest.mark.posix
def test_a_folder_that_was_removed_is_named_as_the_cause(home, project, monkeypatch):
    (scratch := home / "scratch").mkdir()
    monkeypatch.chdir(scratch)
    run("save", "The port is 1111")
    scratch.rmdir()
    assert "no longer exists" in run("list", code=1).output
    assert f"it was in {scratch}" in run("-C", project, "project", "list").output
