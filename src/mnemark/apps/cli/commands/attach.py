"""Folders of notes that are read where they are."""

from dataclasses import asdict

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, json_option, open_memory
from mnemark.features.notes import attach as attaching
from mnemark.text.wording import counted


@click.command(epilog=examples("mnemark attach", "mnemark attach ~/notes/shop", "mnemark attach docs/adr --writable"))
@click.argument("folder", required=False, shell_complete=completion.folders)
@click.option("--writable", is_flag=True, help="Let updates and forgetting change the folder's files.")
@json_option
def attach(folder: str | None, writable: bool, as_json: bool) -> None:
    """Make a folder of Markdown notes a layer of this project, without copying it. With no FOLDER, list them."""
    catalog = open_memory().workspace.catalog
    if folder is None:
        rows = attaching.attachments(catalog)
        emit(
            as_json,
            [asdict(row) for row in rows],
            lambda: map(_line, rows) if rows else ["Nothing is attached to this project."],
        )
    else:
        row = attaching.attach(catalog, folder, writable)
        emit(as_json, asdict(row), f"Attached {_line(row)}")


@click.command(epilog=examples("mnemark detach ~/notes/shop"))
@click.argument("folder", shell_complete=completion.folders)
@json_option
def detach(folder: str, as_json: bool) -> None:
    """Stop reading an attached folder. Its files stay as they are."""
    detached = attaching.detach(open_memory().workspace.catalog, folder)
    emit(as_json, {"folder": detached}, f"Detached {detached}. Its files are untouched.")


def _line(row: attaching.Attachment) -> str:
    facts = ["missing" if row.missing else counted(row.notes, "note")]
    if row.unreadable:
        facts.append(f"{row.unreadable} unreadable, see `mnemark doctor`")
    facts.append("writable" if row.writable else "read-only")
    if row.automatic:
        facts.append("Claude Code's own memory")
    return f"{row.folder} ({', '.join(facts)})"
