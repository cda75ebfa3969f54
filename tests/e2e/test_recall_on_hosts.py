"""Do recalled notes reach the model, each once? Recall by meaning shows that the server answered the hook."""

import json

import pytest

from support.embedding_model import model_folder
from support.real_hosts import Claude, Codex, sent, setup
from support.sandbox import run, run_json

pytestmark = [pytest.mark.host, pytest.mark.network]


@pytest.mark.parametrize(("name", "host_type"), [("claude-code", Claude), ("codex", Codex)])
def test_recall_by_words_and_by_meaning(memory, project, model, name, host_type):
    memory.save("Erasure requests anonymise a customer's personal data. Invoices stay.", description="Erasure requests")
    memory.save("PgBouncer runs in transaction mode. Prepared statements fail.", description="PgBouncer's mode")
    run("config", "set", "search.semantic", "true")
    run("config", "set", "search.model", model_folder())
    host = host_type(project, model)
    setup(name)
    if name == "codex":
        host.trust_hooks()
    model.script({"text": "Looking."}, {"text": "Looking."})
    session = host.run('a client wants their "private" information\nwiped')
    host.run("why does pgbouncer reject prepared statements", session)
    assert sent(model).count("Invoices stay.") == 1
    assert sent(model).count("Prepared statements fail.") == 1
    assert "on_prompt" not in sent(model)
    assert run_json("status")["faults"] == []


def test_the_second_prompt_hook_of_old_wiring_shows_no_error(home, memory, project, model):
    memory.save("PgBouncer runs in transaction mode. Prepared statements fail.", description="PgBouncer's mode")
    host = Claude(project, model)
    setup("claude-code")
    settings = json.loads((path := home / ".claude/settings.json").read_text())
    fields = {"host": "claude-code", "prompt": "${prompt}", "session_id": "${session_id}", "cwd": "${cwd}"}
    call = {"type": "mcp_tool", "server": "mnemark", "tool": "on_prompt", "input": fields, "timeout": 10}
    settings["hooks"]["UserPromptSubmit"].append({"hooks": [call]})
    path.write_text(json.dumps(settings))
    model.script({"text": "Looking."})
    options = ("--output-format", "stream-json", "--verbose", "--include-hook-events")
    lines = map(json.loads, host.cli("-p", "why does pgbouncer reject prepared statements", *options).splitlines())
    ran = [line for line in lines if line.get("subtype") == "hook_response"]
    assert [line["outcome"] for line in ran if line["hook_event"] == "UserPromptSubmit"] == ["success"] * 2
    assert sent(model).count("Prepared statements fail.") == 1
