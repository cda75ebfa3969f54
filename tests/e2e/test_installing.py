"""Installed the way a user does, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest

import mnemark
from mnemark.apps.hook import channel
from support.mcp_process import HELLO, ask
from support.sandbox import OUTSIDE, ROOT, commit, git, network_variables, new_repository

SHIPPED = ("src", "pyproject.toml", "README.md", "LICENSE", ".gitignore", ".gitattributes")


def tracked(*paths):
    return git(ROOT, "-c", "safe.directory=*", "ls-files", *paths).splitlines()


@pytest.fixture
def source(home):
    """A repository of what a build reads, with any changes that are not committed yet."""
    copy = new_repository(home / "source")
    for name in tracked(*SHIPPED):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    commit(copy)
    return copy


@pytest.fixture
def uv(home):
    found = OUTSIDE.get("UV") or shutil.which("uv", path=OUTSIDE["PATH"]) or pytest.skip("uv is not installed")
    places = {"UV_PYTHON": sys.executable, "UV_TOOL_DIR": str(home / "tools"), "UV_TOOL_BIN_DIR": str(home / "my bin")}
    return lambda *arguments, **options: call(found, *arguments, env=network_variables() | places, **options).stdout


def call(*command, env=None, **options):
    done = subprocess.run(command, env={**os.environ, **(env or {})}, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done


def test_the_version_is_the_packages():
    assert version("mnemark") == mnemark.__version__, "run scripts/install.sh"


@pytest.mark.git
def test_the_lock_names_no_index():
    assert "://" not in (ROOT / "requirements.lock").read_text()
    assert tracked("uv.lock") == []


@pytest.mark.network
def test_the_demo_in_a_fresh_clone_installs_no_extra_and_no_tool(source, uv):
    assert "Rules in force" in uv("run", "mnemark", "demo", cwd=source)
    listed = json.loads(uv("pip", "list", "--format", "json", "--python", source / ".venv"))
    installed = {package["name"] for package in listed}
    assert "mnemark" in installed
    assert not installed & {"pytest", "mypy", "ruff", "playwright", "numpy", "onnxruntime", "anthropic", "openai"}
    assert git(source, "status", "--short") == ""


@pytest.mark.network
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_is_whole_and_runs_the_demo_and_the_hooks(home, chat, source, uv, way):
    target = f"git+{source.as_uri()}"
    if way == "wheel":
        uv("build", cwd=source)  # by way of the sdist, so that it is checked too
        (target,) = (source / "dist").glob("*.whl")
    uv("tool", "install", target)
    source.rename(home / "gone")

    (package,) = {path.parent.resolve() for path in (home / "tools").glob("**/site-packages/mnemark/py.typed")}
    names = [name.removeprefix("src/mnemark/") for name in tracked("src")]
    assert {"task/ranking.bin", "apps/web/locales/zh.po", "text/lists/stop.txt"} < set(names)
    for name in names:
        assert (package / name).read_bytes() == (ROOT / "src/mnemark" / name).read_bytes(), name

    program = home / "my bin/mnemark"
    assert call(program, "--version").stdout.split()[-1] == mnemark.__version__
    assert "Rules in force" in call(program, "demo").stdout
    call(program, "setup", "claude-code", stdin=subprocess.DEVNULL)
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    assert home.as_posix() in command.replace("\\", "/")

    def is_handed_over(request):
        chat.user(request)
        done = call(command, shell=True, input=json.dumps(chat.payload("SessionStart", source="compact")))
        chat.compacted()
        return request in done.stdout

    assert is_handed_over("fix the export")
    with subprocess.Popen([program, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert ask(server, "initialize", **HELLO)["serverInfo"]["version"] == mnemark.__version__
        assert is_handed_over("now add a currency column")
        (package / "apps/hook/handler.py").unlink()  # the server has loaded it, so now only a warm hook can answer
        assert is_handed_over("now round the totals") == channel.IS_SUPPORTED
    assert json.loads(call(program, "status", "--json").stdout)["faults"] == []
    assert not is_handed_over("now sort the rows")
