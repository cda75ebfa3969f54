import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark.text.shell import is_risky, parse


def probe(line):
    (found,) = [command for command in parse(line) if command.program == "probe"]
    return found


@pytest.mark.posix
@pytest.mark.parametrize(
    "line",
    [
        "probe",
        "cd . && probe > /dev/null 2>&1",
        "probe && echo a 2>&1 | tail -1",
        "true && probe 2>&1 | tail -1",
        "probe | tail -1 && echo a",
        "set -o pipefail; probe | tail -1",
        "set -euo pipefail\nprobe | cat\necho a",
        "set -e; probe && true; echo a",
        "set -e; set +e; probe; echo a",
        "probe || true",
        "true || probe",
        "false || true && probe",
        "probe; echo a",
        "probe # a comment\n",
        "! probe",
        "probe &",
        "(cd . && probe)",
        "{ probe; } | cat",
        "echo $(probe)",
        "if probe; then echo a; fi",
        "cat <<END | probe\nprobe; true\nEND",
        "probe <<END\nfalse\nEND\necho a",
    ],
)
def test_a_status_is_hidden_where_bash_hides_it(line):
    done = subprocess.run(["bash", "-c", f"probe() {{ return 7; }}\n{line}"], capture_output=True)
    assert probe(line).is_status_hidden == (done.returncode == 0)
    if done.returncode == 7:
        assert probe(line).can_fail_line


@pytest.mark.parametrize(
    ("line", "words", "variables", "wrappers"),
    [
        ("A=1 B='x y' probe 'a b' \"c\"", "probe|a b|c", {"A": "1", "B": "x y"}, ""),
        ("env A=1 timeout -k 2 30 probe -q", "probe|-q", {"A": "1"}, "env timeout -k 2 30"),
        ("uv run --with six python -m probe", "probe", {}, "uv run --with six python -m"),
        ("op run --account a -- bin/probe", "probe", {}, "op run --account a -- bin/probe"),
        ("A=1 bash -lc 'probe 釉薬'", "probe|釉薬", {"A": "1"}, ""),
        ("probe > log -q", "probe|-q", {}, ""),
    ],
)
def test_variables_and_wrappers_are_set_apart(line, words, variables, wrappers):
    found = probe(line)
    assert ("|".join(found.words), found.variables, " ".join(found.wrappers)) == (words, variables, wrappers)


def test_a_command_knows_its_place_in_a_pipeline():
    found = probe("cd a && cat b | probe 2>&1 | grep c | head; ls")
    assert (found.position, [step.program for step in found.piped_to]) == (1, ["grep", "head"])


@pytest.mark.parametrize(
    "line", ["git -C a push", "if ! git push; then :; fi", "{ sudo rm -rf a; }", "sh -c 'npm publish'", "a=$(git push)"]
)
def test_risky(line):
    assert is_risky(line)


@pytest.mark.parametrize(
    "line",
    [
        "make && FOO=1 sudo git -C app push -f",
        "# it's ready\ngit push # and that's all",
        'jq . <<< "$a"\ngit push',
        "git --no-pager -C api push",
    ],
)
def test_comments_here_strings_and_options_hide_no_command(line):
    assert is_risky(line)


@pytest.mark.parametrize(
    "line", ["git push --dry-run", "echo 'git push'", "ls # git push", "cat <<A\nA\ncat <<B\ngit push\nB", "git pushy"]
)
def test_not_risky(line):
    assert not is_risky(line)


@pytest.mark.parametrize("piece", ["(", "$(", "a|", "a && ", "<<A ", '"', "{\U0010ffff", "sudo ", "\ud800", "`a", "\0"])
def test_no_status_is_trusted_in_a_huge_line(piece):
    assert all(command.is_status_hidden for command in parse("probe && " + piece * 100_000))


@given(
    st.lists(st.sampled_from([*"a;&|()'\"`\n{}!<>$# ", "bash -c ", "git ", "set ", "A=", "if ", "env "])).map("".join)
)
def test_any_line_gives_only_commands_that_it_holds(line):
    assert len(parse(line)) <= len(line)


def test_the_parser_is_loaded_on_first_use():
    script = "import sys; from mnemark.text.shell import is_risky; is_risky('ls'); print('tree_sitter' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
