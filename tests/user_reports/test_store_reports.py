"""What users of other tools saw go wrong with projects, files, hooks and upgrades."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mnemark import Memory, MnemarkError
from mnemark.journal import storage as journal_store
from mnemark.store import state
from support.sandbox import Chat, commit, git, hook, new_repository, run, run_json, stored_bytes


def bodies(folder):
    return [note["body"] for note in run_json("-C", folder, "list")]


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


def test_a_worktrees_decision_outlives_it_with_its_branch(project, store):
    commit(project)
    git(project, "worktree", "add", "-q", "-b", "spike", "../wt")
    run("-C", project.parent / "wt", "save", "We chose the pelican queue")
    git(project, "worktree", "remove", "../wt")
    assert run_json("search", "pelican")["hits"][0]["labels"] == ["branch spike"]
    assert len(list((store / "notes/projects").iterdir())) == 1


def test_rules_do_not_cross_projects(home, chat):
    chat.exchange("never use classes here", "Understood.")
    chat.call("memory_save", content="Never use classes", type="feedback", scope="global")
    chat.stop()
    other = Chat(new_repository(home / "b"))
    assert other.start().context + other.prompt("add a new class for users").context == ""
    assert "never use" not in other.compact().lower()


def test_hook_cycles_leave_no_process_and_no_litter(project):
    commit(project)
    marker = f"MARKER={project}".encode()
    os.environ["MARKER"] = str(project)
    chats = [Chat(project) for _ in range(5)]
    for number, chat in enumerate(chats):
        chat.start()
        chat.prompt("change the thing")
        chat.before_edit(f"folder{number}/a.py")
        (project / f"folder{number}").mkdir()
        (project / f"folder{number}/a.py").touch()
        chat.edit(f"folder{number}/a.py")
        chat.compact()
        chat.stop()
    del os.environ["MARKER"]
    subprocess.run(["mnemark", "mcp"], stdin=subprocess.DEVNULL, check=True, timeout=30)
    assert git(project, "status", "--porcelain", "-uall").splitlines() == [f"?? folder{n}/a.py" for n in range(5)]
    assert [path for path in Path("/proc").glob("[0-9]*/environ") if marker in _read_or_nothing(path)] == []


def _read_or_nothing(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""


def test_precompact_never_blocks_and_stores_nothing_twice(chat):
    chat.user("fix the export")
    for trigger in ("auto", "manual") * 3:
        assert not chat.hook("PreCompact", trigger=trigger).json
    assert len(run_json("trace", "--show", chat.session)) == len(run_json("task", "log")) == 1


def test_a_hook_reads_only_what_is_new(chat):
    """Its cost cannot grow with a transcript that it does not read again."""
    for number in range(50):
        chat.exchange(f"question {number}", "An answer.")
    chat.stop()
    data = chat.path.read_bytes()
    chat.path.write_bytes(data[:1000] + b"\n" * (len(data) - 2000) + data[-1000:])
    chat.user("the newest")
    assert chat.stop().raw == ""
    assert run_json("status")["project"]["events"] == 101


def test_a_transcript_reads_whatever_the_locale(chat):
    chat.user("“curly” Проект")
    chat.user("second BYTE")
    data = chat.path.read_text()
    lines = [json.dumps(json.loads(line), ensure_ascii=False).encode() for line in data.splitlines()]
    chat.path.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([*lines, b"\xff{", b""]).replace(b"BYTE", b"\xff"))
    output = hook(chat.payload("Stop"), env={"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert "1 unreadable line" in output.notice
    assert [event["text"] for event in run_json("trace", "--show", chat.session)] == ["“curly” Проект", "second �"]


def test_windows_spellings_are_one_project_with_a_legal_name(store):
    for cwd in ("D:\\My Work\\Проект", "d:/My Work/Проект/"):
        chat = Chat(cwd)
        chat.user("hello")
        hook({**chat.payload("Stop"), "cwd": cwd})
    (journal,) = (store / "journal").glob("*.db")
    assert journal.name.rpartition("-")[0] == "проект"


def test_the_hook_command_runs_from_a_path_with_a_space(home, chat, monkeypatch):
    (scripts := home / "my tools/bin").mkdir(parents=True)
    shutil.copy(shutil.which("mnemark-hook"), scripts)
    monkeypatch.setattr(sys, "executable", str(scripts / "python"))
    run("setup", "claude-code")
    command = json.loads((home / ".claude/settings.json").read_text())["hooks"]["SessionStart"][0]["hooks"][0][
        "command"
    ]
    chat.user("fix the export")
    payload = json.dumps(chat.payload("SessionStart", source="compact"))
    assert "my tools" in command
    assert "fix the export" in subprocess.run(command, shell=True, input=payload, capture_output=True, text=True).stdout


@pytest.mark.parametrize(("query", "name"), [("令牌", "zh"), ("会话令牌", "zh"), ("キャッシュ", "ja")])
def test_unspaced_text_is_found(memory, query, name):
    memory.save("登录时需要校验会话令牌", "zh")
    memory.save("キャッシュを削除する", "ja")
    assert [hit.name for hit in memory.search(query).hits] == [name]


def test_reading_never_changes_a_note(memory, chat):
    folder = Path(memory.save("Another fact").path).parent
    header = b"---\nname: x\ndescription: fix: retry on 429\n---\npelican\n"
    contents = [header, b"\xef\xbb\xbf" + header, header.replace(b"\n", b"\r\n"), b"\n" + header, header + b"---\nb\n"]
    for number, data in enumerate([*contents, b"---\nname: x\npelican"]):
        (folder / f"{number}.md").write_bytes(data)
    assert "5.md" in chat.start().notice
    assert memory.search("pelican").total == 6
    assert [(folder / f"{number}.md").read_bytes() for number in range(5)] == contents


def test_an_update_keeps_a_header_that_is_not_yaml(memory):
    path = Path(memory.save("Old", "a").path)
    header = 'name: a\ndescription: "he said "no" twice"\nnested:\n  deep: {x: 1}\nunknown: kept\n'
    path.write_text(f"---\n{header}---\nOld\n")
    memory.update("a", "New")
    assert header in path.read_text()


def test_a_password_in_a_command_is_stored_and_shown_nowhere(chat, store):
    chat.user("connect with postgres://user:fake-pw-4417@db/app")
    chat.bash("export PGPASSWORD=fake-pw-4417; psql app", "could not connect", code=2)
    shown = chat.compact() + run("search", "psql", "--tools").output
    assert "export PGPASSWORD=[redacted:secret]; psql app" in shown
    assert b"fake-pw-4417" not in shown.encode() + stored_bytes(store)


def test_uninstall_leaves_only_the_memory(home, chat):
    settings = home / ".claude/settings.json"
    settings.write_text(original := '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "theirs"}]}]}}')
    run("setup", "claude-code")
    run("setup", "claude-code")
    chat.start()
    assert str(home / ".mnemark") in run("uninstall").output
    assert settings.read_text() == original
    assert sorted(path.name for path in settings.parent.iterdir()) == ["projects", "settings.json"]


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


def test_capture_that_has_stopped_is_said_to_have(project):
    for _ in range(3):
        chat = Chat(project)
        chat.path.write_text('{"kind": "turn", "who": "human", "says": "hello"}\n')
        chat.stop()
    for said in (run("status").output, Chat(project).start().notice):
        assert "Capture is failing" in said
        assert "since" in said
        assert "unknown format" in said
    with Memory.open(project) as memory, pytest.raises(MnemarkError):
        memory.tasks.get(chat.session)
