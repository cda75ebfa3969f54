"""The real Claude Code and Codex, in the scratch HOME, talking to the scripted model with a made-up key."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.sandbox import OUTSIDE, ROOT

# Only hosts that scripts/install-hosts.sh put here are ever run: never one from the PATH.
HOSTS = Path(OUTSIDE.get("MNEMARK_TEST_HOSTS") or ROOT / ".hosts")
CODEX_CONFIG = """\
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "{sandbox}"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false
daemon_auto_start = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def installed(relative):
    if not (HOSTS / relative).exists():
        pytest.skip(f"{relative} is not installed; run scripts/install-hosts.sh")
    return str(HOSTS / relative)


def texts(value):
    """Every string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


def sent(model, kind="turn"):
    """All the text in the latest request to the model."""
    return "\n".join(texts(model.turns(kind)[-1]))


def setup(*hosts):
    """As a program of its own, so that the hosts are given the paths that a user's would be."""
    subprocess.run(["mnemark", "setup", *hosts], check=True, capture_output=True, stdin=subprocess.DEVNULL)


def last_block(model):
    """The latest thing that mnemark injected."""
    return sent(model).rpartition("<mnemark>")[2].partition("</mnemark>")[0]


class Host:
    def __init__(self, binary, project, **variables):
        self.binary, self.project = binary, project
        node = Path(shutil.which("node", path=OUTSIDE["PATH"]) or "/usr/bin/node").parent
        self.env = {**os.environ, "PATH": f"{node}:/usr/bin:/bin", "SHELL": "/bin/bash", **variables}

    def cli(self, *arguments):
        options = {"cwd": self.project, "env": self.env, "stdin": subprocess.DEVNULL, "timeout": 180}
        done = subprocess.run([self.binary, *arguments], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


class Claude(Host):
    def __init__(self, project, model):
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        super().__init__(
            installed("node_modules/.bin/claude"),
            project,
            ANTHROPIC_BASE_URL=model.url,
            ANTHROPIC_API_KEY="made-up",
            CLAUDE_CODE_MAX_RETRIES="0",
            CLAUDE_CODE_MCP_STARTUP_WAIT_MS="30000",
            **dict.fromkeys(quiet, "1"),
        )

    def run(self, prompt, session=None):
        """Returns the session's id. mnemark's tools are not allowed here: setup must have done that."""
        options = ["--output-format", "json", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
        return json.loads(self.cli("-p", prompt, *options, *["--resume", session] * bool(session)))["session_id"]


class Codex(Host):
    def __init__(self, project, model, sandbox="danger-full-access"):
        super().__init__(installed("node_modules/.bin/codex"), project, MOCK_API_KEY="made-up")
        self.config = Path.home() / ".codex/config.toml"
        self.config.parent.mkdir(exist_ok=True)
        self.config.write_text(CODEX_CONFIG.format(url=model.url, sandbox=sandbox))

    def run(self, prompt, session=None):
        """Returns the session's id."""
        output = self.cli("exec", "--json", *["resume", session] * bool(session), prompt)
        return json.loads(output.splitlines()[0])["thread_id"]

    def compact(self, session):
        with self.app_server() as call:
            call("thread/resume", {"threadId": session})
            call("thread/compact/start", {"threadId": session}, until="turn/completed")

    def trust_hooks(self):
        """Record what a user approves under /hooks."""
        with self.app_server() as call:
            hooks = call("hooks/list", {"cwds": [str(self.project)]})["data"][0]["hooks"]
        with self.config.open("a") as config:
            for hook in hooks:
                own, _, plugin = hook["currentHash"].partition("/")
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{own}"\n')
                config.write(f'trusted_content_hash = "{plugin}"\n' * bool(plugin))
        return hooks

    @contextmanager
    def app_server(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            [self.binary, "app-server"], cwd=self.project, env=self.env, text=True, **pipes
        ) as server:

            def call(method, params, until=None):
                print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
                for message in map(json.loads, server.stdout):
                    assert "error" not in message, message
                    if message.get("method") == until if until else message.get("id") == method:
                        return message.get("result")
                raise AssertionError(f"the app server ended during {method}")

            call("initialize", {"clientInfo": {"name": "test", "version": "1"}})
            yield call


def script(tool, argument, **step):
    """A step for Codex's default models, which call every tool from JavaScript."""
    return {"tool": "exec", "input": f"text(await tools.{tool}({json.dumps(argument)}))", **step}
