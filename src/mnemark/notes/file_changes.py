"""Telling cheaply whether note files have changed. Paths are strings here, since this runs over every file."""

import os
import sys
import zlib
from contextlib import ExitStack

from mnemark.notes.model import ARCHIVE, INDEX_FILE

SKIPPED_FOLDERS = ("templates", "_index", "node_modules")
_NOT_NOTES = (INDEX_FILE.lower(), "readme.md")


def folder_changed(folder: str) -> int:
    try:
        changed = os.stat(folder).st_mtime_ns
    except OSError:
        return 0
    try:
        return changed ^ os.stat(os.path.join(folder, ARCHIVE)).st_mtime_ns >> 1
    except OSError:
        return changed


def version_of(facts: os.stat_result) -> int:
    # Any difference counts, not only a later time: git and backups restore older files.
    return hash((facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size))


def checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}{len(data):x}"


def signature_of(found: dict[str, int]) -> str:
    # Not sorted: a folder lists its files in the same order until it changes, and a false alarm costs only time.
    return f"{len(found)}:{sum(found.values())}:{zlib.crc32(os.fsencode(''.join(found)))}"


def note_files(folder: str, follow: bool, depth: int = 0, *, with_index: bool = False) -> dict[str, int]:
    """The version of every note file under `folder`."""
    found: dict[str, int] = {}
    prefix = os.path.join(folder, "")
    with ExitStack() as opened:
        try:
            entries = opened.enter_context(os.scandir(_handle(folder, opened)))
        except OSError:
            return found
        for entry in entries:
            name = entry.name.lower()
            if name[0] == ".":
                continue
            if name.endswith(".md"):
                if name not in _NOT_NOTES or (with_index and name == INDEX_FILE.lower()):
                    try:
                        found[prefix + entry.name] = version_of(entry.stat(follow_symlinks=follow))
                    except OSError:
                        found[prefix + entry.name] = 0
            elif depth < 8 and name not in SKIPPED_FOLDERS and entry.is_dir(follow_symlinks=False):
                found.update(note_files(prefix + entry.name, follow, depth + 1))
    return found


def _handle(folder: str, opened: ExitStack) -> int | str:
    """Given a descriptor, the system does not walk the folder's whole path again for each file."""
    if sys.platform == "win32":
        return folder
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    opened.callback(os.close, descriptor)
    return descriptor
