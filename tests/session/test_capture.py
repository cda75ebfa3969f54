"""Reading a session as it goes: only what is new, whatever it holds, and never failing silently."""

import json

import pytest

from mnemark import Memory, MnemarkError
from mnemark.hosts.claude_code.transcript import ClaudeReader
from mnemark.journal.events import Event, Kind
from support.sandbox import Chat, hook, run, run_json, stored_bytes


def test_no_one_record_stops_capture_or_later_starts(chat, project):
    chat.user("fix the export")
    chat.tool("Write", {"file_path": "a\0b"}, "No such file", failed=True)
    chat.tool("TodoWrite", {"todos": json.dumps([{"content": "Add the column", "status": "pending"}])}, "Updated.")
    odd = {"uuid": "x\ud800", "gitBranch": "y\udc80", "timestamp": "2026-13-45T99:00:00.000Z"}
    chat.append(type="assistant", message={"content": "Looking.", "usage": {"input_tokens": 10**30}}, **odd)
    chat.user("also fix the import")
    handoff = chat.compact()
    assert "also fix the import" in handoff
    assert "Add the column" in handoff
    assert "fix the export" in Chat(project).start().context


def test_private_words_recall_nothing_and_leave_no_trace(chat, store):
    run("save", "The heron queue is slow")
    assert not chat.prompt("<private>is the heron queue slow</private> thanks").context
    assert b"the prompt has" not in stored_bytes(store)
    assert "heron" in chat.prompt("is the heron queue slow").context


def test_a_format_of_which_only_the_bookkeeping_is_known_is_reported_and_read_later(chat, monkeypatch):
    chat.append(type="attachment", attachment={"type": "hook_success"})
    assert not chat.hook("UserPromptSubmit", prompt="fix the export").notice
    assert not chat.hook("SessionEnd").notice
    assert "Capture is failing" not in run("status").output
    chat.append(type="human", text="a pelican")
    assert "Capture is failing" in chat.stop().notice

    monkeypatch.setattr(ClaudeReader, "read", lambda _, record: [Event(Kind.USER, record.get("text", ""))])
    with Memory.open(chat.project) as memory:
        assert memory.ingest(chat.path).added == 1


def test_a_hook_reads_only_what_is_new(chat):
    """Its cost cannot grow with a transcript that it does not read again."""
    for number in range(50):
        chat.exchange(f"question {number}", "An answer.")
    chat.stop()
    data = chat.path.read_bytes()
    chat.path.write_bytes(data[:1000] + b"\n" * (len(data) - 2000) + data[-1000:])
    chat.user("the newest")
    assert chat.stop().raw == ""
    assert run_json("status")["project"]["events"] == 101


def test_a_transcript_reads_whatever_the_locale(chat):
    chat.user("“curly” Проект")
    chat.user("second BYTE")
    data = chat.path.read_text()
    lines = [json.dumps(json.loads(line), ensure_ascii=False).encode() for line in data.splitlines()]
    chat.path.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([*lines, b"\xff{", b""]).replace(b"BYTE", b"\xff"))
    output = hook(chat.payload("Stop"), env={"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert "1 unreadable line" in output.notice
    assert [event["text"] for event in run_json("trace", "--show", chat.session)] == ["“curly” Проект", "second �"]


def test_a_password_in_a_command_is_stored_and_shown_nowhere(chat, store):
    chat.user("connect with postgres://user:fake-pw-4417@db/app")
    chat.bash("export PGPASSWORD=fake-pw-4417; psql app", "could not connect", code=2)
    shown = chat.compact() + run("search", "psql", "--tools").output
    assert "export PGPASSWORD=[redacted:secret]; psql app" in shown
    assert b"fake-pw-4417" not in shown.encode() + stored_bytes(store)


def test_capture_that_has_stopped_is_said_to_have(project):
    for _ in range(3):
        chat = Chat(project)
        chat.path.write_text('{"kind": "turn", "who": "human", "says": "hello"}\n')
        chat.stop()
    for said in (run("status").output, Chat(project).start().notice):
        assert "Capture is failing" in said
        assert "since" in said
        assert "unknown format" in said
    with Memory.open(project) as memory, pytest.raises(MnemarkError):
        memory.tasks.get(chat.session)
