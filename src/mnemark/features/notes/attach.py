"""Making an existing folder of notes a layer, where it is."""

import os
from dataclasses import dataclass

from mnemark.core.errors import Excluded, NotFound, Refused
from mnemark.core.paths import canonical, is_within
from mnemark.notes.catalog import Catalog, Subset
from mnemark.notes.layers import claude_memory, overlapping
from mnemark.notes.model import LayerName

MOST_ENTRIES = 50_000  # every prompt looks through them for changes


@dataclass
class Attachment:
    """`automatic` is Claude Code's memory, unless the user attached it too. `notes` and `unreadable` are counts."""

    folder: str
    writable: bool
    automatic: bool
    loaded_by: str
    missing: bool
    notes: int
    unreadable: int


def attachments(catalog: Catalog) -> list[Attachment]:
    chosen = catalog.store.attachments.of(catalog.store.project)
    catalog.refresh()
    return [
        Attachment(
            folder=layer.folder,
            writable=layer.writable,
            automatic=layer.folder not in chosen,
            loaded_by=layer.host,
            missing=not os.path.isdir(layer.folder),
            notes=catalog.count(Subset.ACTIVE, folders=[layer.folder]),
            unreadable=catalog.count(Subset.BROKEN, folders=[layer.folder]),
        )
        for layer in catalog.layers
        if layer.name == LayerName.ATTACHED
    ]


def attach(catalog: Catalog, given: str | os.PathLike[str], writable: bool) -> Attachment:
    store = catalog.store
    store.caller.require_user("attach a folder")
    folder = canonical(given)
    if not os.fspath(given) or not os.path.isdir(folder):
        raise NotFound(f"There is no folder {os.fspath(given)!r}. Attach the folder that holds the notes.")
    if store.config.excludes(folder):
        raise Excluded(folder)
    if is_within(folder, canonical(store.home.path)):
        raise Refused("bad-folder", f"{folder} is part of the store. `mnemark project merge` joins two projects.")
    excluded = [canonical(other) for other in store.config.projects.exclude]
    if inside := next((other for other in excluded if is_within(other, folder)), None):
        raise Excluded(inside)
    catalog.refresh(quick=True)
    others = [layer for layer in catalog.layers if (layer.name, layer.folder) != (LayerName.ATTACHED, folder)]
    if layer := overlapping(folder, others):
        raise Refused("bad-folder", f"{folder} overlaps {layer.folder}, which is read already. Choose another.")
    if is_within(canonical("~"), folder) or _is_too_wide(folder):
        limit = f"A layer may hold {MOST_ENTRIES:,} files, and cannot be your home folder"
        raise Refused("too-large", f"{folder} is too wide. {limit}. Attach the folder that holds the notes.")
    store.attachments.add(store.project, folder, writable)
    return next(row for row in attachments(catalog) if row.folder == folder)


def detach(catalog: Catalog, given: str | os.PathLike[str]) -> str:
    store = catalog.store
    store.caller.require_user("detach a folder")
    folder = canonical(given)
    if folder not in store.attachments.of(store.project):
        if (claude := claude_memory(store)) and claude.folder == folder:
            advice = "`mnemark config set notes.attach_claude_memory false` turns that off."
            raise Refused("attached-by-default", f"Claude Code's memory is attached by default. {advice}")
        raise NotFound(f"{folder} is not attached to this project. `mnemark attach` lists what is.")
    store.attachments.remove(store.project, folder)
    catalog.refresh()
    return folder


def _is_too_wide(folder: str) -> bool:
    entries = 0
    for _, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        entries += len(folders) + len(names)
        if entries > MOST_ENTRIES:
            return True
    return False
