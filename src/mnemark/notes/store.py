"""Writing note files. Every change to a note passes through here, under one lock."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from mnemark import clock, files
from mnemark.errors import Refused
from mnemark.limits import NOTE_BYTES
from mnemark.notes.catalog import checksum
from mnemark.notes.frontmatter import Document
from mnemark.notes.indexing import Indexer
from mnemark.notes.listing import write_index
from mnemark.notes.masking import SECRET_ALLOWED
from mnemark.notes.model import ARCHIVE, Layer, Note, folded
from mnemark.notes.parsing import is_archived
from mnemark.paths import slug
from mnemark.redact import find_secrets, storable, without_private
from mnemark.workspace import Workspace

_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
_RESERVED_NAMES = ("memory", "readme")


def new_id() -> str:
    return "n" + "".join(secrets.choice(_ID_LETTERS) for _ in range(9))


class NoteStore:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._touched: dict[str, Layer] | None = None

    @contextmanager
    def writing(self, *, quick: bool = False) -> Iterator[None]:
        """Hold the lock, with the catalog up to date. Nestable; indexes are rewritten once, at the end."""
        if self._touched is not None:
            yield
            return
        self.workspace.caller.require_write()
        with self._lock():
            self._touched = {layer.folder: layer for layer in self.workspace.catalog.refresh(quick=quick)}
            try:
                yield
            finally:
                touched, self._touched = self._touched, None
                for layer in touched.values():
                    write_index(self.workspace, layer)
                    Indexer(self.workspace.catalog.db).written(layer)

    def refresh(self) -> None:
        """Take in what was changed by hand or by git."""
        for layer in self.workspace.catalog.refresh():
            try:
                write_index(self.workspace, layer)
            except OSError:
                continue  # notes can be read from a store that cannot be written

    def create(self, layer: Layer, name: str, fields: Mapping[str, Any], body: str, *, archived: bool = False) -> Note:
        """Write a new note. A name that is taken gets a suffix. `fields` override `id`, `created` and `updated`."""
        with self.writing(quick=True):
            folder = os.path.join(layer.folder, ARCHIVE) if archived else layer.folder
            path = self._free_path(layer, folder, slug(name) or "note")
            document = Document("")
            document.body = self._checked_body(body, fields)
            header = {"id": new_id(), "name": "", "description": None, "type": None}
            header |= {"created": clock.today(), "updated": clock.today(), **self._checked_fields(fields)}
            document.update({**header, "name": os.path.basename(path)[:-3]})
            return self._write(layer, path, document)

    def update(self, note: Note, changes: Mapping[str, Any], body: str | None = None, *, expected: str = "") -> Note:
        """Change some keys, and the body if given. Everything else in the file stays as it is."""
        with self.writing():
            document = self.document(note, expected)
            allowed = {SECRET_ALLOWED: note.is_set(SECRET_ALLOWED), **changes}
            if body is not None:
                document.body = self._checked_body(body, allowed)
            document.update({**self._identity(note), **self._checked_fields(changes, allowed)})
            return self._write(self.workspace.catalog.layer_of(note), note.path, document)

    def replace_text(self, note: Note, text: str, *, expected: str = "") -> Note:
        """Replace the whole file, as an editor does. The id cannot be changed this way."""
        with self.writing():
            self.raw_text(note, expected)
            document = _parsed(self._checked_body(text, {SECRET_ALLOWED: note.is_set(SECRET_ALLOWED)}), note)
            document.update({"id": note.id})
            return self._write(self.workspace.catalog.layer_of(note), note.path, document)

    def retire(self, note: Note, why: str, changes: Mapping[str, Any] | None = None) -> Note:
        """Move a note to `archive/`. `why` is forgotten or superseded."""
        with self.writing():
            layer = self.workspace.catalog.layer_of(note)
            marks = {"retired": why, "retired_at": clock.stamp(), **(changes or {})}
            return self.move(note, layer, marks, archived=True)

    def restore(self, note: Note) -> Note:
        with self.writing():
            for successor in self.workspace.catalog.linking("supersedes", note.id):
                others = [other for other in successor.list_of("supersedes") if other != note.id]
                self.update(successor, {"supersedes": others or None})
            marks = dict.fromkeys(("retired", "retired_at", "retired_reason", "superseded_by", "status", "supersedes"))
            return self.move(note, self.workspace.catalog.layer_of(note), marks)

    def move(
        self,
        note: Note,
        layer: Layer,
        changes: Mapping[str, Any],
        *,
        archived: bool = False,
        origin: Layer | None = None,
    ) -> Note:
        """Move a note, then change its keys. At every moment it exists at least once.

        `origin` is needed only for another project's note.
        """
        with self.writing():
            origin = origin or self.workspace.catalog.layer_of(note)
            self._require_writable(origin, layer)
            path = note.path
            if origin.folder != layer.folder or archived != is_archived(origin, path):
                folder = os.path.join(layer.folder, ARCHIVE) if archived else layer.folder
                path = self._free_path(layer, folder, note.name, note)
                self._ensure(layer, folder)
                try:
                    os.rename(note.path, path)
                except OSError:  # another file system
                    files.write_atomically(path, files.read_bytes(note.path, NOTE_BYTES))
                    os.remove(note.path)
                files.sync_folder(os.path.dirname(note.path))
                if origin.folder in [own.folder for own in self.workspace.catalog.layers]:
                    self._took(origin, note.path)
            moved = self._took(layer, path)[0]
            if moved.problem and moved.problem != "unmoved":
                return moved
            renamed = {"name": moved.name} if moved.name != note.name and not archived else {}
            return self.update(moved, {**changes, **renamed, "id": note.id})

    def raw_text(self, note: Note, expected: str = "") -> str:
        """The file as it is now, unmasked. Raises Refused if its checksum is no longer `expected`."""
        data = files.read_bytes(note.path, NOTE_BYTES)
        if expected and checksum(data) != expected:
            raise Refused("changed-meanwhile", f"{note.file_name} changed since it was read. Read it again.")
        return files.decode(data)

    def document(self, note: Note, expected: str = "") -> Document:
        return _parsed(self.raw_text(note, expected), note)

    def _lock(self) -> AbstractContextManager[None]:
        home = self.workspace.home
        return files.locked(os.path.join(home.ensure(home.state), "notes.lock"))

    def _identity(self, note: Note) -> dict[str, str]:
        """What a file written by hand lacks."""
        wanted = {"id": note.id, "name": note.name, "type": note.type}
        return {key: value for key, value in wanted.items() if not note.text_of(key)}

    def _write(self, layer: Layer, path: str, document: Document) -> Note:
        self._require_writable(layer)
        content = str(document).encode()
        if len(content) > NOTE_BYTES:
            raise Refused("too-large", f"A note may have {NOTE_BYTES:,} bytes. Split this one.")
        _parsed(str(document), None).fields()
        self._ensure(layer, os.path.dirname(path))
        files.write_atomically(path, content)
        return self._took(layer, path)[0]

    def _took(self, layer: Layer, path: str) -> list[Note]:
        assert self._touched is not None
        self._touched[layer.folder] = layer
        Indexer(self.workspace.catalog.db).written(layer, path)
        return self.workspace.catalog.select("n.path=:path", {"path": path})

    def _ensure(self, layer: Layer, folder: str) -> None:
        if layer.folder.startswith(self.workspace.home.notes):
            self.workspace.home.ensure(folder)
        else:
            os.makedirs(folder, exist_ok=True)

    def _require_writable(self, *layers: Layer) -> None:
        for layer in layers:
            if not layer.writable:
                raise Refused("read-only", f"{layer.folder} is attached read-only. Save a new note instead.")

    def _free_path(self, layer: Layer, folder: str, name: str, moving: Note | None = None) -> str:
        name = f"{name}-note" if name in _RESERVED_NAMES else name
        candidate, suffix = name, 1
        while True:
            path = os.path.join(folder, f"{candidate}.md")
            twins = self.workspace.catalog.select("n.folded_name=:name", {"name": folded(candidate)})
            taken = any(
                os.path.dirname(twin.path) == folder and not (moving and twin.path == moving.path) for twin in twins
            )
            if not taken and not os.path.lexists(path):
                return path
            suffix += 1
            candidate = f"{name}-{suffix}"

    def _checked_body(self, body: str, fields: Mapping[str, Any]) -> str:
        if len(body) > NOTE_BYTES:
            raise Refused("too-large", f"A note may have {NOTE_BYTES:,} bytes. Split this one.")
        return checked_text(body, bool(fields.get(SECRET_ALLOWED))).replace("\r\n", "\n").strip("\n") + "\n"

    def _checked_fields(self, value: Any, fields: Mapping[str, Any] | None = None) -> Any:
        fields = value if fields is None else fields
        if isinstance(value, Mapping):
            return {key: self._checked_fields(item, fields) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._checked_fields(item, fields) for item in value]
        return checked_text(value, bool(fields.get(SECRET_ALLOWED))) if isinstance(value, str) else value


def checked_text(text: str, allow_suspects: bool) -> str:
    """`text` without its private spans. Raises Refused if it holds a secret."""
    text = storable(without_private(text)).replace("\0", "")
    found = find_secrets(text)
    if certain := [secret for secret in found if secret.certain]:
        advice = "Nothing was saved. Say where the key is kept instead of its value."
        raise Refused("secret-critical", f"This holds a secret ({certain[0].kind}). {advice}")
    if found and not allow_suspects:
        advice = "Leave it out, or if it is no secret save again with allowSecret (--allow-secret)."
        raise Refused("secret-suspected", f"This seems to hold a {found[0].kind}. Nothing was saved. {advice}")
    return text


def _parsed(text: str, note: Note | None) -> Document:
    try:
        document = Document(text)
        document.fields()
    except Refused as error:
        subject = note.path if note else "The note"
        raise Refused(error.code, f"{subject} was left as it is: {error}. Mend that first.") from None
    return document
