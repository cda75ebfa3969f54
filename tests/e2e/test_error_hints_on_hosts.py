"""Does the hint about an error met before reach the model when a command fails?"""

import json

import pytest

from support.real_hosts import script
from support.sandbox import Chat, run_json, write
from support.wired_hosts import HOSTS, wired

pytestmark = pytest.mark.host

ERROR = "Error: The tile renderer could not be found at vendor/tiles/bin"


def shell_step(name, command):
    if name == "codex":
        return script("exec_command", {"cmd": command})
    tool = {"claude-code": "Bash", "gemini": "run_shell_command"}.get(name, "bash")
    return {"tool": tool, "input": {"command": command, "description": "Run it"}}


@pytest.mark.parametrize("name", HOSTS)
def test_the_hint_follows_the_failure_once(project, name):
    write(project / "serve", f"#!/bin/sh\necho '{ERROR}' >&2\nexit 2\n").chmod(0o755)
    old = Chat(project, days_ago=3)
    old.bash("./serve", ERROR, 2)
    old.bash("make fetch-tiles", "done")
    old.bash("./serve", "up")
    old.stop()
    with wired(name, project) as (host, model):
        # Codex does not wait for the hook, so its answer joins a later request.
        commands = ["./serve", "sleep 3", "./serve"] if name == "codex" else ["./serve", "./serve"]
        model.script(*(shell_step(name, command) for command in commands), {"text": "It fails."})
        host.run("bring the map up")
        told = [json.dumps(request).count("then ran: `make fetch-tiles`") for request in model.turns()]
    assert (told[0], told[-2], told[-1]) == (0, 1, 1)
    assert run_json("status")["faults"] == []
