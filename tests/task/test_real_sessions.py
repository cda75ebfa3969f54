"""Sessions that are rewound, cut off, or carried back and forth."""

import json
import shutil

import pytest

from mnemark import clock
from mnemark.journal.events import USER, Event
from mnemark.journal.quotes import last_typed
from mnemark.task import shell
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
    codex.write("response_item", type="function_call", name="shell", call_id="c", arguments='{"command": "make"}')
    codex.write("response_item", type="function_call_output", call_id="c", output="Exit code: 2\nOutput:\nno rule")
    assert [(each["command"], each["result"]) for each in codex.task()["failures"]] == [("make", "no rule")]


def test_a_file_that_codex_moved_is_listed_under_its_new_name(codex, project):
    changes = {str(project / "a.py"): {"type": "update", "move_path": str(project / "b.py")}}
    codex.item("FileChange", changes=changes, status="completed")
    assert codex.task()["files"] == [{"path": "a.py"}, {"path": "b.py"}]


def test_an_excluded_windows_folder_is_known_from_codexs_url(codex, store):
    store.mkdir()
    (store / "config.toml").write_text("[projects]\nexclude = ['C:/work/client']\n")
    for folder in ("client", "shop"):
        codex.item("CommandExecution", command=f"make {folder}", cwd=f"file:///C:/work/{folder}", exit_code=2)
    assert [each["command"] for each in codex.task()["failures"]] == ["make shop"]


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
    assert "Changed: late.py" in later.prompt("continue").context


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
    ("output", "has_passed"),
    [("2 failed, 7 passed", False), ("FAIL\tshop/cart\t0.2s", False), ("7 passed; 0 failed; 1 xfailed", True)],
)
def test_a_pipe_does_not_make_failing_tests_pass(chat, output, has_passed):
    chat.bash("pytest 2>&1 | tail -20", output)
    task = chat.task()
    assert (task["last_test"]["ok"], not task["failures"]) == (has_passed, has_passed)


@pytest.mark.parametrize(
    ("command", "is_risky"),
    [
        ("# it's ready\ngit push # and that's all", True),
        ("ls # later; git push", False),
        ('jq . <<< "$a"\ngit push', True),
        ("git --no-pager -C api push", True),
    ],
)
def test_comments_here_strings_and_options_hide_no_command(command, is_risky):
    assert shell.is_risky(command) == is_risky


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
