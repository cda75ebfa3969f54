"""A session that ran under MNEMARK_OFF or during a pause stays out of memory."""

import json
import shutil
import time

import pytest

from mnemark.core.clock import stamp
from support.sandbox import Chat, call_tool, run, run_json, stored_bytes, write

SECRET = "the takeover of Brightwater closes in March"
FACT = "Invoices are numbered per customer"


@pytest.fixture(params=["variable", "pause"])
def switch(request, monkeypatch, project):
    """Call it with whether memory is off."""
    run("save", FACT, "--type", "feedback")

    def turn(is_off):
        if request.param == "pause":
            run("pause" if is_off else "unpause")
        else:
            monkeypatch.setenv("MNEMARK_OFF", "1" if is_off else "0")

    return turn


def test_it_is_given_nothing_and_no_later_read_brings_it_in(switch, chat, project, store):
    switch(True)
    assert not chat.start().context
    chat.exchange(SECRET, "Noted.")
    chat.stop()
    switch(False)
    assert not chat.hook("SessionStart", source="resume").context
    chat.exchange(f"again: {SECRET}", "Noted.")
    chat.stop()
    fork = Chat(project)
    fork.path.write_text(chat.path.read_text().replace(chat.session, fork.session))
    fork.stop()
    run("setup", "claude-code")
    run("ingest", chat.path)
    shutil.rmtree(store / "journal")
    assert run_json("ingest")["excluded"] == 2
    assert FACT in Chat(project).start().context
    assert b"Brightwater" not in stored_bytes(store)


def test_its_tools_and_its_shell_neither_read_nor_write(switch, chat, project, store, monkeypatch):
    switch(True)
    chat.start()
    assert chat.call("memory_search", query="invoices").count("[memory-off]") == 1
    switch(False)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "the session before a /clear")
    assert "[memory-off]" in chat.call("memory_save", content=SECRET)
    assert "[memory-off]" in call_tool(project, "memory_search", {"query": "invoices"}, {"threadId": chat.session})
    assert FACT in Chat(project).call("memory_search", query="invoices")
    assert "memory off" in run("save", SECRET, code=1, env={"CLAUDE_CODE_SESSION_ID": chat.session}).output
    assert b"Brightwater" not in stored_bytes(store)


def test_a_pause_in_mid_session_keeps_the_start_and_drops_the_rest(chat, project, store):
    idle = Chat(project)
    for each in (chat, idle):
        each.exchange("add a currency column", "Added.")
        each.stop()
    assert "session that is open now" in run("pause").output
    assert "Paused since" in run("status").output
    assert "paused" in Chat(project).start().notice
    chat.prompt(SECRET)
    run("unpause")
    idle.exchange("now round to whole cents", "Done.")
    idle.stop()
    Chat(project).start()
    assert run_json("status")["paused_since"] is None
    assert "currency column" in run("trace", "--show", chat.session).output
    assert b"whole cents" in stored_bytes(store)
    assert b"Brightwater" not in stored_bytes(store)


def test_a_pause_covers_a_host_whose_hooks_never_ran(project, store):
    day = 86_400
    pause = {"start": stamp(time.time() - 3 * day), "end": stamp(time.time() - day)}
    write(store / "state/pauses.json", json.dumps([pause]))
    Chat(project, days_ago=2).exchange(SECRET, "Noted.")
    Chat(project).exchange("add a currency column", "Added.")
    assert run_json("ingest")["sessions"] == 1
    assert b"Brightwater" not in stored_bytes(store)


def test_only_the_user_unpauses_and_both_commands_can_be_repeated(project):
    agent = {"CLAUDE_CODE_SESSION_ID": "s1"}
    assert [run_json("pause", env=agent)["changed"], run_json("pause")["changed"]] == [True, False]
    run("unpause", code=1, env=agent)
    assert [run_json("unpause")["changed"], run_json("unpause")["changed"]] == [True, False]


def test_an_unreadable_record_of_pauses_keeps_memory_off_and_says_so(chat, store):
    write(store / "state/pauses.json", "[{")
    chat.exchange(SECRET, "Noted.")
    assert "pauses.json" in chat.stop().notice
    assert b"Brightwater" not in stored_bytes(store)
