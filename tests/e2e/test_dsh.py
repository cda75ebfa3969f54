"""The real DeepSeek Harness, with a scripted model."""

import json
import os
import socket
from urllib.parse import urlsplit

import httpx
import pytest

from support.dsh_host import Dsh, eventually, seen, summary_requests
from support.sandbox import commit, run, run_json, stored_bytes

pytestmark = pytest.mark.host

RULE = "never edit a migration that is already in alembic/versions"
TASK = f"Make the refund webhook idempotent on event id. Also, {RULE}."
TEMPLATE = "Greetings in mails are written as {{user.name}}"
FILLER = "Looking at the ledger. " * 600


def call(tool, step=(), **arguments):
    return {"tool": tool, "input": arguments, **dict(step)}


def tools_in(request):
    return {tool["name"] for tool in request["tools"]}


def summary_in(request):
    return seen(request).partition("<compacted-summary>")[2].partition("</compacted-summary>")[0]


def receipts(memory, session):
    return [(receipt["trigger"], receipt["delivered"]) for receipt in memory.tasks.receipts(session)]


@pytest.fixture
def dsh(project, model, memory):
    host = Dsh(project, model)
    memory.save(TEMPLATE, name="greetings", type="feedback")
    run("setup", "dsh", "--with", "stop-upload")
    return host


def test_a_session_gets_the_brief_once_and_tools_that_follow_its_folder(dsh, model, project, memory, home):
    commit(project, {"app/refunds.py": "def refund(): ...\n"})
    index = home / ".claude/projects/shop/memory/MEMORY.md"
    index.parent.mkdir(parents=True)
    model.script(
        call("working_directory", cd="app"),
        call("write", file_path="ledger.py", content="rows = []\n"),
        call("bash", command="echo refused; exit 3", description="test"),
        call("todo_write", todos=[{"content": "Test double delivery", "status": "in_progress"}]),
        call("memory_save", name="vendor-retries", content="The vendor sends each refund twice", cites=["refunds.py"]),
        call("memory_search"),
        call("working_directory", cd=str(home)),
        call("write", file_path=str(index.relative_to(home)), content="- a line\n" * 300),
        call("memory_search", query="vendor refund", source="notes"),
    )
    session = dsh.run(TASK)

    last = model.turns()[-1]
    assert seen(last).count(TEMPLATE) == seen(last).count("mnemark is your long-term memory") == 1
    assert {"memory_save", "ctx_history", "new_context"} <= tools_in(last)
    assert "[schema-invalid]" in seen(last)
    assert "Edit refused" in seen(last) and not index.exists()
    assert "vendor-retries" in json.dumps(last["messages"][-1])
    assert "dsh_session_log" not in last and "dsh_plugin_packages" not in last
    assert "cites" in (saved := memory.file_text("vendor-retries")[0]) and "app/refunds.py" in saved
    task = run_json("task", "show", "--session", session)
    assert (task["request"]["text"], task["files"][0]["path"]) == (TASK, "app/ledger.py")
    assert [step["text"] for step in task["steps"]] == ["Test double delivery"]
    moves = [record["data"] for record in dsh.records(session) if record["type"] == "working-directory/change"]
    assert moves[0]["cwd"] == str(project / "app")
    status = run_json("status")
    assert status["ok"] and next(host for host in status["hosts"] if host["host"] == "dsh")["firing"], status

    model.script()
    dsh.run("thanks", session)
    assert seen(model.turns()[-1]).count(TEMPLATE) == 2  # the brief has changed: it lists the new note
    dsh.run("why does the vendor send each refund twice?", session)
    assert seen(model.turns()[-1]).count(TEMPLATE) == 2


def test_the_three_bands_end_in_a_rollover_with_no_summary_request(dsh, model, memory, project):
    (project / "AGENTS.md").write_text("House style: tabs.\n")
    model.script(
        call("glob", {"text": FILLER, "input_tokens": 400_000}, pattern="*.py"),
        call("get_context_remaining", {"input_tokens": 600_000}),
        call("ctx_notes", {"input_tokens": 650_000}, action="write", content="The duplicate comes from the retry."),
        call("ctx_history", action="search", keyword="ledger"),
        call("glob", {"text": FILLER}, pattern="*.md"),
        call("new_context"),
        call("glob", {"text": FILLER}, pattern="*.txt"),
        call("glob", pattern="*.toml"),
        {"status": 400, "error": "maximum context length exceeded"},
    )
    session = dsh.run(TASK)

    turns = model.turns()
    assert summary_requests(model) == []
    assert "tokens remain" not in seen(turns[1]) and "tokens remain" in seen(turns[2])
    assert "before compaction at 644,540" in seen(turns[2])
    for request in (turns[3], turns[6], turns[9]):
        assert RULE in summary_in(request) and "ctx_history" in summary_in(request)
        assert "The duplicate comes from the retry." in summary_in(request)
        assert FILLER not in seen(request) and seen(request).count(TEMPLATE) == 1
    assert "House style: tabs." in seen(turns[3])
    assert "Looking at the ledger." in json.dumps(turns[4]["messages"][-1])
    assert "[rolled-over]" in seen(turns[6])
    assert receipts(memory, session) == [("auto", True)] * 3
    assert run_json("status")["faults"] == []


def test_with_rollover_off_the_model_summarises_and_the_handoff_follows(dsh, model):
    run("config", "set", "dsh.rollover", "false")
    model.script(
        call("new_context", {"text": FILLER}),
        call("glob", {"text": FILLER * 40, "input_tokens": 700_000}, pattern="*.py"),
    )
    dsh.run(TASK)

    assert "[rollover-off]" in seen(model.turns()[1])
    assert summary_requests(model)
    last = model.turns()[-1]
    assert RULE not in summary_in(last) and RULE in seen(last).partition("Handoff from mnemark")[2]


def test_a_subagent_reads_and_is_bound_by_the_rules_but_does_not_write(dsh, model, memory):
    model.script(
        call("subagent", description="look", prompt="CHILD: look around"),
        call("bash", {"when": "started"}, command="until [ -e done ]; do sleep 0.1; done", description="wait"),
        call("memory_save", {"when": "Subagents only read it"}, content="Written by a subagent"),
        call("write", {"when": "Subagents only read it"}, file_path="done", content=""),
    )
    dsh.run(TASK)

    child = [turn for turn in model.turns() if "Subagents only read it" in seen(turn)]
    assert RULE in seen(child[0]) and TEMPLATE in seen(child[0])
    assert "memory_search" in tools_in(child[0]) and not {"memory_save", "new_context"} & tools_in(child[0])
    assert "[subagent-readonly]" in seen(child[1])
    assert [note.name for note in memory.notes()] == ["greetings"]
    assert len(memory.tasks.all()) == 1


def test_without_python_the_turn_completes_and_the_user_is_told(dsh, model, store, project):
    patch = dsh.home / "cordis.patch.yml"
    patch.write_text(patch.read_text().replace('"command": ["', '"command": ["/gone'))
    note = next(store.rglob("greetings.md"))
    model.script(call("read", file_path=str(note)), call("write", file_path="made.txt", content="x"))
    dsh.run(TASK)

    assert (project / "made.txt").exists()
    assert dsh.stderr.count("memory is off") == seen(model.turns()[-1]).count("is not running. Tell the user") == 1
    assert TEMPLATE not in seen(model.turns()[-1])
    assert [fault["code"] for fault in run_json("status")["faults"]] == ["dsh-bridge-down"]


def test_the_web_profile_rolls_over_on_command_and_serves_its_routes_behind_the_login(dsh, model, memory):
    with dsh.web() as web:
        session = web.new_session()
        assert "[too-small]" in web.command(session, "/smart-compact")["text"]
        model.script(call("memory_save", name="vendor", content="The vendor sends refunds twice"), {"text": FILLER})
        web.prompt(session, TASK)
        assert web.command(session, "/compact")["kind"] == "success"
        web.prompt(session, "now add the test")
        assert RULE in summary_in(model.turns()[-1])
        assert "[rolled-over]" in web.command(session, "/smart-compact")["text"]
        again = web.command(session, "/smart-compact")
        assert again["kind"] == "error" and "[too-small]" in again["text"]
        web.prompt(session, "and the docs")
        assert web.client.post(f"/api/mnemark/rollover?session={session}").json()["ok"]
        run("config", "set", "task.compaction_tokens", "900000")  # so that dsh's own threshold comes first
        model.script(call("glob", {"text": FILLER * 40, "input_tokens": 700_000}, pattern="*.py"))
        web.prompt(session, "and the changelog")
        assert RULE in summary_in(model.turns()[-1])
        assert summary_requests(model) == []

        activity = web.client.get(f"/api/mnemark/session?session={session}").json()
        assert "greetings.md" in activity["loaded"][0]["label"] and "vendor.md" in activity["saved"][0]["label"]
        assert "dsh-mnemark" in web.client.get("/").text
        for method, route in (("GET", "page"), ("GET", "session"), ("POST", "rollover")):
            assert httpx.request(method, f"{web.client.base_url}/api/mnemark/{route}").status_code == 401
        assert receipts(memory, session) == [("manual", True)] * 3 + [("auto", True)]
        link = web.client.get("/api/mnemark/page").headers["location"]
        with httpx.Client(follow_redirects=True) as browser:
            assert "shop" in browser.get(link).raise_for_status().text

    def page_has_ended():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", urlsplit(link).port)) != 0

    eventually(page_has_ended)


CHAT_BRIDGE = """
export const inject = ['connection', 'agents']
export const apply = ctx => { ctx.connection.fetch.register({
  path: '/api/chat', methods: ['POST'], requestBody: 'buffered',
  async fetch(request) {
    const { session, text, speaker } = await request.json()
    const agent = ctx.agents.get(session)
    const source = { kind: 'plugin:chat', speaker }
    agent.followup({ id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text }], source })
    await agent.whenIdle()
    return new Response('sent')
  },
}) }
"""


def test_in_social_mode_a_conversation_loses_its_memory_once_anyone_else_writes(dsh, model, store, project):
    run("config", "set", "modes.audience", "social")
    note = next(store.rglob("greetings.md"))
    os.symlink(note, project / "link.md")
    (dsh.home / "chat.mjs").write_text(CHAT_BRIDGE)
    with (dsh.home / "cordis.patch.yml").open("a") as patch:
        patch.write(f"- insert: [{{id: chat, name: {dsh.home / 'chat.mjs'}}}]\n")
    with dsh.web() as web:
        for chat, text in (("private", "I like figs."), ("group", "I like medlars.")):
            message = {"session": web.new_session(), "text": text, "speaker": {"role": "owner", "chat": chat}}
            assert web.client.post("/api/chat", json=message).text == "sent"
            assert text in seen(model.turns()[-1])
            assert (TEMPLATE in seen(model.turns()[-1])) == (chat == "private")

        owners, guests = web.new_session(), web.new_session()
        web.prompt(owners, "The owner likes quinces.")
        assert TEMPLATE in seen(model.turns()[-1]) and "memory_save" in tools_in(model.turns()[-1])

        model.script(
            call("memory_save", content="A guest likes medlars"),
            call("read", file_path="link.md"),
            call("grep", pattern="Greetings", path=str(store.parent)),
            call("write", file_path="allowed.txt", content="x"),
        )
        web.prompt(guests, "I like medlars.", from_browser=False)
        web.prompt(guests, "The owner again, about medlars.")
        last = model.turns()[-1]
        assert TEMPLATE not in seen(last) and "mnemark is your" not in seen(last)
        assert not {"memory_save", "memory_search", "ctx_history"} & tools_in(last)
        assert "[not-private]" in seen(last) and seen(last).count("That path is not available") == 2
        assert (project / "allowed.txt").exists()

        web.prompt(owners, "A guest walks in with medlars.", from_browser=False)
        assert "memory_search" not in tools_in(model.turns()[-1])
    assert run_json("ingest")["excluded"] == 3
    assert b"quinces" in stored_bytes(store) and b"medlars" not in stored_bytes(store)
