"""What must hold of the wiring of any host."""

import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from mnemark.hosts.plugin.package import FOLDER, marketplace_files
from support.sandbox import ROOT, hook, run, run_json

OWN_ENTRY = "mcp__mnemark__memory_search"


def read(path):
    return {".toml": tomllib.loads, ".yaml": yaml.safe_load}.get(path.suffix, json.loads)(path.read_text())


@pytest.mark.posix
def test_spaces_and_quotes_in_the_programs_path_and_the_stores_survive(home, project, monkeypatch):
    programs, store = home / 'it\'s a "bin"', home / 'it\'s a "store" #1'
    programs.mkdir()
    for name in ("mnemark", "mnemark-hook"):
        (programs / name).symlink_to(Path(sys.executable).with_name(name))
    monkeypatch.setattr(sys, "executable", str(programs / "python"))
    run("--home", store, "save", "Answer in British English.", "--type", "feedback")
    run("--home", store, "setup", "claude-code", "codex", "gemini", "opencode", "hermes", "--read-only")

    for name, event in (
        (".claude/settings.json", "SessionStart"),
        (".codex/hooks.json", "SessionStart"),
        (".gemini/settings.json", "BeforeAgent"),
    ):
        line = read(home / name)["hooks"][event][0]["hooks"][0]["command"]
        payload = json.dumps({"hook_event_name": event, "session_id": name, "cwd": str(project)})
        assert "British" in subprocess.run(line, shell=True, input=payload, capture_output=True, text=True).stdout
        assert shlex.split(line)[-1] == "--read-only"

    start = [str(programs / "mnemark"), "--home", str(store)]
    for name, key in (
        (".claude.json", "mcpServers"),
        (".codex/config.toml", "mcp_servers"),
        (".gemini/settings.json", "mcpServers"),
        (".hermes/config.yaml", "mcp_servers"),
    ):
        entry = read(home / name)[key]["mnemark"]
        assert [entry["command"], *entry["args"][:2], entry["args"][-1]] == [*start, "--read-only"]
    assert read(home / ".config/opencode/opencode.json")["mcp"]["mnemark"]["command"][:3] == start
    command = [str(programs / "mnemark-hook"), "opencode", "--home", str(store), "--read-only"]
    assert json.dumps(command) in (home / ".config/opencode/plugins/mnemark.js").read_text()


@pytest.mark.parametrize("allowed", [[OWN_ENTRY], ["Read", OWN_ENTRY, "Grep"]])
def test_uninstall_keeps_a_permission_that_the_user_gave_before_setup(home, allowed):
    settings = home / ".claude/settings.json"
    settings.parent.mkdir()
    settings.write_text(before := json.dumps({"permissions": {"allow": allowed}}))
    for command in ("setup", "setup", "uninstall", "uninstall"):
        run(command, "claude-code")
    assert settings.read_text() == before
    assert not run_json("status")["hosts"][0]["wired"]


def test_the_marketplace_is_in_step_with_its_sources():
    paths = [*(ROOT / ".claude-plugin").rglob("*"), *(ROOT / FOLDER).rglob("*")]
    found = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in paths if path.is_file()}
    assert found == marketplace_files(), "run scripts/build-plugin.py"


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_the_plugins_hook_stands_down_while_setup_has_its_own(host, chat, memory):
    memory.save("Answer in British English.", type="feedback")
    payload = chat.payload("SessionStart", source="startup")
    run("setup", host, "--no-history")
    assert hook(payload, f"{host}-plugin").raw == ""
    run("uninstall")
    assert "British" in hook(payload, f"{host}-plugin").context


def test_a_plugin_installed_after_setup_replaces_the_copies_of_its_skill_and_subagents(home):
    run("setup", "claude-code")
    settings = home / ".claude/settings.json"
    settings.write_text(json.dumps(read(settings) | {"enabledPlugins": {"mnemark@mnemark": True}}))
    assert "mnemark setup claude-code" in run_json("status")["hosts"][0]["problems"][0]
    run("setup", "claude-code")
    assert [path.name for path in settings.parent.iterdir()] == ["settings.json"]
    assert run_json("status")["ok"]


@pytest.mark.posix
def test_without_mnemark_on_the_path_the_plugin_says_so_at_the_start_only(home):
    told = {}
    for event, groups in read(ROOT / FOLDER / "hooks/hooks.json")["hooks"].items():
        command = ["/bin/sh", "-c", groups[0]["hooks"][0]["command"]]
        done = subprocess.run(command, env={"PATH": str(home)}, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        told |= {event: json.loads(done.stdout)["systemMessage"]} if done.stdout else {}
    assert list(told) == ["SessionStart"]
    assert "PATH" in told["SessionStart"]
