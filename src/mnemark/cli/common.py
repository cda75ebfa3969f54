"""What commands share: opening the memory, and printing."""

import json
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from mnemark.home import Home

if TYPE_CHECKING:
    from mnemark.memory import Memory

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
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
    return f"{number:,} {noun}{'s' * (number != 1)}"


def text_argument(text: str) -> str:
    """`-` reads standard input."""
    from mnemark import files
    from mnemark.limits import NOTE_BYTES

    return files.decode(sys.stdin.buffer.read(NOTE_BYTES + 1)) if text == "-" else text


def moment_option(context: click.Context, parameter: click.Parameter, value: str | None) -> str:
    """A callback that turns a date into a stamp; `--until` takes in the whole of its day."""
    from mnemark.notes.parsing import moment_of

    return moment_of(value, end=parameter.name == "until") if value else ""
