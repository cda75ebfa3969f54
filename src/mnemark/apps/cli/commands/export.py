"""Taking the memory out, in open formats."""

from collections.abc import Iterator
from typing import Any

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, json_option, open_memory
from mnemark.features.export.write import Export
from mnemark.text.wording import counted


@click.command(
    epilog=examples("mnemark export ~/memory.zip", "mnemark export out --this-project --no-journal --mask"),
)
@click.argument("path", shell_complete=completion.files)
@click.option("--this-project", is_flag=True, help="Leave out the other projects and the global notes.")
@click.option("--journal/--no-journal", default=True, help="Include the sessions' history. Default: yes.")
@click.option("--mask", "masked", is_flag=True, help="Mask e-mail addresses, phone numbers and national ids.")
@json_option
def export(path: str, this_project: bool, journal: bool, masked: bool, as_json: bool) -> None:
    """Write notes, tasks and journal to a new folder or .zip, which `mnemark import mnemark PATH` reads back."""
    report = Export(open_memory().workspace, journal=journal, masked=masked).write(path, all_projects=not this_project)
    emit(as_json, report, lambda: _lines(report))


def _lines(report: dict[str, Any]) -> Iterator[str]:
    amounts = ", ".join(counted(report[f"{noun}s"], noun) for noun in ("project", "note", "session", "event"))
    yield f"Exported {amounts} to {report['path']}."
    for path in report["redacted"]:
        yield f"A secret or a <private> span was redacted in the copy of {path}."
    for skipped in report["skipped"]:
        yield f"Left out {skipped['record']}: {skipped['reason']}."
