import pytest

from mnemark.journal.events import Event, EventData, Kind
from mnemark.task.fold import fold
from mnemark.task.model import Task

PROMPT = Event(Kind.USER, "Name a branch for this change.", EventData(scripted=True))
ANSWER = Event(Kind.AGENT, "fix/soak-time", EventData(final=True))
LOOK = Event(Kind.COMMAND, "+soak = 3", EventData(command="git diff", ok=True, exit=0))
EDIT = Event(Kind.EDIT, "", EventData(path="soak.py", ok=True))


@pytest.mark.parametrize(
    ("events", "is_scripted"),
    [
        ([PROMPT, ANSWER], True),
        ([PROMPT, LOOK, ANSWER], True),
        ([PROMPT, EDIT, ANSWER], False),
        ([PROMPT, *[LOOK] * 4, ANSWER], False),
        ([PROMPT, ANSWER, PROMPT, ANSWER], False),
        ([Event(Kind.USER, PROMPT.text), ANSWER], False),
    ],
)
def test_only_a_programs_one_prompt_with_no_work_is_scripted(events, is_scripted):
    assert fold(Task(), events).is_scripted is is_scripted
