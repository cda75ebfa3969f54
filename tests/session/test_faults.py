"""Whatever is wrong, a hook exits 0 with nothing on stderr (`hook` checks both), and `status` shows the fault."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark import hosts
from mnemark.session.dispatch import handle
from mnemark.store.home import Home
from support.sandbox import HookOutput, hook, new_repository, run, run_json, write

EVENTS = {
    "SessionStart": {"source": "compact"},
    "UserPromptSubmit": {"prompt": "what about the pelican queue"},
    "PreToolUse": {"tool_name": "Edit", "tool_input": {"file_path": "a.py"}},
    "PostToolUse": {"tool_name": "Bash", "tool_input": {"command": "ls"}},
    "PreCompact": {"trigger": "auto"},
    "PostCompact": {"compact_summary": "x"},
    "SubagentStart": {"agent_id": "a"},
    "Stop": {},
}


@pytest.fixture
def used(chat):
    """A store with a note, a session and every cache."""
    run("save", "The pelican queue is durable")
    chat.user("fix the export")
    chat.stop()
    run("search", "export")
    chat.edit("export.py")
    return chat


def fire_all(chat):
    outputs = [chat.hook(event, **fields) for event, fields in EVENTS.items()]
    assert not any("decision" in output.raw.lower() for output in outputs)
    return outputs


def fault_codes():
    return [fault["code"] for fault in run_json("status")["faults"]]


def damage(path, how):
    data = path.read_bytes()
    path.write_bytes(
        {"header": b"junk" * 2000, "pages": data[:4096] + b"\xa5" * len(data[4096:]), "cut": data[:5000]}[how]
    )


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"\xff\xfe", b"[" * 100_000])
def test_input_that_is_no_payload_is_logged(project, data):
    assert hook(data).raw == ""
    assert fault_codes() == ["payload-invalid"]


def test_an_unknown_host_or_event_says_nothing(chat):
    assert hook(chat.payload("Stop"), "nobody").raw == hook(chat.payload("SomethingNew")).raw == ""
    assert fault_codes() == ["unknown-host"]


ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["", "x", "\0", "\ud800", "/", "/dev/null", "a" * 5000, "compact"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["file_path", "command", "context_window_size"]), inner)
    ),
    max_leaves=3,
)
FIELDS = [
    "session_id",
    "transcript_path",
    "cwd",
    "prompt",
    "tool_input",
    "tool_name",
    "tool_use_id",
    "source",
    "context_window",
]


@given(
    st.sampled_from(["claude-code", "codex"]),
    st.sampled_from(list(EVENTS)),
    st.dictionaries(st.sampled_from(FIELDS), ANYTHING),
)
def test_any_payload_gets_an_answer_that_the_host_can_read(chat, host, event, fields):
    adapter = hosts.hooks(host)
    if signal := adapter.parse({**chat.payload(event, **EVENTS[event]), **fields}):
        signal.cwd = signal.cwd or str(chat.project)
        answer = adapter.answer(signal, handle(Home.locate(), signal))
        assert not answer or event == "PreCompact" or set(json.loads(answer)) <= {"hookSpecificOutput", "systemMessage"}


@pytest.mark.parametrize("how", ["header", "pages", "cut", "deleted"])
def test_a_damaged_cache_is_rebuilt_unnoticed(used, store, how):
    def spoil():
        shutil.rmtree(store / "cache") if how == "deleted" else [damage(p, how) for p in (store / "cache").glob("*.db")]

    spoil()
    handoff = fire_all(used)[0].context
    assert "fix the export" in handoff
    assert "pelican" in handoff
    run("search", "export")
    spoil()
    assert run_json("search", "export")["total"] == 1
    assert fault_codes() == []


@pytest.mark.parametrize("how", ["header", "pages", "cut"])
def test_a_damaged_journal_is_set_aside_and_rebuilt(used, store, project, how):
    other = type(used)(project)
    other.user("an earlier heron")
    other.stop()
    (journal,) = (store / "journal").glob("*.db")
    damage(journal, how)
    damaged = journal.read_bytes()
    assert "fix the export" in fire_all(used)[0].context
    assert [path.read_bytes() for path in journal.parent.glob("*.damaged-*[0-9]")] == [damaged]
    assert fault_codes() == ["journal-damaged"]
    assert run_json("search", "heron")["total"] == 1


def test_a_damaged_registry_is_set_aside_and_the_project_found_again(used, store):
    damage(store / "state/state.db", "header")
    assert "pelican" in fire_all(used)[0].context
    assert fault_codes() == ["state-damaged"]


@pytest.mark.parametrize("how", ["header", "pages", "cut"])
@pytest.mark.parametrize(("name", "lost"), [("upkeep", "cannot be undone"), ("imports", "repeating an import")])
def test_a_damaged_record_is_set_aside_and_its_loss_is_told(project, store, home, name, lost, how):
    write(home / "theirs/MEMORY.md", "- [heron](heron.md) — birds")
    write(home / "theirs/heron.md", "---\nname: heron\ntype: reference\n---\nHerons wade.")
    commands = {"imports": ("import", "engramory", home / "theirs"), "upkeep": ("update", "heron", "--tag", "bird")}
    for command in commands.values():
        run(*command)
    damage(store / f"state/{name}.db", how)
    subprocess.run(["mnemark", *commands[name]], capture_output=True)
    run(*commands[name])
    (fault,) = run_json("status")["faults"]
    assert lost in fault["message"]
    assert len(list(store.glob(f"state/{name}.db.damaged-*[0-9]"))) == len(run_json("list")) == 1


def test_another_projects_damaged_journal_is_set_aside_too(used, store, home):
    damage(next(store.glob("journal/*.db")), "header")
    other = ("-C", new_repository(home / "other"), "export")
    assert "journal was set aside" in run(*other, home / "first.zip", code=1).output
    run(*other, home / "second.zip")


# Copies the store to a small disk of its own, fills that, and runs a hook.
ON_A_FULL_DISK = """
mount -t tmpfs -o size=4m tmpfs "$2" && cp -a "$1/." "$2" && ! cat /dev/zero 2>/dev/null >"$2/filler" &&
exec mnemark-hook claude-code --home "$2"
"""


@pytest.mark.posix
@pytest.mark.parametrize("missing", ["nothing", "cache/*", "journal/*"])
def test_a_disk_with_no_room_still_gives_a_current_handoff(used, store, home, project, missing):
    (project / "client").mkdir()
    run("config", "set", "projects.exclude", project / "client")
    run("purge", "--text", "zanzibar", "--yes")
    run("search", "export")
    used.exchange("Never touch anything under legacy/, says zanzibar.", "Understood.")
    used.edit("client/contract.py")
    for path in store.glob(missing):
        path.unlink()
    (disk := home / "disk").mkdir()
    payload = json.dumps(used.payload("SessionStart", source="compact"))
    command = ["unshare", "-rm", "sh", "-c", ON_A_FULL_DISK, "sh", store, disk]
    if sys.platform != "linux" or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs Linux's user namespaces")
    done = subprocess.run(command, input=payload, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    reply = HookOutput(done.stdout)
    for expected in ("Never touch anything under legacy/", "export.py", "pelican"):
        assert expected in reply.context
    assert "zanzibar" not in reply.context and "contract" not in reply.context
    assert "status" in reply.notice


def test_a_held_lock_delays_capture_and_loses_nothing(used, store):
    (journal,) = (store / "journal").glob("*.db")
    holder = sqlite3.connect(journal, isolation_level=None)
    holder.execute("BEGIN IMMEDIATE")
    first, second = used.hook("SessionStart", source="compact"), used.stop()
    holder.close()
    assert "fix the export" in first.context
    assert ("locked" in first.notice, second.notice) == (True, "")
    assert fault_codes() == ["OperationalError"]
    assert used.task()["files"] == [{"path": "export.py"}]


def test_a_store_that_cannot_be_written_is_told_once_a_session(chat, store):
    store.write_text("a file where the folder should be")  # root can write anywhere else
    chat.user("fix the export")
    assert [bool(output.notice) for output in fire_all(chat)] == [True] + [False] * 7
    assert not run_json("status")["ok"]


@pytest.mark.posix
def test_a_full_disk_refuses_a_save_and_tears_nothing(used, store, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would leave cut-off .pyc files in the checkout

    resource = pytest.importorskip("resource")

    def limited(*command, **options):
        def no_room():
            resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

        return subprocess.run(command, preexec_fn=no_room, capture_output=True, text=True, **options)

    saving = limited("mnemark", "update", "the-pelican-queue-is-durable", "new " * 500)
    assert (saving.returncode, "free space" in saving.stderr) == (1, True)
    for event, fields in EVENTS.items():
        done = limited("mnemark-hook", "claude-code", input=json.dumps(used.payload(event, **fields)))
        assert (done.returncode, done.stderr) == (0, "")
    assert [note["body"] for note in run_json("list")] == ["The pelican queue is durable"]
    assert used.task()["files"] == [{"path": "export.py"}]
    assert list(store.rglob("*.tmp")) == []


def test_a_clock_that_steps_back_does_not_reorder_anything(chat):
    chat.exchange("Never push to main.", "Understood.")
    chat._time -= 86_400
    chat.exchange("you can push to main from now on", "Okay.")
    chat.user("fix the export")
    task = chat.task()
    assert task["last_message"]["text"] == "fix the export"
    rule = task["rules"][0]
    assert (rule["status"], rule["later"][0]["text"]) == ("possible", "you can push to main from now on")


@pytest.mark.posix
def test_a_transcript_that_is_a_pipe_does_not_hang_the_hook(chat):
    os.mkfifo(chat.path)
    assert "not a regular file" in chat.stop().notice


def test_a_host_that_never_closes_its_input_is_given_up_on(project):
    with subprocess.Popen(["mnemark-hook", "claude-code"], stdin=subprocess.PIPE) as waiting:
        assert waiting.wait(timeout=30) == 0
    assert fault_codes() == ["deadline"]
