"""What a Claude Code session's transcript makes of the task."""

from support.sandbox import Chat, run_json
from support.tasks import in_force

REQUEST = "make the refund webhook idempotent and add a test"


TYPED = "Never edit an existing migration."


def test_what_claude_code_rewound_leaves_the_task(chat):
    def prompt(text, parent):
        return chat.append(type="user", parentUuid=parent, message={"role": "user", "content": text})

    prompt(REQUEST, "start")
    reply = chat.assistant("I'll start with the table.")
    prompt("now add a test for the Rust importer. Never use the ORM.", reply)
    chat.edit("importer.rs")
    assert "Rust" in chat.task()["request"]["text"]
    prompt("go on", reply)
    task = chat.task()
    assert (task["request"]["text"], in_force(task), task["files"]) == (f"{REQUEST}\ngo on", [], [])
    assert run_json("search", "Rust importer")["total"] == 1


def test_text_with_no_stop_reason_ends_the_turn_only_if_no_call_follows(chat, memory):
    for text in ("\n\n", "Done with the table.", None, "All done."):
        if text:
            chat.append(type="assistant", message={"content": [{"type": "text", "text": text}], "stop_reason": None})
        else:
            chat.bash("pytest")
    chat.stop()
    said = [(event.text, vars(event.data)) for event in memory.tasks.events(chat.session) if event.kind == "agent"]
    assert said == [("Done with the table.", {}), ("All done.", {"final": True, "unsure": True})]


def test_a_subagents_edits_and_report_outlast_compaction(chat, project):
    chat.start()
    chat.user(REQUEST)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(project / "app/refunds.py")}, "agent_id": "a1"}
    chat.hook("PostToolUse", **edit, tool_use_id="t1")
    chat.hook("PostToolUseFailure", **{**edit, "tool_input": {"file_path": "failed.py"}}, tool_use_id="t2")
    report = "<task-notification><summary>Audit</summary><result>Never trust the pelican.</result></task-notification>"
    chat.append(type="user", promptSource="system", message={"role": "user", "content": report})
    task = chat.task()
    assert (task["files"], in_force(task)) == ([{"path": "app/refunds.py"}], [])
    assert [hit["text"] for hit in run_json("search", "pelican")["hits"]] == ["Audit\nNever trust the pelican."]


def test_a_plan_approved_with_a_cleared_context_keeps_the_users_words_apart(chat, project, home):
    plan = "# Plan\n1. Add the table\n2. Skip seen events\n\nNever log the payload."
    chat.exchange(f"{REQUEST}. {TYPED}", "I'll plan it.")
    chat.tool("Write", {"file_path": str(home / ".claude/plans/refunds.md")}, "Created.")
    chat.stop()
    cleared = Chat(project)
    prompt = f"Implement the following plan:\n\n{plan}\n\nIf need be, read the full transcript at: {chat.path}"
    cleared.append(type="user", planContent=plan, message={"role": "user", "content": prompt})
    task = cleared.task()
    assert task["request"]["text"].startswith(REQUEST)
    assert in_force(task) == [TYPED]
    assert ([step["text"] for step in task["steps"]], task["files"]) == (["Add the table", "Skip seen events"], [])


def test_a_bare_slash_command_that_does_work_is_the_request(chat):
    chat.user(REQUEST)
    chat.edit("refunds.py")
    chat.assistant("Done. The webhook is idempotent and all tests pass.")
    chat.user("<command-name>/cost</command-name><command-message>cost</command-message>")
    chat.user("<command-message>security-review</command-message><command-name>/security-review</command-name>")
    chat.bash("git diff", "+ refund")
    assert chat.task()["request"]["text"] == "/security-review"


def test_steps_come_from_task_create_and_update(chat):
    chat.tool("TaskCreate", {"subject": "First"}, "Task #1 created successfully: First")
    chat.tool("TaskCreate", {"subject": "Second"}, "ok", detail={"task": {"id": "2"}})
    chat.tool("TaskUpdate", {"taskId": "1", "status": "completed"}, "Updated")
    assert [(step["text"], step["status"]) for step in chat.task()["steps"]] == [
        ("First", "done"),
        ("Second", "pending"),
    ]
