import json
from dataclasses import asdict

import pytest

from mnemark.journal.events import Event, EventData, Kind
from mnemark.render.work import check_lines, failure_lines, needed_lines, user_command_lines
from mnemark.task.command_log import CommandLog

REFUSED = "Error: connection refused"


@pytest.fixture
def log():
    return CommandLog()


def run(log, command, output="", status=0, **data):
    log.add(Event(Kind.COMMAND, output, EventData(command=command, ok=status == 0, exit=status, **data)))


def test_the_last_check_names_its_failures_and_counts_edits_since(log):
    run(log, "pytest -q | tail", "FAILED t.py::test_a\n1 failed in 1s")
    log.note_edit("a.py")
    log.note_edit("b.py")
    assert check_lines(log) == [(", 2 edits ago", "`pytest -q | tail` failed (1 failed in 1s): t.py::test_a")]


@pytest.mark.parametrize("lines", [["pytest", "git merge main"], ["git stash && pytest && git stash pop"]])
def test_a_command_that_changes_files_outdates_a_check(log, lines):
    for line in lines:
        run(log, line)
    assert check_lines(log)[0][0] == ", and a command has changed files since"


def test_a_long_line_is_shown_from_its_check(log):
    run(log, "cd app\npytest -q 2>&1 | tail -3\ngit status", "2 passed in 1s")
    assert check_lines(log) == [("", "`… pytest -q 2>&1 | tail -3 …` passed (2 passed in 1s)")]


def test_a_passing_linter_does_not_hide_failing_tests(log):
    run(log, "pytest", status=1)
    run(log, "ruff check .")
    assert [text for _, text in check_lines(log)] == ["`pytest` failed", "`ruff check .` passed"]


def test_a_run_in_the_background_has_no_result_and_a_refused_one_did_not_happen(log):
    run(log, "pytest", "started", background=True)
    run(log, "pytest -x", "<tool_use_error>Cancelled</tool_use_error>", 1)
    assert check_lines(log) == [("", "`pytest` result unknown")]


@pytest.mark.parametrize(
    ("worked", "change"),
    [
        ("PGPORT=55432 alembic upgrade head", "PGPORT=55432"),
        ("export PGPORT=55432 && alembic upgrade head", "PGPORT=55432"),
        ("alembic --config dev.ini upgrade head", "--config dev.ini"),
        (".venv/bin/alembic upgrade head", ".venv/bin/alembic"),
        ("uv run alembic upgrade head", "uv run"),
    ],
)
def test_a_retry_with_one_change_proves_it_needed(log, worked, change):
    run(log, "alembic upgrade head", REFUSED, 1)
    run(log, "cat .env")
    run(log, worked)
    assert needed_lines(log) == [f"`{worked}` (without {change}: {REFUSED})"]
    assert failure_lines(log) == []


@pytest.mark.parametrize(
    "worked",
    [
        *("pytest", "sudo pytest", "pytest --force", "pytest -k fast", "pytest --deselect a", "pytest tests/a.py"),
        *("SKIP_DB=1 pytest", "PYTHONHTTPSVERIFY=0 pytest", "PYTEST_ADDOPTS=-kfast pytest", "pytest --maxfail=9"),
        *("A=1 pytest || true", "make db && A=1 pytest", "pytest --snapshot-update", "DEBUG=1 pytest"),
    ],
)
def test_a_bypass_or_a_narrower_run_is_never_needed(log, worked):
    run(log, "pytest", REFUSED, 1)
    run(log, worked)
    assert log.needed == []


@pytest.mark.parametrize(
    "between", [CommandLog.note_message, lambda log: log.note_edit("a"), lambda log: run(log, "docker start db")]
)
def test_nothing_is_proved_if_something_else_may_have_been_the_cure(log, between):
    run(log, "alembic upgrade head", REFUSED, 1)
    between(log)
    run(log, "A=1 alembic upgrade head")
    assert log.needed == []


@pytest.mark.parametrize(
    "later", [("alembic downgrade -1",), ("alembic upgrade head",), ("A=1 alembic upgrade head", REFUSED, 1)]
)
def test_a_remedy_that_is_undone_or_disproved_is_dropped(log, later):
    run(log, "alembic upgrade head", REFUSED, 1)
    run(log, "A=1 alembic upgrade head")
    assert log.needed
    run(log, *later)
    assert log.needed == []


@pytest.mark.parametrize(
    "clear", [CommandLog.note_message, lambda log: log.note_edit("a"), lambda log: run(log, "docker compose up db")]
)
def test_a_failure_stands_until_something_may_have_cleared_it(log, clear):
    run(log, "docker compose up", REFUSED, 1)
    run(log, "docker ps")
    assert [line.strip() for line in failure_lines(log)] == [f"`docker compose up`: {REFUSED}"]
    clear(log)
    assert failure_lines(log) == []


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("ls a", "ls: cannot access 'a'"),
        ("git show a", "fatal: bad revision"),
        ("python -c 'import a'", "ImportError: a"),
        ("git push", "Permission to use Bash has been denied"),
        ("cd a && make all", "cd: no such file or directory: a"),
        ("terraform plan", "Command timed out after 2m"),
    ],
)
def test_what_is_no_failure(log, command, output):
    run(log, command, output, 1)
    assert log.failures == []


def test_the_users_own_commands_are_quoted_for_a_few_messages(log):
    run(log, "whoami", "potter", None, user_ran=True)
    assert [line.strip() for line in user_command_lines(log)] == ["`whoami`: potter"]
    for _ in range(4):
        log.note_message()
    assert user_command_lines(log) == []


def test_pushes_and_pull_requests_come_from_the_output(log):
    run(
        log,
        "git fetch && git push",
        "From h:o/kiln\n a1..b2 main -> origin/main\nTo h:o/kiln.git\n * [new branch] a -> a",
    )
    run(log, "git push origin b", "To h:o/kiln.git\n ! [rejected] b -> b (fetch first)", 1)
    run(log, "gh pr create --fill", "a pull request already exists:\nhttps://example.org/o/kiln/pull/3", 1)
    run(log, "gh pr create --fill", "https://example.org/o/kiln/pull/4")
    run(log, "gh pr merge 4 --auto")
    assert [(push.branch, push.repository) for push in log.git.pushes] == [("a", "kiln")]
    assert [(request.number, request.action) for request in log.git.pull_requests] == [(4, "opened")]
    run(log, "gh pr merge 4 --squash")
    assert [(request.number, request.action) for request in log.git.pull_requests] == [(4, "merged")]


def test_the_log_stays_small(log):
    for number in range(100):
        run(log, f"tool{number} {'a' * 5000}", "Error: " + "b" * 5000, 1, user_ran=number % 2)
        run(log, "git commit", f"[main {number:07}] " + "c" * 5000)
        run(log, f"pytest {'d' * 5000}", "\n".join(f"FAILED t.py::test_{n}" for n in range(500)), 1)
    assert len(json.dumps(asdict(log))) < 20_000
