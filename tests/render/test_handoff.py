"""What the agent is handed after a compaction, and what a subagent is told."""

import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark.journal.events import Event, Kind
from mnemark.render.block import HEADINGS, Block
from mnemark.render.quotes import add_statements
from support.events import SESSIONS, agent, approved, edit, handoff_of, ran, section, task_of, todos, told, user
from support.sandbox import commit, hook, run, write

REQUEST = "make the tide table print in local time"


@given(SESSIONS)
def test_the_handoff_always_fits_and_no_heading_is_forged(memory, events):
    for limit in (9500, 2000):
        handoff = handoff_of(memory, *events, limit=limit)
        assert len(handoff.encode()) <= limit
        assert handoff.count(f"\n{HEADINGS['rules']}:") <= bool(task_of(*events).active_rules)


def test_a_crowded_handoff_keeps_the_latest_message_and_says_what_it_left_out(memory):
    rules = told(*(f"Never edit the module{n} package, {'whatever happens, ' * 8}ever." for n in range(80)))
    steps = todos({f"Port screen {n} " + "with care " * 30: "pending" for n in range(100)})
    handoff = handoff_of(memory, *rules, steps, Event(Kind.CHECKPOINT, "潮" * 3000), user(REQUEST))
    assert len(handoff.encode()) <= 9500
    assert REQUEST in section(handoff, "now")
    assert "Port screen 0" in section(handoff, "steps")
    assert "rules" in section(handoff, "left_out")


@pytest.mark.parametrize(
    ("after", "state"),
    [((edit(),), "in progress"), ((edit(), Event(Kind.INTERRUPTED)), "interrupted"), ((agent("Done."),), "answered")],
)
def test_now_is_the_latest_message_with_its_state(memory, after, state):
    assert section(handoff_of(memory, user(REQUEST), *after), "now").endswith(f', {state}): "{REQUEST}"')


def test_a_choice_comes_with_its_items_and_the_message_that_began_the_work(memory):
    found = agent(
        "1. Dates ignore daylight saving.\n2. A header is misspelt.\n3. Heights are in feet.\n\n" + "Fine. " * 200
    )
    handoff = handoff_of(memory, user("check the tide table"), found, user("1 and 3 only"))
    assert "1 and 3 only" in section(handoff, "now")
    assert "1. Dates ignore daylight saving. […] 3. Heights are in feet." in section(handoff, "context")
    assert "check the tide table" in section(handoff, "leading")
    assert "misspelt" not in handoff


def test_earlier_words_are_quoted_in_order_once_and_with_no_verdict(memory):
    said = ("rename the harbour picker to port picker", "Never edit the lockfile.", "dates look better as day first")
    handoff = handoff_of(memory, *told(*said), user(REQUEST), edit())
    assert [handoff.count(text) for text in (*said, REQUEST)] == [1, 1, 1, 1]
    assert [line.split('"')[1] for line in section(handoff, "rules").splitlines()[1:]] == [said[1]]
    assert [line.split('"')[1] for line in section(handoff, "said").splitlines()[1:]] == [said[0], said[2]]
    assert not [word for word in ("finished", "set aside", "said yes") if word in handoff.lower()]


def test_a_long_paste_is_an_excerpt_with_a_pointer(memory):
    log = "\n".join(f"2026-11-02 10:00:{n % 60:02} ERROR gauge {n} timed out" for n in range(400))
    now = section(handoff_of(memory, user(f"why is this happening?\n{log}")), "now")
    assert '"why is this happening?" · pasted' in now
    assert "ctx_history seq 1" in now
    assert len(now) < 2000


SUBJECTS = {
    "don't commit anything yet": "ok you can commit now",
    "leave the stylesheet alone": "the stylesheet is yours again",
    "we only use yarn here": "drop yarn, it's pnpm these days",
    "注释都用英文写": "注释改成中文吧",
}
OTHER_WORK = [f"fix the {thing} on page {n}" for n, thing in enumerate(["footer", "map", "legend", "chart"] * 3)]


@given(st.lists(st.sampled_from([*SUBJECTS, *SUBJECTS.values(), *OTHER_WORK]), max_size=40), st.integers(100, 900))
def test_a_statement_is_never_quoted_without_a_later_one_that_bears_on_it(messages, room):
    task, block = task_of(*told(*messages)), Block()
    add_statements(block, task, task.statements, room)
    shown, last_said = block.render(), {text: place for place, text in enumerate(messages)}
    for earlier, later in SUBJECTS.items():
        if earlier in shown and last_said.get(later, -1) > last_said[earlier]:
            assert later in shown.partition(earlier)[2]


def test_an_early_instruction_outlasts_hundreds_of_requests(memory):
    work = (f"move button {n} a little to the left on screen {n}" for n in range(400))
    handoff = handoff_of(memory, *told("don't add any new dependencies without asking me", *work))
    assert "don't add any new dependencies without asking me" in section(handoff, "said")
    assert "of the user's sentences" in section(handoff, "left_out")


def test_a_failure_behind_a_pipe_is_named_until_a_later_check_clears_it(memory):
    failed = (user(REQUEST), ran("pytest -q | tail -3", "FAILED t.py::test_noon - assert 1 == 2\n1 failed, 4 passed"))
    check = section(handoff_of(memory, *failed, edit()), "check")
    assert [word in check for word in ("failed", "test_noon", "1 edit")] == [True] * 3
    assert "test_noon" not in handoff_of(memory, *failed, edit(), ran("pytest -q | tail -3", "5 passed"))


def test_a_plans_later_steps_are_shown_beside_a_shorter_todo_list(memory):
    plan = approved("Local time", "Store each port's zone", "Convert on output", "Drop the UTC column")
    handoff = handoff_of(memory, user(REQUEST), plan, todos({"Store each port's zone": "in_progress"}))
    assert "now: Store each port's zone" in section(handoff, "steps")
    assert "Convert on output · Drop the UTC column" in section(handoff, "plans")


@pytest.mark.parametrize("text", ["The gauge feed is in UTC. " * 114, "潮位数据用的是协调世界时。" * 150, "潮" * 2700])
def test_a_checkpoint_comes_back_whole_with_what_was_said_since(memory, text):
    checkpoint = Event(Kind.CHECKPOINT, f"{text}Next: the header.")
    handoff = handoff_of(memory, user(REQUEST), checkpoint, user("use a 24 hour clock"))
    assert checkpoint.text in section(handoff, "checkpoint")
    assert "is STALE" in handoff
    assert "use a 24 hour clock" in handoff


def test_the_agents_answers_since_a_checkpoint_follow_it(memory):
    events = (
        user(REQUEST),
        Event(Kind.CHECKPOINT, "Zones are next."),
        agent("Zones are stored."),
        user("go on"),
        edit(),
    )
    assert "Zones are stored." in section(handoff_of(memory, *events, agent("Converted."), user("ok")), "since")


@pytest.mark.git
def test_git_says_what_changed_whoever_changed_it(chat, project):
    commit(project, {"tides.py": "a"})
    chat.start()
    chat.user(REQUEST)
    chat.edit("tides.py")  # and then reverted
    write(project / "zones.json", "{}")
    chat.bash("./fetch-zones")
    handoff = chat.compact()
    assert "zones.json" in section(handoff, "repository")
    assert "tides.py" not in handoff


def test_words_after_compact_are_handed_over_once(chat):
    said = "remember that Dover has two gauges"
    chat.exchange(REQUEST, "I have begun.")
    chat.hook("PreCompact", trigger="manual", custom_instructions=said)
    first = chat.compact()
    chat.user(f"<command-name>/compact</command-name><command-args>{said}</command-args>")
    chat.edit("tides.py")
    for handoff in (first, chat.compact()):
        assert handoff.count(said) == 1
        assert REQUEST in section(handoff, "now")


def test_a_locked_store_still_gives_a_current_handoff(chat, store):
    chat.exchange("delete the tide cache", "Looking.")
    chat.stop()
    chat.user(f"no, leave the cache. {REQUEST}")
    holder = sqlite3.connect(next((store / "journal").glob("*.db")), isolation_level=None)
    try:
        holder.execute("BEGIN IMMEDIATE")
        assert REQUEST in section(chat.compact(), "now")
    finally:
        holder.close()


@pytest.mark.posix
def test_a_store_that_cannot_grow_still_gives_a_current_handoff(chat, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would leave cut-off .pyc files in the checkout
    chat.exchange("delete the tide cache", "Looking.")
    chat.stop()
    chat.bash("cat gauges.csv", "".join(f"gauge {n},{n * 7919}\n" for n in range(5000)))
    chat.user(f"no, leave the cache. {REQUEST}")

    resource = pytest.importorskip("resource")

    def stop_files_growing():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))  # SQLite needs 32 KB even to read

    assert REQUEST in section(
        hook(chat.payload("SessionStart", source="compact"), before=stop_files_growing).context, "now"
    )


def test_a_subagent_gets_pinned_rules_first(chat):
    chat.exchange("Never touch the harbour data.", "Understood.")
    for number in range(40):
        chat.exchange(f"Never edit module{number} without a review from its owners.", "Understood.")
    chat.stop()
    run("task", "rule", "pin", "harbour")
    brief = chat.hook("SubagentStart", agent_id="a1").context
    assert section(brief, "rules").splitlines()[1].startswith('- "Never touch the harbour data."')
    assert "rules" in section(brief, "left_out")


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_subagent_gets_a_rule_with_its_exception(chat, is_pinned):
    chat.exchange("Never touch the charts folder.", "Understood.")
    chat.stop()
    if is_pinned:
        run("task", "rule", "pin", "charts")
    chat.exchange("you can change charts/axis.py, nothing else there", "Okay.")
    brief = chat.hook("SubagentStart", agent_id="a1").context
    assert "charts/axis.py, nothing else there" in brief.partition("Never touch the charts folder.")[2]
