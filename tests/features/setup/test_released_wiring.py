"""`wiring-1.json` has a user's settings, and the files that the first release's `setup` made of them.

Search by meaning was on. The home folder and the folder of scripts are replaced by @HOME@ and @BIN@.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.sandbox import ROOT, run, run_json, write

RELEASED = json.loads((ROOT / "tests/fixtures/wiring-1.json").read_text("utf-8"))
HOSTS = ("claude-code", "codex", "gemini", "opencode", "dsh", "windsurf", "hermes", "copilot")

pytestmark = pytest.mark.posix  # the wiring was written on Linux


@pytest.fixture(autouse=True)
def wired(home, project):
    for name, text in RELEASED["after"].items():
        write(home / name, text.replace("@HOME@", str(home)).replace("@BIN@", str(Path(sys.executable).parent)))


def settings_files(home):
    paths = (path for path in home.rglob("*") if path.is_file() and not {".mnemark", ".git"} & set(path.parts))
    return {path.relative_to(home).as_posix(): path.read_text("utf-8") for path in paths}


def host_settings(home):
    return {name: text for name, text in settings_files(home).items() if name in RELEASED["after"] or name[0] == "."}


def hooks_in(path):
    events = json.loads(path.read_text())["hooks"]
    return {event: [hook for group in groups for hook in group["hooks"]] for event, groups in events.items()}


@pytest.mark.parametrize("name", [".claude/settings.json", ".codex/hooks.json"])
def test_its_hook_line_still_gives_the_brief(home, project, name):
    run("save", "The kiln cools for nine hours", "--name", "kiln-cooling")
    [hook] = hooks_in(home / name)["SessionStart"]
    payload = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "s", "cwd": str(project)}
    done = subprocess.run(shlex.split(hook["command"]), input=json.dumps(payload), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "kiln-cooling" in done.stdout


def test_its_server_line_still_starts_the_server(home):
    server = json.loads((home / ".claude.json").read_text())["mcpServers"]["mnemark"]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    command, pipe = [server["command"], *server["args"]], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        print(json.dumps(request), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["result"]["serverInfo"]["name"] == "mnemark"


def test_status_knows_it():
    assert {state["host"] for state in run_json("status")["hosts"] if state["wired"]} == {*HOSTS, "devin"} - {
        "windsurf"
    }


def test_uninstall_restores_the_users_settings(home):
    run("uninstall")
    assert host_settings(home) == RELEASED["before"]


def test_setup_brings_it_up_to_date_and_keeps_the_hooks_that_codex_trusts(home):
    trusted = hooks_in(home / ".codex/hooks.json")
    run("setup", *HOSTS)
    now = hooks_in(home / ".codex/hooks.json")
    assert {event: now[event] for event in trusted} == {
        event: [hook for hook in hooks if hook["type"] == "command"] for event, hooks in trusted.items()
    }
    assert run_json("setup", *HOSTS)["changes"] == []
    run("uninstall")
    assert host_settings(home) == RELEASED["before"]


def test_copilot_gains_its_hooks(home):
    run("setup", "copilot")
    assert "SessionStart" in json.loads((home / ".copilot/hooks/mnemark.json").read_text())["hooks"]
    assert list(json.loads((home / ".copilot/mcp-config.json").read_text())["mcpServers"]) == ["docs", "mnemark"]
    assert (home / ".copilot/copilot-instructions.md").read_text().count("mnemark:begin") == 1
