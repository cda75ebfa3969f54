"""Unfinished tasks: listing them, and taking one over in a later session."""

import pytest

from support.events import section
from support.sandbox import Chat, commit, run, run_json
from support.tasks import unfinished_chat

REQUEST = "make the refund webhook idempotent and add a test"


def create_step(chat, number, text):
    chat.tool("TaskCreate", {"subject": text}, f"Task #{number} created successfully")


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


def test_parallel_sessions_never_mix(project):
    first, second = unfinished_chat(project, "fix the alpha export"), unfinished_chat(project, "fix the beta import")
    first.call("ctx_notes", action="append", content="alpha notes")
    assert "alpha" not in second.compact()
    assert "beta" not in first.compact()


def test_a_new_session_lists_three_recent_unfinished_tasks(project):
    chats = [unfinished_chat(project, f"fix report {days}", days) for days in (1, 2, 3, 4, 5, 20)]
    run("task", "close", chats[0].session)
    listed = [line for line in section(Chat(project).start().context, "tasks").splitlines() if line.startswith("- ")]
    assert [line.partition(": ")[2] for line in listed] == [
        f"fix report {n} ({n} d ago, branch main, claude-code, last message in progress)" for n in (2, 3, 4)
    ]
    assert len(run_json("task", "list")) == 4
    assert Chat(project).prompt("continue").context == ""


@pytest.mark.parametrize("word", ["continue", "继续。"])
def test_continue_resumes_the_only_task_and_says_that_the_repository_moved(project, word):
    commit(project)
    unfinished_chat(project, "fix the alpha export")
    commit(project)
    new = Chat(project)
    handoff = new.prompt(word).context
    assert "HEAD moved" in handoff
    for text in (handoff, new.compact()):
        assert "fix the alpha export" in text
        assert "Never touch the vendor folder." in text
    assert [row["id"] for row in run_json("task", "list")] == [new.session]


def test_continue_in_the_middle_of_a_session_takes_nothing_over(project, chat):
    unfinished_chat(project, "fix the alpha export")
    chat.exchange("what is a monad?", "A way to chain computations.")
    assert chat.prompt("continue").context == ""


def test_resuming_from_the_command_line_reaches_the_next_session_only(project):
    chosen, _ = unfinished_chat(project, "fix the alpha export"), unfinished_chat(project, "fix the beta import")
    assert "[ambiguous]" in run("task", "resume", code=1).output
    assert "fix the alpha export" in run("task", "resume", chosen.session[:8]).output
    assert ["Now (user" in Chat(project).start().context for _ in range(2)] == [True, False]
