"""Hooks of the user's own, several profiles, and files that cannot simply be replaced."""

import json
import os
import shutil
import subprocess
import tomllib

import pytest

from mnemark.hosts.plugin import is_set_up
from mnemark.hosts.settings.model import windows_line
from mnemark.hosts.settings.own_hooks import is_our_hook
from support.sandbox import run, run_json, write


def everything_but_the_store(home):
    paths = (path for path in home.rglob("*") if not {".mnemark", ".git"} & set(path.parts))
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.parametrize(
    "hook",
    [
        {"command": "mnemark-hook codex"},
        {"command": "'/opt/it'\"'\"'s here/mnemark-hook' codex --home '/a; b' --read-only"},
        {"command": '"C:/Program Files/Scripts/mnemark-hook.exe" codex'},
        {"command": r"& 'C:\Users\O''Neil\mnemark-hook.EXE' gemini"},
        {"command": r"C:\Scripts\mnemark-hook.exe codex"},
        {"command": windows_line([r"C:\Users\O'Neil & $on\mnemark-hook.exe", "codex"])},
        {"command": "LANG=C mnemark-hook codex"},
        {"command": "/opt/my tools/mnemark-hook", "args": ["claude-code"]},
        {"type": "mcp_tool", "server": "mnemark"},
    ],
)
def test_our_hook_is_known_in_each_form(hook):
    assert is_our_hook(hook)


@pytest.mark.parametrize(
    "command",
    [
        "/home/me/mnemark-hooks/notify.sh",
        "/home/me/mnemark-hook/notify.sh",
        "~/bin/mnemark-hook-timer",
        "~/bin/my-mnemark-hook",
        "logger 'mnemark-hook ran",
        "pgrep mnemark-hook",
        "mnemark-hook claude-code; notify-send done",
    ],
)
def test_a_hook_that_only_mentions_ours_is_the_users(home, command):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}
    text = json.dumps({"hooks": hooks, "permissions": {"allow": ["mcp__mnemark__memory_get"]}})
    path = write(home / ".claude/settings.json", text)
    assert not is_set_up("claude-code")
    assert not run_json("status")["hosts"][0]["wired"]
    run("setup", "claude-code")
    assert is_set_up("claude-code")
    assert json.loads(path.read_text())["hooks"]["Stop"][0] == hooks["Stop"][0]
    run("uninstall")
    assert path.read_text() == text


def test_a_hook_that_the_user_added_to_our_group_keeps_its_place(home):
    run("setup", "codex")
    settings = json.loads((path := home / ".codex/hooks.json").read_text())
    settings["hooks"]["Stop"][0]["hooks"].append(theirs := {"type": "command", "command": "notify-me"})
    path.write_text(json.dumps(settings))
    assert run_json("setup", "codex")["changes"] == []
    run("uninstall")
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [{"hooks": [theirs]}]}}


@pytest.mark.parametrize(
    ("host", "variable"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR"),
        ("codex", "CODEX_HOME"),
        ("gemini", "GEMINI_CLI_HOME"),
        ("opencode", "XDG_CONFIG_HOME"),
        ("dsh", "DSH_HOME"),
        ("hermes", "HERMES_HOME"),
    ],
)
def test_uninstall_reaches_every_profile(home, project, monkeypatch, host, variable):
    before = everything_but_the_store(home)
    run("setup", host)
    for folder in (home / "second", "relative"):
        monkeypatch.setenv(variable, str(folder))
        run("setup", host, *["--with", "plan-agents"] * (host == "claude-code"))
    monkeypatch.setenv(variable, str(home / "second"))
    monkeypatch.chdir(home)
    run("uninstall", host)
    assert everything_but_the_store(home) == before


def test_profiles_may_share_a_settings_file(home, monkeypatch):
    shared = write(home / ".claude/settings.json", '{"permissions": {"allow": ["mcp__mnemark__memory_get"]}}')
    (home / "work").mkdir()
    (home / "work/settings.json").symlink_to(shared)
    before = everything_but_the_store(home)
    run("setup", "claude-code")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
    run("setup", "claude-code")
    run("uninstall")
    assert everything_but_the_store(home) == before


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers.other.command = "o"\nmodel = "x"\n',
        'mcp_servers = { other = { command = "o" } }\nmodel = "x"',
        'model = "x"\n[mcp_servers]\nother.command = "o"\n\n# the end\n\n',
        'model = "x"\n[mcp_servers.other]\ncommand = "o"\n[tui]\na = 1\n[mcp_servers.third]\ncommand = "t"\n',
        '# mcp_optional_startup_grace_ms = 1\nmodel = "x"\n',
    ],
)
def test_codexs_settings_keep_their_meaning_however_they_are_spelled(home, text):
    path = write(home / ".codex/config.toml", text)
    run("setup", "codex")
    settings = tomllib.loads(path.read_text())
    assert settings["mcp_servers"].pop("mnemark").keys() == {"command", "args", "omit_tools_from"}
    assert settings == {"mcp_servers": {}, **tomllib.loads(text), "mcp_optional_startup_grace_ms": 8000}
    assert run_json("setup", "codex")["changes"] == []
    run("uninstall")
    assert path.read_text() == text


def test_a_hard_link_stays_one(home):
    os.link(other := write(home / "dotfiles/claude.json", "{}\n"), home / ".claude.json")
    run("setup", "claude-code")
    assert "mnemark" in other.read_text()


def with_mount(source, target, options, *command):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("needs Linux user namespaces")
    script = 'mount -o "$1" "$2" "$3" && shift 3 && exec mnemark "$@"'
    words = ["unshare", "-rm", "sh", "-c", script, "sh", options, source, target, *command]
    return subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)


@pytest.mark.posix
def test_a_mounted_file_is_written_in_place(home):
    outer, inner = write(home / "outer.json", "{}\n"), write(home / ".claude.json", "")
    assert with_mount(outer, inner, "bind", "setup", "claude-code").returncode == 0
    assert "mnemark" in json.loads(outer.read_text())["mcpServers"]
    assert with_mount(outer, inner, "bind", "uninstall").returncode == 0
    assert outer.read_text() == "{}\n"


@pytest.mark.posix
def test_a_read_only_mount_is_named_and_nothing_is_left_half_done(home):
    outer, inner = write(home / "outer.json", "{}\n"), write(home / ".claude.json", "")
    before = everything_but_the_store(home)
    assert f"{inner} cannot be written" in with_mount(outer, inner, "bind,ro", "setup", "claude-code").stderr
    assert everything_but_the_store(home) == before
