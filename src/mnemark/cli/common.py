"""What commands share: opening the memory, and printing."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from mnemark.errors import Refused
from mnemark.home import Home

if TYPE_CHECKING:
    from mnemark.memory import Memory


def _or_given_to_group(context: click.Context, parameter: click.Parameter, value: bool) -> bool:
    return value or bool(context.parent and context.parent.params.get("as_json"))


json_option = click.option("--json", "as_json", is_flag=True, callback=_or_given_to_group, help="Print JSON.")
_NEAR_DAYS = {"today": "0d", "yesterday": "-1d", "tomorrow": "in 1d", "last week": "-1w", "next week": "in 1w"}
_TERMINAL_EDITORS = ("", "vi", "vim", "nvim", "nano", "pico", "micro", "hx")
# Stored text must not be able to move the cursor or reorder what the terminal shows.
_CONTROLS = {c: f"\\x{c:02x}" for c in (*range(9), *range(11, 32), *range(127, 160))} | {
    c: f"\\u{c:04x}" for c in (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
}


def examples(*lines: str) -> str:
    """An epilog for --help."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def root_option(name: str) -> Any:
    return click.get_current_context().find_root().params.get(name)


def home() -> Home:
    return Home.locate(root_option("home"))


def open_memory() -> "Memory":
    """The memory that the command is about. It is closed when the command ends."""
    from mnemark.memory import Memory

    memory = Memory.open(root_option("folder") or ".", home=home().path, project=root_option("project") or "")
    return click.get_current_context().with_resource(memory)


def emit(as_json: bool, data: Any, lines: Callable[[], Iterable[str]] | Iterable[str] | str) -> None:
    """Print `data` as JSON, or else `lines` for a person."""
    if as_json:
        click.echo(json.dumps(data, ensure_ascii=False, indent=2))
    elif isinstance(lines, str):
        say(lines)
    else:
        for line in lines() if callable(lines) else lines:
            say(line)


def say(text: str = "") -> None:
    click.echo(printable(text))


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def require_editor(instead: str) -> None:
    """An editor that draws on the terminal would wait for ever where there is none, as in an agent's shell."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ""
    if not is_interactive() and os.path.basename(editor.partition(" ")[0]) in _TERMINAL_EDITORS:
        raise Refused("no-terminal", f"An editor needs a terminal. {instead}")


def columns_of(text: str) -> int:
    """How wide a terminal shows it: a Chinese character takes two columns."""
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - columns_of(text))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows of cells as the lines of a table."""
    widths = [max(map(columns_of, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(padded, row, widths)).rstrip() for row in rows]


def text_argument(text: str) -> str:
    """`-` reads standard input."""
    from mnemark import files
    from mnemark.limits import NOTE_BYTES

    return files.decode(sys.stdin.buffer.read(NOTE_BYTES + 1)) if text == "-" else text


def moment_option(context: click.Context, parameter: click.Parameter, value: str | None) -> str:
    """A callback that turns a date into a stamp; `--until` takes in the whole of its day."""
    from mnemark.notes.parsing import moment_of

    return moment_of(_day_meant(value, -1), end=parameter.name == "until") if value else ""


def coming_day_option(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    """A callback for which `30d` lies ahead."""
    return value and _day_meant(value, 1)


def _day_meant(value: str, direction: int) -> str:
    """The date of a day that is counted from today, in `direction` unless it says which. Anything else is kept."""
    from datetime import date, timedelta

    spelled = value.strip().lower()
    match = re.fullmatch(r"(in |-)?(\d{1,4}) ?(d|days?|w|weeks?)( ago)?", _NEAR_DAYS.get(spelled, spelled))
    if match is None:
        return value
    direction = -1 if match[4] or match[1] == "-" else 1 if match[1] else direction
    return str(date.today() + timedelta(days=direction * int(match[2]) * (7 if match[3][0] == "w" else 1)))
