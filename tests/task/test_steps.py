import pytest

from support.events import agent, approved, edit, task_of, todos, user
from support.sandbox import run

STEPS = ("Create the archive bucket", "Copy last year's scans", "Switch off the file server")
PLANNED = (user("move the scans to object storage"), approved("Move the scans", *STEPS))


def open_steps(*events):
    return [step.text for step in task_of(*events).open_steps]


def test_an_approved_plan_gives_steps():
    assert open_steps(approved("Plan", "Add the table", "**Skip** seen events")) == [
        "Add the table",
        "Skip seen events",
    ]


def test_a_plan_survives_a_shorter_todo_list():
    task = task_of(*PLANNED, todos({STEPS[0]: "in_progress"}), todos({STEPS[0]: "done"}))
    assert [(step.text, step.status) for step in task.steps] == [
        (STEPS[0], "done"),
        (STEPS[1], "pending"),
        (STEPS[2], "pending"),
    ]


def test_a_second_plan_adds_to_the_first_and_a_revision_replaces_it():
    assert open_steps(*PLANNED, approved("Fix the thumbnails", "Resize on upload")) == [*STEPS, "Resize on upload"]
    assert open_steps(*PLANNED, approved("Move the scans", "Mount the bucket")) == ["Mount the bucket"]


def test_a_plan_is_retired_only_once_the_agent_reports_it_done_and_other_work_begins():
    other = user("translate the onboarding emails into Portuguese and Polish")
    assert open_steps(*PLANNED, edit(), agent("The bucket exists."), other) == list(STEPS)
    assert open_steps(*PLANNED, edit(), agent("Done. All scans are moved."), other) == []


def test_a_step_that_the_hosts_list_drops_is_unaccounted_for():
    task = task_of(todos({"alpha": "done", "beta": "pending", "gamma": "pending"}), todos({"gamma": "in_progress"}))
    assert [(step.text, step.status, step.unaccounted) for step in task.steps] == [
        ("alpha", "done", False),
        ("gamma", "in_progress", False),
        ("beta", "pending", True),
    ]


LOOK_ALIKES = [
    ("Restore the backup on the staging cluster", "Restore the backup on the production cluster"),
    ("Reindex shard 1", "Reindex shard 2"),
    ("Enable the nightly export job", "Disable the nightly export job"),
    ("Turn on the audit log", "Turn off the audit log"),
    ("Copy the rows from orders to archive", "Copy the rows from archive to orders"),
    ("在预发集群上恢复备份并核对", "在正式集群上恢复备份并核对"),
]


@pytest.mark.parametrize(("first", "second"), LOOK_ALIKES)
def test_a_look_alike_on_the_hosts_list_does_not_close_a_planned_step(first, second):
    assert open_steps(approved("Plan", second), todos({first: "done"})) == [second]


@pytest.mark.parametrize(("first", "second"), LOOK_ALIKES)
def test_a_step_does_not_take_the_status_of_a_look_alike(chat, memory, first, second):
    chat.user("get the cluster ready")
    memory.ingest(chat.path, "claude-code")
    for words in (("plan", first), ("step", "1", "done"), ("plan", second)):
        run("task", *words)
    assert [step["status"] for step in chat.task()["steps"] if step["text"] == second] == ["pending"]


def test_a_step_goes_on_under_slightly_fuller_words():
    assert open_steps(approved("Plan", "Create the bucket"), todos({"Create the archive bucket": "done"})) == []
