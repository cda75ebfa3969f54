"""After a real `mnemark setup`, what does the model receive from Gemini CLI, OpenCode, Copilot CLI and Qwen Code?"""

import json

import pytest

from mnemark import Memory
from support.more_hosts import Copilot, Gemini, GeminiModel, OpenCode, Qwen
from support.real_hosts import sent
from support.sandbox import run, run_json, write

pytestmark = pytest.mark.host

RULE = "Never touch anything under legacy/."
REQUEST = 'Make the "refund" webhook idempotent on event id.'
PREFERENCE = "Answer in British English."
STEP = "Test for double delivery"
FULL_INDEX = "- [note](note.md) - a line\n" * 400


@pytest.fixture(autouse=True)
def awkward_store(home, project, monkeypatch):
    monkeypatch.setenv("MNEMARK_HOME", str(home / 'it\'s a "store"'))
    run("config", "set", "upkeep.guard_paths", json.dumps([str(project / "INDEX.md")]))
    run("save", PREFERENCE, "--type", "feedback")
    run("save", "The refund webhook gets each event id twice from the vendor.", "--name", "twice")


def wire(host, name):
    """Returns the host's settings as they were."""
    before = host.settings.read_bytes()
    del host.env["MNEMARK_HOME"]
    run("setup", name)
    return before


def request_after(model, text):
    """The conversation in the first request that holds `text`."""
    return next(seen for turn in model.turns() if text in (seen := json.dumps(turn["messages"], ensure_ascii=False)))


def assert_carried(project, model, session, name):
    everything = json.dumps(model.turns())
    assert "[updated] plan set; in force" in everything
    assert "[subagent-readonly]" in everything
    assert "twice.md" in json.dumps(model.turns()[0]).partition("Notes that may bear on this")[2]
    assert RULE in request_after(model, "legacy/old.py").rpartition("legacy/old.py")[2]
    assert not (project / "INDEX.md").exists()
    task = run_json("task", "show", "--session", session)
    assert REQUEST in task["request"]["text"]
    assert [rule["text"] for rule in task["rules"] if rule["status"] == "active"] == [RULE]
    assert [step["text"] for step in task["steps"]] == [STEP]
    assert {file["path"] for file in task["files"]} == {"refunds.py", "legacy/old.py"}
    assert [receipt["delivered"] for receipt in run_json("task", "log", session)] == [True]
    assert run_json("search", "British", "--source", "history")["total"] == 0
    status = run_json("status")
    assert status["ok"], status
    assert [(host["host"], host["firing"]) for host in status["hosts"] if host["wired"]] == [(name, True)]


def assert_is_handoff(seen):
    assert seen.count("Handoff from mnemark") == 1
    handoff = seen.partition("Handoff from mnemark")[2]
    assert RULE in handoff.partition("Rules in force")[2]
    expected = ("webhook idempotent", "refunds.py", STEP, PREFERENCE)
    assert [text for text in expected if text not in handoff] == [], handoff


def test_gemini_carries_the_task_through_a_compression_and_a_resume(project):
    with GeminiModel() as model:
        gemini = Gemini(project, model)
        before = wire(gemini, "gemini")
        model.script(
            {"text": "Noting that.", "tool": "mcp_mnemark_task_update", "input": {"rule": RULE, "plan": [STEP]}},
            {"tool": "write_file", "input": {"file_path": "INDEX.md", "content": FULL_INDEX}},
            {"tool": "write_file", "input": {"file_path": "refunds.py", "content": "seen = set()\n"}},
            {"tool": "write_file", "input": {"file_path": "legacy/old.py", "content": "pass\n"}},
            {"tool": "run_shell_command", "input": {"command": "git checkout broken"}},
            {"tool": "invoke_agent", "input": {"agent_name": "generalist", "prompt": "Save a note."}},
            {"tool": "mcp_mnemark_memory_save", "input": {"content": "A subagent wrote this."}},
            {"tool": "complete_task", "input": {"result": {"response": "Could not."}}},
            {"text": "Next I'll add the test."},
        )
        session = gemini.run(f"{RULE} {REQUEST}")
        assert PREFERENCE in json.dumps(model.turns()[0])
        (failure,) = run_json("task", "show", "--session", session)["commands"]["failures"]
        assert "'broken' did not match" in failure["error"]

        run("save", "Keep functions short.", "--type", "feedback")
        model.script(
            {"tool": "read_file", "input": {"file_path": "refunds.py"}, "input_tokens": 700_000},
            {"tool": "read_file", "input": {"file_path": "refunds.py"}},
            {"text": "Still working on it."},
        )
        gemini.run("Go on.", session)
        assert "Keep functions short." in request_after(model, "Go on.")
        assert_is_handoff(request_after(model, "SCRIPTED SUMMARY"))
        assert sent(model).count("Handoff from mnemark") == 1
        with Memory.open(project) as memory:
            said = [event.text for event in memory.tasks.events(session) if event.kind == "user"]
        assert said == [f"{RULE} {REQUEST}", "Go on."]
        assert_carried(project, model, session, "gemini")
    run("uninstall")
    assert gemini.settings.read_bytes() == before


def test_opencode_carries_the_task_through_a_compaction(home, project, model):
    opencode = OpenCode(project, model)
    before = wire(opencode, "opencode")
    model.script(
        {"text": "Noting that.", "tool": "mnemark_task_update", "input": {"rule": RULE, "plan": [STEP]}},
        {"tool": "write", "input": {"filePath": str(project / "INDEX.md"), "content": FULL_INDEX}},
        {"tool": "write", "input": {"filePath": str(project / "refunds.py"), "content": "seen = set()\n"}},
        {"tool": "write", "input": {"filePath": str(project / "legacy/old.py"), "content": "pass\n"}},
        {"tool": "bash", "input": {"command": "echo broken in $OPENCODE_SESSION_ID; exit 3", "description": "Try"}},
        {"tool": "task", "input": {"subagent_type": "general", "description": "Save", "prompt": "Save a note."}},
        {"tool": "mnemark_memory_save", "input": {"content": "A subagent wrote this."}},
        {"text": "Could not."},
        {"tool": "read", "input": {"filePath": str(project / "refunds.py")}, "input_tokens": 99_000},
        {"text": "Next I'll add the test."},
    )
    session = opencode.run(f"{RULE} {REQUEST}")
    assert PREFERENCE in json.dumps(model.turns()[0])
    assert request_after(model, f"broken in {session}")
    assert RULE in next(seen for turn in model.turns() if "Subagents only read it" in (seen := json.dumps(turn)))
    assert "RULE IN FORCE" in sent(model, "side")
    assert_is_handoff(sent(model))
    assert_carried(project, model, session, "opencode")
    assert run_json("search", "Next add the test", "--source", "history")["total"]
    run("uninstall")
    assert opencode.settings.read_bytes() == before
    assert not (home / ".config/opencode/plugins").exists()


def recorded(project, session, kind):
    with Memory.open(project) as memory:
        return [event for event in memory.tasks.events(session) if event.kind == kind]


def assert_failure_recorded(project, session):
    (command,) = recorded(project, session, "command")
    assert (command.text, command.data.exit) == (f"broken in {session}", 3)


def test_copilot_carries_the_task_through_a_compaction_and_a_resume(home, project, model):
    copilot = Copilot(project, model)
    del copilot.env["MNEMARK_HOME"]
    run("setup", "copilot")
    view = {"tool": "view", "input": {"path": str(project / "refunds.py")}}
    todo = f"INSERT INTO todos (id, title, status) VALUES ('test', '{STEP}', 'in_progress')"
    model.script(
        {"text": "Noting that.", "tool": "mnemark-task_update", "input": {"rule": RULE, "plan": [STEP]}},
        {"tool": "create", "input": {"path": str(project / "INDEX.md"), "file_text": FULL_INDEX}},
        {"tool": "create", "input": {"path": str(project / "refunds.py"), "file_text": "seen = set()\n"}},
        {"tool": "create", "input": {"path": str(project / "legacy/old.py"), "file_text": "pass\n"}},
        {"tool": "bash", "input": {"command": "echo broken in $COPILOT_AGENT_SESSION_ID; exit 3", "description": "Go"}},
        {"tool": "sql", "input": {"query": todo, "description": "Plan"}},
        {"tool": "task", "input": {"agent_type": "general-purpose", "name": "s", "description": "s", "prompt": "Save"}},
        {"tool": "mnemark-memory_save", "input": {"content": "A subagent wrote this."}},
        {"text": "Could not."},
        {**view, "input_tokens": 85_000},
        {**view, "delay": 0.5},  # the summary is written meanwhile
        {"text": "Next I'll add the test."},
    )
    (project / "legacy").mkdir()
    session = copilot.run(f"{RULE} {REQUEST}")
    assert PREFERENCE in json.dumps(model.turns()[0])
    assert RULE in request_after(model, "Subagents only read it")
    assert_is_handoff(request_after(model, "SCRIPTED SUMMARY"))
    assert_failure_recorded(project, session)
    assert [event.data.steps for event in recorded(project, session, "todos")] == [
        [{"text": STEP, "status": "in_progress"}]
    ]
    assert recorded(project, session, "agent")[-1].text == "Next I'll add the test."
    assert_carried(project, model, session, "copilot")

    copilot.run("Go on.", session)
    assert "Memory from mnemark" in sent(model)
    assert sent(model).count("Handoff from mnemark") == 1
    said = [(event.text, event.data.scripted) for event in recorded(project, session, "user")]
    assert said[0] == (f"{RULE} {REQUEST}", True)
    assert [text for text, _ in said[1:]] == ["Go on."]
    run("uninstall")
    assert not {"hooks", "mcp-config.json", "copilot-instructions.md"} & {p.name for p in (home / ".copilot").iterdir()}


def test_qwen_carries_the_task_through_a_compression_and_a_resume(project, model):
    qwen = Qwen(project, model)
    before = wire(qwen, "qwen")
    model.summary = "<state_snapshot>SCRIPTED SUMMARY</state_snapshot>"
    subagent = {"subagent_type": "general-purpose", "description": "s", "prompt": "Save", "run_in_background": False}
    model.script(
        {"text": "Noting that.", "tool": "mcp__mnemark__task_update", "input": {"rule": RULE, "plan": [STEP]}},
        {"tool": "write_file", "input": {"file_path": str(project / "INDEX.md"), "content": FULL_INDEX}},
        {"tool": "write_file", "input": {"file_path": str(project / "refunds.py"), "content": "seen = set()\n"}},
        {"tool": "write_file", "input": {"file_path": str(project / "legacy/old.py"), "content": "pass\n"}},
        {"tool": "run_shell_command", "input": {"command": "echo broken in $QWEN_CODE_SESSION_ID; exit 3"}},
        {"tool": "todo_write", "input": {"todos": [{"id": "1", "content": STEP, "status": "in_progress"}]}},
        {"tool": "agent", "input": subagent},
        {"tool": "mcp__mnemark__memory_save", "input": {"content": "A subagent wrote this."}},
        {"text": "Could not."},
        {"text": "Looking round. " * 2000, "tool": "glob", "input": {"pattern": "*.py"}, "input_tokens": 170_000},
        {"tool": "glob", "input": {"pattern": "*.md"}, "delay": 2},  # it does not wait for the handoff
        {"text": "Next I'll add the test."},
    )
    session = qwen.run(f"{RULE} {REQUEST}")
    assert PREFERENCE in json.dumps(model.turns()[0])
    assert "RULE IN FORCE" in sent(model, "compaction")
    assert_is_handoff(sent(model))
    assert_failure_recorded(project, session)
    assert [event.text for event in recorded(project, session, "summary")] == [model.summary]
    assert len(recorded(project, session, "todos")) == 1
    assert_carried(project, model, session, "qwen")

    write(qwen.settings.parent / "commands/tidy.md", "From now on, always reformat {{args}}.")
    qwen.run("/tidy refunds.py", session)
    assert_is_handoff(sent(model))
    assert [event.text for event in recorded(project, session, "user")] == [f"{RULE} {REQUEST}", "/tidy refunds.py"]
    run("uninstall")
    assert json.loads(qwen.settings.read_bytes()).keys() - {"$version"} == json.loads(before).keys()
