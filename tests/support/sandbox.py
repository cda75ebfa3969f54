"""Driving mnemark as a user and a host do, inside the scratch HOME."""

import asyncio
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from mnemark.apps.cli.main import cli
from mnemark.apps.demo.transcript import ClaudeTranscript

ROOT = Path(__file__).parents[2]
# The environment as it was before any test scrubbed it. Take single variables from it, never the whole.
OUTSIDE = dict(os.environ)


def network_variables():
    """What a package index or a model hub needs in order to be reached."""
    prefixes = ("SSL_", "REQUESTS_CA", "HF_HUB_", "UV_INDEX", "UV_DEFAULT_INDEX", "HTTPS_PROXY", "https_proxy")
    return {name: value for name, value in OUTSIDE.items() if name.startswith(prefixes)}


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def new_repository(folder):
    """What `git init -b main` makes, so that a test needs git only if it goes on to use it."""
    for name in ("objects", "refs/heads", "hooks", "info"):
        (folder / ".git" / name).mkdir(parents=True)
    config = "[core]\n\trepositoryformatversion = 0\n\tbare = false\n"
    write_files(folder / ".git", {"HEAD": "ref: refs/heads/main\n", "config": config, "description": "Unnamed\n"})
    return folder


def write(path, content, encoding="utf-8"):
    """Text or bytes, with no change of line ends, and with the folders above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def write_files(folder, files):
    for name, content in files.items():
        write(folder / name, content)
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def commit(folder, files=None, message="change"):
    write_files(folder, files or {})
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", message)


def run(*arguments, code=0, input=None, env=None):
    """Run a `mnemark` command in this process, check its exit code, and return click's result."""
    result = CliRunner().invoke(cli, [str(word) for word in arguments], input=input, env=env, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def stored_bytes(store):
    """Everything on disk under `store`, to look for what must not be there."""
    return b"\n".join(contents(store).values())


@dataclass
class HookOutput:
    raw: str

    @property
    def json(self):
        return json.loads(self.raw) if self.raw.startswith("{") else {}

    @property
    def context(self):
        return self.json.get("hookSpecificOutput", {}).get("additionalContext", "")

    @property
    def notice(self):
        return self.json.get("systemMessage", "")


def hook(payload, host="claude-code", *flags, env=None, before=None):
    """Run the real hook program, and hold it to its promise: exit 0 and nothing on stderr."""
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(
        ["mnemark-hook", host, *flags], input=data, capture_output=True, timeout=30, env=environment, preexec_fn=before
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return HookOutput(done.stdout.decode())


class Chat(ClaudeTranscript):
    """A Claude Code session: write to its transcript, fire its hooks, call its tools."""

    def __init__(self, project, days_ago=0):
        folder = Path.home() / ".claude/projects/sessions"
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(folder, Path(project), time.time() - 600 - days_ago * 86_400)

    def hook(self, event, **fields):
        return hook(self.payload(event, **fields))

    def start(self):
        return self.hook("SessionStart", source="startup")

    def prompt(self, text):
        output = self.hook("UserPromptSubmit", prompt=text)
        self.user(text)
        return output

    def exchange(self, said, reply):
        self.user(said)
        self.assistant(reply)

    def before_edit(self, path):
        arguments = {"file_path": str(self.project / path), "old_string": "a", "new_string": "b"}
        return self.hook("PreToolUse", tool_name="Edit", tool_input=arguments)

    def stop(self):
        return self.hook("Stop")

    def compact(self):
        """Returns the handoff."""
        handoff = self.hook("SessionStart", source="compact").context
        self.compacted()
        return handoff

    def task(self):
        self.stop()
        return run_json("task", "show", "--session", self.session)

    def call(self, tool, agent_id=None, **arguments):
        """Call a tool as Claude Code does, hook first. Returns the result's text, also for an error."""
        call_id = f"toolu_{os.urandom(6).hex()}"
        self.hook("PreToolUse", tool_name=f"mcp__mnemark__{tool}", tool_use_id=call_id, agent_id=agent_id)
        return call_tool(self.project, tool, arguments, {"claudecode/toolUseId": call_id})


def with_client(project, action, **binding):
    """Run `action(client)` against the MCP server, through the SDK's own client."""
    from mcp import Client

    from mnemark.apps.mcp.server import Binding, build_server

    async def session():
        async with Client(build_server(Binding(str(project), **binding))) as client:
            return await action(client)

    return asyncio.run(session())


def call_tool(project, tool, arguments, meta=None, **binding):
    return with_client(project, lambda client: client.call_tool(tool, arguments, meta=meta), **binding).content[0].text
