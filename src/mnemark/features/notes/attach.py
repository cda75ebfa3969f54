"""Making an existing folder of notes a layer, where it is."""

import os
from typing import Any

from mnemark.core.errors import Excluded, NotFound, Refused
from mnemark.core.paths import canonical, is_within
from mnemark.notes.catalog import Subset
from mnemark.notes.layers import claude_memory, overlapping
from mnemark.notes.model import ATTACHED
from mnemark.session.workspace import Workspace

MOST_ENTRIES = 50_000  # every prompt looks through them for changes


def attachments(workspace: Workspace) -> list[dict[str, Any]]:
    """Each attached folder. `automatic` is Claude Code's memory, unless the user attached it too."""
    catalog, chosen = workspace.catalog, workspace.attachments.of(workspace.project)
    catalog.refresh()
    return [
        {
            "folder": layer.folder,
            "writable": layer.writable,
            "automatic": layer.folder not in chosen,
            "loaded_by": layer.host,
            "missing": not os.path.isdir(layer.folder),
            "notes": catalog.count(Subset.ACTIVE, folders=[layer.folder]),
            "unreadable": catalog.count(Subset.BROKEN, folders=[layer.folder]),
        }
        for layer in catalog.layers
        if layer.name == ATTACHED
    ]


def attach(workspace: Workspace, given: str | os.PathLike[str], writable: bool) -> dict[str, Any]:
    workspace.caller.require_user("attach a folder")
    folder = canonical(given)
    if not os.fspath(given) or not os.path.isdir(folder):
        raise NotFound(f"There is no folder {os.fspath(given)!r}. Attach the folder that holds the notes.")
    if workspace.config.excludes(folder):
        raise Excluded(folder)
    if is_within(folder, canonical(workspace.home.path)):
        raise Refused("bad-folder", f"{folder} is part of the store. `mnemark project merge` joins two projects.")
    excluded = [canonical(other) for other in workspace.config.projects.exclude]
    if inside := next((other for other in excluded if is_within(other, folder)), None):
        raise Excluded(inside)
    workspace.catalog.refresh(quick=True)
    others = [layer for layer in workspace.catalog.layers if (layer.name, layer.folder) != (ATTACHED, folder)]
    if layer := overlapping(folder, others):
        raise Refused("bad-folder", f"{folder} overlaps {layer.folder}, which is read already. Choose another.")
    if is_within(canonical("~"), folder) or _is_too_wide(folder):
        limit = f"A layer may hold {MOST_ENTRIES:,} files, and cannot be your home folder"
        raise Refused("too-large", f"{folder} is too wide. {limit}. Attach the folder that holds the notes.")
    workspace.attachments.add(workspace.project, folder, writable)
    return next(row for row in attachments(workspace) if row["folder"] == folder)


def detach(workspace: Workspace, given: str | os.PathLike[str]) -> str:
    workspace.caller.require_user("detach a folder")
    folder = canonical(given)
    if folder not in workspace.attachments.of(workspace.project):
        if (claude := claude_memory(workspace)) and claude.folder == folder:
            advice = "`mnemark config set notes.attach_claude_memory false` turns that off."
            raise Refused("attached-by-default", f"Claude Code's memory is attached by default. {advice}")
        raise NotFound(f"{folder} is not attached to this project. `mnemark attach` lists what is.")
    workspace.attachments.remove(workspace.project, folder)
    workspace.catalog.refresh()
    return folder


def _is_too_wide(folder: str) -> bool:
    entries = 0
    for _, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        entries += len(folders) + len(names)
        if entries > MOST_ENTRIES:
            return True
    return False
