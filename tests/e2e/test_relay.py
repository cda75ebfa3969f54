"""One note and one unfinished task, through all the real hosts in turn."""

import json

import pytest

from support.dsh_host import Dsh
from support.more_hosts import Copilot, Gemini, GeminiModel, OpenCode, Qwen
from support.real_hosts import Claude, Codex, script
from support.sandbox import run, run_json

pytestmark = pytest.mark.host

HOSTS = {"claude-code", "codex", "dsh", "gemini", "opencode", "copilot", "qwen"}
FACT = "Deploys go out on Tuesdays only."
RULE = "Never touch anything under legacy/."
REQUEST = "Make the refund webhook idempotent on event id."
STEPS = [
    "Store seen ids",
    "Skip repeats",
    "Add a migration",
    "Test double delivery",
    "Log each repeat",
    "Count repeats",
    "Update the runbook",
    "Release",
]
UNFINISHED = {"text": "Next I'll take the following step."}


def test_a_note_and_an_unfinished_task_pass_through_every_host(project, model):
    with GeminiModel() as gemini_model:
        claude, codex = Claude(project, model), Codex(project, model)
        dsh, gemini, opencode = Dsh(project, model), Gemini(project, gemini_model), OpenCode(project, model)
        copilot, qwen = Copilot(project, model), Qwen(project, model)
        run("setup", *HOSTS, "--with", "stop-upload")
        codex.trust_hooks()
        claude.env["CLAUDE_CODE_MCP_STARTUP_WAIT_MS"] = "30000"  # on a busy machine its own wait is too short

        note = {"content": FACT, "type": "feedback", "quote": "we only deploy on Tuesdays"}
        model.script(
            {"tool": "mcp__mnemark__memory_save", "input": note},
            {"tool": "mcp__mnemark__task_update", "input": {"rule": RULE, "plan": STEPS, "step": STEPS[0]}},
            UNFINISHED,
        )
        session = claude.run(f"{REQUEST} {RULE} And remember that we only deploy on Tuesdays.")

        relay = (
            (codex, model, lambda update: script("mcp__mnemark__task_update", update)),
            (dsh, model, lambda update: {"tool": "task_update", "input": update}),
            (gemini, gemini_model, lambda update: {"tool": "mcp_mnemark_task_update", "input": update}),
            (opencode, model, lambda update: {"tool": "mnemark_task_update", "input": update}),
            (copilot, model, lambda update: {"tool": "mnemark-task_update", "input": update}),
            (qwen, model, lambda update: {"tool": "mcp__mnemark__task_update", "input": update}),
        )
        for done, (host, its_model, call) in enumerate(relay, 1):
            its_model.requests.clear()
            its_model.script(call({"step": STEPS[done]}), UNFINISHED)
            session = host.run("continue")
            first = its_model.turns()[0]
            seen = json.dumps([first.get(key) for key in ("system", "messages", "input")], ensure_ascii=False)
            handoff = seen.partition("Handoff from mnemark")[2]
            assert FACT in seen, type(host)
            assert all(text in handoff for text in (REQUEST, RULE, f"{done} marked done", STEPS[done])), (
                type(host),
                handoff,
            )

    task = run_json("task", "show", "--session", session)
    assert [step["status"] for step in task["steps"]] == ["done"] * 7 + ["pending"]
    assert [rule["text"] for rule in task["rules"] if rule["status"] == "active"].count(RULE) == 1
    status = run_json("status")
    assert status["ok"], status
    firing = {host["host"] for host in status["hosts"] if host["firing"]}
    assert firing == HOSTS
