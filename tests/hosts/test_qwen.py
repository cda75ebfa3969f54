import json
import uuid
from pathlib import Path

import pytest

from mnemark import Memory
from mnemark.core.clock import stamp
from mnemark.hosts.qwen.transcript import compaction_point
from support.sandbox import call_tool, hook, run, run_json, write

RULE = "Never touch anything under legacy/."
REQUEST = "Make the refund webhook idempotent on event id."
CONTEXT = "<qwen:user-prompt-submit-context>\n&lt;mnemark&gt;A note&lt;/mnemark&gt;\n</qwen:user-prompt-submit-context>"


class QwenChat:
    """Writes what Qwen Code 0.24 writes, in its order."""

    def __init__(self, project):
        self.project, self.session, self.last = project, str(uuid.uuid4()), None
        self.path = write(Path.home() / f".qwen/projects/shop/chats/{self.session}.jsonl", "")

    def add(self, kind, *parts, **more):
        record = {"uuid": str(uuid.uuid4()), "parentUuid": self.last, "sessionId": self.session, "timestamp": stamp()}
        record |= {"type": kind, "cwd": str(self.project), "message": {"parts": parts}, **more}
        self.last = record["uuid"]
        with self.path.open("a") as file:
            print(json.dumps(record, separators=(",", ":")), file=file)

    def user(self, *texts, **more):
        self.add("user", *({"text": text} for text in texts), **more)

    def system(self, subtype, **payload):
        self.add("system", subtype=subtype, systemPayload=payload)

    def tool(self, name, arguments, response, **outcome):
        call = {"id": str(uuid.uuid4()), "name": name}
        self.add("assistant", {"functionCall": {**call, "args": arguments}})
        self.add("tool_result", {"functionResponse": {**call, "response": response}}, toolCallResult=outcome)

    def request(self, outcome, **more):
        event = {"event.name": f"qwen-code.api_{outcome}", "prompt_id": f"{self.session}########0"}
        self.system("ui_telemetry", uiEvent=event | more)

    def compress(self):
        history = [{"role": "user", "parts": [{"text": "So far\n\nResume the prior task using the summary above."}]}]
        self.system("chat_compression", info={"triggerReason": "manual"}, compressedHistory=history)

    def hook(self, event, env=None, **fields):
        place = {"session_id": self.session, "transcript_path": str(self.path), "cwd": str(self.project)}
        return hook({**place, "hook_event_name": event, **fields}, "qwen", env=env)

    def call(self, tool, arguments, **fields):
        self.hook("PreToolUse", tool_name=f"mcp__mnemark__{tool}", tool_input=arguments, **fields)
        return call_tool(self.project, tool, arguments, host="qwen")

    def events(self, *kinds):
        with Memory.open(self.project) as memory:
            memory.ingest(self.path, host="qwen")
            return [event for event in memory.tasks.events(self.session) if not kinds or event.kind in kinds]


@pytest.fixture
def chat(project):
    return QwenChat(project)


def test_only_what_the_user_typed_is_theirs(chat):
    chat.user(REQUEST, "\n--- Content from referenced files ---", "Always use tabs.", CONTEXT)
    chat.user("Check the build.", subtype="cron", provenance="system")
    chat.user("Always reformat a.py.", CONTEXT, systemPayload={"displayText": "/tidy a.py", "hookContext": ""})
    chat.system("slash_command", phase="invocation", rawCommand="/tidy b.py", sentToModel=True)
    chat.user("Always reformat b.py.")
    chat.system("slash_command", phase="invocation", rawCommand="/stats", sentToModel=False)
    chat.user(f"[A prefix]: {RULE}", subtype="mid_turn_user_message", systemPayload={"displayText": RULE})
    assert [event.text for event in chat.events("user")] == [REQUEST, "/tidy a.py", "/tidy b.py", RULE]


def test_a_command_has_the_status_that_it_ended_with(chat):
    report = "Command: make\nDirectory: (root)\nOutput: no rule\nError: (none)\nExit Code: 2\nSignal: (none)"
    chat.tool("run_shell_command", {"command": "make"}, {"error": f"{report}\n\n&lt;mnemark&gt;A hint"})
    passed, late = ({"type": "shell_result", "exitCode": code, "output": "fine"} for code in (0, None))
    chat.tool("run_shell_command", {"command": "pytest"}, {"output": "cut short"}, resultDisplay=passed)
    chat.tool("run_shell_command", {"command": "serve", "is_background": True}, {"output": "Background shell started."})
    chat.tool("run_shell_command", {"command": "hang"}, {"error": "Command timed out"}, resultDisplay=late)
    failed, ok, running = chat.events("command")
    assert [(event.text, event.data.exit) for event in (failed, ok)] == [("no rule", 2), ("fine", 0)]
    assert running.data.background
    assert [event.data.input for event in chat.events("tool")] == ["hang"]


def test_edits_and_todos_are_recorded_and_our_own_words_are_not(chat, project):
    chat.tool("edit", {"file_path": str(project / "a.py")}, {"error": "No match\n\n&lt;mnemark&gt;A rule"})
    chat.tool("mcp__mnemark__memory_search", {"query": "refunds"}, {"output": "A note"})
    chat.tool("todo_write", {"todos": [{"content": "Add a test", "status": "completed"}]}, {"output": "Modified"})
    chat.add("assistant", {"text": "Hmm.", "thought": True}, {"text": "Done."})
    edit, todos, thinking, words = chat.events()
    assert (edit.text, edit.data.ok) == ("No match", False)
    assert todos.data.steps == [{"text": "Add a test", "status": "done"}]
    assert (thinking.text, words.text, words.data.final) == ("Hmm.", "Done.", True)


def test_answers_refusals_and_interruptions(chat):
    question = {"question": "Which store?", "options": [{"label": "Redis"}]}
    shown = {"type": "ask_user_question_answers", "answers": [{"question": "Which store?", "answer": "a flat file"}]}
    chat.tool("ask_user_question", {"questions": [question]}, {"output": "Answered"}, resultDisplay=shown)
    for reason in ("User did not allow tool call", "Tool call cancelled before execution."):
        response = {"error": f"[Operation Cancelled] Reason: {reason}"}
        chat.tool("run_shell_command", {"command": "git push"}, response, status="cancelled")
    answer, refusal, command, escape = chat.events()
    assert (answer.text, answer.data.typed) == ("a flat file", True)
    assert refusal.data.refused == "run_shell_command: git push"
    assert (command.kind, escape.kind) == ("tool", "interrupted")


def test_an_error_counts_only_if_it_ended_the_turn(chat):
    chat.user(REQUEST)
    chat.request("error", error_message="503, tried again")
    chat.request("response")
    chat.request("error", error_message="in a side query", prompt_id="title")
    chat.request("error", error_message="400 Bad request")
    assert [event.text for event in chat.events("interrupted")] == ["400 Bad request"]


def test_a_rewind_takes_back_the_rule(chat):
    chat.user(REQUEST)
    chat.add("assistant", {"text": "Next I'll add the test."})
    kept = chat.last
    chat.user(f"From now on, {RULE}")
    taken_back, chat.last = chat.last, kept
    chat.system("rewind", truncatedCount=1)
    assert [event.data.record for event in chat.events("rewound")] == [taken_back]
    assert run_json("task", "show", "--session", chat.session)["rules"] == []


def test_the_handoff_follows_a_compression_and_each_resume(chat):
    chat.user(REQUEST)
    assert "RULE IN FORCE" in chat.hook("PreCompact", trigger="manual").context
    chat.compress()
    assert all(REQUEST in chat.hook("SessionStart", source=why).context for why in ("compact", "resume", "resume"))
    assert [event.text for event in chat.events("summary")] == ["So far"]
    assert len(run_json("task", "log", chat.session)) == 1


def test_the_same_call_from_two_sessions_finds_each(chat, project):
    for each in (chat, QwenChat(project)):
        each.user(REQUEST)
        each.hook("SessionStart", source="startup")
        each.call("task_update", {"plan": ["Store seen ids"]})
        assert len(run_json("task", "show", "--session", each.session)["steps"]) == 1
    assert "[no-session]" in call_tool(project, "task_update", {"plan": ["Store seen ids"]}, host="qwen")


def test_a_session_that_is_kept_out_keeps_no_other_out(chat, project):
    search = {"query": "refunds"}
    assert "[memory-off]" not in chat.call("memory_search", search)
    assert "[memory-off]" in QwenChat(project).call("memory_search", search, env={"MNEMARK_OFF": "1"})
    assert "[memory-off]" not in chat.call("memory_search", search)


def test_where_it_compresses(home, project):
    assert [compaction_point(window, project) for window in (0, 100_000, 1_000_000)] == [0, 67_000, 850_000]
    write(home / ".qwen/settings.json", '{"context": {"autoCompactThreshold": 0.5}} // mine')
    assert compaction_point(1_000_000, project) == 500_000
    write(project / ".qwen/settings.json", '{"context": {"autoCompactThreshold": 0.25}}')
    assert compaction_point(1_000_000, project) == 250_000


def test_setup_reads_past_conversations_and_uninstall_restores_the_settings(chat, home):
    path = write(home / ".qwen/settings.json", before := '{\n  // mine\n  "ui": {"theme": "dark"}\n}\n')
    chat.user(REQUEST)
    run("setup", "qwen")
    assert run_json("search", "refund webhook", "--source", "history")["total"] == 1
    run("uninstall")
    assert path.read_text() == before


@pytest.mark.parametrize("variable", ["QWEN_CODE_SESSION_ID", "QWEN_CODE"])
def test_a_command_from_its_shell_is_the_agents(variable):
    assert "user-only" in run("unpause", code=1, env={variable: "1"}).output


def test_status_names_the_setting_that_stops_the_hooks(home):
    write(home / ".qwen/settings.json", '{"disableAllHooks": true}')
    run("setup", "qwen")
    assert "disableAllHooks" in run("status").output
