"""Putting notes that arrive as whole files in place, byte for byte."""

import os
from collections.abc import Iterable
from dataclasses import replace

from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.limits import NOTE_BYTES
from mnemark.features.export.note_files import NoteFile, free_path, full_path, parsed, path_key
from mnemark.notes.file_changes import checksum
from mnemark.notes.model import Layer
from mnemark.notes.writer import NoteWriter


class FileStore(NoteWriter):
    def rearrange(self, layer: Layer, changes: Iterable[tuple[NoteFile | None, NoteFile | None]]) -> None:
        """Turn each old file into its new one. Whenever this is cut short, every text that should survive exists."""
        with self.writing():
            self._require_writable(layer)
            placed: list[tuple[NoteFile, NoteFile]] = []
            pairs = list(changes)
            for old, new in pairs:
                if new and not old:  # first, since it may keep a text that is about to be replaced
                    old = replace(new, path=self._vacant(layer, new.path))
                    self._put(layer, old)
                elif old and new:
                    self.snapshot(parsed(layer, old.path, old.data))
                    self.recording.set_outcome(old.id, checksum(new.data))
                if old and new:
                    placed.append((old, new))
            for old, new in pairs:
                if old and not new:
                    self._require_unchanged(layer, old)
                    files.remove(full_path(layer, old.path))
                    self._reindex(layer, full_path(layer, old.path))
            self._rename_all(layer, [(old.path, new.path) for old, new in placed if old.path != new.path])
            for old, new in placed:
                if old.data != new.data:
                    self._require_unchanged(layer, replace(old, path=new.path))
                    self._put(layer, new)

    def _rename_all(self, layer: Layer, moves: list[tuple[str, str]]) -> None:
        waiting = []
        for old, new in moves:
            vacant = self._vacant(layer, new)  # its place may be held by one that has yet to leave
            self._rename(layer, old, vacant)
            if vacant != new:
                waiting.append((vacant, new))
        for old, new in waiting:
            if not os.path.lexists(full_path(layer, new)):
                self._rename(layer, old, new)

    def _rename(self, layer: Layer, old: str, new: str) -> None:
        source, target = full_path(layer, old), full_path(layer, new)
        self._make_folder(layer, os.path.dirname(target))
        files.when_free(lambda: os.rename(source, target))
        self._reindex(layer, source)
        self._reindex(layer, target)

    def _put(self, layer: Layer, file: NoteFile) -> None:
        path = full_path(layer, file.path)
        self._make_folder(layer, os.path.dirname(path))
        files.write_atomically(path, file.data)
        self._reindex(layer, path)

    def _vacant(self, layer: Layer, path: str) -> str:
        taken: set[str] = set()
        while os.path.lexists(full_path(layer, candidate := free_path(path, taken))):
            taken.add(path_key(candidate))
        return candidate

    def _require_unchanged(self, layer: Layer, file: NoteFile) -> None:
        if files.read_bytes(full_path(layer, file.path), NOTE_BYTES) != file.data:
            raise Refused("changed-meanwhile", f"{file.path} was edited just now, and was left alone. Try again.")
