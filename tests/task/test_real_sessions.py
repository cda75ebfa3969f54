"""Sessions that are rewound, cut off, or carried back and forth."""

import json
import shutil

import pytest

from mnemark.core import clock
from mnemark.journal.events import USER, Event
from mnemark.journal.quotes import last_typed
from support.dsh_log import DshLog
from support.sandbox import Chat, commit, git, hook, run, run_json

REQUEST = "make the refund webhook idempotent and add a test"


class Rollout:
    """A Codex session."""

    def __init__(self, home, project):
        self.path, self.project, self.calls = home / "rollout.jsonl", project, 0
        self.write("session_meta", id="thread-1", cwd=str(project), git={"branch": "main"})

    def write(self, kind, **payload):
        with self.path.open("a") as file:
            file.write(json.dumps({"timestamp": clock.stamp(), "type": kind, "payload": payload}) + "\n")

    def item(self, kind, **fields):
        self.calls += 1
        self.write("event_msg", type="item_completed", item={"type": kind, "id": f"i{self.calls}", **fields})

    def task(self, event="Stop"):
        place = {"session_id": "thread-1", "transcript_path": str(self.path), "cwd": str(self.project)}
        hook({**place, "hook_event_name": event}, "codex")
        return run_json("task", "show", "--session", "thread-1")


@pytest.fixture
def codex(home, project):
    return Rollout(home, project)


def in_force(task):
    return [rule["text"] for rule in task["rules"] if rule["status"] == "active"]


def create_step(chat, number, text):
    chat.tool("TaskCreate", {"subject": text}, f"Task #{number} created successfully")


def test_what_codex_rolled_back_leaves_the_task_and_stays_in_the_history(codex):
    codex.item("UserMessage", content=REQUEST)
    codex.item("UserMessage", content="now add a test for the Rust importer. Never use the ORM.")
    assert "Rust" in codex.task()["request"]["text"]
    codex.write("event_msg", type="thread_rolled_back", num_turns=1)
    task = codex.task()
    assert task["request"]["text"] == REQUEST
    assert not [rule for rule in task["rules"] if "ORM" in rule["text"]]
    assert "Rust" in run("search", "importer").stdout


def test_an_older_codex_keeps_its_commands_after_a_plan(codex):
    codex.item("Plan", text="1. Build it")
    codex.write("response_item", type="function_call", name="shell", call_id="c", arguments='{"command": "tox"}')
    codex.write("response_item", type="function_call_output", call_id="c", output="Exit code: 2\nOutput:\n1 failed")
    check = codex.task()["last_test"]
    assert (check["command"], check["outcome"]) == ("tox", "failed")


def test_a_file_that_codex_moved_is_listed_under_its_new_name(codex, project):
    changes = {str(project / "a.py"): {"type": "update", "move_path": str(project / "b.py")}}
    codex.item("FileChange", changes=changes, status="completed")
    assert codex.task()["files"] == [{"path": "a.py"}, {"path": "b.py"}]


def test_an_excluded_windows_folder_is_known_from_codexs_url(codex, store):
    store.mkdir()
    (store / "config.toml").write_text("[projects]\nexclude = ['C:/work/client']\n")
    for folder in ("shop", "client"):
        codex.item("CommandExecution", command=f"pytest {folder}", cwd=f"file:///C:/work/{folder}", exit_code=2)
    assert codex.task()["last_test"]["command"] == "pytest shop"


def test_a_branch_made_during_a_codex_session_is_the_tasks_branch(codex, project):
    commit(project)
    codex.item("UserMessage", content=REQUEST)
    codex.task()
    git(project, "checkout", "-q", "-b", "refunds")
    codex.task()
    codex.item("AgentMessage", content="Working on it.", phase="commentary")
    assert "branch refunds" in Chat(project).start().context


def test_closing_a_session_late_does_not_hide_that_the_repository_moved(chat, project):
    commit(project)
    chat.user(REQUEST)
    chat.stop()
    commit(project)
    chat.hook("SessionEnd")
    assert "HEAD moved" in Chat(project).prompt("continue").context


def test_a_turn_that_ended_without_a_hook_can_be_continued(chat, project):
    chat.start()
    chat.prompt(REQUEST)  # and the usage limit is reached
    later = Chat(project)
    assert REQUEST in later.start().context
    chat.edit("late.py")
    assert "or subagents): late.py" in later.prompt("continue").context


def test_a_task_taken_over_a_second_time_brings_what_is_new_once(chat, project):
    chat.user(f"{REQUEST}. Never edit the migrations.")
    chat.stop()
    other = Chat(project)
    other.prompt("continue")
    chat.edit("later.py")
    other.call("task_update", resume=chat.session)
    task = other.task()
    assert task["files"] == [{"path": "later.py"}]
    assert [rule["count"] for rule in task["rules"] if "migrations" in rule["text"]] == [1]


def test_a_new_sessions_step_numbers_do_not_overwrite_inherited_steps(chat, project):
    chat.user(REQUEST)
    create_step(chat, 1, "Add the table")
    create_step(chat, 2, "Test double delivery")
    chat.stop()
    later = Chat(project)
    later.prompt("continue")
    create_step(later, 1, "Test double delivery")
    later.tool("TaskUpdate", {"taskId": "1", "status": "completed"}, "Updated")
    steps = [(step["text"], step["status"]) for step in later.task()["steps"]]
    assert steps == [("Add the table", "pending"), ("Test double delivery", "done")]


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("2 failed, 7 passed", "failed"),
        ("FAIL\tshop/cart\t0.2s", "failed"),
        ("7 passed, 1 xfailed in 0.31s", "passed"),
    ],
)
def test_a_pipe_does_not_make_failing_tests_pass(chat, output, outcome):
    chat.bash("pytest 2>&1 | tail -20", output)
    assert chat.task()["last_test"]["outcome"] == outcome


@pytest.mark.parametrize(
    ("typed", "quote", "kept"),
    [
        ("ok. Do not ever push to main", "push to main", "Do not ever push to main"),
        (
            "so don't touch db.py or edit the lockfile",
            "edit the lockfile",
            "don't touch db.py or edit the lockfile",
        ),
        ("千万不要用 npm 安装", "用 npm 安装", "不要用 npm 安装"),
        ("not npm, always use pnpm", "always use pnpm", "always use pnpm"),
    ],
)
def test_a_quote_cannot_drop_the_users_negation(typed, quote, kept):
    assert last_typed(quote, [Event(USER, typed)])[0] == kept


def test_a_log_that_cannot_be_written_does_not_cost_the_handoff(chat, store):
    chat.user(REQUEST)
    chat.stop()
    shutil.rmtree(store / "log")
    (store / "log").write_text("")
    assert REQUEST in chat.compact()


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
    said = [(event.text, event.data) for event in memory.tasks.events(chat.session) if event.kind == "agent"]
    assert said == [("Done with the table.", {}), ("All done.", {"final": True, "unsure": True})]


QUESTIONS = [
    {"id": "store", "question": "Where should event ids go?", "options": [{"label": "Never use Redis"}]},
    {"id": "schema", "question": "May I change the schema?", "options": [{"label": "Yes"}]},
]
TYPED = "Never edit an existing migration."


def assert_answered(task):
    assert [answer["text"] for answer in task["answers"]] == ["Never use Redis", "Yes", TYPED]
    assert in_force(task) == [TYPED]  # an option is the agent's wording
    assert task["request"]["text"] == REQUEST


def test_answers_to_claude_codes_questions_are_handed_over(chat):
    chat.user(REQUEST)
    first, second = (question["question"] for question in QUESTIONS)
    detail = {"answers": {first: "Never use Redis", second: "Yes"}, "annotations": {second: {"notes": TYPED}}}
    chat.tool("AskUserQuestion", {"questions": QUESTIONS}, "Answered.", detail=detail)
    assert_answered(chat.task())
    assert """chose "Never use Redis" (after the agent's "Where should event ids go?")""" in chat.compact()
    assert run_json("search", "schema", "--role", "user")["total"] == 2
    assert chat.call("task_update", rule=TYPED).startswith("[updated]")
    assert chat.call("task_update", rule="Never use Redis").startswith("[quote-not-found]")


def test_answers_to_codexs_questions_are_handed_over(codex):
    codex.item("UserMessage", content=REQUEST)
    arguments = json.dumps({"questions": QUESTIONS})
    answers = {"store": {"answers": ["Never use Redis"]}, "schema": {"answers": ["Yes", f"user_note: {TYPED}"]}}
    codex.write("response_item", type="function_call", name="request_user_input", arguments=arguments, call_id="c")
    codex.write("response_item", type="function_call_output", output=json.dumps({"answers": answers}), call_id="c")
    assert_answered(codex.task())


def test_answers_to_dshs_questions_are_handed_over(project, memory):
    log = DshLog(project)
    log.user(REQUEST)
    answers = [{"id": "store", "selected": ["Never use Redis"]}, {"id": "schema", "selected": ["Yes"], "custom": TYPED}]
    log.tool("ask_user_question", json.dumps({"answers": answers}), questions=QUESTIONS)
    log.tool("bash", "started background job 3", command="pytest")
    memory.ingest(log.path, "dsh")
    assert_answered(task := run_json("task", "show", "--session", log.session))
    assert task["last_test"]["outcome"] == "unknown"


def test_tests_sent_to_the_background_have_not_passed(chat):
    chat.user(REQUEST)
    chat.bash("pytest", "2 failed", code=1)
    chat.tool("Bash", {"command": "pytest"}, "Running with ID: b7", detail={"backgroundTaskId": "b7"})
    assert "Last check: `pytest` result unknown" in chat.compact()
    chat.bash("pytest", "9 passed")
    assert chat.task()["last_test"]["outcome"] == "passed"


def test_an_older_codexs_command_is_running_until_it_ends(codex):
    output = "Process running with session ID 4\nOutput:\ncollecting"
    codex.write("response_item", type="function_call", name="exec_command", arguments='{"cmd": "pytest"}', call_id="c")
    codex.write("response_item", type="function_call_output", output=output, call_id="c")
    assert codex.task()["last_test"]["outcome"] == "unknown"
    codex.write("event_msg", type="exec_command_end", call_id="c", command=["pytest"], exit_code=1)
    assert codex.task()["last_test"]["outcome"] == "failed"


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
