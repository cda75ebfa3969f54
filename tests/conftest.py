import os
import shutil
import sysconfig

import pytest
from hypothesis import HealthCheck, settings

from mnemark import Memory
from support.model_server import ModelServer
from support.sandbox import OUTSIDE, Chat, new_repository

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

PROGRAMS = [sysconfig.get_path("scripts"), *filter(os.path.isabs, os.defpath.split(os.pathsep))]
if os.name == "nt":  # where git has no standard place
    PROGRAMS += [os.path.dirname(path) for path in map(shutil.which, ("git", "cmd")) if path]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test, and all that it starts, gets an empty HOME and none of the real environment."""
    scratch = tmp_path.resolve() / "home"
    (temporary := tmp_path.resolve() / "tmp").mkdir()
    scratch.mkdir()
    for name in list(os.environ):
        if name not in ("SYSTEMROOT", "COMSPEC", "PATHEXT", "PYTEST_CURRENT_TEST") and not name.startswith("WINE"):
            monkeypatch.delenv(name)
    variables = {
        "HOME": scratch,
        "USERPROFILE": scratch,
        "TMPDIR": temporary,
        "PATH": os.pathsep.join(PROGRAMS),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    if os.name == "nt":
        variables |= {"APPDATA": scratch / "AppData/Roaming", "LOCALAPPDATA": scratch / "AppData/Local"}
    for role in ("AUTHOR", "COMMITTER"):
        variables |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.invalid"}
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(scratch)
    return scratch


@pytest.fixture
def store(home):
    return home / ".mnemark"


@pytest.fixture
def project(home, monkeypatch):
    """An empty git repository, which is also the current folder."""
    folder = new_repository(home / "work/shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def memory(project):
    with Memory.open(project) as opened:
        yield opened


@pytest.fixture
def chat(project):
    """A Claude Code session in `project`."""
    return Chat(project)


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI nothing may skip: a missing host or browser is a failure there."""
    report = yield
    if report.skipped and OUTSIDE.get("MNEMARK_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped, which CI does not allow: {report.longrepr}"
    return report
