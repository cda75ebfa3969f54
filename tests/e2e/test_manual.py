"""The manual and the public surface, held against the code."""

import re
import runpy
import subprocess

import click
import pytest

from mnemark.apps.cli.main import cli
from support.sandbox import ROOT, run

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"), ROOT / "training/README.md"]


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(ROOT / "scripts/reference.py"))


def test_nothing_public_has_gone_and_all_of_it_is_listed(reference):
    promised, present = set(reference["SURFACE"].read_text().splitlines()), reference["surface"]()
    assert promised - present == set(), "what the manual shows must keep working"
    assert present - promised == set(), "run scripts/reference.py"


def test_the_reference_pages_are_current(reference):
    assert [path.name for path, text in reference["pages"]().items() if path.read_text() != text] == []


def test_every_command_has_examples(reference):
    shown = reference["shown_commands"]()
    assert [context.command_path for context in shown if "Examples:" not in context.get_help()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_commands_and_flags_exist(page):
    text = page.read_text()
    links = re.findall(r"\]\(((?!https?:)[^)#\s]+)", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text))
    assert [link for link in links if not (page.parent / link).exists()] == []
    for line in re.findall(
        r"(?m)(?:^ *(?:\$ )?|`)mnemark ([a-z][^`#|<>\n]*)", "\n".join(re.findall(r"(?s)```sh.*?```|`[^`\n]+`", text))
    ):
        command, words = cli, re.sub(r"\"[^\"]*\"?|'[^']*'?", "TEXT", line).split()
        while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z-]+", words[0]) and words[0][0] != "-":
            assert words[0] in command.commands, f"mnemark {line}"
            command = command.commands[words.pop(0)]
        known = {
            "--help",
            "--",
            *(flag for option in command.params for flag in (*option.opts, *option.secondary_opts)),
        }
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, f"mnemark {line}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_to_headings_lead_somewhere(page):
    def anchors(path):
        headings = re.findall(r"(?m)^#+ (.+)", re.sub(r"(?s)```.*?```", "", path.read_text()))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = re.findall(r"\]\(((?!https?:)[^)#\s]*)#([^)\s]+)\)", page.read_text())
    assert [(path, name) for path, name in links if name not in anchors(page.parent / (path or page.name))] == []


def test_troubleshooting_quotes_real_messages():
    source = re.sub(r'"\s*\n\s*f?"', "", "".join(path.read_text() for path in (ROOT / "src").rglob("*.py")))
    messages = re.findall(r"(?m)^\| `([^`]+)` \|", (ROOT / "docs/guides/troubleshooting.md").read_text())
    assert len(messages) > 20
    assert [message for message in messages if message not in source] == []


def test_the_python_example_runs(project, capsys):
    example = (ROOT / "docs/reference/python.md").read_text().partition("```python")[2].partition("```")[0]
    exec(example.replace("path/to/project", project.as_posix()))
    assert "Refunds are keyed on the event id" in capsys.readouterr().out


def test_python_results_have_the_fields_that_the_manual_shows(memory):
    saved = memory.save("Refunds are keyed on the event id")
    found = memory.search("refund")
    results = {"saved": saved, "note": memory.notes()[0], "found": found, "hit": found.hits[0]}
    shown = re.findall(rf"`({'|'.join(results)})\.(\w+)`", (ROOT / "docs/reference/python.md").read_text())
    assert {result for result, _ in shown} == results.keys()
    assert [(result, name) for result, name in shown if not hasattr(results[result], name)] == []


def test_the_readme_shows_what_the_demo_prints():
    def timeless(text):
        return re.sub(r"(\d{4}-\d\d-\d\d )?\d\d:\d\d", "", text)

    shown = (ROOT / "README.md").read_text().partition("```text\n")[2].partition("```")[0].splitlines()
    printed = timeless(run("demo").output).splitlines()
    assert len(shown) > 5
    assert [line for line in shown if timeless(line) not in printed] == []


@pytest.mark.posix
def test_shell_completion_offers_commands():
    script = 'eval "$(_MNEMARK_COMPLETE=bash_source mnemark)"; COMP_WORDS=(mnemark task res); COMP_CWORD=2; '
    script += '_mnemark_completion mnemark; echo "${COMPREPLY[@]}"'
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout == "resume\n"
