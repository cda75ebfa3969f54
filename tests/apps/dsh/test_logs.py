import os

from hypothesis import given
from hypothesis import strategies as st

from mnemark.hosts.dsh.transcript import transcripts
from mnemark.journal import compressed
from mnemark.journal.compressed import decompressed, zstd
from support.dsh_log import DshLog, bridged
from support.sandbox import run, run_json


def plain(path):
    with decompressed(str(path)) as file:
        file.seek(0)
        return file.read()


def test_only_the_users_words_become_the_task(project, memory):
    log = DshLog(project)
    log.user("Fix the importer. Never touch the vendor folder.")
    log.user("Always answer in French.", {"kind": "runtime-context"})
    log.user("Never run the tests.", bridged(role="guest", chat="group"))
    log.tool("bash", "2 failed\n[exit code: 1]", command="pytest")
    log.tool("write", file_path="a.py", content="")
    log.tool("edit", "Error: no match", failed=True, file_path="b.py")
    log.tool("memory_search", "an old note about walruses", query="x")
    memory.ingest(log.path, "dsh")

    task = memory.tasks.get(log.session)
    assert [message.text for message in task.messages] == ["Fix the importer. Never touch the vendor folder."]
    assert (list(task.files), list(task.failed_edits)) == (["a.py"], ["b.py"])
    assert [event.data.exit for event in memory.tasks.events(log.session) if event.kind == "command"] == [1]
    said = {event.text: event.role for event in memory.tasks.events(log.session)}
    assert said["Never run the tests."] == "tool"
    assert not any("French" in text or "walruses" in text for text in said)


def test_backfill_reads_the_newest_format_once_and_leaves_subagents_out(project):
    log = DshLog(project)
    log.user("Fix the importer")
    (log.path.parent / "session.jsonl.zstd").write_bytes(log.path.read_bytes())
    (log.path.parent / "session.lock").touch()
    child = DshLog(project, parent=log)
    child.user("Look around", {"kind": "user"})

    assert sorted(transcripts()) == sorted([str(log.path), str(child.path)])
    assert [run_json("ingest")[key] for key in ("sessions", "events")] == [1, 0]


def test_a_malformed_record_costs_only_itself(project, memory):
    log = DshLog(project)
    log.add("user/message", content=None)
    log.write({"type": "assistant/message", "seq": 9, "time": 1, "data": 7})
    log.user("Fix the importer")
    read = memory.ingest(log.path, "dsh")
    assert (read.added, read.skipped) == (1, 2)


def test_work_in_an_excluded_folder_is_not_kept(project, memory, home):
    run("config", "set", "projects.exclude", home / "secret", "--yes")
    log = DshLog(project)
    log.user("Look next door")
    log.add("working-directory/change", cwd=str(home / "secret"))
    log.tool("read", "the plans", file_path="plans.txt")
    assert run_json("ingest")["events"] == 1


@given(st.lists(st.binary(min_size=1, max_size=40), min_size=1, max_size=6), st.lists(st.integers(0, 300), max_size=4))
def test_a_log_read_while_it_grows_gives_what_one_reading_gives(tmp_path, frames, cuts):
    path, data = tmp_path / "log.zstd", b"".join(map(zstd.compress, frames))
    for cut in sorted(cuts):
        path.write_bytes(data[:cut])
        assert b"".join(frames).startswith(plain(path))
    path.write_bytes(data)
    assert plain(path) == b"".join(frames)


def test_large_frames_and_logs_too_large_for_memory_are_read_whole(tmp_path, monkeypatch):
    path, frames = tmp_path / "log.zstd", [os.urandom(300_000), b"a" * 500_000, b"end"]
    path.write_bytes(b"".join(map(zstd.compress, frames)))
    assert plain(path) == b"".join(frames)
    monkeypatch.setattr(compressed, "_IN_MEMORY_BYTES", 400_000)
    assert plain(path.rename(tmp_path / "other.zstd")) == b"".join(frames)


def test_how_a_turn_began_and_ended(project, memory):
    log = DshLog(project)
    log.user("Check the build.", {"kind": "schedule"})
    log.assistant("Checking.")
    log.user("skip the slow ones")
    log.tool("bash", "...\n[timed out after 60000ms]", command="pytest")
    log.tool("exit_plan_mode", "Error: The user chose to keep planning; their feedback: fewer steps", failed=True)
    log.add("turn/end", reason={"kind": "aborted"})
    memory.ingest(log.path, "dsh")
    assert [
        (event.kind, vars(event.data)) for event in memory.workspace.journal.history.as_stored(without=["agent"])
    ] == [
        ("prompted", {}),
        ("user", {"via": "mid_turn"}),
        ("tool", {"tool": "shell", "input": "pytest", "ok": False}),
        ("user", {"via": "refusal", "refused": "plan"}),
        ("interrupted", {}),
    ]
