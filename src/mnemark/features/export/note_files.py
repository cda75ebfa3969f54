"""Notes as whole files: how they are named, and which may leave the machine."""

import hashlib
import os
import posixpath
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.limits import NOTE_BYTES
from mnemark.notes.frontmatter import Document
from mnemark.notes.hidden_secrets import SECRET_ALLOWED, SECRET_FOUND
from mnemark.notes.model import ARCHIVE, INDEX_FILE, Layer, Note
from mnemark.notes.parsing import parse_note
from mnemark.notes.writer import new_id
from mnemark.store.purge_markers import PurgeMarkers
from mnemark.text.private import without_private
from mnemark.text.redact import find_secrets, storable

_NOT_NOTES = (INDEX_FILE.lower(), "readme.md")
_DEEPEST = 8
UNREADABLE = "it is unreadable, too large or oddly named"


@dataclass(frozen=True)
class NoteFile:
    """`path` is from the layer's folder, with forward slashes."""

    id: str
    path: str
    data: bytes

    @cached_property
    def blob(self) -> str:
        return blob_id(self.data)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)[:-3]

    @property
    def is_archived(self) -> bool:
        return self.path.lower().startswith(ARCHIVE + "/")

    def document(self) -> Document:
        return Document(files.decode(self.data))

    def changed(self, changes: dict[str, Any], path: str = "") -> "NoteFile":
        """With some keys set, and at another path if one is given. It keeps its id unless that is one of them."""
        moved, document = replace(self, path=path or self.path), self.document()
        fields = document.fields()
        if moved.name != self.name and fields.get("name") == self.name:
            changes = {**changes, "name": moved.name}
        document.update(changes if fields.get("id") else {"id": self.id, **changes})
        return NoteFile(changes.get("id", self.id), moved.path, files.encode_edit(str(document), self.data, self.path))

    def copy(self, changes: dict[str, Any], path: str = "") -> "NoteFile":
        """This version as a note of its own. Its id follows from its bytes, so a repeat makes no second one."""
        digest = hashlib.sha256(self.id.encode() + self.data).hexdigest()
        return self.changed({"id": "n" + digest[: len(new_id()) - 1], **changes}, path)


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def is_note_path(path: str) -> bool:
    """Whether a path from elsewhere names a note, and stays inside its layer on any system."""
    parts = path.split("/")
    return (
        len(parts) <= _DEEPEST + 1
        and all(part and part[0] != "." and len(part.encode(errors="replace")) <= 240 for part in parts)
        and not any(part.lower().endswith(".md") for part in parts[:-1])
        and not any(c < " " or c == "\\" or (os.name == "nt" and c in ':*?"<>|') for c in path)
        and path == storable(path)
        and path.lower().endswith(".md")
        and parts[-1].lower() not in _NOT_NOTES
    )


def stored(layer: Layer) -> Iterator[tuple[str, bytes | None]]:
    """Each Markdown file of a layer, with None for one that cannot be read or named elsewhere."""
    for folder, folders, names in os.walk(layer.folder, onerror=files.raise_unless_gone):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(".md") and name[0] != "." and name.lower() not in _NOT_NOTES:
                path = os.path.relpath(os.path.join(folder, name), layer.folder).replace(os.sep, "/")
                try:
                    yield path, files.read_bytes(full_path(layer, path), NOTE_BYTES) if is_note_path(path) else None
                except (OSError, Refused):
                    yield path, None


def full_path(layer: Layer, path: str) -> str:
    return os.path.join(layer.folder, *path.split("/"))


def parsed(layer: Layer, path: str, data: bytes) -> Note:
    return parse_note(layer, full_path(layer, path), data, 0)


def why_private(note: Note, text: str) -> str:
    """Why a note, whose whole file is `text`, may be neither synced nor shared. Empty if it may."""
    if note.is_set(SECRET_ALLOWED):
        return "it was saved with allowSecret"
    if secrets := find_secrets(text) or find_secrets(note.name):
        return f"it holds a secret ({secrets[0].kind})"
    if note.is_set(SECRET_FOUND):
        return f"it is marked {SECRET_FOUND}"
    if note.is_set("private"):
        return "it is marked private"
    return "it has a <private> span" if without_private(text) != text else ""


def scrubbed(data: bytes, purged: PurgeMarkers) -> bytes:
    text = files.decode(data)
    return (
        data
        if (clean := purged.scrub(text)) == text
        else files.encode_edit(clean, data, "A note that holds purged text")
    )


def free_path(path: str, taken: set[str]) -> str:
    """`taken` holds `path_key`s, because some file systems cannot tell `A.md` from `a.md`."""
    candidate, suffix = path, 1
    while path_key(candidate) in taken:
        suffix += 1
        candidate = f"{path[:-3]}-{suffix}.md"
    return candidate


def path_key(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
