from datetime import date, timedelta

import pytest

from support.dsh_log import DshLog
from support.sandbox import run


def line_about(name, brief):
    return next((line for line in brief.splitlines() if line.startswith(f"- {name}.md")), "")


def test_it_is_off_until_asked_for(project):
    log = DshLog(project)
    assert "`upcoming`" not in log.prompt("hello")
    assert not log.call("memory_save", type="moment", content="We watched the eclipse").startswith("[created]")


@pytest.mark.parametrize(("language", "rule"), [("en", "Never invent"), ("zh", "绝不编造")])
def test_a_running_conversation_is_given_the_rules_when_it_is_turned_on(project, language, rule):
    log = DshLog(project)
    log.prompt("hello")
    run("config", "set", "modes.companion", "true")
    run("config", "set", "language", language)
    assert rule in log.prompt("hello again")


def test_an_appointment_is_shown_before_and_after_its_day_until_a_moment_replaces_it(project):
    run("config", "set", "modes.companion", "true")
    log, today = DshLog(project), date.today()
    log.prompt("hello")
    log.call("memory_save", type="self", name="nickname", content="They call me Pebble")
    log.call("memory_save", type="upcoming", name="exam", content=f"Driving test on {today - timedelta(2)}")
    log.call("memory_save", type="upcoming", name="trip", content=f"Flight to Oslo on {today + timedelta(9)}")

    brief = DshLog(project).prompt("good morning")
    assert "Pebble" in line_about("nickname", brief)
    assert "passed 2 days ago" in line_about("exam", brief) and "in 9 days" in line_about("trip", brief)

    log.call("memory_save", type="moment", name="licence", content="They got their licence", supersedes=["exam"])
    brief = DshLog(project).prompt("good evening")
    assert line_about("licence", brief) and not line_about("exam", brief)
