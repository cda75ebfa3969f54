"""What Tab offers."""

import subprocess

import pytest
from click.shell_completion import ShellComplete

from mnemark.apps.cli.main import cli
from support.sandbox import run


def offered(line):
    *words, typed = line.split(" ")
    return [item.value for item in ShellComplete(cli, {}, "mnemark", "").get_completions(words, typed)]


@pytest.fixture
def notes(project):
    run("save", "The API times out after 60 s", "--name", "api-timeout")
    run("save", "Keys are kept in the vault", "--name", "api-keys")
    run("forget", "api-keys")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("show api", ["api-timeout"]),
        ("restore ", ["api-keys"]),
        ("save x --type f", ["feedback"]),
        ("setup codex cl", ["claude-code", "cline"]),
        ("import eng", ["engramory"]),
        ("config set lang", ["language"]),
        ("config set language ", ["en", "zh"]),
        ("-C nowhere show ", []),
    ],
)
def test_arguments_are_completed(notes, line, words):
    assert offered(line) == words


def test_sessions_and_projects_are_completed(chat, memory):
    chat.user("Make the refund webhook idempotent.")
    chat.stop()
    assert (offered("task show "), offered("--project ")) == ([chat.session], [memory.project.key])


@pytest.mark.posix
def test_the_manuals_line_for_bash_works(notes):
    script = """
        eval "$(_MNEMARK_COMPLETE=bash_source mnemark)"
        COMP_WORDS=(mnemark show api) COMP_CWORD=2
        _mnemark_completion mnemark
        echo "${COMPREPLY[@]}"
    """
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout == "api-timeout\n"
