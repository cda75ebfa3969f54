"""One memory on several machines."""

from collections.abc import Iterator
from typing import Any

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, json_option, open_memory
from mnemark.core import clock
from mnemark.features.sync import run
from mnemark.text.wording import counted


@click.command(
    epilog=examples("mnemark sync git@example.com:you/memory.git", "mnemark sync", "mnemark sync --tasks"),
)
@click.argument("remote", required=False, shell_complete=completion.folders)
@click.option("--tasks/--no-tasks", default=None, help="Send open tasks too. Default: the setting sync.tasks.")
@click.option("--status", is_flag=True, help="Only show the remote, and when it was last synced with.")
@click.option("--disconnect", is_flag=True, help="Forget the remote. Notes stay on both sides.")
@json_option
def sync(remote: str | None, tasks: bool | None, status: bool, disconnect: bool, as_json: bool) -> None:
    """Merge every project's notes with a git REMOTE, which is remembered.

    Conversations stay here, but --tasks sends much of what you typed in each open task.
    """
    if (remote is not None or tasks is not None) + status + disconnect > 1:
        raise click.UsageError("--status and --disconnect each go alone.")
    workspace = open_memory().workspace
    if status:
        state = run.SyncState.load(workspace.home)
        facts = {"remote": state.remote, "synced": state.synced}
        when = f"last synced {clock.age(facts['synced'])}" if facts["synced"] else "never synced"
        emit(as_json, facts, f"{facts['remote']}, {when}." if facts["remote"] else "No remote is set.")
    elif disconnect:
        was = run.disconnect(workspace.home, workspace.caller)
        emit(as_json, {"remote": was}, f"No longer syncing with {was}." if was else "No remote is set.")
    else:
        report = run.sync(workspace, remote, tasks).as_dict()
        emit(as_json, report, lambda: _lines(report))


def _lines(report: dict[str, Any]) -> Iterator[str]:
    moves = []
    for way in ("received", "sent"):
        amounts = ((report[way], "note"), (report[f"tasks_{way}"], "task"))
        if what := " and ".join(counted(*amount) for amount in amounts if amount[0]):
            moves.append(f"{way} {what}")
    yield f"Synced with {report['remote']}: {', '.join(moves) or 'nothing new'}."
    for conflict in report["conflicts"]:
        yield (
            f"Both sides changed {conflict['note']} ({conflict['project']}). The other version is "
            f"{conflict['copy']}; settle it with `mnemark review`."
        )
    for change in report["changed"]:
        where = "Here" if change["where"] == "here" else "On the remote"
        yield f"{where}, {change['note']} ({change['project']}): {change['what']}."
    for held in report["held"]:
        verb = "Not sent" if held["where"] == "here" else "Not received"
        yield f"{verb}: {held['path']} ({held['project']}), because {held['reason']}."
    if report["tasks_received"]:
        yield 'Say "continue" in a new session, or see `mnemark task list`.'
