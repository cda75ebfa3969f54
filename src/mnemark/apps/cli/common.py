"""What commands share: opening the memory, and printing."""

import json
import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

import mnemark
from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.limits import NOTE_BYTES
from mnemark.hosts import shell_caller
from mnemark.store.home import Home
from mnemark.text.markup import defuse_json


def _or_given_to_group(context: click.Context, parameter: click.Parameter, value: bool) -> bool:
    return value or bool(context.parent and context.parent.params.get("as_json"))


json_option = click.option("--json", "as_json", is_flag=True, callback=_or_given_to_group, help="Print JSON.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask.")
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), help="0 takes any free port. Default: 7717, or any if that is taken."
)
no_open_option = click.option("--no-open", is_flag=True, help="Only print the link; do not open a browser.")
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


def open_memory(project: str = "") -> "mnemark.Memory":
    """The memory of `project`, or else the one that the command line is about. It is closed when the command ends."""
    project = project or root_option("project") or ""
    memory = mnemark.Memory.open(root_option("folder") or ".", home=home().path, project=project)
    return click.get_current_context().with_resource(memory)


def emit(as_json: bool, data: Any, lines: Callable[[], Iterable[str]] | Iterable[str] | str) -> None:
    """Print `data` as JSON, or else `lines` for a person."""
    if as_json:
        text = json.dumps(data, ensure_ascii=False, indent=2)
        click.echo(defuse_json(text) if shell_caller().is_agent else text)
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


def confirm(warning: str, yes: bool) -> None:
    """Ask before going ahead. Where nobody can answer, only --yes does."""
    if not yes and not is_interactive():
        raise Refused("unconfirmed", f"{warning} Add --yes to go ahead.")
    if not yes:
        click.confirm(f"{printable(warning)} Go ahead?", abort=True, err=True)


def require_editor(instead: str) -> None:
    """An editor that draws on the terminal would wait for ever where there is none, as in an agent's shell."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ""
    if not is_interactive() and Path(editor.partition(" ")[0]).name in _TERMINAL_EDITORS:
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
    if text != "-":
        return text
    data = sys.stdin.buffer.read(NOTE_BYTES + 1)
    if len(data) > NOTE_BYTES:
        raise Refused("too-large", f"Standard input has more than {NOTE_BYTES:,} bytes. Give less at a time.")
    return files.decode_exactly(data, "Standard input")
