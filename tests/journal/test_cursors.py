import json
import sqlite3
import time
from contextlib import closing

import pytest

from mnemark import Memory, hosts
from mnemark.core.clock import stamp
from mnemark.features.export.journal_lines import JournalImport, exported_sessions, records_of
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.transcript_file import TranscriptFile
from support.sandbox import new_repository

CLAUDE = hosts.transcripts("claude-code")


def stored(memory, chat):
    journal = memory.workspace.journal
    return [(event.kind, event.text) for event in journal.history.of_session(journal.session(chat.session).id)]


def say_mid_turn(chat, text):
    chat.append(type="queue-operation", operation="enqueue", content=text)
    chat.append(type="queue-operation", operation="remove")


@pytest.fixture
def as_first_release(memory, chat):
    """Read a transcript, then leave the journal as the first reader would have."""

    def read():
        journal = memory.workspace.journal
        memory.ingest(chat.path)
        journal._db.execute("DELETE FROM events WHERE key GLOB 'queued-*' OR kind='interrupted'")
        journal._db.execute("UPDATE events SET kind='user' WHERE kind='prompted'")
        cursor = journal.transcripts.cursor(str(chat.path))
        old = {key: cursor[key] for key in ("base", "reached", "seam", "facts", "recognised")}
        journal.transcripts.amend_cursor(str(chat.path), {**old, "unread": [[cursor["reached"], None]]})
        return journal

    return read


def test_what_an_earlier_reader_stored_is_corrected_once(memory, chat, as_first_release):
    chat.user("tidy the kiln module")
    chat.tool("CronCreate", {"prompt": "check the build"}, "Scheduled.")
    chat.assistant("Scheduled.")
    chat.append(type="user", message={"content": "check the build"})
    say_mid_turn(chat, "keep the cone table")
    journal = as_first_release()
    journal.record(journal.session(chat.session), Event(Kind.CHECKPOINT, "noted the cone table", EventData(title="")))
    chat.append(type="user", message={"content": "[Request interrupted by user]"}, timestamp=stamp(time.time() + 60))

    CLAUDE.ingest(memory.workspace.journal, str(chat.path), deadline=time.monotonic())
    assert stored(memory, chat)[3:] == [
        *(("user", "check the build"), ("checkpoint", "noted the cone table"), ("interrupted", "")),
    ]
    assert memory.search("cone table", source="history").total == 2
    assert stored(memory, chat)[3:] == [
        *(("prompted", "check the build"), ("user", "keep the cone table")),
        *(("checkpoint", "noted the cone table"), ("interrupted", "")),
    ]
    journal._db.execute("DELETE FROM events WHERE key GLOB 'queued-*'")
    assert memory.ingest(chat.path).added == 0


def test_reading_again_brings_back_nothing_purged_skipped_or_dropped(memory, chat, as_first_release):
    chat.exchange("from before the install", "Yes.")
    CLAUDE.ingest(memory.workspace.journal, str(chat.path), skip_existing=True)
    chat.user("the word is quokka")
    say_mid_turn(chat, "and the other is wombat")
    journal = as_first_release()
    journal._db.execute("UPDATE events SET text=replace(text, 'quokka', '[purged]')")
    journal.purged.add("string", "wombat")
    memory.ingest(chat.path)
    assert [text for _, text in stored(memory, chat)] == ["the word is [purged]", "and the other is [purged]"]

    as_first_release().drop_session(journal.session(chat.session))
    memory.ingest(chat.path)
    assert journal.session(chat.session) is None


def test_nothing_is_read_twice_while_a_call_waits_or_a_line_is_unfinished(memory, chat, monkeypatch):
    chat.user("build it")
    call = {"type": "tool_use", "id": "slow", "name": "Bash", "input": {"command": "make"}}
    chat.append(type="assistant", message={"content": [call]})
    chat.bash("cat big", "x" * 100_000)
    memory.ingest(chat.path)
    starts, lines_from, size = [], TranscriptFile.lines_from, chat.path.stat().st_size
    monkeypatch.setattr(TranscriptFile, "lines_from", lambda file, at: starts.append(at) or lines_from(file, at))
    result = {"type": "tool_result", "tool_use_id": "slow", "content": "built"}
    chat.append(type="user", message={"content": [result]})
    with chat.path.open("a") as file:
        file.write('{"type": "user", "mess')
    for _ in range(2):
        memory.ingest(chat.path)
    assert starts == [size]
    assert stored(memory, chat)[-1] == ("command", "built")


def test_what_is_not_stored_yet_can_be_read_while_the_journal_is_locked(memory, chat):
    chat.exchange("first", "One.")
    assert [e.text for e in CLAUDE.read_unstored(memory.workspace.journal, str(chat.path), chat.session)] == [
        "first",
        "One.",
    ]
    memory.ingest(chat.path)
    chat.path.write_bytes(chat.path.read_bytes() * 2)
    chat.user("second <private>hush</private>")
    chat.edit("a.py")
    with closing(sqlite3.connect(memory.workspace.journal_path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        unstored = CLAUDE.read_unstored(memory.workspace.journal, str(chat.path), chat.session, time.monotonic() + 5)
    assert len(stored(memory, chat)) == 2
    memory.ingest(chat.path)
    added = list(memory.workspace.journal.history.as_stored())[2:]
    assert len(added) == 2
    assert [(e.key, e.position, e.text, vars(e.data)) for e in unstored] == [
        (e.key, e.position, e.text, vars(e.data)) for e in added
    ]


def test_a_secret_is_redacted_before_a_notice_is_shortened(memory, chat):
    token = "ghp_" + "a1B2c3" * 6
    chat.append(type="user", isMeta=True, message={"content": f"{'x ' * 140}{token}"})
    chat.tool("Bash", {"command": f"{'x ' * 48}{token}"}, "The user doesn't want to proceed.", failed=True)
    memory.ingest(chat.path)
    events = list(memory.workspace.journal.history.as_stored())
    assert [event.kind for event in events] == ["prompted", "interrupted"]
    assert "a1B2c3" not in str([event.as_dict() for event in events])


def test_interruptions_and_program_prompts_survive_an_export(memory, chat, tmp_path):
    chat.append(type="user", isMeta=True, message={"content": "Stop hook feedback:\nrun the linter"})
    chat.append(type="user", message={"content": "[Request interrupted by user]"})
    memory.ingest(chat.path)
    journal = memory.workspace.journal
    lines = [json.dumps(each).encode() for each in records_of(journal, exported_sessions(journal))]
    with Memory.open(new_repository(tmp_path / "elsewhere")) as other:
        JournalImport(other.workspace, False, lambda _, why: pytest.fail(why)).read(lines)
        assert stored(other, chat) == [("prompted", "Stop hook feedback:\nrun the linter"), ("interrupted", "")]
