"""Hook lines, read by the shells that hosts use on Windows.

PowerShell is not needed, but is used too if MNEMARK_TEST_POWERSHELL names it.
"""

import json
import os
import shutil
import subprocess

import pytest

from mnemark.core.programs import executable
from mnemark.hosts.plugin.package import marketplace_files
from mnemark.hosts.settings.model import Launcher, windows_line
from mnemark.store.config import Config
from support.sandbox import OUTSIDE, run

POWERSHELL = [[path, "-NoProfile", "-Command"] for path in [OUTSIDE.get("MNEMARK_TEST_POWERSHELL")] if path]
FOLDERS = ["plain", "Jo Doe", "O'Neil & Sons (x86)", "José; a,b #1 {x} @y", "Jo’s", "$HOME `x` $(y) “z”"]
FACT = "Answer in British English."


def through(shell, line, payload):
    """No `shell` is the system's own: sh or cmd.exe."""
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    options = {"input": json.dumps(payload).encode(), "capture_output": True, "env": os.environ | quiet}
    done = subprocess.run([*shell, line] if shell else line, shell=not shell, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


@pytest.mark.posix
@pytest.mark.parametrize("shell", [["bash", "-c"], *POWERSHELL])
@pytest.mark.parametrize("name", FOLDERS)
def test_the_windows_line_runs_the_hook_from_any_folder(home, chat, shell, name):
    run("--home", home / name / "store", "save", FACT, "--type", "feedback")
    program = shutil.copy(executable("mnemark-hook"), home / name)
    line = windows_line([str(program), "claude-code", "--home", str(home / name / "store")])
    assert FACT in through(shell, line, chat.payload("SessionStart", source="startup"))


def test_the_system_s_shell_runs_it_too(home, chat):
    run("--home", home / "my memory", "save", FACT, "--type", "feedback")
    program = shutil.copy(executable("mnemark-hook"), home)
    line = windows_line([str(program), "claude-code", "--home", str(home / "my memory")])
    assert FACT in through([], line, chat.payload("SessionStart", source="startup"))


def test_the_windows_line_never_opens_with_a_quote():
    words = [r"C:\Users\Jo Doe\mnemark-hook.exe", "codex", "--home", r"\\nas\jo$\memory"]
    assert windows_line(words) == """C:/"Users/Jo Doe/mnemark-hook.exe" codex --home /"/nas/jo"'$'"/memory\""""


@pytest.mark.posix
def test_the_line_that_codex_has_trusted_elsewhere_stays_as_it_is():
    line = Launcher(Config({}), home="/srv/my memory").hook_line("codex")
    assert line == f"{executable('mnemark-hook')} codex --home '/srv/my memory'"


def test_the_codex_plugin_has_a_powershell_line_for_every_event(chat, monkeypatch):
    groups = json.loads(marketplace_files()["plugins/mnemark/codex/hooks.json"])["hooks"]
    lines = {event: group["hooks"][0]["commandWindows"] for event, (group,) in groups.items()}
    assert all("{ mnemark-hook codex-plugin }" in line and '"' not in line for line in lines.values())
    for shell in POWERSHELL:
        run("save", FACT, "--type", "feedback")
        payload = chat.payload("SessionStart", source="startup")
        assert FACT in through(shell, lines["SessionStart"], payload)
        monkeypatch.setenv("PATH", os.defpath)
        assert "not on the PATH" in json.loads(through(shell, lines["SessionStart"], payload))["systemMessage"]
        assert through(shell, lines["Stop"], payload) == ""


@pytest.mark.posix
@pytest.mark.parametrize("shell", [["/bin/sh", "-c"], [shutil.which("bash"), "-c"], *POWERSHELL])
def test_the_claude_code_plugin_has_one_line_for_every_shell(chat, monkeypatch, shell):
    groups = json.loads(marketplace_files()["plugins/mnemark/hooks/hooks.json"])["hooks"]
    start, stop = (groups[event][0]["hooks"][0]["command"] for event in ("SessionStart", "Stop"))
    run("save", FACT, "--type", "feedback")
    payload = chat.payload("SessionStart", source="startup")
    assert FACT in json.loads(through(shell, start, payload))["hookSpecificOutput"]["additionalContext"]
    monkeypatch.setenv("PATH", os.defpath)
    assert "not on the PATH" in json.loads(through(shell, start, payload))["systemMessage"]
    assert through(shell, stop, payload) == ""
