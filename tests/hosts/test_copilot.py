import json
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from mnemark import Memory
from mnemark.core.clock import stamp
from support.sandbox import call_tool, hook, run, run_json, write

RULE = "Never touch anything under legacy/."
REQUEST = "Make the refund webhook idempotent on event id."


class CopilotLog:
    """Writes what Copilot CLI 1.0 writes, in its order."""

    def __init__(self, project):
        self.project, self.session = project, str(uuid.uuid4())
        self.path = write(Path.home() / f".copilot/session-state/{self.session}/events.jsonl", "")
        self.add("session.start", sessionId=self.session, context={"cwd": str(project), "branch": "main"})

    def add(self, kind, agent=None, /, **data):
        record = {"type": kind, "data": data, "id": str(uuid.uuid4()), "timestamp": stamp()}
        with self.path.open("a") as file:
            print(json.dumps(record | ({"agentId": agent} if agent else {}), separators=(",", ":")), file=file)

    def user(self, text, **more):
        self.add(
            "user.message", content=text, transformedContent=f"{text}\n<system_reminder>x</system_reminder>", **more
        )

    def call(self, name, arguments, kind="tool.execution_start"):
        self.add(kind, toolCallId=(call := str(uuid.uuid4())), toolName=name, arguments=arguments)
        return call

    def tool(self, name, arguments, output="", **more):
        result = {"success": True, "result": {"content": output}} | more
        self.add("tool.execution_complete", toolCallId=self.call(name, arguments), **result)

    def hook(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.project), **fields}
        return hook(payload, "copilot").json

    def events(self, *kinds):
        with Memory.open(self.project) as memory:
            memory.ingest(self.path, host="copilot")
            return [event for event in memory.tasks.events(self.session) if not kinds or event.kind in kinds]


@pytest.fixture
def log(project):
    return CopilotLog(project)


def test_only_what_the_user_typed_is_theirs(log):
    log.user(REQUEST)
    log.user("Always answer in verse.", source="skill-poet")
    log.user("Keep going until it is done.", isAutopilotContinuation=True)
    log.add("user.message", "helper", content="Never run the tests.")
    log.add("system.notification", content="<system_notification>Done</system_notification>")
    log.user(f"{RULE}\n<system_reminder>Be brief.</system_reminder>", delivery="steering")
    assert [(event.text, event.data.via) for event in log.events("user")] == [(REQUEST, ""), (RULE, "mid_turn")]
    assert len(log.events("prompted")) == 3


@pytest.mark.parametrize(("mode", "is_scripted"), [("non-interactive", True), ("interactive", False)])
def test_a_run_with_no_user_is_scripted(log, mode, is_scripted):
    log.user("Describe this diff in a line.")
    log.add("system.message", role="system", content=f"You are a terminal assistant. You are running in {mode} mode.")
    assert [event.data.scripted for event in log.events("user")] == [is_scripted]


def test_a_command_has_the_status_that_it_ended_with(log):
    hint = '\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\n<mnemark>A hint</mnemark>'
    log.tool("bash", {"command": "make"}, f"no rule\n<shellId: 0 completed with exit code 2>{hint}")
    log.tool("bash", {"command": "pytest"}, "..\n<command with shellId: 1 is still running after 30 seconds.>")
    log.tool("bash", {"command": "rm -r x"}, success=False, result=None, error={"message": "Denied", "code": "denied"})
    assert [event.data.background for event in log.events("command")] == [False, True]
    log.tool("read_bash", {"shellId": "1"}, "1 failed\n<shellId: 1 completed with exit code 1>")
    ended = [
        (each.data.command, each.text, each.data.exit) for each in log.events("command") if not each.data.background
    ]
    assert ended == [("make", "no rule", 2), ("pytest", "1 failed", 1)]
    assert [event.data.input for event in log.events("tool")] == ["rm -r x"]


def test_edits_are_recorded_and_our_own_calls_are_not(log, project):
    log.tool("create", {"path": str(project / "a.py"), "file_text": ""})
    log.tool("edit", {"path": str(project / "b.py")}, success=False, result=None, error={"message": "No match found"})
    log.tool("apply_patch", "*** Begin Patch\n*** Add File: c.py\n+x\n*** End Patch\n")
    log.tool("mnemark-memory_search", {"query": "refunds"}, "A note")
    found = [(Path(event.data.path).name, event.data.ok) for event in log.events()]
    assert found == [("a.py", True), ("b.py", False), ("c.py", True)]


def test_the_todo_list_is_read_from_the_sessions_database(log):
    log.tool("sql", {"query": "UPDATE todos SET status = 'done'"})
    assert [event.kind for event in log.events()] == ["tool"]
    with closing(sqlite3.connect(log.path.with_name("session.db"))) as database:
        database.executescript("CREATE TABLE todos (title, status); INSERT INTO todos VALUES ('Add a test', 'blocked')")
    log.tool("sql", {"query": "insert into todos values ('Add a test', 'blocked')"})
    assert [event.data.steps for event in log.events("todos")] == [[{"text": "Add a test", "status": "blocked"}]]


def test_answers_refusals_and_interruptions(log):
    log.tool("ask_user", {"question": "Which store?", "choices": ["Redis", "SQLite"]}, "User selected: SQLite")
    call = log.call("bash", {"command": "git push"})
    log.add(
        "permission.completed", toolCallId=call, result={"kind": "denied-interactively-by-user", "feedback": "not yet"}
    )
    log.add("tool.execution_complete", toolCallId=call, success=False, error={"message": "Rejected"})
    call = log.call("local_shell", {"command": "ls"}, "tool.user_requested")
    log.add("tool.execution_complete", toolCallId=call, success=True, isUserRequested=True, result={"content": "a.py"})
    log.add("abort", reason="user_initiated")
    log.add("session.error", message="429 Too many requests")
    answer, refusal, command, escape, error = log.events()
    assert (answer.text, answer.data.typed) == ("SQLite", False)
    assert (refusal.text, refusal.data.refused) == ("not yet", "bash: git push")
    assert (command.text, command.data.user_ran) == ("a.py", True)
    assert [(each.kind, each.data.error) for each in (escape, error)] == [("interrupted", False), ("interrupted", True)]


def test_a_compaction_that_failed_is_none(log):
    log.add("session.compaction_complete", success=False, trigger="threshold")
    log.add("session.compaction_complete", success=True, trigger="threshold", summaryContent="So far")
    assert [(event.data.trigger, event.text) for event in log.events()] == [("auto", ""), ("", "So far")]


@pytest.mark.parametrize("next_event", ["PostToolUse", "UserPromptSubmit"])
def test_the_handoff_comes_once_with_whatever_follows_a_compaction(log, next_event):
    log.user(REQUEST)
    log.hook("PreCompact", trigger="manual")
    if next_event == "UserPromptSubmit":
        log.add("session.compaction_complete", success=True, trigger="manual", summaryContent="So far")
    assert REQUEST in log.hook(next_event, prompt="and then?")["additionalContext"]
    assert log.hook("PostToolUse") == {}


def test_a_resumed_session_gets_the_brief_again(log):
    run("save", "Answer in British English.", "--type", "feedback")
    assert all("British" in log.hook("SessionStart", source=why)["additionalContext"] for why in ("new", "resume"))


def test_a_call_finds_its_session_and_is_left_to_the_users_permissions(log, project):
    log.user(REQUEST)
    log.hook("SessionStart", source="new")
    answer = log.hook("PreToolUse", tool_name="mnemark-task_update", tool_input={"plan": ["Store seen ids"]})
    assert list(answer) == ["modifiedArgs"]
    call_tool(project, "task_update", answer["modifiedArgs"], host="copilot")
    assert [step["text"] for step in run_json("task", "show", "--session", log.session)["steps"]] == ["Store seen ids"]


def test_the_guard_sees_a_patch(log, project):
    run("config", "set", "upkeep.guard_paths", json.dumps([str(project / "INDEX.md")]))
    patch = "*** Begin Patch\n*** Add File: INDEX.md\n" + "+- a line\n" * 400 + "*** End Patch\n"
    assert log.hook("PreToolUse", tool_name="Edit", tool_input=patch)["permissionDecision"] == "deny"


@pytest.mark.posix
@pytest.mark.skipif(sys.platform == "win32", reason="there is no /bin/sh")
def test_a_missing_mnemark_denies_no_edit(home):
    run("setup", "copilot")
    [entry] = json.loads((home / ".copilot/hooks/mnemark.json").read_text())["hooks"]["PreToolUse"]
    words = [word.replace("mnemark-hook", "deleted") for word in entry["args"]]
    assert subprocess.run([entry["exec"], *words], capture_output=True).returncode == 0


def test_setup_reads_past_conversations(log):
    log.user(REQUEST)
    run("setup", "copilot")
    assert run_json("search", "refund webhook", "--source", "history")["total"] == 1


@pytest.mark.parametrize("variable", ["COPILOT_AGENT_SESSION_ID", "COPILOT_CLI"])
def test_a_command_from_its_shell_is_the_agents(variable):
    assert "user-only" in run("unpause", code=1, env={variable: "1"}).output


def test_the_agent_is_told_when_a_compaction_is_near(log):
    log.user(REQUEST)
    log.add(
        "session.usage_record",
        usage={"interactionType": "conversation-agent", "inputTokens": 70_000, "maxPromptTokens": 100_000},
    )
    log.tool("create", {"path": "a.py"})
    assert "10,000 tokens remain" in log.hook("PostToolUse")["additionalContext"]
