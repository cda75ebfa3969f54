"""Keeping a page's cost flat as the notes grow.

Some answers need a look at every note. A small store gets that look on each request. In a large one a request only
checks the folders and the files that it shows; the open page's pulse takes the full look, and redraws on a change.
"""

import os
import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from mnemark.api.memory import Memory
from mnemark.apps.web.server_state import ServerState
from mnemark.features.inbox.items import Item, ItemKind
from mnemark.notes.file_changes import version_of
from mnemark.notes.index_file import write_index
from mnemark.notes.model import Note
from mnemark.notes.writer import NoteWriter

SMALL_STORE = 500
_KEPT_SECONDS = 120
T = TypeVar("T")


@dataclass
class Cached(Generic[T]):
    found: T
    version: str
    at: float


def is_small(memory: Memory) -> bool:
    return not memory.workspace.catalog.has_more_than(SMALL_STORE)


def refresh_all(memory: Memory) -> None:
    NoteWriter(memory.workspace.catalog).refresh()


def catch_up(memory: Memory) -> None:
    """Take in the files that were added, removed or replaced."""
    workspace = memory.workspace
    for layer in workspace.catalog.refresh(quick=not is_small(memory)):
        if os.access(layer.folder, os.W_OK):
            write_index(workspace.catalog, layer)


def were_edited(memory: Memory, notes: Iterable[Note]) -> bool:
    """Whether any of these files was changed in place. If so, the catalog has now taken that in."""
    for note in notes:
        try:
            if version_of(os.stat(note.path)) == memory.workspace.catalog.file_version(note):
                continue
        except OSError:
            if note.status == "broken":
                continue
        refresh_all(memory)
        return True
    return False


def notes_version(memory: Memory) -> str:
    workspace = memory.workspace
    folders = workspace.catalog.folder_states()
    return digest(folders, workspace.config.values, time.strftime("%F"))


def journal_version(memory: Memory) -> str:
    journal = memory.workspace.journal
    return digest(journal.identity(), journal.history.last_seq(), journal.counts.last_delivery_number())


def digest(*facts: object) -> str:
    return f"{zlib.crc32(ascii(facts).encode()):x}"


def cached(
    state: ServerState, memory: Memory, name: str, compute: Callable[[], T], *, again: bool = False
) -> Cached[T]:
    """What `compute` finds. A large store's last answer is used while it is recent and no note has come or gone."""
    catch_up(memory)
    key = (memory.project.id, name)
    kept: Cached[T] | None = state.cache.get(key)
    is_current = kept and kept.version == notes_version(memory) and time.time() - kept.at < _KEPT_SECONDS
    if again or not kept or not is_current or is_small(memory):
        kept = state.cache[key] = Cached(compute(), notes_version(memory), time.time())
    return kept


def inbox(state: ServerState, memory: Memory, *, again: bool = False) -> list[Item]:
    return cached(state, memory, "inbox", memory.upkeep.inbox.items, again=again).found


def waiting(state: ServerState, memory: Memory) -> int:
    """How many items the user could settle, when the inbox was last looked at."""
    kept = state.cache.get((memory.project.id, "inbox"))
    return sum(is_actionable(memory, item) for item in kept.found) if kept else 0


def is_actionable(memory: Memory, item: Item) -> bool:
    """No ruling mends a broken file, but the page's editor does."""
    if item.actionable or item.kind != ItemKind.BROKEN:
        return item.actionable
    return any(layer.writable and layer.folder == item.notes[0].folder for layer in memory.workspace.catalog.layers)
