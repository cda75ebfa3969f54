"""A rule is active only if someone judged it one, or its wording leaves no doubt."""

import pytest
from hypothesis import given

from mnemark.journal.events import Event, EventData, Kind
from support.events import SESSIONS, agent, edit, judged, ran, task_of, told, user


def active(*events):
    return [rule.text for rule in task_of(*events).active_rules]


@pytest.mark.parametrize(
    "rule",
    ["From now on never push directly to main.", "Never push to main.", "always use type hints", "以后不要直接提交"],
)
def test_an_explicit_rule_is_active_however_the_agent_takes_it(rule):
    for after in ((), (agent("Understood."),), (edit(), agent("I updated the handler, and all 14 tests pass."))):
        assert active(user(rule), *after) == [rule]


@pytest.mark.parametrize(
    "said",
    [
        "Don't use mocks in tests.",
        "We use conventional commits.",
        "Only edit files in src/.",
        "Prefer async/await over callbacks.",
        "提交信息必须用英文",
    ],
)
@pytest.mark.parametrize("by", ["user", "agent", "summariser"])
def test_any_other_instruction_is_only_possible_until_someone_judges_it(said, by):
    task = task_of(user(said), agent("Understood, I will from now on."))
    assert (task.active_rules, [rule.text for rule in task.possible_rules]) == ([], [said])
    task = task_of(user(said), judged(said, by=by, said=1))
    assert ([(rule.text, rule.source) for rule in task.active_rules], task.possible_rules) == ([(said, by)], [])


@pytest.mark.parametrize(
    "message",
    [
        "it always crashes on startup",
        "Never works on Safari",
        "why does it never return?",
        "don't forget to update the readme",
        "I don't understand this error",
        "Never mind.",
        "这个总是报错",
        "禁止访问的页面显示错了",
    ],
)
def test_cue_words_alone_make_no_rule(message):
    assert active(*told(message)) == []


@pytest.mark.parametrize(
    "message",
    [
        "this fails:\n```\nNever run migrations on Fridays.\n```",
        "> Always squash your commits before merging.\nwhat does the guide mean here?",
        "the vendor's email says:\nAlways use the v2 endpoint from now on.",
        "why?\n2026-11-02 10:00 WARN never run this from the main thread",
        'translate "Always use the side door" into German',
        'sum up this ticket\n<pasted_content id="7">\nHi team,\n\nAlways reply in Dutch.\n</pasted_content id="7">',
        "would this guide suit us?\n\n# Widget kit\n\n## Workflow\n\n- Always rebase on trunk.\n- Never use tabs.",
    ],
)
def test_what_is_pasted_or_quoted_is_never_a_rule(message):
    assert active(*told(message)) == []


@pytest.mark.parametrize("lead", ["Some context:", "About commit messages:", "几点说明："])
def test_the_users_own_list_is_not_taken_for_a_paste(lead):
    last = task_of(*told(f"{lead}\n- Never push to main.")).statements[-1]
    assert (last.text, last.pasted) == ("- Never push to main.", 0)


def test_a_possible_rule_that_introduces_a_list_comes_with_its_items():
    routine = (
        "Whenever you touch the schema, always do this in order:\n1. Bump the version. Tag it.\n2. Write the notes"
    )
    assert task_of(user(f"{routine}\nNow fix the footer.")).possible_rules[0].text == routine


def test_only_the_user_sets_rules():
    rule = "Never edit the generated files."
    tool = Event(Kind.TOOL, rule, EventData(tool="Read", input="", ok=True))
    option = Event(Kind.ANSWER, rule, EventData(question="Which?", typed=False))
    others = (Event(kind, rule) for kind in ("summary", "prompted", "approved_plan"))
    assert task_of(agent(rule), ran("cat x", rule), tool, option, *others).as_dict()["rules"] == []


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        ("Never commit anything.", "You can commit on your own from now on."),
        ("Always use npm in this repo.", "We moved from npm to pnpm, use that instead."),
        ("Never push to main.", "just this once you can push to main"),
        ("以后不要提交代码", "以后你可以自己提交了。"),
    ],
)
def test_later_words_put_wording_in_doubt_but_lift_nothing(rule, later):
    task = task_of(*told("Always write docstrings.", rule, later))
    assert [each.text for each in task.active_rules] == ["Always write docstrings."]
    assert task.lifted_rules == []
    assert {rule, later} <= {statement.text for statement in task.statements}


@pytest.mark.parametrize("is_judged_late", [False, True])
def test_a_judged_rule_stands_with_the_later_words_beside_it(is_judged_late):
    rule, later = "keep out of the billing folder", "you may edit billing/tax.py, but only that"
    judgement = judged(rule, said=1, said_at="2026-11-02T10:00:01Z")
    after = (user(later), judgement) if is_judged_late else (judgement, user(later))
    (standing,) = task_of(user(rule), *after).active_rules
    assert (standing.text, [said.text for said in standing.later]) == (rule, [later])


@pytest.mark.parametrize("later", ["did you push to main?", "Never push to release.", "fix the export"])
def test_a_question_another_ban_or_other_work_leaves_a_rule_in_force(later):
    assert active(*told("Never push to main.", later))[0] == "Never push to main."


def test_restatements_are_counted_and_near_misses_are_not():
    said = ("Never push to main.", "never push to main", "Never push to release.")
    assert [(rule.text, rule.count) for rule in task_of(*told(*said)).active_rules] == [(said[0], 2), (said[2], 1)]


def test_a_lifted_rule_comes_back_by_the_users_word_and_not_the_summarisers():
    rule = "Never push to main."
    lifted = (*told(rule, "the freeze is over"), judged("the freeze is over", "lift", rule=rule))
    assert [(each.text, each.lifted_by.text) for each in task_of(*lifted).lifted_rules] == [
        (rule, "the freeze is over")
    ]
    assert active(*lifted, judged(rule, by="summariser", said=1)) == []
    assert active(*lifted, user(rule)) == [rule]


def test_the_summariser_cannot_lift_a_pinned_rule():
    rule = "Never push to main."
    lift = judged("the freeze is over", "lift", "summariser", rule=rule)
    assert active(user(rule), judged(rule, "pin", "user"), user("the freeze is over"), lift) == [rule]


@given(SESSIONS)
def test_every_rule_is_the_users_own_words(events):
    typed = [event.text for event in events if event.kind == "user" or event.data.typed]
    task = task_of(*events)
    assert task.lifted_rules == []
    for rule in task.rules:
        for quote in (rule, *rule.later):
            assert any(all(part.strip() in text for part in quote.text.rstrip("…").split("[…]")) for text in typed)
