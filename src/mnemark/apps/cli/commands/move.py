"""Relocating the store."""

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, home, json_option
from mnemark.hosts import shell_caller
from mnemark.store import move as moving
from mnemark.store.checkout import Checkout
from mnemark.text.wording import counted


@click.command(epilog=examples("mnemark move /data/mnemark", "mnemark move ~/.mnemark"))
@click.argument("folder", shell_complete=completion.folders)
@json_option
def move(folder: str, as_json: bool) -> None:
    """Move the whole store to a new or empty folder. Agents can keep running, and need no new setup."""
    shell_caller().require_user("move the store")
    moved = moving.move(home(), folder)
    lines = [
        f"Moved the store to {moved['to']} ({counted(moved['files'], 'file')}, {moved['bytes'] / 1e6:.1f} MB).",
        f"Keep {moved['from']}: the one file left in it leads your agents to the new place.",
    ]
    if Checkout.containing(moved["to"]).git_dir:
        lines.append("It is inside a git repository. Add it to .gitignore, or your conversations may be committed.")
    emit(as_json, moved, lines)
