"""A handoff made before a long session is all read and folded says so."""

import pytest

from mnemark.hosts.claude_code import hooks
from mnemark.session.dispatch import handle
from mnemark.store.home import Home
from support.sandbox import run

RULE = "Never edit the vendored code."
WARNING = "not read yet"


def handoff_with_no_time_left(chat):
    signal = hooks.parse(chat.payload("SessionStart", source="compact"))
    signal.deadline = -60
    return handle(Home.locate(), signal).context


@pytest.mark.parametrize("command", ["show", "show {short_id}", "resume"])
@pytest.mark.parametrize(("jobs", "output"), [(400, "ok"), (260, "x" * 50_000)], ids=["unfolded", "unread"])
def test_a_partial_handoff_warns_until_the_work_is_finished(chat, monkeypatch, jobs, output, command):
    if output != "ok":
        monkeypatch.setattr("mnemark.session.capture._SECONDS_FOR_FOLDING", float("inf"))
    chat.exchange("hello", "Hello.")
    chat.exchange(RULE, "Understood.")
    for number in range(jobs):
        chat.bash(f"job {number}", output)
    chat.user("now fix the newest thing")
    partial = handoff_with_no_time_left(chat)
    assert "now fix the newest thing" in partial
    assert RULE not in partial
    assert WARNING in partial
    assert RULE in run("task", *command.format(short_id=chat.session[:8]).split()).output
    chat.exchange("and the next thing", "Looking.")  # late again, but too little to skip any
    whole = handoff_with_no_time_left(chat)
    assert RULE in whole
    assert WARNING not in whole
