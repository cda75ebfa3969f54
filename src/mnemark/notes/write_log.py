"""What mnemark itself did to note files since they were last synced.

A file that is gone, or is an earlier version again, looks the same after a lost disk or a restored backup as after a
prune or an undo. Only this log tells them apart. It exists only in a store that syncs, and holds no text of a note.
"""

import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from mnemark.core import files
from mnemark.notes.file_changes import checksum
from mnemark.notes.model import Layer, Note
from mnemark.store.home import Home

ABSENT = "-"


class Write(NamedTuple):
    """The file's checksums, either of which may be ABSENT, and the `digest` that the note had before."""

    before: str
    after: str
    digest: str


def path_of(home: Home) -> Path:
    return home.state / "sync-writes"


def key_of(layer: Layer, note_id: str) -> str:
    return checksum(f"{os.path.basename(layer.folder)}/{note_id}".encode(errors="replace"))


def record(home: Home, layer: Layer, before: Note | None, after: Note | None) -> None:
    """Call with the notes' lock held."""
    if (note := after or before) and path_of(home).exists():
        checksums = (each.checksum if each else "" for each in (before, after))
        digest = "".join(before.text_of("digest").split()) if before else ""
        words = [key_of(layer, note.id), *(word or ABSENT for word in (*checksums, digest))]
        with path_of(home).open("a", encoding="utf-8", errors="replace") as file:
            file.write("\n" + " ".join(words))


class WriteLog:
    """The log as it was at one moment. Use it with the notes' lock held."""

    def __init__(self, home: Home) -> None:
        self._path = path_of(home)
        self.exists = self._path.exists()
        self._lines = self._read()
        self._writes: dict[str, list[Write]] = defaultdict(list)
        for words in map(str.split, self._lines):
            if len(words) == 4:  # unless a kill cut it short
                self._writes[words[0]].append(Write(*words[1:]))

    def of(self, layer: Layer, note_id: str) -> list[Write]:
        return self._writes.get(key_of(layer, note_id), [])

    def drop(self, keys: Collection[str]) -> None:
        """Forget what was known then of these notes. What was logged since stays."""
        kept = [line for line in self._lines if line.partition(" ")[0] not in keys]
        if len(kept) < len(self._lines) or not self._path.exists():
            files.write_atomically(self._path, "\n".join([*kept, *self._read()[len(self._lines) :]]))

    def _read(self) -> list[str]:
        text = self._path.read_text("utf-8", "replace") if self._path.exists() else ""
        return [line for line in text.split("\n") if line]
