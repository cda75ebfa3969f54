"""An error that an earlier session got past is quoted back, once."""

import shutil

import pytest

from mnemark.hosts import hook_format
from mnemark.hosts.hook_event import HookEvent, Moment
from mnemark.session.dispatch import handle
from mnemark.store.home import Home
from support.sandbox import Chat, run

ENGINE = "Error: The tile renderer could not be found at vendor/tiles/bin"
FETCHED = [
    ("make serve", ENGINE, 2),
    ("ls vendor", "fonts", 0),
    ("make fetch-tiles", "done", 0),
    ("make serve", "up", 0),
]


def send(chat, moment, **fields):
    event = HookEvent("claude-code", moment, chat.session, str(chat.project), transcript=str(chat.path), **fields)
    reply = handle(Home.locate(), event)
    assert not reply.notice
    return reply.context


def earlier(project, commands, days_ago=3):
    chat = Chat(project, days_ago)
    chat.user("bring the map up")
    for command in commands:
        chat.bash(*command)
    send(chat, Moment.STOP)
    return chat


def fail(chat, command, output, code=1):
    return send(chat, Moment.AFTER_TOOL, command=command, output=output, has_failed=bool(code))


def test_a_failure_brings_what_ran_before_the_pass_once(project, chat):
    earlier(project, FETCHED)
    failure = {"tool_name": "Bash", "tool_input": {"command": "make serve"}, "error": f"Exit code 2\n{ENGINE}"}
    hint = chat.hook("PostToolUseFailure", **failure).context
    assert hint.splitlines()[2:-1] == [
        "- failed: `make serve`",
        "- then ran: `make fetch-tiles`",
        "- passed: `make serve`",
    ]
    assert ENGINE in hint
    assert not fail(chat, "make serve", ENGINE)
    chat.user("go on with the map")
    chat.compact()
    assert not fail(chat, "make serve", ENGINE)


def test_a_pasted_error_is_known_among_other_words(project, chat):
    earlier(project, FETCHED)
    assert not send(chat, Moment.PROMPT, text="the tile renderer gives an error, could you look")
    assert not send(chat, Moment.PROMPT, text=ENGINE.replace("tiles", "fonts"))
    assert "make fetch-tiles" in send(chat, Moment.PROMPT, text=f"I get {ENGINE}. any idea?")


@pytest.mark.parametrize(
    ("failed", "error", "code", "later"),
    [
        ("helm list --wide", "Error: unknown flag: --wide", 1, ["helm list -o json"]),
        ("helm list --wide 2>&1 | head", "Error: unknown flag: --wide", 0, ["helm list -o json"]),
        ("python gen.py", "bash: line 1: python: command not found", 127, ["python3 gen.py"]),
        ("timeout 5 ./probe -v", "zsh: command not found: timeout", 127, ["./probe -v"]),
        ("just fmt", "sh: 1: just: not found", 127, ["cargo install just", "just fmt"]),
        ("npm run dev", "sh: vite: command not found", 127, ["npm ci", "npm run dev"]),
        ("python3 gen.py", "ModuleNotFoundError: No module named 'lxml'", 1, ["uv run --with lxml python3 gen.py"]),
        ("./migrate up", "Error: connect ECONNREFUSED 127.0.0.1:5432", 1, ["PGPORT=5544 ./migrate up"]),
    ],
)
def test_recurring_mistakes(project, chat, failed, error, code, later):
    earlier(project, [(failed, error, code), *((command, "ok", 0) for command in later)])
    hint = fail(chat, failed, error, code)
    assert all(f"`{command}`" in hint for command in later), hint


@pytest.mark.parametrize(
    ("failed", "error", "later"),
    [
        (
            "pytest",
            "FAILED tests/test_map.py::test_zoom - Error: zoom is off\n1 failed in 0.2s",
            ["make gen", "pytest"],
        ),
        ("ruff check .", "a.py:1:1: F401 unused\nFound 1 error.", ["ruff check --fix .", "ruff check ."]),
        ("make serve", ENGINE, ["make serve"]),
        ("make serve", ENGINE, ["make fetch-tiles"]),
        ("npm run build", 'npm error Missing script: "build"', ["npm run", "npm run lint"]),
        ("grep -r zoom src", "grep: src: No such file or directory", ["mkdir src", "grep -r zoom src"]),
    ],
)
def test_silent_on_red_checks_mere_retries_and_errors_never_got_past(project, chat, failed, error, later):
    earlier(project, [(failed, error, 1), *((command, "ok", 0) for command in later)])
    assert not fail(chat, failed, error)


@pytest.mark.parametrize(
    "bypass",
    [
        *("git push --force", "git push -f", "git push --no-verify", "HUSKY=0 git push", "sudo git push"),
        *("git -c core.hooksPath=/dev/null push", "git commit -nm x", "git reset --hard origin/main"),
        *("rm .git/hooks/pre-push", "git config http.sslVerify false", "chmod -R 777 .", "npm i --legacy-peer-deps"),
    ],
)
def test_going_round_a_safeguard_is_never_quoted(project, chat, bypass):
    error = "fatal: the remote end hung up unexpectedly"
    earlier(project, [("git push", error, 128), (bypass, "ok", 0), ("git push", "ok", 0)])
    assert not fail(chat, "git push", error)
    earlier(project, [("git push", error, 128), ("git gc", "ok", 0), ("git push", "ok", 0)], days_ago=9)
    assert "git gc" in fail(chat, "git push", error)


def test_a_program_looked_for_in_vain_is_not_said_to_have_passed(project, chat):
    error = "zsh: command not found: podman"
    earlier(project, [("podman ps", error, 127), ("/opt/bin/podman ps 2>/dev/null || true", "", 0)])
    hint = fail(chat, "podman images", error)
    assert "/opt/bin/podman" in hint
    assert "no pass followed" in hint


def test_a_pass_read_later_counts_but_not_for_its_own_session(project, chat, store):
    old = earlier(project, FETCHED[:2])
    assert not fail(chat, "make serve", ENGINE)
    for command in FETCHED[2:]:
        old.bash(*command)
    assert not fail(old, "make serve", ENGINE)
    assert "make fetch-tiles" in fail(chat, "make serve", ENGINE)
    shutil.rmtree(store / "cache")
    assert "make fetch-tiles" in fail(Chat(project), "make serve", ENGINE)


def test_a_purged_session_and_the_setting_leave_no_hint(project, chat):
    old = earlier(project, FETCHED)
    run("config", "set", "recall.errors", "false")
    assert not fail(chat, "make serve", ENGINE)
    run("config", "set", "recall.errors", "true")
    assert fail(Chat(project), "make serve", ENGINE)
    run("purge", "--session", old.session, "--yes")
    assert not fail(chat, "make serve", ENGINE)


@pytest.mark.parametrize("response", [7, None, [], {"stdout": 3}, {"llmContent": []}])
def test_a_result_of_an_unknown_shape_is_no_output(response):
    payload = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {}, "tool_response": response}
    assert hook_format.parse("codex", payload).output == ""
