"""Which folders are which project."""

import os
from typing import Any

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, json_option, open_memory, root_option
from mnemark.features.projects import link as linking
from mnemark.features.projects.merge import merge as merge_projects
from mnemark.notes.model import LayerName
from mnemark.text.wording import counted


@click.group(epilog=examples("mnemark project list", "mnemark project merge api-1a2b3c4d"))
def project() -> None:
    """List, pin, relink and merge projects."""


@project.command("list", epilog=examples("mnemark project list"))
@json_option
def list_projects(as_json: bool) -> None:
    """List the projects that memory is on for, this folder's first."""
    rows: list[dict[str, Any]] = [
        {
            "id": m.project.id,
            "name": m.project.name,
            "notes": str(m.workspace.notes_folder),
            "folders": m.workspace.projects.folders(m.project),
            "note_count": len(m.notes(layer=LayerName.PROJECT, status="all")),
            "session_count": len(m.workspace.journal.sessions()),
        }
        for m in open_memory().every_project()
    ]
    # Any folder that a command was once run in is a project, so the empty ones would bury the rest.
    shown = [row for row in rows if row is rows[0] or row["note_count"] or row["session_count"]]
    lines = [
        f"{r['name']}-{r['id']}  {counted(r['note_count'], 'note')}, {counted(r['session_count'], 'session')}  "
        f"{_checkouts(r['folders'])}"
        for r in shown
    ]
    if rows != shown:
        lines.append(f"And {counted(len(rows) - len(shown), 'empty project')}; --json lists all.")
    if any(not any(map(os.path.isdir, row["folders"])) for row in shown):
        lines.append("To join one that has no checkout to this folder's project: mnemark project merge NAME")
    emit(as_json, rows, lines)


def _checkouts(folders: list[str]) -> str:
    former = f"; it was in {folders[0]}" if folders and folders[0] else ""
    return ", ".join(filter(os.path.isdir, folders)) or f"(no checkout here{former})"


@project.command(epilog=examples("cd services/billing && mnemark project pin"))
@json_option
def pin(as_json: bool) -> None:
    """Make this folder a project of its own, although it lies inside another."""
    path = linking.pin(root_option("folder") or ".")
    key = open_memory().project.key
    emit(as_json, {"path": path, "project": key}, f"Wrote {path}. This is now the project {key}.")


@project.command(epilog=examples("mnemark project link shop-1a2b3c4d", "mnemark project link --new"))
@click.argument("name", required=False, shell_complete=completion.projects)
@click.option("--new", is_flag=True, help="Start a project with no memory instead.")
@json_option
def link(name: str | None, new: bool, as_json: bool) -> None:
    """Make this checkout belong to another project. What it had before stays under its old name."""
    if bool(name) == new:
        raise click.UsageError("Give a project's NAME, or --new.")
    workspace = open_memory().workspace
    target = linking.link(workspace, name)
    emit(
        as_json,
        {"project": target.key, "was": workspace.project.key},
        f"{workspace.root} is now {target.key} (it was {workspace.project.key}).",
    )


@project.command(epilog=examples("mnemark project merge old-name", "mnemark project merge ~/old/checkout"))
@click.argument("name", shell_complete=completion.projects)
@json_option
def merge(name: str, as_json: bool) -> None:
    """Move another project's notes, history and checkouts into this one."""
    target = open_memory().workspace
    with target.of_project(target.projects.find(name)) as source:
        moved = merge_projects(source, target)
    emit(
        as_json,
        moved,
        f"Moved {counted(moved['notes'], 'note')} and {counted(moved['sessions'], 'session')} here.",
    )
