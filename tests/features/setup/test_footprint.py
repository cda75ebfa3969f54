"""What an installation runs and what it leaves behind."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.sandbox import Chat, commit, git, run


def _read_or_nothing(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""


@pytest.mark.git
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


@pytest.mark.posix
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


def test_uninstall_leaves_only_the_memory(home, chat):
    settings = home / ".claude/settings.json"
    settings.write_text(original := '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "theirs"}]}]}}')
    run("setup", "claude-code")
    run("setup", "claude-code")
    chat.start()
    assert str(home / ".mnemark") in run("uninstall").output
    assert settings.read_text() == original
    assert sorted(path.name for path in settings.parent.iterdir()) == ["projects", "settings.json"]
