"""Installed the way a user does, away from the checkout."""

import json
import os
import shutil
import subprocess

import pytest

from support.sandbox import OUTSIDE, ROOT, commit, git, network_variables, new_repository

pytestmark = pytest.mark.network


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_and_the_hooks(home, chat, source):
    uv = OUTSIDE.get("UV") or shutil.which("uv", path=OUTSIDE["PATH"]) or pytest.skip("uv is not installed")
    copy = new_repository(home / "source")
    for name in git(
        ROOT, "-c", "safe.directory=*", "ls-files", "src", "pyproject.toml", "README.md", "LICENSE"
    ).splitlines():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    commit(copy)
    variables = {
        **os.environ,
        **network_variables(),
        "UV_PYTHON": shutil.which("python"),
        "UV_TOOL_BIN_DIR": str(home / "my bin"),
    }

    def call(*command, **options):
        done = subprocess.run(command, env=variables, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    target = f"git+{copy.as_uri()}"
    if source == "wheel":
        call(uv, "build", "--wheel", cwd=copy)
        (target,) = (copy / "dist").glob("*.whl")
    call(uv, "tool", "install", target)
    shutil.rmtree(copy)
    assert "Rules in force" in call(home / "my bin/mnemark", "demo")
    call(home / "my bin/mnemark", "setup", "claude-code")
    command = json.loads((home / ".claude/settings.json").read_text())["hooks"]["SessionStart"][0]["hooks"][0][
        "command"
    ]
    chat.user("fix the export")
    assert str(home) in command
    assert "fix the export" in call(
        "sh", "-c", command, input=json.dumps(chat.payload("SessionStart", source="compact"))
    )
