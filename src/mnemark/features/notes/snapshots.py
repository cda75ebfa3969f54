"""Listing, making and restoring snapshots. The writer takes the automatic ones."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import PurePath
from typing import Any

from mnemark.core.errors import NotFound, Refused
from mnemark.features.inbox.instruction_files import AGENTS_FILE, AgentsFile
from mnemark.notes.catalog import Subset
from mnemark.notes.file_changes import checksum
from mnemark.notes.frontmatter import Document
from mnemark.notes.model import ARCHIVE, Layer, LayerName, Note, Status
from mnemark.notes.parsing import parse_note
from mnemark.notes.records import Records, Snapshot, Version
from mnemark.notes.rules import require_user_for_rules
from mnemark.notes.writer import NoteWriter


@dataclass
class Restored:
    """Names of notes. Of the `restored`, the `archived` are now out of use.

    `skipped` have changed since and were left; `snapshot` undoes the restore.
    """

    restored: list[str] = field(default_factory=list)
    archived: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    snapshot: str = ""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


class Snapshots:
    def __init__(self, writer: NoteWriter) -> None:
        self.writer = writer
        self.catalog = writer.catalog

    def create(self, references: Sequence[str] = (), description: str = "") -> Snapshot:
        """Of the notes named, or else of every live note of this project and the global layer."""
        with self.writer.writing(operation="manual", description=description):
            catalog = self.catalog
            notes = [catalog.find(reference) for reference in references] or catalog.notes(
                Subset.LIVE, layers=(LayerName.PROJECT, LayerName.GLOBAL)
            )
            if not notes:
                raise Refused("target-missing", "There are no notes to take a snapshot of.")
            with self.writer.recording.batch():
                for note in notes:
                    self.writer.snapshot(note)
        return self.get(self.writer.recording.id)

    def recent(self, limit: int = 20) -> list[Snapshot]:
        """This project's, the newest first."""
        with Records(self.catalog.store) as records:
            return records.recent_snapshots(limit)

    def get(self, snapshot_id: str) -> Snapshot:
        """Raises Refused (cross-workspace) for another project's, unless it holds only global notes."""
        with Records(self.catalog.store) as records:
            snapshot = records.snapshot(snapshot_id)
        if snapshot is None:
            raise NotFound(f"There is no snapshot {snapshot_id[:40]!r}. `mnemark snapshot list` shows them.")
        owner = self.catalog.store.projects.get(snapshot.project)
        if owner.id != self.catalog.store.project.id and any(
            version.layer != LayerName.GLOBAL for version in snapshot.versions
        ):
            raise Refused("cross-workspace", f"{snapshot_id} is another project's. Use --project {owner.key}.")
        return snapshot

    def versions(self, note: Note) -> list[Version]:
        """What a note held before each change, the newest first."""
        with Records(self.catalog.store) as records:
            return records.versions(note)

    def restore(
        self, snapshot_id: str, references: Sequence[str] = (), *, overwrite_changed: bool = False, whole: bool = False
    ) -> Restored:
        """Put notes back as a snapshot has them, and archive those that its operation created.

        A note that has changed again since is skipped unless `overwrite_changed`; with `whole`, it refuses the lot.
        """
        result = Restored()
        with self.writer.writing(operation="pre-restore", description=f"restoring {snapshot_id}"):
            versions = self.get(snapshot_id).versions
            if unknown := set(references) - {key for v in versions for key in (v.note_id, v.name, v.file)}:
                raise NotFound(
                    f"{snapshot_id} does not hold {', '.join(sorted(unknown))}. Show it to see what it holds."
                )
            versions = [v for v in versions if not references or {v.note_id, v.name, v.file} & set(references)]
            due = []
            for version in versions:
                current = self._current(version)
                if self._is_as_recorded(version, current):
                    result.unchanged.append(version.name)
                elif not overwrite_changed and _has_moved_on(version, current):
                    result.skipped.append(version.name)
                else:
                    due.append((version, current))
            if whole and result.skipped:
                advice = f"`mnemark snapshot restore {snapshot_id} --overwrite-changed` discards that change."
                raise Refused("changed-meanwhile", f"{', '.join(result.skipped)} changed since. {advice}")
            if any(LayerName.GLOBAL in (version.layer, current and current.layer) for version, current in due):
                self.catalog.store.caller.require_user("change global memory")
            for version, current in due:
                require_user_for_rules(self.catalog.store.caller, current, *self._put_in_play(version))
            for version, current in due:
                (result.restored if self._put_back(version, current) else result.skipped).append(version.name)
                if version.layer != AGENTS_FILE and is_out_of_use(version):
                    result.archived.append(version.name)
        result.snapshot = self.writer.recording.id
        return result

    def was_reversed(self, snapshot_id: str) -> bool:
        """Whether a note that this snapshot's operation archived has been restored since."""
        for version in self.get(snapshot_id).versions:
            if (note := self._current(version)) and note.is_live:
                for later, earlier in pairwise(self.versions(note)):
                    if earlier.snapshot == snapshot_id and is_out_of_use(later):
                        return True
        return False

    def _current(self, version: Version) -> Note | None:
        return next(iter(self.catalog.matching(version.note_id)), None)

    def _put_in_play(self, version: Version) -> list[Note]:
        """The note as this version has it, and those that it would supersede."""
        if version.text is None or version.layer == AGENTS_FILE:
            return []
        layer = self._layer(version)
        note = parse_note(layer, os.path.join(layer.folder, version.file), version.text.encode(errors="replace"), 0)
        return [note, *(old for target in note.list_of("supersedes") for old in self.catalog.active(target))]

    def _is_as_recorded(self, version: Version, current: Note | None) -> bool:
        if version.text is None:
            return current is None or current.status is Status.ARCHIVED
        if current is None or current.layer != version.layer:
            return False
        is_in_place = current.path == os.path.join(current.folder, version.file)
        return is_in_place and (
            current.checksum == checksum(version.text.encode()) or self.writer.masked_text(current) == version.text
        )

    def _put_back(self, version: Version, current: Note | None) -> bool:
        if version.layer == AGENTS_FILE:
            return AgentsFile(self.catalog.store).remove(version.text or "")
        if version.text is None:
            assert current
            self.writer.retire(self.catalog.find(current.path), "undone", {"supersedes": None})
        else:
            self.writer.put_back(self._layer(version), version, current)
        return True

    def _layer(self, version: Version) -> Layer:
        for layer in self.catalog.layers:
            if layer.name == version.layer and (layer.name != LayerName.ATTACHED or layer.folder == version.folder):
                return layer
        raise NotFound(f"{version.name} was in {version.folder}, which this project no longer has.", "unknown-layer")


def is_out_of_use(version: Version) -> bool:
    """Whether the note was then in the archive, or did not exist, so that restoring this version archives it."""
    return version.text is None or ARCHIVE in PurePath(version.file).parts[:-1]


def body_of(version: Version) -> str:
    """A version's text without its frontmatter."""
    try:
        return Document(version.text or "").body.strip()
    except Refused:
        return version.text or ""


def _has_moved_on(version: Version, current: Note | None) -> bool:
    """Whether restoring would overwrite a live note that is not as the snapshot's own operation left it."""
    return bool(current and current.is_live and current.checksum != version.outcome)
