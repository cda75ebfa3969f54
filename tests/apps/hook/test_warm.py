"""Hooks answered by a running server, and what happens when that server fails them."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mnemark.apps.hook import channel
from support.mcp_process import ask, running_server
from support.sandbox import Chat, hook, new_repository, run, run_json

pytestmark = pytest.mark.posix

QUESTION = "why does pgbouncer reject prepared statements"
HEAVY = {"yaml", "ruamel", "pydantic", "filelock", "chardet", "tomlkit", "click", "numpy", "mcp", "asyncio"}
HEAVY |= {"shutil", "tempfile", "backports.zstd", "compression.zstd", "tree_sitter"}
# Runs `action` in the server once the handler has recorded its delivery, and before the answer is sent.
AFTER_HANDLING = """
from mnemark.apps.hook import handler
def handle(*arguments, real=handler.handle):
    reply = real(*arguments)
    {action}
    return reply
handler.handle = handle
"""
REPORT_MODULES = """
import os, sys
from mnemark.apps.hook.client import main
os._exit = lambda _, end=os._exit: (print("\\n" + " ".join(sys.modules), flush=True), end(0))
main()
"""


@pytest.fixture(autouse=True)
def note(memory):
    memory.save("PgBouncer runs in transaction mode, so prepared statements fail.", name="pooler")
    memory.close()


def traced(payload, *arguments, env=None):
    """What the hook printed, and the modules that it loaded."""
    command = [sys.executable, "-c", REPORT_MODULES, *(arguments or ["claude-code"])]
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(command, input=json.dumps(payload), env=environment, capture_output=True, text=True)
    printed, _, modules = done.stdout.rstrip().rpartition("\n")
    return printed, set(modules.split())


def warm(payload, *arguments, env=None):
    printed, modules = traced(payload, *arguments, env=env)
    assert "mnemark.apps.hook.client" in modules and not modules & {"json", "sqlite3", "re", "typing"} - bare_modules()
    return printed


def cold(payload, env=None):
    printed, modules = traced(payload, env=env)
    assert "mnemark.apps.hook.handler" in modules
    return printed


def bare_modules():
    return set(subprocess.check_output([sys.executable, "-c", "import sys; print(*sys.modules)"], text=True).split())


def asking(chat):
    return chat.payload("UserPromptSubmit", prompt=QUESTION)


def sockets(server):
    return list(Path(channel.socket_folder()).glob(f"*-{server.pid}"))


def assert_recalled_once(chat):
    assert "pooler.md" in chat.prompt(QUESTION).context
    assert chat.prompt(QUESTION).raw == ""
    assert run_json("status")["faults"] == []


def test_a_cold_hook_loads_no_heavy_package(chat):
    chat.exchange("fix the export", "Done.")
    chat.start()
    for payload in (
        asking(chat),
        chat.payload("PreToolUse", tool_name="Edit", tool_input={"file_path": str(chat.project / "a.py")}),
        chat.payload("Stop"),
        chat.payload("SessionStart", source="compact"),
        Chat(chat.project).payload("SessionStart", source="startup"),
    ):
        modules = traced(payload)[1]
        assert "mnemark.session.dispatch" in modules
        assert not modules & HEAVY


def test_the_frequent_cold_hooks_load_only_their_own_part(chat):
    chat.start()
    chat.exchange("From now on never edit legacy/schema.sql", "Understood.")
    chat.stop()
    chat.exchange("fix the export", "Done.")
    edit = chat.payload("PreToolUse", tool_name="Edit", tool_input={"file_path": str(chat.project / "a.py")})
    unused = {"mnemark.task.model", "subprocess"}
    assert not traced(chat.payload("Stop"))[1] & {*unused, "mnemark.notes.catalog"}
    assert not traced(asking(chat))[1] & unused
    assert not traced(edit)[1] & {*unused, "mnemark.text.redact", "mnemark.journal.authorship"}


def test_the_answer_is_the_same_warm_or_cold(project):
    def payloads():
        return asking(Chat(project)), Chat(project).payload("SessionStart", source="startup")

    expected = [cold(payload) for payload in payloads()]
    assert all("pooler" in printed for printed in expected)
    with running_server():
        assert [warm(payload) for payload in payloads()] == expected


def test_the_folder_environment_and_read_only_flag_are_the_hooks_own(home, project, chat):
    (home / "profile").mkdir()
    (home / "profile/settings.json").write_text('{"hooks": {"Stop": [{"hooks": [{"command": "mnemark-hook"}]}]}}')
    stands_down = {"CLAUDE_CONFIG_DIR": str(home / "profile")}
    reader = Chat(project)
    for each in (chat, reader):
        each.exchange(f"rename the {'walrus' if each is chat else 'narwhal'} module", "Renamed.")
    with running_server("--read-only", cwd=new_repository(home / "other"), env=stands_down):
        assert warm(asking(chat), "claude-code-plugin", env=stands_down) == ""
        assert "pooler.md" in warm({**asking(chat), "cwd": ""}, "claude-code-plugin")
        warm(chat.payload("Stop"))
        warm(reader.payload("Stop"), "claude-code", "--read-only")
        assert "pooler.md" in cold(asking(Chat(project)), {"CLAUDE_CONFIG_DIR": "relative"})
    found = run("search", "rename module").output
    assert "walrus" in found and "narwhal" not in found


@pytest.mark.parametrize("difference", ["version", "store", "zone"])
def test_a_server_that_differs_is_not_asked(home, chat, difference):
    patch = "import mnemark.core.version as v; v.VERSION = '9'" if difference == "version" else ""
    env = {"store": {"MNEMARK_HOME": str(home / "second")}, "zone": {"TZ": "Asia/Tokyo"}}.get(difference)
    with running_server(patch=patch, env=env) as server:
        assert sockets(server)
        assert "pooler.md" in cold(asking(chat))


def test_a_stopped_server_is_passed_over_and_does_nothing_when_it_wakes(project, chat):
    with running_server() as stopped:
        stopped.send_signal(signal.SIGSTOP)
        assert_recalled_once(chat)
        with running_server():
            assert "pooler.md" in warm(asking(Chat(project)))
        stopped.send_signal(signal.SIGCONT)
        assert warm(asking(chat)) == ""


@pytest.mark.parametrize("name", ["SIGKILL", "SIGSTOP"])
def test_a_server_that_fails_after_recording_a_delivery_loses_nothing(chat, memory, name):
    with running_server(patch=AFTER_HANDLING.format(action=f"os.kill(os.getpid(), signal.{name})")) as server:
        assert_recalled_once(chat)
        server.kill()
    assert len(run_json("brief", "--session", chat.session)["deliveries"]) == 1


def test_a_server_that_is_too_late_records_no_delivery(home, chat):
    patch = f"""
from mnemark.apps.hook import handler
def handle(*arguments, real=handler.handle):
    while not os.path.exists({str(home / "go")!r}):
        time.sleep(0.01)
    try:
        return real(*arguments)
    finally:
        os.kill(os.getpid(), signal.SIGTERM)
handler.handle = handle
"""
    with running_server(patch=patch) as server:
        with subprocess.Popen(["mnemark-hook", "claude-code"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
            assert b"pooler.md" in first.communicate(json.dumps(asking(chat)).encode())[0]
        chat.exchange("tidy up", "Done.")
        run("forget", "pooler")
        run("save", "PgBouncer can reject prepared statements unless told not to.", "--name", "later")
        assert ask(server, "tools/call", name="memory_search", arguments={"query": "pgbouncer"})["content"]
        (home / "go").touch()
        server.wait(30)
    assert "later.md" in chat.prompt(QUESTION).context
    assert run_json("status")["faults"] == []


def test_a_busy_tool_holds_up_no_hook_and_parallel_hooks_recall_once(chat):
    patch = "import mnemark.apps.mcp.server as s; s.run_tool = lambda *_: time.sleep(600)"
    call = {"name": "memory_search", "arguments": {"query": "x"}}
    with running_server(patch=patch) as server, ThreadPoolExecutor(4) as pool:
        request = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}
        print(json.dumps(request), file=server.stdin, flush=True)
        assert "".join(pool.map(warm, [asking(chat)] * 4)).count("pooler.md") == 1


def test_the_store_can_be_moved_and_purged_under_a_server(home, project, chat):
    with running_server():
        assert "pooler.md" in warm(asking(chat))
        run("move", str(home / "moved"))
        assert "pooler.md" in warm(asking(Chat(project)))
        run("purge", "--note", "pooler", "--yes")
        assert warm(asking(Chat(project))) == ""


@pytest.mark.parametrize("ending", ["input", "SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_no_socket_is_left_behind(chat, ending):
    with running_server() as server:
        assert Path(channel.socket_folder()).stat().st_mode & 0o777 == 0o700 and sockets(server)
        server.stdin.close() if ending == "input" else server.send_signal(getattr(signal, ending))
        server.wait(30)
    if ending == "SIGKILL":
        assert_recalled_once(chat)
    assert sockets(server) == []


def test_a_long_temporary_path_still_serves(home, chat, monkeypatch):
    (long := home / ("x" * 120)).mkdir()
    monkeypatch.setenv("TMPDIR", str(long))
    with running_server():
        assert "pooler.md" in warm(asking(chat))


def test_a_folder_that_others_may_enter_is_not_used(chat, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("TMPDIR", str(temporary := tmp_path_factory.mktemp("t")))
    folder = Path(channel.socket_folder())
    assert folder.parent == temporary
    with running_server():
        folder.chmod(0o777)
        assert "pooler.md" in cold(asking(chat))
        with running_server() as second:
            assert sockets(second) == []


def test_bad_input_is_logged_by_the_server_too():
    with running_server():
        assert hook(b"\xff[").raw == ""
    assert [fault["code"] for fault in run_json("status")["faults"]] == ["payload-invalid"]
