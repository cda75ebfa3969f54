"""What the record shows of the agent's turn, and when work counts as finished."""

import pytest

from mnemark.journal.events import Event, EventData, Kind
from support.events import agent, edit, ran, task_of, todos, user

ASKED = user("make the importer skip blank rows")
STOPPED = Event(Kind.INTERRUPTED)


@pytest.mark.parametrize(
    ("after", "state"),
    [
        ((), "not answered yet"),
        ((edit(),), "in progress"),
        ((agent("Looking at the reader.", final=False),), "in progress"),
        ((edit(), STOPPED), "interrupted"),
        ((edit(), STOPPED, ran("ls")), "in progress"),
        ((edit(), agent("Here it is.")), "answered"),
        ((agent("Here it is."), STOPPED), "answered"),
        ((agent("Here it is."), edit()), "in progress"),
        ((agent("Here it is."), Event(Kind.COMMAND, "", EventData(command="ls", ok=True, user_ran=True))), "answered"),
        ((edit(), user("and trim the cells", via="mid_turn")), "in progress"),
        ((edit(), STOPPED, user("trim the cells first")), "not answered yet"),
    ],
)
def test_the_state_is_what_the_record_shows(after, state):
    assert task_of(ASKED, *after).turn.state == state


def test_an_interruption_keeps_its_cause_until_work_goes_on():
    refused = Event(Kind.INTERRUPTED, "", EventData(refused="a plan"))
    assert task_of(ASKED, refused).turn.cause == "the user refused a plan"
    assert (
        task_of(ASKED, Event(Kind.INTERRUPTED, "Usage limit reached", EventData(error=True))).turn.cause
        == "Usage limit reached"
    )
    assert task_of(ASKED, refused, edit()).turn.cause == ""


@pytest.mark.parametrize(
    "after",
    [
        (edit(),),
        (edit(), STOPPED),
        (edit(), ran("pytest", "4 passed")),
        (edit(), ran("git commit -am blank", "[main 1a2b3c4] blank")),
        (edit(), agent("The reader has a new branch for that.")),
        (edit(), agent("Done with the reader.", final=False)),
        (edit(), agent("The flag was ignored. I've added it and still need to run the simulation.")),
        (edit(), agent("查询写好了，还没接推送。")),
        (edit(), agent("Fixed 2 of 5 readers.")),
        (edit(), STOPPED, user("what is a BOM?"), agent("A mark at the start of a file.")),
    ],
)
def test_work_is_never_finished_from_order_alone(after):
    task = task_of(ASKED, *after)
    assert task.is_unfinished
    assert task.request[0].text == ASKED.text


def test_the_agents_own_word_finishes_work_and_further_work_reopens_it():
    done = (ASKED, edit(), ran("pytest", "3 passed"), agent("Done. Blank rows are skipped and the tests pass."))
    assert task_of(*done).as_dict()["request"] is None
    assert not task_of(*done, user("thanks"), agent("You're welcome.")).is_unfinished
    assert task_of(*done, edit()).request[0].text == ASKED.text


@pytest.mark.parametrize("fact", [ran("pytest", "1 failed", ok=False), todos({"Add a test": "pending"})])
def test_a_claim_of_being_done_does_not_outweigh_the_record(fact):
    assert task_of(ASKED, edit(), fact, agent("Done, all finished.")).request


def test_findings_outlast_any_number_of_announcements():
    finding = "The blank rows come from the spreadsheet's merged cells, which the reader expands into empty lines."
    batches = [event for _ in range(100) for event in (agent("Now the next file.", final=False), ran("ls"))]
    words = task_of(ASKED, agent(finding, final=False), *batches).turn.words
    assert [said.text for said in words] == [finding, "Now the next file."]
