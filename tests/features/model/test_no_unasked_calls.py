"""No model is called unless the user asks."""

import os

import pytest

from mnemark import hosts
from mnemark.session.dispatch import handle
from mnemark.store.home import Home
from support.optional_model import KEY, TOKENS, OptionalModel
from support.sandbox import call_tool, run, run_json


@pytest.fixture
def server(project, monkeypatch):
    """The endpoint that any SDK would pick by itself, with a key lying ready."""
    with OptionalModel() as scripted:
        for vendor in ("ANTHROPIC", "OPENAI"):
            monkeypatch.setenv(f"{vendor}_BASE_URL", scripted.url)
            monkeypatch.setenv(f"{vendor}_API_KEY", KEY)
        yield scripted


@pytest.fixture
def host_calls(home, monkeypatch):
    """The file in which stand-ins for `claude` and `codex` note each time that they are run."""
    (folder := home / "bin").mkdir()
    for name in ("claude", "codex"):
        (folder / name).write_text(f"#!/bin/sh\necho {name} >> '{home}/host-calls'\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return home / "host-calls"


def test_a_busy_session_makes_no_model_call(chat, server, host_calls):
    chat.start()
    chat.prompt("make the whole test suite pass")
    for number in range(500):
        chat.bash(f"pytest tests/test_{number}.py", "1 passed")
        payload = chat.payload("PostToolUse", tool_name="Bash", tool_input={"command": "pytest"})
        handle(Home.locate(), hosts.hooks("claude-code").parse(payload))
    chat.hook("PreCompact", trigger="auto")
    chat.compact()
    chat.stop()
    assert run_json("stats")["journal"]["by_kind"]["command"] == 500
    assert run_json("distill", code=1)["error"]["code"] == "model-unavailable"
    assert run_json("status")["model"] is None

    # Opting in still calls nothing from a hook; asking does, and is counted against a cap.
    server.configure()
    chat.start()
    chat.prompt("thanks, now tidy the imports")
    chat.hook("PreCompact", trigger="auto")
    chat.stop()
    chat.hook("SessionEnd")
    assert server.requests == []
    run("distill")
    assert f"{TOKENS:,} of 200,000 tokens today" in run("status").output
    assert not host_calls.exists()


@pytest.mark.parametrize("is_configured", [False, True])
def test_maintenance_with_nothing_new_calls_no_model_and_reads_nothing_again(
    project, chat, server, host_calls, is_configured
):
    chat.exchange("which port does the API use?", "8080.")
    chat.stop()
    run("save", "The API listens on port 8080")
    jobs = ["ingest", "doctor", "review", "prune", "stats", "status"]
    if is_configured:
        server.configure()
        jobs += ["distill", "consolidate"]
        assert (run_json("distill")["read"], run_json("consolidate")["read"]) == (2, 1)
    events = run_json("sql", "SELECT seq, text FROM events")
    for _ in range(10):
        for job in jobs:
            run(job)
        call_tool(project, "memory_scan", {})
    assert len(server.requests) == 2 * is_configured
    assert run_json("sql", "SELECT seq, text FROM events") == events
    assert not host_calls.exists()
