"""The commands that call the optional model."""

from collections.abc import Iterator

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, json_option, open_memory
from mnemark.apps.cli.dates import moment_option
from mnemark.features import model
from mnemark.features.model import Run

_dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would be read and its cost. Send nothing.")
_again_option = click.option("--again", is_flag=True, help="Also read what the model has read before.")


@click.command(epilog=examples("mnemark distill --dry-run", "mnemark distill --since 2026-11-01"))
@click.option("--session", default="", metavar="ID", help="Only this session.", shell_complete=completion.sessions)
@click.option("--since", metavar="DATE", callback=moment_option, help="Only sessions active since then.")
@_dry_run_option
@_again_option
@json_option
def distill(session: str, since: str, dry_run: bool, again: bool, as_json: bool) -> None:
    """Have the optional model propose notes from sessions. Each has a verified quote, and waits in the inbox."""
    _report(model.distill(open_memory().workspace, session, since, dry_run=dry_run, again=again), as_json)


@click.command(epilog=examples("mnemark consolidate --dry-run", "mnemark consolidate && mnemark review"))
@_dry_run_option
@_again_option
@json_option
def consolidate(dry_run: bool, again: bool, as_json: bool) -> None:
    """Have the optional model find duplicate, clashing and outdated notes, and summarise topics, for the inbox."""
    _report(model.scan(open_memory().workspace, dry_run=dry_run, again=again), as_json)


def _report(run: Run, as_json: bool) -> None:
    def lines() -> Iterator[str]:
        yield run.summary
        yield from (f"  {item.id}  {item.summary}" for item in run.queued)
        if run.queued:
            yield "No note has changed yet. Rule on these with `mnemark review`."

    emit(as_json, run.as_dict(), lines)
