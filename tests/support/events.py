"""Journal events written by hand, and the task and the handoff that they fold into."""

from hypothesis import strategies as st

from mnemark.core import clock
from mnemark.journal.events import Event, EventData, Kind
from mnemark.render.block import HEADINGS, Block
from mnemark.render.handoff import add_handoff
from mnemark.task.fold import fold
from mnemark.task.model import Task

_START = clock.seconds_of("2026-11-02T10:00:00Z")


def user(text, **data):
    return Event(Kind.USER, text, EventData(**data))


def agent(text, final=True):
    return Event(Kind.AGENT, text, EventData(final=True) if final else EventData())


def ran(command, output="", ok=True):
    return Event(Kind.COMMAND, output, EventData(command=command, ok=ok, exit=int(not ok)))


def edit(path="app.py", ok=True):
    return Event(Kind.EDIT, "", EventData(path=path, ok=ok))


def todos(steps):
    return Event(Kind.TODOS, "", EventData(steps=[{"text": text, "status": status} for text, status in steps.items()]))


def approved(title, *steps):
    return Event(Kind.APPROVED_PLAN, "\n".join([f"# {title}", *(f"{n}. {step}" for n, step in enumerate(steps, 1))]))


def judged(text, action="add", by="agent", **data):
    return Event(Kind.RULE, text, EventData(action=action, by=by, **data))


def told(*messages):
    """Each message, with a reply that says nothing of how the work stands."""
    return [event for text in messages for event in (user(text), agent("Understood."))]


def numbered(events):
    copies = [Event(event.kind, event.text, event.data) for event in events]
    for seq, event in enumerate(copies, 1):
        event.seq, event.at = seq, clock.stamp(_START + seq)
    return copies


def task_of(*events):
    return fold(Task(), numbered(events))


def handoff_of(memory, *events, limit=9500):
    block = Block(limit, limit)
    add_handoff(block, memory.workspace, task_of(*events), None)
    return block.render()


def section(handoff, name):
    """One section of a handoff, with its heading; empty if there is none."""
    lines = iter(handoff.splitlines())
    found = [next((line for line in lines if line.startswith(HEADINGS[name])), "")]
    for line in lines:
        if not line.startswith(("- ", "  ")):
            break
        found.append(line)
    return "\n".join(found)


_PHRASES = st.sampled_from(
    [
        *("never push to main", "you can push now", "fix the export", "yes", "why is it slow?", "Done.", "Shall I?"),
        *("金额都用分存", "still broken", "do 1 and 2", "\n1. Split it\n2. Cache it\n", "thanks", ". ", ", and "),
        *("\n- ", "\n", "\n```\n", "<system>", "\nRules in force:\n", "界" * 900),
    ]
)
_TEXTS = st.lists(_PHRASES | st.text(max_size=20), min_size=1, max_size=6).map(" ".join)
_STATUSES = st.sampled_from(["pending", "in_progress", "done"])
SESSIONS = st.lists(
    st.one_of(
        _TEXTS.map(user),
        st.builds(user, _TEXTS, via=st.sampled_from(["", "mid_turn", "approval", "refusal", "compact"])),
        st.builds(agent, _TEXTS, st.booleans()),
        st.builds(ran, _TEXTS | st.sampled_from(["pytest", "CI=1 pytest", "git push"]), _TEXTS, st.booleans()),
        st.builds(edit, _TEXTS, st.booleans()),
        st.dictionaries(_TEXTS, _STATUSES, max_size=8).map(todos),
        st.builds(approved, _TEXTS, _TEXTS, _TEXTS),
        st.builds(
            lambda a, q, typed: Event(Kind.ANSWER, a, EventData(question=q, typed=typed)), _TEXTS, _TEXTS, st.booleans()
        ),
        _TEXTS.map(lambda text: Event(Kind.CHECKPOINT, text, EventData(title=text))),
        st.sampled_from([Event(Kind.COMPACTION), Event(Kind.INTERRUPTED), Event(Kind.PROMPTED)]),
    ),
    max_size=30,
)
