"""Carrying a purge through every file of the store, and looking at what is left."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from mnemark.core import files
from mnemark.core.database import discard, is_damage
from mnemark.core.errors import Refused
from mnemark.core.limits import SETTINGS_BYTES
from mnemark.core.paths import is_within
from mnemark.features.purge.erase import (
    Needles,
    files_under,
    holds,
    is_database,
    rewrite_database,
    scrub_file,
)
from mnemark.features.tasks.documents import FILE_NAMES
from mnemark.notes.records import database_path
from mnemark.notes.writer import NoteWriter
from mnemark.session.workspace import Workspace
from mnemark.store.project_store import ProjectStore
from mnemark.store.purge_markers import SPARE_COPY

_PAGE_SAFE_CHARACTERS = 16
_Change = Callable[[sqlite3.Connection], None]


@dataclass
class Purged:
    """Paths. `remaining` still hold it, or may, and are not mnemark's to change: the user must see to them."""

    changed: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    remaining: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def sweep(
    workspace: Workspace,
    needles: Needles,
    change: _Change,
    result: Purged,
    traces: Sequence[str] = (),
    within: Callable[[str], bool] = lambda path: True,
) -> None:
    """Every journal, backup, record and log whose path is `within`.

    `traces` give away a damaged database that holds the thing.
    """
    home = workspace.home
    # These say where things are. They hold no conversation, and the store needs them as they are.
    spared = tuple(os.path.join(home.state, name) for name in ("state.db", "wiring", "sync.json", SPARE_COPY))
    # A string can straddle two pages, but then one of its ends is whole.
    ends = [
        end
        for text in needles.spellings
        for length in [min(_PAGE_SAFE_CHARACTERS, (len(text) + 1) // 2)]
        for end in (text[:length], text[-length:])
    ]

    for path in [path for folder in (home.journals, home.state, home.log) for path in files_under(str(folder))]:
        if path.startswith(spared) or path.endswith(("-wal", "-shm", "-journal", ".lock")) or not os.path.exists(path):
            continue
        if not within(path):
            continue
        if not is_database(path):
            if needles.texts and holds(path, [*ends, "…"]):
                scrubbed(path, needles, result)
            continue
        try:
            if rewrite_database(path, change, workspace.lock_timeout):
                result.changed.append(path)
        except sqlite3.DatabaseError as error:
            if not is_damage(error) or path in (str(workspace.journal_path), database_path(workspace)):
                raise
            if any(os.path.exists(part) and holds(part, [*ends, *traces]) for part in (path, path + "-wal")):
                discard(path)
                result.deleted.append(path)


def finish(
    writer: NoteWriter, texts: Sequence[str], folders: Sequence[str], result: Purged, *, only_here: bool = False
) -> None:
    """Drop every project's caches, write the indexes again, and look at what is really left."""
    workspace = writer.catalog.store
    workspace.discard_caches()
    for name in os.listdir(workspace.home.cache):
        try:
            files.remove_tree(path := os.path.join(workspace.home.cache, name))
        except OSError:  # on Windows, another process has it open
            result.remaining.append(path)
    for path in files_under(str(workspace.home.notes)):
        if os.path.basename(path).startswith(".mnemark-") and holds(path, texts):
            files.remove(path)  # left by a write that was killed
    writer.refresh()
    workspace.close()  # reading a connected database as a plain file would drop its locks
    try:
        for folder in dict.fromkeys(folders):
            result.remaining += [path for path in files_under(folder) if holds(path, texts)]
    finally:
        workspace.reopen()
    documents = documents_holding(workspace, texts)
    result.remaining += [path for path in documents if not only_here or is_within(path, workspace.root)]
    result.changed, result.remaining = sorted(set(result.changed)), sorted(set(result.remaining))


def documents_holding(workspace: ProjectStore, texts: Sequence[str]) -> list[str]:
    """The files that `task export` and `promote` write into checkouts, from where they are easily committed."""
    projects = workspace.projects
    roots = {workspace.root, *(root for project in projects.all() for root in projects.folders(project))}
    served = [root for root in roots if root and workspace.config.serves(root)]
    paths = [os.path.join(root, name) for root in served for name in (*FILE_NAMES.values(), "AGENTS.md")]
    return [path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK) and holds(path, texts)]


def scrubbed(path: str, needles: Needles, result: Purged) -> bool:
    try:
        changed = scrub_file(path, needles, SETTINGS_BYTES)
    except (OSError, Refused):
        result.remaining.append(path)
        return False
    if changed:
        result.changed.append(path)
    return changed
