"""What real clients and models send, and the specification allows."""

import asyncio
import json
import signal
import subprocess

import pytest

from mnemark.apps.mcp.server import Binding, build_server
from support.sandbox import call_tool, commit, git, run, run_json, with_client

HELLO = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


def message(method, request_id=None, **parameters):
    fields = {"jsonrpc": "2.0", "method": method, "params": parameters}
    return json.dumps(fields if request_id is None else {**fields, "id": request_id})


def test_every_request_is_answered_after_a_late_probe_and_up_to_the_end_of_input(project):
    prefix = "io.modelcontextprotocol/"
    lines = (
        message(
            "server/discover", "p", _meta={f"{prefix}protocolVersion": "2026-07-28", f"{prefix}clientCapabilities": {}}
        ),
        message("initialize", 1, **HELLO),
        message("notifications/initialized"),
        "",
        '{"id": 2, "method": broken',
        f"[{message('ping', 9)}]",
        message("notifications/cancelled", requestId=1),
        message("no/such", 3),
        message("tools/call", 4, name="memory_save", arguments={"content": "登录 is cut at half \ud83d an emoji"}),
    )
    done = subprocess.run(["mnemark", "mcp"], input="\r\n".join(lines).encode(), capture_output=True, timeout=60)
    replies = {reply["id"]: reply for reply in map(json.loads, done.stdout.splitlines())}
    assert "2026-07-28" in replies["p"]["result"]["supportedVersions"]
    assert replies[1]["result"]["protocolVersion"] == "2024-11-05"
    assert [replies[key]["error"]["code"] for key in (2, None, 3)] == [-32700, -32600, -32601]
    assert replies[4]["result"]["content"][0]["text"].startswith("[created]")
    assert [note["description"] for note in run_json("list")] == ["登录 is cut at half ? an emoji"]
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.posix
def test_an_interrupt_ends_the_server_while_its_input_is_open(project):
    with subprocess.Popen(["mnemark", "mcp"], text=True, **PIPES) as server:
        print(message("initialize", 1, **HELLO), file=server.stdin, flush=True)
        server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(timeout=10) == -signal.SIGINT


def test_arguments_are_taken_as_they_were_meant(project, memory):
    blanks = {"name": None, "force": None, "scope": "", "importance": "", "cites": "", "supersedes": "[]"}
    saved = call_tool(project, "memory_save", {"content": "Heron answers 404", "tags": "queue, broker", **blanks})
    assert saved.startswith("[created]")
    (note,) = memory.notes()
    assert list(note.tags) == ["queue", "broker"]
    assert "Heron answers" in call_tool(project, "memory_get", {"ids": note.name})
    assert call_tool(project, "memory_search", {"query": 404, "limit": 0}).startswith("[ok] 1 of 1")


@pytest.mark.parametrize(
    ("tool", "arguments", "start", "named"),
    [
        ("memory_save", {"content": "A pelican", "scope": "team"}, "[schema-invalid] scope: ", "'global'"),
        ("memory_save", {"text": "A pelican"}, "[schema-invalid]", "No such argument: text. It takes content, "),
        ("memory_save", {"content": "A pelican", "title": "Bird"}, "[created]", "[ignored] No such argument: title."),
        ("memory_search", {}, "[schema-invalid] query: ", "required"),
        ("memory_get", {"ids": ["missing"]}, "[not-found]", "missing"),
    ],
)
def test_a_result_starts_with_its_code_and_names_what_was_not_used(project, tool, arguments, start, named):
    text = call_tool(project, tool, arguments)
    assert text.startswith(start)
    assert named in text


def test_the_schemas_hold_only_what_every_providers_api_accepts(project):
    def check(schema):
        assert schema.keys() <= {"type", "properties", "required", "items", "enum", "default"}
        assert schema["type"] != "object" or schema["properties"]
        assert schema["type"] != "array" or schema["items"]
        for inner in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
            check(inner)

    for tool in with_client(project, lambda client: client.list_tools()).tools:
        if tool.name != "get_context_remaining":  # a tool may take nothing
            check(tool.input_schema)


@pytest.mark.git
def test_the_server_outlives_the_worktree_that_it_was_started_in(project, home):
    commit(project)
    git(project, "worktree", "add", "-q", str(home / "feature"))
    server = build_server(Binding(str(home / "feature")))
    git(project, "worktree", "remove", str(home / "feature"))
    asyncio.run(server.call_tool("memory_save", {"content": "The queue is called heron"}))
    assert "heron" in run("search", "queue").output
