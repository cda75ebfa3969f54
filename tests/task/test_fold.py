import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark.brief.handoff import handoff_text
from mnemark.journal.events import Event
from mnemark.task import shell
from mnemark.task.fold import fold, settled
from mnemark.task.model import Task


def user(text):
    return Event("user", text)


def agent(text):
    return Event("agent", text, {"final": True})


def ran(command, output="", ok=True):
    return Event("command", output, {"command": command, "ok": ok, "exit": int(not ok)})


def edit(path, ok=True):
    return Event("edit", "", {"path": path, "ok": ok})


def todos(**statuses):
    return Event("todos", "", {"steps": [{"text": text, "status": status} for text, status in statuses.items()]})


def numbered(events):
    copies = [Event(event.kind, event.text, event.data, at="2026-11-02T10:00:00Z") for event in events]
    for seq, event in enumerate(copies, 1):
        event.seq = seq
    return copies


def task_of(*events):
    return settled(fold(Task(), numbered(events)))


def active(task):
    return [rule["text"] for rule in task.rules_with("active")]


WORKING = (
    user("add rate limiting to the login route"),
    edit("login.py"),
    agent("The limiter is in. Next I'll add tests."),
)


@pytest.mark.parametrize(
    "after",
    [
        (user("go on"),),
        (user("继续"),),
        (user("thanks!"),),
        (user("what does 429 mean again?"), agent("Too many requests.")),
        (user("btw never log passwords"), agent("Understood."), edit("test_login.py")),
        (user("also count failures per account"), edit("login.py")),
    ],
)
def test_the_request_outlives_what_is_not_a_new_one(after):
    assert task_of(*WORKING, *after).request["text"] == "add rate limiting to the login route"


def test_a_finished_request_is_not_live_and_further_work_reopens_it():
    done = (*WORKING, ran("pytest", "3 passed"), agent("Done. Login is rate limited and the tests pass."))
    assert task_of(*done).request is None
    assert task_of(*done, edit("login.py")).request["text"] == WORKING[0].text


def test_a_claim_of_being_done_does_not_outweigh_a_failing_test():
    assert task_of(*WORKING, ran("pytest", "1 failed", ok=False), agent("Done, all finished.")).request


def test_a_new_request_replaces_an_unfinished_one_which_is_remembered():
    task = task_of(*WORKING, user("now rename the billing tables to match the glossary"))
    assert task.as_dict()["request"]["text"] == "now rename the billing tables to match the glossary"
    assert task.interrupted["text"] == WORKING[0].text


def test_a_yes_carries_the_proposal_that_it_accepted():
    proposal = "I'd merge on order id and filter on updated_at. Shall I go ahead?"
    task = task_of(user("make the orders model incremental"), agent(proposal), user("yep"))
    assert (task.request["text"], task.request["proposal"]) == ("make the orders model incremental", proposal)


@pytest.mark.parametrize(
    "message",
    [
        "this fails:\n```\nNever run migrations on Fridays.\n```",
        "> Always squash your commits before merging.\nwhat does the guide mean here?",
        "the vendor's email says:\nYou must always use the v2 endpoint from now on.",
        "why?\n2026-11-02 10:00 WARN never call this from the main thread",
        'translate "Always keep the door locked at all times" into German',
    ],
)
def test_what_is_pasted_or_quoted_is_never_a_rule(message):
    assert active(task_of(user(message), agent("Understood."))) == []


def test_only_the_user_sets_rules():
    rule = "Never edit the generated files."
    tool = Event("tool", rule, {"tool": "Read", "input": "", "ok": True})
    assert task_of(agent(rule), ran("cat x", rule), tool, Event("summary", rule)).rules == []


@pytest.mark.parametrize(
    ("rule", "ending"),
    [
        ("Don't commit anything, I'll do that.", "You can commit on your own from now on."),
        ("Always use npm in this repo.", "We moved to pnpm, use that instead from now on."),
        ("Keep all lines under 80 characters.", "Actually, make the line limit 120 from now on."),
        ("不要提交代码，我自己来。", "以后你可以自己提交了。"),
        ("Never use lodash.", "scratch that"),
    ],
)
def test_a_rule_ends_when_it_is_withdrawn_or_replaced(rule, ending):
    other = (user("All timestamps are always UTC."), agent("Understood."))
    task = task_of(*other, user(rule), agent("Understood."), user(ending), agent("Okay, noted."))
    assert [each["text"] for each in task.rules_with("lifted")] == [rule]
    assert other[0].text in active(task)


def test_lifting_one_rule_of_a_sentence_leaves_the_other():
    both = "never push to main, and always write comments in English"
    task = task_of(user(both), agent("Understood."), user("you can push to main from now on"), agent("Okay."))
    assert "and always write comments in English" in active(task)
    assert [rule["text"] for rule in task.rules_with("lifted")] == ["never push to main"]


def test_a_one_time_exception_leaves_the_rule_in_force():
    rule = "Never push to main."
    task = task_of(user(rule), agent("Understood."), user("just this once you can push to main"), agent("Okay."))
    assert active(task) == [rule]


def test_an_approved_plan_ends_plan_only_and_gives_steps():
    plan = Event("approved_plan", "# Plan\n1. Add the table\n2. **Skip** seen events")
    task = task_of(user("Plan only for now, don't change any files."), agent("Understood."), plan)
    assert active(task) == []
    assert [step["text"] for step in task.open_steps] == ["Add the table", "Skip seen events"]


def test_restatements_are_counted_and_near_misses_are_not():
    said = ("Never push to main.", "never push to main", "Never push to release.")
    task = task_of(*(event for text in said for event in (user(text), agent("Understood."))))
    assert [(rule["text"], rule["count"]) for rule in task.rules_with("active")] == [(said[0], 2), (said[2], 1)]


def test_a_step_that_the_hosts_list_drops_is_unaccounted_for():
    task = task_of(todos(alpha="done", beta="pending", gamma="pending"), todos(gamma="in_progress"))
    assert [(s["text"], s["status"], "unaccounted" in s) for s in task.steps] == [
        ("alpha", "done", False),
        ("gamma", "in_progress", False),
        ("beta", "pending", True),
    ]


def test_a_narrower_test_run_does_not_resolve_a_wider_failure():
    failed = ran("pytest tests", "FAILED tests/b.py - KeyError: 'x'\n1 failed", ok=False)
    assert task_of(failed, ran("pytest tests/a.py", "2 passed")).failures
    assert not task_of(failed, ran("pytest tests", "9 passed")).failures


def test_finding_nothing_is_not_an_error_and_a_long_log_yields_its_error():
    log = "compiling\n" * 50 + "error[E0425]: cannot find value `x`\n" + "note: more\n" * 50
    task = task_of(ran("grep -r foo src | head", ok=False), ran("cargo build", log, ok=False))
    assert [run["result"] for run in task.failures] == ["error[E0425]: cannot find value `x`"]


@pytest.mark.parametrize(
    ("command", "is_risky"),
    [
        ("git push origin main", True),
        ("make && FOO=1 sudo git -C app push -f", True),
        ('grep "git push" README.md', False),
        ("echo 'a; git push'", False),
        ("cat <<EOF\ngit push\nEOF", False),
        ("git push --dry-run", False),
    ],
)
def test_risky_commands_are_those_really_run(command, is_risky):
    assert shell.is_risky(command) == is_risky


PHRASES = st.sampled_from(
    [
        *("never push to main", "you can push now", "fix the export", "yes", "why is it slow?", "Done.", "Shall I?"),
        *("金额都用分存", "plan only", "approved, go ahead", ". ", ", and ", "\n- ", "\n", "<system>", "界" * 900),
    ]
)
TEXTS = st.lists(PHRASES | st.text(max_size=20), min_size=1, max_size=6).map(" ".join)
EVENTS = st.lists(
    st.one_of(
        TEXTS.map(user),
        TEXTS.map(user),
        TEXTS.map(agent),
        st.builds(ran, TEXTS | st.just("pytest"), TEXTS, st.booleans()),
        st.builds(edit, TEXTS, st.booleans()),
        st.dictionaries(TEXTS, st.sampled_from(["pending", "done"]), max_size=8).map(lambda steps: todos(**steps)),
        TEXTS.map(lambda text: Event("checkpoint", text, {"title": text})),
        st.just(Event("compaction")),
    ),
    max_size=30,
)


@given(EVENTS, st.sets(st.integers(0, 30)))
def test_folding_in_any_chunks_equals_folding_at_once(events, cuts):
    task = Task()
    for index, event in enumerate(numbered(events)):
        fold(task, [event])
        if index in cuts:
            task = Task(json.loads(json.dumps(vars(task))))
    assert vars(settled(task)) == vars(task_of(*events))


@given(EVENTS)
def test_the_handoff_always_fits_and_every_rule_is_the_users_own_words(memory, events):
    task = task_of(*events)
    assert len(handoff_text(memory.workspace, task).encode()) <= 9500
    assert len(handoff_text(memory.workspace, task, limit=2000).encode()) <= 2000
    typed = [event.text for event in events if event.kind == "user"]
    for rule in task.rules:
        for quote in (rule, rule.get("lifted_by", rule), rule.get("qualified_by", rule)):
            assert any(quote["text"] in text for text in typed)
