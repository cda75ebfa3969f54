"""Fuzz mnemark's own parsers with Hypothesis, and look for any that is worse than linear on repeated input.

uv run python scripts/fuzz.py [EXAMPLES=5000] [SEED=1]
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from mnemark import MnemarkError
from mnemark.hosts.claude_code.transcript import ClaudeReader
from mnemark.hosts.codex.code_mode import literal_calls
from mnemark.hosts.codex.transcript import CodexReader
from mnemark.hosts.settings import jsonc
from mnemark.journal.cleaning import is_own_command, without_own_output
from mnemark.journal.cursor import Facts
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.quotes import as_typed
from mnemark.notes.frontmatter import Document
from mnemark.notes.model import Layer
from mnemark.notes.parsing import parse_note
from mnemark.render.block import escape
from mnemark.task.fold import fold
from mnemark.task.model import Task
from mnemark.text import tokens
from mnemark.text.personal_details import mask
from mnemark.text.redact import redact

PIECES = [
    *("a", "A", "1", " ", "\n", "\t", "-", "_", ".", ",", ":", "/", "\\", '"', "'", "`", "@", "=", "#", "界", "。"),
    *("<", ">", "[", "]", "{", "}", "(", "*", "/*", "---\n", "a: ", "- ", "1. ", "://", "a@", "+1 ", "A ", "aB"),
    *("sk-", "eyJ", "token=", "password: ", "curl ", "mysql ", "--token ", "-----BEGIN PRIVATE KEY-----"),
    *(
        "token",
        "key-",
        "a1B2",
        "PASSWORD='",
        "pass a ",
        "-----END PRIVATE KEY-----",
        "kind: Secret\ndata:\n ",
        "login ",
    ),
    *(
        "sk-a1 ",
        "eyJa1.",
        "a1B2" * 9 + "=",
        "curl \\\n",
        "Cookie: a=",
        "$6$",
        "PASSWORD=ab1&",
        "user ",
        "密码是",
        "data:{",
    ),
    *("<private>", "</private>", "<system-reminder>", "</mnemark>", "<mnemark>", "mnemark ", "Steps:", "error:"),
    *("tools.update_plan(", "never ", "and ", "```", "<<", "\ud800", "\0", "\u200b", "\x85"),
]


def frontmatter(text: str) -> None:
    data = f"---\na: {text}\n---\n{text}".encode(errors="replace")
    note = parse_note(Layer("project", "/notes"), "/notes/a.md", data, 0)
    if note.status == "active":
        with suppress(MnemarkError):
            document = Document(data.decode())
            document.update({"added": "x"})
            assert Document(str(document)).fields()["added"] == "x"


def transcripts(text: str) -> None:
    message = {"type": "user", "message": {"content": text}}
    assert all(isinstance(event.text, str) for event in ClaudeReader(Facts()).read(message) or ())
    CodexReader(Facts()).read({"type": "event_msg", "payload": {"type": "user_message", "message": text}})
    list(literal_calls(f"tools.update_plan({text}", ["update_plan"]))
    assert len(without_own_output(text)) <= len(text)
    is_own_command(text)


def task(text: str) -> None:
    text = text.encode(errors="replace").decode()  # as the journal stores it
    events = [Event(Kind.USER, text), Event(Kind.AGENT, text, EventData(final=True)), Event(Kind.APPROVED_PLAN, text)]
    events += [Event(Kind.COMMAND, text, EventData(command=text, ok=ok, exit=1)) for ok in (False, True)]
    assert all(rule.text in text for rule in fold(Task(), events).rules)
    assert as_typed(text[:200], text) in text


def queries(text: str) -> None:
    tokens.indexable(text.encode(errors="replace").decode())
    tokens.parts(text)


def redaction(text: str) -> None:
    key = "gh" + "p_" + "a1B2" * 9
    assert key not in redact(f"{text} {key} {text}")
    mask(text, companies=True)


def escaping(text: str) -> None:
    escaped = escape(text)
    assert not any(tag in escaped for tag in ("<system-reminder>", "</mnemark>", "\nSteps:"))


def settings_files(text: str) -> None:
    with suppress(ValueError):
        jsonc.loads(text)
    value = {text: [text]}
    assert jsonc.loads(json.dumps(value)) == json.loads(json.dumps(value))


TARGETS = (frontmatter, transcripts, task, queries, redaction, escaping, settings_files)


def fuzz(target: Callable[[str], None], examples: int, chosen_seed: int) -> None:
    @seed(chosen_seed)
    @settings(max_examples=examples, database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join))
    def run(text: str) -> None:
        target(text)

    run()


def growth(target: Callable[[str], None], piece: str) -> float:
    """How many times longer ten times the input takes: about 10 if linear, 100 if quadratic."""

    def seconds(length: int) -> float:
        started = time.process_time()
        target(piece * (length // len(piece)) + "!")
        return time.process_time() - started

    seconds(100)
    return seconds(50_000) / max(seconds(5_000), 0.002)


def main(examples: int = 5000, chosen_seed: int = 1) -> None:
    worst_of_all = 0.0
    for target in TARGETS:
        fuzz(target, examples, chosen_seed)
        worst, piece = max((growth(target, piece), piece) for piece in PIECES)
        worst_of_all = max(worst, worst_of_all)
        print(f"{target.__name__}: {examples} examples pass; at worst 10x the input takes {worst:.0f}x ({piece!r})")
    sys.exit(worst_of_all > 30)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
