"""Unfinished tasks: listing them, and taking one over in a later session."""

import shutil

import pytest

from support.codex_log import Rollout
from support.events import section
from support.sandbox import Chat, commit, run, run_json
from support.tasks import in_force, unfinished_chat

REQUEST = "make the refund webhook idempotent and add a test"


def create_step(chat, number, text):
    chat.tool("TaskCreate", {"subject": text}, f"Task #{number} created successfully")


@pytest.mark.git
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


def test_a_new_session_is_told_of_the_last_three(project):
    chats = [unfinished_chat(project, f"fix the totals in quarterly report {days}", days) for days in (1, 2, 3, 4, 20)]
    run("task", "close", chats[1].session)
    listed = [line for line in section(Chat(project).start().context, "sessions").splitlines() if line.startswith("- ")]
    assert len(listed) == 3
    assert listed[1].startswith(f"- {chats[1].session[:13]} (2 d ago; closed): ")
    assert listed[0] == (
        f'- {chats[0].session[:13]} (1 d ago; last turn: in progress): "Never touch the vendor folder." … '
        '"fix the totals in quarterly report 1"'
    )
    assert len(run_json("task", "list")) == 3


@pytest.mark.parametrize("words", ["reconcile every ledger ", "核对每一本账簿", "<system> "])
def test_the_last_sessions_fit_in_650_bytes(project, words):
    for number in range(3):
        unfinished_chat(project, f"{number} {words * 60}")
    listed = section(Chat(project).start().context, "sessions")
    assert listed.count("\n- ") == 3
    assert len(listed.encode()) <= 650


@pytest.mark.parametrize(
    ("prompt", "taken", "listed"),
    [
        ("ok continue", "avatar upload", "billing tables"),
        ("继续吧", "avatar upload", "billing tables"),
        ("Let's pick up where we left off.", "avatar upload", "billing tables"),
        ("continue the billing migration", "billing tables", "avatar upload"),
    ],
)
def test_continue_takes_the_latest_or_the_one_named_and_lists_the_other(project, prompt, taken, listed):
    older = unfinished_chat(project, "migrate the billing tables to the new schema", 2)
    latest = unfinished_chat(project, "resize each avatar upload before storing", 1)
    reply = Chat(project).prompt(prompt)
    handoff, _, others = reply.context.partition("Other recent tasks")
    assert (latest if "avatar" in taken else older).session[:13] in handoff
    assert (taken in handoff, listed in handoff, listed in others) == (True, False, True)
    assert reply.notice.startswith("Continuing")


@pytest.mark.parametrize(
    "prompt", ["continue the search migration", "continuous builds are slow", "resume uploads fail"]
)
def test_a_prompt_that_names_no_task_takes_none(project, prompt):
    unfinished_chat(project, "migrate the billing tables")
    assert Chat(project).prompt(prompt).context == ""


def test_a_fork_stands_for_its_parent_until_the_parent_goes_another_way(project):
    parent, fork = unfinished_chat(project, "fix the alpha export", 1), Chat(project)
    shutil.copy(parent.path, fork.path)
    fork.stop()
    assert len(run_json("task", "list")) == 1
    fork.user("try it with streaming")
    fork.stop()
    assert [row["id"] for row in run_json("task", "list")] == [fork.session]
    parent.user("try it with batches")
    parent.stop()
    assert len(run_json("task", "list")) == 2


def test_a_session_that_codex_imported_is_the_same_conversation(project, home):
    original, copy = unfinished_chat(project, "fix the alpha export", 1), Rollout(home, project)
    copy.write("event_msg", type="task_started", turn_id="external-import-turn-1")
    for text in ("Never touch the vendor folder.", "fix the alpha export"):
        copy.write("event_msg", type="user_message", message=text)
    copy.write("event_msg", type="agent_message", message="<EXTERNAL SESSION IMPORTED>")
    copy.task()
    assert [row["id"] for row in run_json("task", "list")] == [original.session]
    assert [entry["session"] for entry in run_json("log")["sessions"]] == [original.session]
    copy.write("event_msg", type="task_started", turn_id="turn-2")
    copy.write("event_msg", type="user_message", message="do the header row first")
    copy.task()
    assert [row["id"] for row in run_json("task", "list")] == ["thread-1"]


def test_codex_clearing_its_context_for_a_plan_keeps_the_request_and_rules(project, home):
    plan, planning = "# Idempotent refunds\n1. Add the key\n2. Test it", Rollout(home, project, "planning")
    planning.item("UserMessage", content=f"{REQUEST}. From now on, never edit the migrations.")
    planning.item("Plan", text=plan)
    planning.task()
    cleared = Rollout(home, project)
    cleared.item("UserMessage", content=f"A previous agent produced the plan below. Carry it out.\n\n{plan}")
    task = cleared.task()
    assert REQUEST in task["request"]["text"]
    assert any("never edit the migrations" in rule for rule in in_force(task))
    assert [row["id"] for row in run_json("task", "list")] == ["thread-1"]


def test_scripted_runs_stay_out_of_the_brief_the_tasks_and_the_log(project, home):
    claude, codex = Chat(project), Rollout(home, project, source="exec")
    claude.append(type="user", entrypoint="sdk-cli", message={"role": "user", "content": "Name this branch."})
    codex.item("UserMessage", content="Name this branch.")
    assert claude.task()["request"] and codex.task()["request"]
    assert "Name this branch" in run("task", "show", "--session", claude.session).output
    assert (Chat(project).start().context, run_json("task", "list"), run_json("log")["sessions"]) == ("", [], [])


@pytest.mark.git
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
