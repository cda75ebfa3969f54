"""Checking memory, and measuring an index."""

import json
import os
from collections.abc import Iterator

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, home, json_option, open_memory, printable, root_option
from mnemark.core.errors import Refused
from mnemark.features.doctor import Report, examine_folder, examine_team
from mnemark.session.index_cap import HOW_TO_SHRINK, OK, Fill, read_index
from mnemark.store.config import Config

_LISTED_OF_A_KIND = 10
_EXIT_CODES = {"ok": 0, "warn": 1, "over": 2}
_USAGE, _UNREADABLE = 64, 66


@click.command(
    epilog=examples("mnemark doctor", "mnemark doctor .engramory-memory --no-schema", "mnemark doctor --team")
)
@click.argument("folder", required=False, shell_complete=completion.folders)
@click.option("--no-schema", is_flag=True, help="Skip the checks of fields and of Why and How to apply.")
@click.option("--team", is_flag=True, help="Check the repository's shared notes, and fail if cited code has changed.")
@click.option("--all", "show_all", is_flag=True, help=f"List every finding, not {_LISTED_OF_A_KIND} of each kind.")
@click.option("--tidy-up", is_flag=True, help="Print the findings as instructions to paste to an agent.")
@json_option
def doctor(folder: str | None, no_schema: bool, team: bool, show_all: bool, tidy_up: bool, as_json: bool) -> None:
    """Check this project's memory, or any FOLDER of notes. Exits 1 if there is an issue; advice alone exits 0."""
    if team:
        report = examine_team(_given(folder or "."), Config.load(home()), schema=not no_schema)
    elif folder is not None:
        report = examine_folder(_given(folder), Config.load(home()), schema=not no_schema)
    else:
        report = open_memory().doctor(schema=not no_schema)
    instructions = [report.tidy_up or "There is nothing to tidy up."]
    emit(as_json, report.as_dict(), lambda: instructions if tidy_up else _lines(report, show_all))
    click.get_current_context().exit(0 if report.ok else 1)


def _given(path: str) -> str:
    return os.path.join(root_option("folder") or "", os.path.expanduser(path))


def _lines(report: Report, show_all: bool) -> Iterator[str]:
    yield report.subject
    yield report.summary
    yield from (f"{index.path}: {index.fill}" for index in report.indexes)
    for group in report.groups:
        yield ""
        yield from group.lines(None if show_all else _LISTED_OF_A_KIND)


class _Check(click.Command):
    """A wrong command line must not exit 2, which here means that the index is over its cap."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        try:
            return super().parse_args(context, arguments)
        except click.UsageError as error:
            error.show()
            context.exit(_USAGE)


@click.command(cls=_Check, epilog=examples("mnemark check .engramory-memory/MEMORY.md"))
@click.argument("index", shell_complete=completion.files)
@json_option
def check(index: str, as_json: bool) -> None:
    """Measure an INDEX against the caps. Exits 0 OK, 1 WARN, 2 OVER, 64 for bad usage and 66 if it is unreadable."""
    context = click.get_current_context()
    try:
        fill = Fill.of(read_index(_given(index)))
    except (OSError, Refused) as error:
        reason = getattr(error, "strerror", "") or str(error).rstrip(".")
        message = f"Cannot read {index}: {reason}. Give the path of an index, such as MEMORY.md."
        if as_json:
            click.echo(json.dumps({"error": {"code": "unreadable", "message": message}}))
        click.echo(printable(f"Error: {message} [unreadable]"), err=True)
        context.exit(_UNREADABLE)
    advice = "" if fill.state == OK else f" {HOW_TO_SHRINK}"
    emit(as_json, {"path": index, **fill.as_dict()}, f"{fill.state.upper()}: {index} has {fill}.{advice}")
    context.exit(_EXIT_CODES[fill.state])
