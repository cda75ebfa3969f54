import itertools
import json
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from mnemark import hosts
from support.real_hosts import installed
from support.sandbox import ROOT, call_tool, hook, new_repository, run, run_json

REQUEST = 'Make the "refund" webhook idempotent on event id.'
SCHEMA = """
CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, time_created INTEGER);
CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data TEXT);
"""


class Store:
    """The columns of OpenCode 1.19's database that are read."""

    def __init__(self, db, path, project):
        self.db, self.path, self.project = db, path, project
        self.clock = itertools.count(int(time.time() * 1000) - 60_000)

    def session(self, name, parent=None, folder=None):
        self.db.execute("INSERT INTO session VALUES (?, ?, ?, 0)", (name, parent, str(folder or self.project)))

    def message(self, session, role, *parts, at=None, finished=True, **more):
        """Pass the `at` that it returns to write the same message again."""
        at = at or next(self.clock)
        data = {"role": role, "time": {"created": at, "completed": at if finished else None}, **more}
        self.db.execute("REPLACE INTO message VALUES (?, ?, ?, ?)", (f"msg_{at}", session, at, json.dumps(data)))
        for number, part in enumerate(parts):
            self.db.execute("REPLACE INTO part VALUES (?, ?, ?)", (f"prt_{at}{number}", f"msg_{at}", json.dumps(part)))
        return at

    def hook(self, session, event, **fields):
        return hook({"hook_event_name": event, "session_id": session, "cwd": str(self.project), **fields}, "opencode")


def text(words, **more):
    return {"type": "text", "text": words, **more}


def tool(name, arguments, status="completed", **state):
    return {"type": "tool", "tool": name, "state": {"status": status, "input": arguments, **state}}


@pytest.fixture
def opencode(home, project):
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript("PRAGMA synchronous=OFF;" + SCHEMA)
        store = Store(db, path, project)
        store.session("ses_a")
        store.message("ses_a", "user", text(json.dumps(REQUEST)), text("Injected", synthetic=True))
        yield store


def events_in(memory, store):
    memory.ingest(store.path, host="opencode")
    return [(event.kind, event.text, vars(event.data)) for event in memory.tasks.events("ses_a")]


def test_a_message_is_read_as_its_parts_settle(opencode, memory):
    running = tool("bash", {"command": "pytest"}, "running")
    at = opencode.message("ses_a", "assistant", text("Test"), finished=False)
    assert events_in(memory, opencode) == [("user", REQUEST, {})]
    opencode.message("ses_a", "assistant", text("Testing."), running, at=at, finished=False)
    assert events_in(memory, opencode)[1:] == [("agent", "Testing.", {})]

    failed = tool("bash", {"command": "pytest"}, output="1 failed", metadata={"exit": 1})
    patch = tool("apply_patch", {"patchText": "*** Begin Patch\n*** Add File: a.py\n*** Update File: b.py\n"})
    opencode.message("ses_a", "assistant", text("Testing."), failed, patch, tool("mnemark_memory_get", {}), at=at)
    opencode.message("ses_a", "user", {"type": "compaction", "auto": True})
    opencode.message("ses_a", "assistant", summary=True, error={"name": "APIError"})
    opencode.message("ses_a", "user", {"type": "compaction", "auto": False})
    opencode.message("ses_a", "assistant", text("So far.\n\n<mnemark>\nHandoff\n</mnemark>"), summary=True)
    opencode.message("ses_a", "assistant", text("Done."), tokens={"input": 5, "output": 1, "cache": {"read": 10}})
    assert events_in(memory, opencode)[2:] == [
        ("command", "1 failed", {"command": "pytest", "ok": False, "exit": 1}),
        ("edit", "", {"path": "a.py", "ok": True}),
        ("edit", "", {"path": "b.py", "ok": True}),
        ("compaction", "", {"trigger": "manual", "tokens": 0}),
        ("summary", "So far.", {}),
        ("agent", "Done.", {"final": True}),
    ]
    assert memory.tasks.session("ses_a").tokens == 16


def test_a_long_session_is_read_whole_and_a_broken_message_costs_only_itself(opencode, memory):
    for number in range(450):
        opencode.message("ses_a", "assistant", text(f"Reply {number}"))
    opencode.db.execute("UPDATE part SET data='{' WHERE data LIKE '%Reply 449%'")
    first, second = (memory.ingest(opencode.path, host="opencode") for _ in range(2))
    assert [(read.added, read.skipped) for read in (first, second)] == [(450, 1), (0, 0)]


def test_an_export_gives_the_same_events_as_the_database(opencode, memory, home):
    message_id, data = opencode.db.execute("SELECT id, data FROM message").fetchone()
    message = {"info": {**json.loads(data), "id": message_id}, "parts": [text(json.dumps(REQUEST), id="prt_1")]}
    (export := home / "export.json").write_text(json.dumps({"info": {"id": "ses_a"}, "messages": [message]}), "utf-16")
    assert memory.ingest(export, host="opencode").added == 1
    assert events_in(memory, opencode) == [("user", REQUEST, {})]
    export.write_text("[]")
    assert "transcript-unknown" in run("ingest", "--host", "opencode", export, code=1).output


def test_setup_reads_each_session_into_its_own_project(opencode, home):
    blog = new_repository(home / "work/blog")
    opencode.session("ses_b", folder=blog)
    opencode.message("ses_b", "user", text("Add a feed."))
    opencode.session("ses_c", parent="ses_a")
    opencode.message("ses_c", "user", text("You are a subagent."))
    history = run_json("setup", "opencode")["history"]
    assert (history["sessions"], history["projects"], history["events"]) == (2, 2, 2)
    assert run_json("-C", blog, "task", "show")["request"]["text"] == "Add a feed."


def test_history_that_was_declined_is_not_read_later(opencode, memory):
    run("setup", "opencode", "--no-history")
    opencode.message("ses_a", "user", text("Add a feed."))
    assert events_in(memory, opencode) == [("user", "Add a feed.", {})]


def test_sessions_that_share_a_server_and_a_call_id_do_not_mix(opencode, project):
    opencode.session("ses_b")
    opencode.message("ses_b", "user", text("Add a feed."))
    opencode.session("ses_c", parent="ses_b")
    calls = {}
    for session in ("ses_a", "ses_b", "ses_c"):
        opencode.hook(session, "SessionStart", source="resume")
        calls[session] = opencode.hook(session, "PreToolUse", tool_name="mnemark_task_update", tool_use_id="call_0")

    def call(session, **arguments):
        return call_tool(project, "task_update", arguments | calls[session].json["arguments"], host="opencode")

    assert "webhook" in call("ses_a")
    assert "Add a feed." in call("ses_b")
    assert "Add a feed." in call("ses_c")
    assert "[subagent-readonly]" in call("ses_c", step="Write it")


def test_a_manual_compaction_is_served_once_with_its_summary(opencode):
    opencode.message("ses_a", "assistant", text("I'll start."))
    opencode.message("ses_a", "user", {"type": "compaction", "auto": False})
    opencode.hook("ses_a", "PreCompact")
    at = opencode.message("ses_a", "assistant", summary=True, finished=False)
    handoff = opencode.hook("ses_a", "SessionStart", source="compact").json["context"]
    assert REQUEST in handoff
    opencode.message("ses_a", "assistant", text(f"So far.\n\n{handoff}"), at=at, summary=True)
    assert "Handoff" not in opencode.hook("ses_a", "SessionStart", source="resume").raw
    assert [(r["trigger"], r["delivered"]) for r in run_json("task", "log", "ses_a")] == [("manual", True)]


def test_a_database_that_cannot_be_read_is_reported_and_the_brief_still_comes(opencode, memory):
    memory.save("Answer in British English.", type="feedback")
    opencode.db.execute("DROP TABLE session")
    answer = opencode.hook("ses_a", "SessionStart", source="resume").json
    assert "British English" in answer["context"]
    assert "cannot be read as OpenCode's database" in answer["notice"]
    assert "no such table" in run_json("ingest")["unreadable"][0]


def test_the_entry_stays_in_the_settings_file_that_setup_chose(home):
    folder = home / ".config/opencode"
    folder.mkdir(parents=True)
    (folder / "opencode.jsonc").write_text(before := '{\n  // mine\n  "theme": "dark",\n}\n')
    run("setup", "opencode")
    (folder / "opencode.json").write_text("{}")
    assert run_json("setup", "opencode")["changes"] == []
    run("uninstall")
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "opencode.jsonc": before,
        "opencode.json": "{}",
    }


@pytest.mark.host
def test_without_python_the_plugin_says_so_once_and_changes_nothing(home):
    source = ROOT / "src/mnemark/hosts/opencode/plugin.js"
    (home / "plugin.mjs").write_bytes(source.read_bytes())
    program = """
        import { Mnemark } from './plugin.mjs'
        const hooks = await Mnemark({ directory: '.' }), call = { sessionID: 's', tool: 'write', callID: 'c' }
        const parts = [{ id: 'p', type: 'text', text: 'Hello' }], result = { output: 'Wrote' }
        await hooks['chat.message'](call, { message: { id: 'm' }, parts })
        await hooks['tool.execute.before'](call, { args: {} })
        await hooks['tool.execute.after'](call, result)
        await hooks.event({ event: { type: 'session.idle', properties: call } })
        console.log(parts.length, result.output)
    """
    command = [installed("node/bin/node"), "--input-type=module", "-e", program]
    done = subprocess.run(command, env={"PATH": str(home)}, capture_output=True, text=True, timeout=60)
    assert done.stdout == "1 Wrote\n"
    assert done.stderr.count("mnemark is off") == 1


def test_what_was_undone_leaves_the_task_each_time(opencode, memory):
    opencode.message("ses_a", "assistant", text("I'll start with the table."))
    for _ in range(2):
        first = opencode.message("ses_a", "user", text("now add a test for the Rust importer. Never use the ORM."))
        opencode.message("ses_a", "assistant", tool("write", {"filePath": "importer.rs"}))
        events_in(memory, opencode)
        assert list(memory.tasks.get("ses_a").files) == ["importer.rs"]
        opencode.db.execute("DELETE FROM message WHERE time_created >= ?", (first,))
        opencode.message("ses_a", "user", text("go on"))
        events_in(memory, opencode)
        task = memory.tasks.get("ses_a")
        assert ({message.text for message in task.messages}, task.files) == ({REQUEST, "go on"}, {})


def test_answers_and_feedback_on_a_refused_call_are_the_users(opencode, memory):
    questions = [{"question": "Which queues?", "options": [{"label": "SQS"}, {"label": "Kafka"}]}]
    refusal = "The user rejected permission to use this specific tool call with the following feedback: use uv"
    asked = tool("question", {"questions": questions}, metadata={"answers": [["SQS", "Kafka"]]})
    opencode.message("ses_a", "assistant", asked, tool("bash", {"command": "pip install x"}, "error", error=refusal))
    assert events_in(memory, opencode)[1:] == [
        ("answer", "SQS, Kafka", {"question": "Which queues?", "typed": False}),
        ("user", "use uv", {"via": "refusal", "refused": "bash: pip install x"}),
    ]


def test_the_users_command_and_a_stopped_turn(opencode, memory):
    opencode.message("ses_a", "user", text("The following tool was executed by the user", synthetic=True))
    opencode.message("ses_a", "assistant", tool("bash", {"command": "ls"}, output="a.py"))
    aborted = tool("bash", {"command": "pytest"}, "error", error="Tool execution aborted")
    opencode.message("ses_a", "assistant", aborted, error={"name": "MessageAbortedError"})
    opencode.message("ses_a", "assistant", text("Half"), error={"name": "APIError", "data": {"message": "Overloaded"}})
    unstored = hosts.transcripts("opencode").read_unstored(memory.workspace.journal, str(opencode.path / "ses_a"))
    assert [(event.kind, event.text, vars(event.data)) for event in unstored] == events_in(memory, opencode)
    assert events_in(memory, opencode)[1:] == [
        ("command", "a.py", {"command": "ls", "ok": True, "exit": None, "user_ran": True}),
        ("tool", "Tool execution aborted", {"tool": "shell", "input": "pytest", "ok": False}),
        ("interrupted", "", {}),
        ("agent", "Half", {}),
        ("interrupted", "Overloaded", {"error": True}),
    ]


def test_what_an_earlier_reader_stored_is_corrected(opencode, memory):
    opencode.message("ses_a", "assistant", text("Half"), error={"name": "MessageAbortedError"})
    current, journal, path = events_in(memory, opencode), memory.workspace.journal, str(opencode.path / "ses_a")
    journal._db.execute("DELETE FROM events WHERE kind='interrupted'")
    journal._db.execute("UPDATE events SET text='A skill. ' || text WHERE kind='user'")
    journal.transcripts.amend_cursor(path, {key: journal.transcripts.cursor(path)[key] for key in ("settled", "seen")})
    assert events_in(memory, opencode) == current
