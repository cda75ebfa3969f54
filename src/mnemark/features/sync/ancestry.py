"""Which version a note file here was made from. A file that is missing or older is no instruction."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from mnemark.features.export import layout, note_files
from mnemark.features.export.note_files import NoteFile
from mnemark.features.sync.git_remote import GitRemote
from mnemark.notes.file_changes import checksum
from mnemark.notes.model import Layer
from mnemark.notes.write_log import ABSENT, Write, WriteLog

Versions = Callable[[], set[tuple[str, str]]]  # (path on the remote, blob)


class History:
    """The versions that the remote has held, read only when asked for. `last` is the commit that was last synced."""

    def __init__(self, remote: GitRemote, head: str, last: str) -> None:
        self.read = remote.read
        self.is_continued = remote.descends(head, last)
        versions = cache(remote.versions)
        self.ever: Versions = lambda: versions(head, "")
        self.until_last: Versions = lambda: versions(last, "")
        self.since_last: Versions = lambda: versions(head, last) if self.is_continued else set()


@dataclass
class Ancestry:
    """Of one layer, which has `folders` on the remote. `synced` is when the last whole sync began."""

    layer: Layer
    folders: list[str]
    history: History
    log: WriteLog
    is_log_whole: bool  # false in the first sync of a store that kept none
    synced: float

    def base(self, agreed: NoteFile | None, ours: NoteFile | None, theirs: NoteFile | None) -> NoteFile | None:
        """The version to merge from. With None, whatever either side has is kept."""
        if ours is None:
            writes = self._writes(agreed) if agreed else []
            return agreed if writes and writes[-1].after == ABSENT else None
        if ours in (agreed, theirs):
            return agreed
        if agreed is None:
            return self._with_nothing_agreed(ours, theirs)
        if self.is_among(ours, self.history.since_last):
            return ours  # the whole store was restored, with a change that was sent after the backup
        writes = self._writes(agreed)
        is_our_write = bool(writes) and writes[-1].after == checksum(ours.data)
        if not is_our_write and self.is_among(ours, self.history.ever):
            return ours if self.is_log_whole else None  # with no log, it may as well have been an undo
        if (
            writes
            and writes[0].before != checksum(agreed.data)
            and (earlier := self._version(agreed, writes[0].before))
        ):
            return earlier  # it was changed after an older file had taken its place
        return None if self._is_of_another_line(agreed, ours, writes, is_our_write) else agreed

    def is_among(self, file: NoteFile, versions: Versions) -> bool:
        return any((f"{folder}/{layout.NOTES}{file.path}", file.blob) in versions() for folder in self.folders)

    def predates_last_sync(self, ours: NoteFile) -> bool:
        return os.path.getmtime(note_files.full_path(self.layer, ours.path)) < self.synced

    def _with_nothing_agreed(self, ours: NoteFile, theirs: NoteFile | None) -> NoteFile | None:
        """The note is new, or the state of sync was lost, or the remote was put back to an earlier day."""
        writes = self.log.of(self.layer, ours.id)
        if theirs is None:  # a later commit may have removed it
            return ours if not writes and self.is_among(ours, self.history.ever) else None
        if not self.history.is_continued and self.is_among(theirs, self.history.until_last):
            return theirs
        is_our_write = bool(writes) and writes[-1].after == checksum(ours.data)
        if is_our_write and (earlier := self._version(theirs, writes[0].before)):
            return earlier
        return ours if self.is_among(ours, self.history.ever) else None

    def _writes(self, agreed: NoteFile) -> list[Write]:
        """Those since mnemark last wrote the agreed version."""
        writes, known = self.log.of(self.layer, agreed.id), checksum(agreed.data)
        return writes[max((index + 1 for index, write in enumerate(writes) if write.after == known), default=0) :]

    def _version(self, file: NoteFile, wanted: str) -> NoteFile | None:
        """The version of a note that the remote once had with this checksum."""
        paths = {
            blob: layout.split(place)[1].removeprefix(layout.NOTES)
            for place, blob in sorted(self.history.ever())
            if place.endswith(f"/{file.name}.md") and layout.split(place)[0] in self.folders
        }
        found = self.history.read(paths).items()
        return next((NoteFile(file.id, paths[blob], data) for blob, data in found if checksum(data) == wanted), None)

    def _is_of_another_line(self, agreed: NoteFile, ours: NoteFile, writes: list[Write], is_our_write: bool) -> bool:
        """Whether it came from a version that was never synced, as from a backup made between two edits."""
        if not self.is_log_whole or ours.data == agreed.data:
            return False
        # An editor leaves the digest as mnemark last wrote it, and gives the file the time of the edit.
        first = writes[0].digest if writes else self._digest(ours)
        if first not in (ABSENT, self._digest(agreed)):
            return True
        return not is_our_write and self.predates_last_sync(ours)

    def _digest(self, file: NoteFile) -> str:
        return note_files.parsed(self.layer, file.path, file.data).text_of("digest") or ABSENT
