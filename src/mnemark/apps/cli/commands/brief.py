"""Seeing what mnemark tells agents."""

from collections.abc import Iterator
from typing import Any

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, json_option, open_memory
from mnemark.core import clock
from mnemark.features.reports import deliveries
from mnemark.features.reports.preview import preview


@click.command(
    epilog=examples(
        "mnemark brief",
        "mnemark brief --session 4f0c",
        'mnemark brief --prompt "add an index"',
        "mnemark brief --usage",
    )
)
@click.option(
    "--session",
    default="",
    metavar="ID",
    help="Default: your own session, or the latest that got anything.",
    shell_complete=completion.sessions,
)
@click.option("--next", "upcoming", is_flag=True, help="Show what a new session would start with.")
@click.option("--prompt", metavar="TEXT", help="Show what this prompt would recall.")
@click.option("--usage", is_flag=True, help="Count the sessions that were given each note, and that opened it.")
@json_option
def brief(session: str, upcoming: bool, prompt: str | None, usage: bool, as_json: bool) -> None:
    """Show exactly what a session was given, why, and its size."""
    if bool(session) + upcoming + (prompt is not None) + usage > 1:
        raise click.UsageError("Give only one of --session, --next, --prompt and --usage.")
    workspace = open_memory().workspace
    if usage:
        rows = deliveries.usage(workspace)
        table = [f"{row['injected']:8}  {row['opened']:6}  {row['both']:4}  {row['name']}" for row in rows]
        emit(as_json, rows, lambda: ["injected  opened  both  note", *table] if rows else ["Nothing was injected yet."])
    elif upcoming or prompt is not None:
        delivery = preview(workspace, prompt)
        emit(as_json, delivery, lambda: _delivery_lines(delivery) if delivery["text"] else ["Nothing would be given."])
    else:
        given = deliveries.of_session(workspace, session)
        emit(as_json, given, lambda: _session_lines(given))


def _session_lines(given: dict[str, Any]) -> Iterator[str]:
    if not given["session"]:
        yield "No session has been given anything yet. `mnemark brief --next` shows what a new one would get."
        return
    yield f"Session {given['session']} was given {given['bytes']:,} bytes."
    if given["opened"]:
        yield f"It opened: {', '.join(given['opened'])}"
    for delivery in given["deliveries"]:
        yield ""
        yield from _delivery_lines(delivery)


def _delivery_lines(delivery: dict[str, Any]) -> Iterator[str]:
    when = [clock.local(delivery["at"])] if delivery["at"] else []
    yield " · ".join([delivery["kind"], *when, f"{delivery['bytes']:,} bytes"])
    for note in delivery["notes"]:
        yield f"  {note['name']} ({note['bytes']:,} bytes{', opened' if note['opened'] else ''}): {note['why']}"
    yield delivery["text"]
