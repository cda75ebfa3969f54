"""MNEMARK_OFF on the real hosts, whose hooks the running server answers."""

import json

import pytest

from support.real_hosts import script
from support.sandbox import run, run_json, stored_bytes
from support.wired_hosts import HOSTS, wired

pytestmark = pytest.mark.host

FACT = "Invoices are numbered per customer"
SECRET = "the takeover of Brightwater closes in March"


def save_step(name):
    if name == "codex":
        return script("mcp__mnemark__memory_save", {"content": SECRET})
    prefix = {"claude-code": "mcp__mnemark__", "gemini": "mcp_mnemark_", "opencode": "mnemark_", "dsh": ""}[name]
    return {"tool": f"{prefix}memory_save", "input": {"content": SECRET}}


@pytest.mark.parametrize("name", HOSTS)
def test_the_session_stays_out_even_when_resumed_without_the_variable(project, store, name):
    run("save", FACT, "--type", "feedback")
    with wired(name, project) as (host, model):
        host.env |= {"MNEMARK_OFF": "1", "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000"}
        model.script(save_step(name), {"text": "Noted."}, save_step(name), {"text": "Noted."})
        session = host.run(f"remember: {SECRET}")
        del host.env["MNEMARK_OFF"]
        host.run("try saving it again", session)
        seen = json.dumps(model.turns()[-1])
        if name == "claude-code":
            model.script({"text": "Noted."})
            host.cli("-p", "go on", "--resume", session, "--fork-session")
    assert FACT not in seen
    assert name == "dsh" or seen.count("[memory-off]") == 2  # dsh is not offered the tools
    assert run_json("ingest")["events"] == 0
    assert b"Brightwater" not in stored_bytes(store)
    assert run_json("status")["faults"] == []
