"""Floors under the rule finder. The data is model-written and model-labelled, and was used in tuning."""

import runpy
from pathlib import Path

import pytest

from mnemark.journal.events import Event
from mnemark.task.fold import fold, settled
from mnemark.task.model import Task

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "handoff.py"
FLOORS = {
    "request_live": 0.95,
    "rules_in_text": 0.95,
    "rule_recall": 0.8,
    "rule_precision": 0.7,
    "lifted_dropped": 0.8,
    "details_in_text": 0.9,
}


def user(text):
    return Event("user", text)


def agent(text):
    return Event("agent", text, {"final": True})


def edit():
    return Event("edit", "", {"path": "app.py", "ok": True})


def task_of(*events):
    for seq, event in enumerate(events, 1):
        event.seq, event.at = seq, "2026-11-02T10:00:00Z"
    return settled(fold(Task(), events))


def active_after(*messages):
    task = task_of(*(event for text in messages for event in (user(text), agent("Understood."))))
    return [rule["text"] for rule in task.rules_with("active")]


def test_whole_sessions_meet_the_floors():
    figures = runpy.run_path(str(BENCHMARK))["score"]()
    assert {name: figures[name] for name, floor in FLOORS.items() if figures[name] < floor} == {}
    assert figures["mean_bytes"] <= 4500


@pytest.mark.parametrize(
    "rule",
    [
        "From now on never push directly to main.",
        "Never push to main.",
        "always use type hints",
        "All timestamps are always UTC.",
        "Don't use mocks in tests.",
        "Do not edit vendor/.",
        "Please don't commit without asking.",
        "Remember to always run the linter.",
        "Make sure to never log tokens.",
        "We use conventional commits.",
        "Only edit files in src/.",
        "Prefer async/await over callbacks.",
        "IMPORTANT: do not delete any files",
        "以后不要直接推 main",
        "记住，永远不要删除数据库",
        "提交信息必须用英文",
    ],
)
def test_a_plain_rule_is_active_however_the_agent_takes_it(rule):
    for after in ((), (agent("Understood."),), (edit(), agent("I updated the handler, and all 14 tests pass."))):
        assert [each["text"] for each in task_of(user(rule), *after).rules_with("active")] == [rule]


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("it always crashes on startup", "The config was missing. Fixed."),
        ("Never works on Safari", "Added the missing polyfill."),
        ("why does it never return?", "It waits on a lock that it holds."),
        ("don't forget to update the readme", "Updated."),
        ("I don't understand this error", "The port is already in use."),
        ("Never mind.", "Okay."),
        ("这个总是报错", "少了判空，已修复。"),
        ("禁止访问的页面显示错了", "已修复。"),
    ],
)
def test_cue_words_alone_make_no_rule(message, reply):
    assert task_of(user(message), agent(reply)).rules_with("active") == []


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (("Always use npm.", "Always use pnpm."), ["Always use pnpm."]),
        (("Always write tests.", "Always write docs."), ["Always write tests.", "Always write docs."]),
        (("Keep answers short.", "Keep answers short!"), ["Keep answers short."]),
        (("Never push to main.", "did you push to main?"), ["Never push to main."]),
        (("Never push to main.", "Never push to release.", "you can push to release now"), ["Never push to main."]),
        (("Don't touch auth.py for now.", "Don't touch db.py.", "you can edit auth.py now"), ["Don't touch db.py."]),
        (("Don't commit and don't push.", "you can commit now"), ["and don't push"]),
        (("Leave the CSS alone for now, Mia is restyling it.", "Mia is done restyling, you can change it"), []),
        (("不要提交，注释用英文", "以后可以提交了"), ["注释用英文"]),
    ],
)
def test_a_message_ends_only_the_rule_that_it_is_about(messages, expected):
    assert active_after(*messages) == expected


@pytest.mark.parametrize("lead", ["Some context:", "About commit messages:", "几点说明："])
def test_the_users_own_list_is_not_taken_for_a_paste(lead):
    assert "Never push to main." in active_after(f"{lead}\n- Never push to main.")


def test_a_rule_given_in_passing_does_not_replace_the_request():
    working = (user("add rate limiting to the login route"), edit(), agent("The limiter is in. Next I'll add tests."))
    task = task_of(*working, user("write the docstrings in numpy style"), agent("Understood, I will from now on."))
    assert task.request["text"] == working[0].text


@pytest.mark.parametrize(
    "report",
    ["The flag was ignored. I've added it and still need to run the simulation.", "查询写好了，还没接推送。"],
)
def test_a_report_of_progress_leaves_the_request_live(report):
    assert task_of(user("fix the slot scorer"), edit(), agent(report)).request


def test_a_request_that_got_no_reply_does_not_swallow_later_ones():
    aside = (user("what does exit 137 mean"), agent("The process was killed."))
    later = "add a page for the autumn fair with opening times and a map"
    assert task_of(user("remove the old banner"), edit(), *aside, user(later)).request["text"] == later
