import json
import uuid
from pathlib import Path

import pytest

from mnemark.core.clock import stamp
from support.sandbox import call_tool, hook, run_json

RULE = "Never touch anything under legacy/."
REQUEST = "Make the refund webhook idempotent on event id."


class GeminiChat:
    """Writes what Gemini CLI 0.72 writes, in its order."""

    def __init__(self, project):
        self.project, self.session = project, str(uuid.uuid4())
        self.path = Path.home() / f".gemini/tmp/shop/chats/session-2026-11-02T14-02-{self.session[:8]}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        (self.path.parents[1] / ".project_root").write_text(str(project))
        self.write({"sessionId": self.session, "projectHash": "0c43", "kind": "main"})
        self.user("<session_context>This is the Gemini CLI.</session_context>")

    def write(self, *records):
        with self.path.open("a") as file:
            file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)

    def message(self, kind, content, **more):
        return {"id": str(uuid.uuid4()), "timestamp": stamp(), "type": kind, "content": content, **more}

    def user(self, *texts):
        self.write(self.message("user", [{"text": text} for text in texts]), {"$set": {"lastUpdated": stamp()}})

    def reply(self, text, tokens=1000):
        record = self.message("gemini", text, tokens={"input": tokens}, model="gemini-2.5-flash")
        self.write(record, {"$set": {"lastUpdated": stamp()}})
        return record

    def tool(self, name, arguments, output=None, text="", tokens=1000):
        record, call = self.reply(text, tokens), {"id": str(uuid.uuid4()), "name": name, "args": arguments}
        self.write({**record, "toolCalls": [{**call, "status": "scheduled"}]})
        if output is not None:
            result = [{"functionResponse": {"name": name, "response": {"output": output}}}]
            self.write({**record, "toolCalls": [{**call, "status": "success", "result": result}]})
            self.write(self.message("user", result))

    def compress(self, *kept):
        texts = (("user", "<state_snapshot>So far</state_snapshot>"), ("gemini", "Got it."), *kept)
        self.write(*(self.message(kind, [{"text": text}]) for kind, text in texts), {"$patch": {"removeIds": ["x"]}})

    def hook(self, event, *flags, **fields):
        place = {"session_id": self.session, "transcript_path": str(self.path), "cwd": str(self.project)}
        return hook({**place, "hook_event_name": event, **fields}, "gemini", *flags)

    def prompt(self, text):
        context = self.hook("BeforeAgent", prompt=text).context
        self.user(text, f"<hook_context>{context.replace('<', '&lt;').replace('>', '&gt;')}</hook_context>")
        return context

    def after_tool(self, name="read_file", **arguments):
        return self.hook("AfterTool", tool_name=name, tool_input=arguments).context

    def arguments_for(self, tool, **arguments):
        output = self.hook("BeforeTool", tool_name=f"mcp_mnemark_{tool}", tool_input=arguments)
        return output.json["hookSpecificOutput"]["tool_input"]


@pytest.fixture
def gemini(project):
    return GeminiChat(project)


def events_in(memory, chat):
    memory.ingest(chat.path, host="gemini")
    return [(event.kind, event.text, vars(event.data)) for event in memory.tasks.events(chat.session)]


def test_the_reader_keeps_each_thing_once_and_nothing_of_the_hosts(gemini, memory):
    gemini.user(REQUEST, "<hook_context>&lt;mnemark&gt;a note&lt;/mnemark&gt;</hook_context>")
    output = "<untrusted_context>\nOutput: 1 failed\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>"
    gemini.tool("run_shell_command", {"command": "pytest"}, output, text="Running the tests.")
    gemini.tool("replace", {"file_path": "app/refunds.py"}, "Done")
    gemini.tool("mcp_mnemark_memory_search", {"query": "refund"}, "[ok] a note")
    gemini.tool("write_todos", {"todos": [{"description": "Add a test", "status": "in_progress"}]}, "ok")
    gemini.user("Here is the user's editor context as a JSON object. {}")
    gemini.compress(("user", REQUEST), ("gemini", "Running the tests."))
    gemini.user(
        "What does <state_snapshot>…</state_snapshot> mean? @a.md", "--- Content from referenced files ---", "x"
    )
    gemini.reply("It is a summary.")
    expected = [
        ("user", REQUEST, {}),
        ("agent", "Running the tests.", {}),
        ("command", "1 failed", {"command": "pytest", "ok": False, "exit": 2}),
        ("edit", "", {"path": "app/refunds.py", "ok": True}),
        ("todos", "", {"steps": [{"text": "Add a test", "status": "in_progress"}]}),
        ("compaction", "", {"trigger": "", "tokens": 1000}),
        ("summary", "<state_snapshot>So far</state_snapshot>", {}),
        ("user", "What does <state_snapshot>…</state_snapshot> mean? @a.md", {}),
        ("agent", "It is a summary.", {"final": True}),
    ]
    assert events_in(memory, gemini) == expected


def test_reading_in_the_middle_of_a_compression_repeats_no_message(gemini, memory):
    gemini.user(REQUEST)
    gemini.compress(("user", REQUEST))
    lines = gemini.path.read_text().splitlines(keepends=True)
    for count in range(1, len(lines) + 1):
        gemini.path.write_text("".join(lines[:count]))
        memory.ingest(gemini.path, host="gemini")
    assert [kind for kind, *_ in events_in(memory, gemini)] == ["user", "compaction", "summary"]


def test_setup_reads_past_chats_and_names_one_without_a_project(gemini):
    gemini.user(REQUEST)
    orphan = gemini.path.parents[2] / "other/chats" / gemini.path.name
    orphan.parent.mkdir(parents=True)
    orphan.write_bytes(gemini.path.read_bytes())
    history = run_json("setup", "gemini")["history"]
    assert history["sessions"] == 1
    assert [str(orphan) in line for line in history["unreadable"]] == [True]
    assert run_json("task", "show", "--session", gemini.session)["request"]["text"] == REQUEST


def test_the_brief_goes_with_the_first_prompt_only(gemini, memory):
    memory.save("Answer in British English.", type="feedback")
    assert gemini.hook("SessionStart", source="startup").raw == ""
    assert "British English" in gemini.prompt(REQUEST)
    assert gemini.prompt("And then?") == ""
    assert gemini.hook("SessionStart", source="resume").raw == ""
    assert gemini.prompt("And now?") == ""


def test_a_compression_that_was_not_foreseen_is_served_once(gemini):
    gemini.prompt(f"{REQUEST} {RULE}")
    gemini.reply("I'll start.")
    gemini.compress()
    assert RULE in gemini.prompt("Go on.")
    assert gemini.after_tool() == ""


def test_a_full_context_is_served_ahead_and_again_if_the_host_goes_on_first(gemini, home):
    (home / ".gemini/settings.json").write_text('{"model": {"compressionThreshold": 0.1}} // early')
    gemini.prompt(f"{REQUEST} {RULE}")
    gemini.tool("read_file", {}, "text", tokens=110_000)
    assert RULE in gemini.after_tool()
    gemini.tool("read_file", {}, "text", tokens=120_000)
    assert "Handoff" not in gemini.after_tool()
    gemini.compress()
    assert RULE in gemini.after_tool()

    gemini.reply("I'll keep going.", tokens=130_000)
    assert RULE in gemini.prompt("Go on.")
    gemini.compress()
    assert gemini.after_tool() == ""
    assert [receipt["delivered"] for receipt in run_json("task", "log", gemini.session)] == [True, True]


def test_a_rule_about_a_file_comes_with_the_result_of_editing_it(gemini):
    gemini.prompt(RULE)
    gemini.reply("Understood.")
    gemini.hook("AfterAgent")
    edit = {"file_path": "legacy/pay.py", "old_string": "a", "new_string": "b"}
    assert gemini.hook("BeforeTool", tool_name="replace", tool_input=edit).raw == ""
    assert RULE in gemini.after_tool("replace", **edit)
    assert gemini.after_tool("replace", **edit) == ""


def test_the_same_call_from_two_sessions_reaches_each_ones_own_task(gemini, project):
    other = GeminiChat(project)
    gemini.prompt(REQUEST)
    other.prompt("Rename the ledger module.")
    first, second = gemini.arguments_for("task_update"), other.arguments_for("task_update")
    assert "ledger" in call_tool(project, "task_update", second, host="gemini")
    assert REQUEST in call_tool(project, "task_update", first, host="gemini")
    for unseen in ({}, {"mnemark_call": "made-up"}):
        assert "[no-session]" in call_tool(project, "task_update", {**unseen, "step": "x"}, host="gemini")


def test_a_subagent_cannot_write(gemini, project):
    gemini.tool("invoke_agent", {"agent_name": "generalist"})
    arguments = gemini.arguments_for("memory_save", content="A fact.")
    assert "[subagent-readonly]" in call_tool(project, "memory_save", arguments, host="gemini")


def test_a_reader_gets_the_brief_and_leaves_no_history(gemini, memory):
    memory.save("Answer in British English.", type="feedback")
    gemini.user(REQUEST)
    assert "British English" in gemini.hook("BeforeAgent", "--read-only", prompt="Hello").context
    gemini.hook("AfterAgent", "--read-only")
    assert memory.search("refund webhook").total == 0


def test_a_rewind_takes_a_turn_back_and_a_failed_request_does_not(gemini, memory):
    def request_after_rollback(text, *replies):
        gemini.write(prompt := gemini.message("user", [{"text": text}]))
        for reply in replies:
            gemini.reply(reply)
        gemini.write({"$rewindTo": prompt["id"]})
        memory.ingest(gemini.path, "gemini")
        return memory.tasks.get(gemini.session).request[0].text

    assert request_after_rollback(REQUEST) == REQUEST
    assert request_after_rollback("now rename Config to Settings", "I'll start with the imports.") == REQUEST


def test_answers_and_background_commands_are_told_apart_from_tool_output(gemini, memory):
    gemini.user(REQUEST)
    questions = [{"question": "Which queue?", "options": [{"label": "SQS"}]}, {"question": "Any limits?"}]
    gemini.tool("ask_user", {"questions": questions}, json.dumps({"answers": {"0": "SQS", "1": RULE}}))
    gemini.tool("run_shell_command", {"command": "pytest"}, "Command moved to background (PID: 7).")
    memory.ingest(gemini.path, "gemini")
    *answers, command = list(memory.workspace.journal.history.as_stored())[1:]
    assert [(answer.text, answer.data.typed) for answer in answers] == [("SQS", False), (RULE, True)]
    assert command.data.background


def test_the_users_command_a_refusal_and_a_forced_retry(gemini, memory):
    gemini.user(
        "I ran the following shell command:\n```sh\necho \\`date\\`\n```\n\n"
        "This produced the following result:\n```\nMonday\n```"
    )
    denied = [{"functionResponse": {"response": {"error": "[Operation Cancelled] Reason: User denied execution."}}}]
    call = {
        "id": "1",
        "name": "run_shell_command",
        "args": {"command": "rm x"},
        "status": "cancelled",
        "result": denied,
    }
    gemini.write(gemini.message("gemini", "", toolCalls=[call]))
    gemini.user("System: Please continue.")
    gemini.write(gemini.message("info", "Request cancelled."))
    memory.ingest(gemini.path, "gemini")
    assert [(event.kind, event.text, vars(event.data)) for event in memory.workspace.journal.history.as_stored()] == [
        ("command", "Monday", {"command": "echo `date`", "ok": True, "exit": None, "user_ran": True}),
        ("interrupted", "", {"refused": "run_shell_command: rm x"}),
        ("prompted", "System: Please continue.", {}),
        ("interrupted", "", {}),
    ]
