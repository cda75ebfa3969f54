"""Each action does what its message says, and no page is a dead end."""

import errno
import html
import json
import os
import re
import sys

import pytest

from mnemark import Memory
from mnemark.journal.deliveries import Delivery, DeliveryKind
from mnemark.store import faults
from mnemark.store.home import Home
from support.sandbox import Chat, run, run_json, write


def words(response):
    return html.unescape(re.sub(r"<[^>]*>", "", response.text))


def test_no_version_that_is_offered_archives_the_note(client, memory):
    memory.save("The limit is 10.", "limit")
    memory.forget("limit")
    memory.restore("limit")
    (offered,) = re.findall(r'"snapshot" value="(\w+)', client.get("/notes?note=limit&view=versions").text)
    assert "Archived" in run("snapshot", "restore", memory.upkeep.snapshots.recent()[0].id).output
    client.post("/notes/revert", data={"note": "limit", "snapshot": offered})
    assert memory.get("limit").status == "active"


def test_a_task_closed_after_resume_is_not_handed_on(client, chat, project):
    chat.user("add a refund button to the order page")
    chat.edit("app/order.py")
    chat.stop()
    client.post("/tasks/resume", data={"session": chat.session})
    client.post("/tasks/close", data={"session": chat.session})
    assert "handed over" not in Chat(project).start().notice
    client.post("/tasks/resume", data={"session": chat.session})
    assert "handed over" in Chat(project).start().notice


@pytest.mark.parametrize("is_announced", [True, False])
def test_two_close_compactions_each_have_their_handoff(chat, is_announced):
    handoffs = []
    for request in ("add a refund button", "now translate the checkout page"):
        chat.exchange(request, "I will.")
        if is_announced:
            chat.hook("PreCompact", trigger="manual")
        handoffs.append(chat.compact())
    chat.stop()
    assert [receipt["handoff"] for receipt in run_json("task", "log", chat.session)] == handoffs


def test_a_handoff_filed_under_the_compaction_before_is_shown_under_its_own(chat, memory):
    chat.user("hello")
    chat.stop()
    for number, text in ((1, "first"), (2, "second")):
        deliveries = memory.workspace.journal.deliveries
        deliveries.add(chat.session, Delivery(DeliveryKind.COMPACTION, compaction=number))
        deliveries.add(chat.session, Delivery(DeliveryKind.HANDOFF, text, compaction=1, cause="compact"))
    assert [receipt["handoff"] for receipt in memory.tasks.receipts(chat.session)] == ["first", "second"]


def test_a_delivery_is_measured_against_the_budget_that_it_had(client, memory, chat):
    memory.save("The limit is 10.", "limit")
    chat.start()
    chat.user("hello")
    chat.stop()
    run("config", "set", "brief.budget", "800")
    assert "of 6,000 bytes" in client.get("/session").text


def test_tidying_an_old_task_does_not_make_it_the_latest(client, memory, project):
    old, new = Chat(project, days_ago=3), Chat(project)
    for chat in (old, new):
        chat.user("add a refund button")
        chat.stop()
    memory.tasks.add_rule("use tabs", old.session)
    client.post("/tasks/rule", data={"session": old.session, "rule": "use tabs", "action": "lift"})
    client.post("/tasks/close", data={"session": old.session})
    assert memory.tasks.session().id == new.session


def test_an_agents_edits_are_reverted_and_the_users_note_stays(client, memory, chat, monkeypatch):
    mine = memory.save("The limit is 10.", "limit").note
    chat.user("raise it")
    chat.stop()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", chat.session)
    with Memory.open(chat.project) as agents:
        for limit in (20, 30):
            agents.update("limit", f"The limit is {limit}.")
    page = client.get("/session").text
    assert "Revert the edit" in page and ">Delete<" not in page
    done = client.post("/session/revert", data={"session": chat.session, "note": mine.id})
    assert (memory.get("limit").status, memory.get("limit").body) == ("active", mine.body)
    client.post("/session/redo", data={"snapshot": re.search(r'"snapshot" value="(\w+)', done.text)[1]})
    assert "30" in memory.get("limit").body
    memory.update("limit", "The limit is 40.")
    assert client.post("/session/revert", data={"session": chat.session, "note": mine.id}).status_code == 400


def test_deleting_an_agents_note_brings_back_the_one_that_it_replaced(client, memory, chat):
    memory.save("The limit is 10.", "limit")
    chat.user("raise it")
    chat.call("memory_save", content="The limit is 20.", name="higher", supersedes=["limit"])
    done = client.post("/session/revert", data={"session": chat.session, "note": memory.get("higher").id})
    assert [note.name for note in memory.notes()] == ["limit"]
    client.post("/session/redo", data={"snapshot": re.search(r'"snapshot" value="(\w+)', done.text)[1]})
    assert [note.name for note in memory.notes()] == ["higher"]


@pytest.mark.parametrize(
    ("host", "file", "change", "reason"),
    [
        ("claude-code", ".claude/settings.json", {"disableAllHooks": True}, "turns the hooks off"),
        ("claude-code", "work/shop/.claude/settings.local.json", {"disableAllHooks": True}, "turns the hooks off"),
        ("claude-code", ".claude/settings.json", {"hooks": {}}, "hooks are not in"),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}, "turns the hooks off"),
        ("gemini", ".gemini/settings.json", {"hooks": {}, "mcpServers": {}}, "hooks are not in"),
    ],
)
def test_health_and_status_agree_that_hooks_cannot_fire(client, home, host, file, change, reason):
    run("setup", host)
    assert all("session and send a message" in text for text in (words(client.get("/health")), run("status").output))
    faults.mark_fired(Home.locate(), host, "Stop" if host == "claude-code" else "AfterAgent")
    path = home / file
    write(path, json.dumps((json.loads(path.read_text()) if path.exists() else {}) | change))
    page = client.get("/health")
    assert all(reason in text and "cannot fire" in text for text in (words(page), run("status").output))
    assert "chip good" not in page.text and not run_json("status")["ok"]


def test_a_hooks_fault_names_its_agent_and_a_next_step(client):
    faults.record(Home.locate(), "claude-code Stop", "OSError", "It broke.")
    for text in (words(client.get("/health")), run("status").output):
        assert "mnemark ingest" in text and "Claude Code" in text


def test_health_and_the_move_work_from_an_excluded_folder(client, project):
    run("config", "set", "projects.exclude", project)
    assert "This folder is excluded" in client.get("/health").text
    assert "The store is now in" in client.post("/settings/move", data={"folder": "~/elsewhere"}).text


def test_an_added_type_is_edited_and_removed_and_its_notes_stay(client, memory):
    client.post("/settings/type", data={"name": "runbook"})
    run("save", "Restart the queue first.", "--type", "runbook")
    edited = client.post("/settings/change", data={"key": "types.runbook.label", "value": "Playbooks"})
    assert 'value="Playbooks"' in edited.text
    assert "types.runbook" not in client.post("/settings/remove-type", data={"name": "runbook"}).text
    assert "Restart the queue" in client.get("/notes?tab=project").text


@pytest.mark.parametrize(("header", "box"), [("allow_secret: true\n", ""), ("", "on")])
def test_the_whole_file_editor_can_allow_a_suspected_secret(client, memory, header, box):
    note = memory.save("The demo has a login.", "login").note
    form = {"note": note.id, "expected": note.checksum, "whole_file": "1"}
    text = "---\nname: login\n{}---\nThe demo's password = hunter2Xk9q\n"
    assert "It is no secret" in client.post("/notes/update", data=form | {"text": text.format("")}).text
    client.post("/notes/update", data=form | {"text": text.format(header), "allow_secret": box})
    assert "hunter2Xk9q" in memory.get("login").body


def test_citations_are_edited(client, memory, project):
    for name in ("a.py", "b.py"):
        write(project / name, "LIMIT = 10\n")
    memory.save("The limit is 10.", "limit", cites=["a.py"])
    for typed, cites in (("b.py\r\n", ["b.py"]), ("", [])):
        note = memory.get("limit")
        form = {"note": note.id, "expected": note.checksum, "text": note.body, "cites": typed}
        client.post("/notes/update", data=form)
        assert memory.get("limit").list_of("cites") == cites


@pytest.mark.posix
@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is xdg-open")
def test_show_in_folder_starts_the_file_manager_or_says_that_there_is_none(client, memory, home, monkeypatch):
    path = memory.save("The limit is 10.", "limit").path
    monkeypatch.setenv("PATH", str(home / "bin"))
    assert "No file manager" in client.post("/notes/reveal", data={"note": "limit"}).text
    os.mkfifo(told := home / "told")
    write(home / "bin/xdg-open", f'#!/bin/sh\nprintf %s "$1" > "{told}"\n')
    (home / "bin/xdg-open").chmod(0o755)
    assert "Shown in the file manager" in client.post("/notes/reveal", data={"note": "limit"}).text
    assert told.read_text() == os.path.dirname(path)


@pytest.mark.parametrize("trouble", ["unwritable", "full"])
def test_a_move_that_cannot_be_written_says_why_and_changes_nothing(client, store, home, monkeypatch, trouble):
    def no_room(source, target):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(target))

    client.post("/notes/create", data={"text": "The queue holds 40 jobs.", "name": "queue"})
    target = home / "disk/store"
    if trouble == "full":
        monkeypatch.setattr("mnemark.store.verified_copy.copy_file", no_room)
    else:
        write(home / "disk", "a file, so that not even root can make a folder in it")
    failed = client.post("/settings/move", data={"folder": str(target)})
    assert failed.status_code == 503 and "permissions and the free space" in failed.text
    assert not target.exists() and not (store / "move.json").exists()
    assert "queue" in client.get("/notes").text


def test_a_ruling_is_undone_after_its_loser_was_restored(client, memory):
    memory.save("The timeout is 30 seconds.", "old")
    memory.save("The timeout is 60 seconds.", "new")
    inbox = memory.upkeep.inbox
    ruling = inbox.resolve(inbox.items()[0].id, "keep-right")
    memory.restore("old")
    assert "back in the inbox" in client.post("/inbox/undo", data={"ruling": ruling.id}).text
    assert [{note.name for note in item.notes} for item in inbox.items()] == [{"old", "new"}]
    assert inbox.resolutions() == []


def test_a_rule_becomes_a_note_once(client, memory, chat):
    chat.user("Always use tabs in Makefiles.")
    chat.stop()
    form = {"session": chat.session, "rule": "Always use tabs in Makefiles.", "action": "keep"}
    assert "In force in" in client.post("/tasks/rule", data=form).text
    assert "Nothing changed" in client.post("/tasks/rule", data=form).text
    assert len(memory.notes(types=["feedback"])) == 1
