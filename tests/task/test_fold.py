import json

from hypothesis import given
from hypothesis import strategies as st

from mnemark.core import records
from mnemark.journal.events import Event, EventData, Kind
from mnemark.task.fold import fold
from mnemark.task.model import Task
from support.events import SESSIONS, edit, numbered, ran, task_of, user


@given(SESSIONS, st.sets(st.integers(0, 30)))
def test_folding_in_any_chunks_equals_folding_at_once(events, cuts):
    task = Task()
    for index, event in enumerate(numbered(events)):
        fold(task, [event])
        if index in cuts:
            task = records.load(Task, json.loads(records.dumps(task)))
    at_once = task_of(*events)
    assert task == at_once
    assert task.as_dict() == at_once.as_dict()


def test_files_are_those_changed_and_a_retry_clears_a_failed_edit():
    task = task_of(edit("a.py"), edit("b.py", ok=False), edit("c.py", ok=False), edit("c.py"), edit("a.py"))
    assert (list(task.files), list(task.failed_edits)) == (["c.py", "a.py"], ["b.py"])


def test_a_long_session_leaves_a_task_of_bounded_size():
    def size_after(turns):
        turn = ((user(f"rename widget{n} to gadget{n}"), edit(f"{n}.py"), ran(f"make {n}", ok=False)) for n in turns)
        return len(records.dumps(task_of(*(event for events in turn for event in events))))

    assert size_after(range(1000, 2200)) < 1.3 * size_after(range(1000, 1400))


def test_a_checkpoint_is_added_to_unless_it_is_replaced():
    notes = (Event(Kind.CHECKPOINT, "The cursor is the cause."), Event(Kind.CHECKPOINT, "Paging is fixed."))
    assert task_of(*notes).checkpoint.text == "The cursor is the cause.\nPaging is fixed."
    assert (
        task_of(*notes, Event(Kind.CHECKPOINT, "Start over.", EventData(replace=True))).checkpoint.text == "Start over."
    )


def test_a_narrower_test_run_is_reported_under_its_own_command():
    failed = ran("pytest tests", "FAILED tests/b.py::test_b - KeyError: 'x'\n1 failed", ok=False)
    check = task_of(failed, ran("pytest tests/a.py", "2 passed")).commands.last_test
    assert (check.command, check.outcome) == ("pytest tests/a.py", "passed")


def test_finding_nothing_is_not_an_error_and_a_long_log_yields_its_error():
    log = "resolving\n" * 50 + "error: no such package `leftpad`\n" + "note: more\n" * 50
    task = task_of(ran("grep -r foo src | head", ok=False), ran("./vendor.sh", log, ok=False))
    assert [failure.error for failure in task.commands.failures] == ["error: no such package `leftpad`"]
