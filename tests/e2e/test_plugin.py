"""This repository as a marketplace, in the real Claude Code and Codex."""

import json
import os
import shutil
import sys

import pytest

from mnemark.render.protocol import protocol
from mnemark.store.config import Config
from support.real_hosts import Claude, Codex, script, sent
from support.sandbox import ROOT, run, run_json

pytestmark = pytest.mark.host

PREFERENCE = "Answer in British English."
INSTRUCTIONS = protocol(Config({})).partition("\n")[0]


@pytest.fixture
def marketplace(home, project):
    run("save", PREFERENCE, "--type", "feedback")
    for name in (".claude-plugin", "plugins"):
        shutil.copytree(ROOT / name, home / "marketplace" / name)
    return str(home / "marketplace")


def keep_on_loopback(host, model):
    """With plugins on, a host may try to refresh its maker's catalogue. The scripted server refuses to be a proxy."""
    for name, value in (("https_proxy", model.url), ("http_proxy", model.url), ("no_proxy", "127.0.0.1")):
        host.env |= {name: value, name.upper(): value}


def put_mnemark_on_the_path(host):
    host.env["PATH"] += os.pathsep + os.path.dirname(sys.executable)


def test_claude_code_installs_it_and_with_setup_too_nothing_comes_twice(marketplace, project, model):
    claude = Claude(project, model)
    claude.env["CLAUDE_CODE_MCP_STARTUP_WAIT_MS"] = "30000"  # on a busy machine its own wait is too short
    keep_on_loopback(claude, model)
    for folder in (marketplace, f"{marketplace}/plugins/mnemark"):
        assert "✔ Validation passed\n" in claude.cli("plugin", "validate", folder)
    claude.cli("plugin", "marketplace", "add", marketplace)
    claude.cli("plugin", "install", "mnemark@mnemark")
    put_mnemark_on_the_path(claude)

    fact = {"content": "Deploys go out on Tuesdays only.", "quote": "we only deploy on Tuesdays"}
    model.script({"tool": "mcp__plugin_mnemark_mnemark__memory_save", "input": fact}, {"text": "Saved."})
    claude.run("/mnemark:remember we only deploy on Tuesdays")
    assert "The user wants this remembered: we only deploy on Tuesdays" in sent(model)
    assert "[created]" in sent(model)
    assert sent(model).count(PREFERENCE) == 1
    assert {note["said_by"] for note in run_json("list")} == {"user"}

    run("setup", "claude-code", "--with", "plan-agents")
    claude.run("Hello.")
    once = (PREFERENCE, INSTRUCTIONS, "Save, find and correct long-term memory", "Turns a rough plan")
    assert [sent(model).count(text) for text in once] == [1, 1, 1, 1]
    assert [tool["name"] for tool in model.turns()[-1]["tools"] if "memory_save" in tool["name"]] == [
        "mcp__mnemark__memory_save"
    ]
    assert run_json("status")["ok"]


def test_codex_installs_it_and_with_setup_too_nothing_comes_twice(marketplace, project, model):
    codex = Codex(project, model)
    keep_on_loopback(codex, model)
    # Without setup, this line is the user's to add.
    settings = "mcp_optional_startup_grace_ms = 8000\n" + codex.config.read_text()
    codex.config.write_text(
        settings.replace("plugins = false", "plugins = true\nremote_plugin = false\nplugin_sharing = false")
    )
    codex.cli("plugin", "marketplace", "add", marketplace)
    codex.cli("plugin", "add", "mnemark@mnemark")
    put_mnemark_on_the_path(codex)
    untrusting = codex.config.read_text()
    assert all("codex-plugin" in hook["command"] for hook in codex.trust_hooks())

    model.script(script("mcp__mnemark__task_update", {"plan": ["Write it"]}), {"text": "Planned."})
    session = codex.run("Plan the importer.")
    assert sent(model).count(PREFERENCE) == 1
    assert [step["text"] for step in run_json("task", "show", "--session", session)["steps"]] == ["Write it"]
    assert [host["host"] for host in run_json("status")["hosts"] if host["firing"]] == ["codex"]
    alone = json.dumps(model.turns()[0]).count("mcp__mnemark__memory_save")

    codex.config.write_text(untrusting)
    run("setup", "codex")
    codex.trust_hooks()
    codex.run("Hello.")
    assert [sent(model).count(text) for text in (PREFERENCE, "mnemark/SKILL.md")] == [1, 1]
    assert json.dumps(model.turns()[-1]).count("mcp__mnemark__memory_save") == alone > 0
