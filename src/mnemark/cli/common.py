"""What commands share: opening the memory, and printing."""

import json
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from mnemark.home import Home

if TYPE_CHECKING:
    from mnemark.memory import Memory


def _or_given_to_group(context: click.Context, parameter: click.Parameter, value: bool) -> bool:
    return value or bool(context.parent and context.parent.params.get("as_json"))


json_option = click.option("--json", "as_json", is_flag=True, callback=_or_given_to_group, help="Print JSON.")
_NEAR_DAYS = {"today": "0d", "yesterday": "1d"}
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


def emit(as_json: bool, data: Any, lines: Callable[[], Iterable[str]] | str) -> None:
    """Print `data` as JSON, or else `lines` for a person."""
    if as_json:
        click.echo(json.dumps(data, ensure_ascii=False, indent=2))
    else:
        for line in [lines] if isinstance(lines, str) else lines():
            say(line)


def say(text: str = "") -> None:
    click.echo(printable(text))


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def counted(number: int, noun: str) -> str:
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def columns_of(text: str) -> int:
    """How wide a terminal shows it: a Chinese character takes two columns."""
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - columns_of(text))


def text_argument(text: str) -> str:
    """`-` reads standard input."""
    from mnemark import files
    from mnemark.limits import NOTE_BYTES

    return files.decode(sys.stdin.buffer.read(NOTE_BYTES + 1)) if text == "-" else text


def moment_option(context: click.Context, parameter: click.Parameter, value: str | None) -> str:
    """A callback that turns a date into a stamp; `--until` takes in the whole of its day."""
    from datetime import date, timedelta

    from mnemark.notes.parsing import moment_of

    spelled = (value or "").strip().lower()
    if ago := re.fullmatch(r"(\d{1,4}) ?(d|days?|w|weeks?)(?: ago)?", _NEAR_DAYS.get(spelled, spelled)):
        value = str(date.today() - timedelta(days=int(ago[1]) * (7 if ago[2][0] == "w" else 1)))
    return moment_of(value, end=parameter.name == "until") if value else ""
