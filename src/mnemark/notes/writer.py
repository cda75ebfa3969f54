"""Writing note files. Every change to a note passes through here, under one lock."""

import hashlib
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from mnemark.core import clock, files
from mnemark.core.errors import Refused
from mnemark.core.limits import NOTE_BYTES
from mnemark.core.paths import canonical, is_within, slug
from mnemark.notes import write_log
from mnemark.notes.catalog import Catalog
from mnemark.notes.file_changes import checksum
from mnemark.notes.frontmatter import Document
from mnemark.notes.hidden_secrets import SECRET_ALLOWED, SECRET_FOUND, masked_file, masked_name
from mnemark.notes.index_file import write_index
from mnemark.notes.model import ARCHIVE, Layer, LayerName, Note
from mnemark.notes.parsing import is_archived
from mnemark.notes.recording import Recording
from mnemark.notes.records import Version
from mnemark.notes.screening import checked_body, checked_fields, require_room, tidied
from mnemark.text.private import doubt_about, with_spans_of, without_private
from mnemark.text.redact import redact, storable

_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
_RESERVED_NAMES = ("memory", "readme")
_DIGEST_FORMAT = "m1-"
# All that an agent may change in a global note: none of it is text that a model is given.
_BOOKKEEPING = frozenset("id confirmed conflicts_with sync_conflict retired retired_at superseded_by".split())


def new_id() -> str:
    return "n" + "".join(secrets.choice(_ID_LETTERS) for _ in range(9))


class NoteWriter:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._touched: dict[str, Layer] | None = None
        self._unflushed: list[str] | None = None  # the new files of the current `bulk`
        self.recording = Recording(catalog.store)  # the snapshot of the current or the latest `writing`

    @contextmanager
    def writing(self, *, quick: bool = False, operation: str = "", description: str = "") -> Iterator[None]:
        """Hold the lock, with the catalog up to date. Nestable; indexes are rewritten once, at the end.

        Everything changed inside the outermost one shares a snapshot, which `operation` and `description` name.
        """
        if self._touched is not None:
            yield
            return
        self.catalog.store.caller.require_write()
        with self._lock():
            self._touched = {layer.folder: layer for layer in self.catalog.refresh(quick=quick)}
            self.recording = Recording(self.catalog.store, operation, description)
            try:
                yield
            finally:
                touched, self._touched = self._touched, None
                self.recording.finish(list(self._as_written()))
                for layer in touched.values():
                    write_index(self.catalog, layer)
                    self.catalog.record_written(layer)

    @contextmanager
    def bulk(self) -> Iterator[None]:
        """`writing`, for many new notes: they are flushed to disk, and their links take effect, at the end."""
        with self.writing(quick=True):
            unflushed: list[str] = []
            self._unflushed = unflushed
            try:
                yield
            finally:
                self._unflushed = None
                for path in filter(os.path.exists, unflushed):
                    with open(path, "rb+") as file:
                        files.full_sync(file.fileno())
                for folder in set(map(os.path.dirname, unflushed)):
                    files.sync_folder(folder)

    def refresh(self) -> None:
        """Take in what was changed by hand or by git."""
        for layer in self.catalog.refresh():
            with suppress(OSError):  # notes can be read from a store that cannot be written
                write_index(self.catalog, layer)

    def create(self, layer: Layer, name: str, fields: Mapping[str, Any], body: str, *, archived: bool = False) -> Note:
        """Write a new note. A name that is taken gets a suffix. `fields` override `id`, `created` and `updated`.

        An agent's note for the global layer is written to the project instead, as a candidate.
        """
        with self.writing(quick=True):
            if "id" in fields and self.catalog.store.purge_markers().covers("note", str(fields["id"])):
                raise Refused("purged", f"The note {fields['id']} was purged, so it is not brought back.")
            if layer.name == LayerName.GLOBAL and self.catalog.store.caller.is_agent:
                layer, fields = self.catalog.layer(LayerName.PROJECT), {**fields, "global_candidate": True}
            folder = os.path.join(layer.folder, ARCHIVE) if archived else layer.folder
            path = self._free_path(layer, folder, slug(masked_name(name)) or "note")
            document = Document("")
            document.body = checked_body(body, fields)
            header = {"id": new_id(), "name": "", "description": None, "type": None}
            header |= {"created": clock.today(), "updated": clock.today(), **checked_fields(fields)}
            document.update({**header, "name": Path(path).stem})
            document.update({"digest": _digest(document)})
            note = self._write(layer, path, document)
            self.recording.keep(_version(note, None), "")
            self.recording.set_outcome(note.id, note.checksum)
            return note

    def update(self, note: Note, changes: Mapping[str, Any], body: str | None = None, *, expected: str = "") -> Note:
        """Change some keys, and the body if given. Everything else in the file stays as it is."""
        with self.writing():
            if body is not None or changes.keys() - _BOOKKEEPING:
                self._require_user_if_global(note.layer)
            data = self._bytes(note, expected)
            original = files.decode(data) if body is None else files.decode_exactly(data, note.path)
            document = _parsed(original, note)
            is_ours = body is not None or document.fields().get("digest") == _digest(document)
            allowed = {SECRET_ALLOWED: note.is_set(SECRET_ALLOWED), **changes}
            if body is not None:
                document.body = checked_body(body, allowed)
            document.update({**self._identity(note, document), **checked_fields(changes, allowed)})
            document = _parsed(with_spans_of(original, str(document)), note)
            if is_ours:
                document.update({"digest": _digest(document)})
            if body is not None or changes.keys() != {"confirmed"}:
                self.snapshot(note)
            return self._write(self.catalog.layer_of(note), note.path, document, data)

    def replace_text(self, note: Note, text: str, *, expected: str = "", allow_secret: bool = False) -> Note:
        """Replace the whole file, as an editor does, private spans included. The id cannot be changed this way."""
        with self.writing():
            self._require_user_if_global(note.layer)
            is_doubt_old = doubt_about(self.exact_text(note, expected))
            document = _parsed(tidied(text), note)
            if allow_secret:
                document.update({SECRET_ALLOWED: True})
            is_allowed = note.is_set(SECRET_ALLOWED) or document.fields().get(SECRET_ALLOWED) in (True, "true")
            checked_body(without_private(text) if is_doubt_old else text, {SECRET_ALLOWED: is_allowed})
            # A file whose header was lost gets back the id that is typed in, unless that is another note's.
            typed = document.fields().get("id")
            if not note.text_of("id") and isinstance(typed, str) and typed and not self.catalog.with_id(typed):
                note = replace(note, id=typed)
            document.update({"id": note.id})
            self.snapshot(note)
            return self._write(self.catalog.layer_of(note), note.path, document)

    def retire(self, note: Note, why: str, changes: Mapping[str, Any] | None = None) -> Note:
        """Move a note to `archive/`. `why` is forgotten or superseded."""
        with self.writing():
            layer = self.catalog.layer_of(note)
            marks = {"retired": why, "retired_at": clock.stamp(), **(changes or {})}
            if layer.name == LayerName.GLOBAL and self.catalog.store.caller.is_agent:
                marks = {key: value for key, value in marks.items() if key in _BOOKKEEPING}
            retired = self.move(note, layer, marks, archived=True)
            if why == "forgotten" and note.is_set(SECRET_FOUND):
                return self._without_secrets(layer, retired)
            return retired

    def _without_secrets(self, layer: Layer, note: Note) -> Note:
        data = files.read_bytes(note.path, NOTE_BYTES)
        text = masked_file(files.decode(data), suspects=not note.is_set(SECRET_ALLOWED))
        files.write_atomically(note.path, files.encode_edit(text, data, note.path))
        note = self._reindex(layer, note.path)[0]
        self.recording.set_outcome(note.id, note.checksum)
        return note

    def restore(self, note: Note) -> Note:
        with self.writing(operation="pre-restore"):
            self._require_user_if_global(note.layer)
            for successor in self.catalog.linking("supersedes", note.id):
                others = [other for other in successor.list_of("supersedes") if other != note.id]
                self.update(successor, {"supersedes": others or None})
            marks = dict.fromkeys(("retired", "retired_at", "retired_reason", "superseded_by", "status", "supersedes"))
            return self.move(note, self.catalog.layer_of(note), marks)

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
            origin = origin or self.catalog.layer_of(note)
            self._require_writable(origin, layer)
            if not (archived and origin.folder == layer.folder):
                self._require_user_if_global(layer.name)
            is_own = origin.folder in [own.folder for own in self.catalog.layers]
            if is_own:
                self.snapshot(note, "pre-forget" if archived else "pre-move")
            path = note.path
            if origin.folder != layer.folder or archived != is_archived(origin, path):
                folder = os.path.join(layer.folder, ARCHIVE) if archived else layer.folder
                path = self._free_path(layer, folder, note.name, note)
                self._make_folder(layer, folder)
                try:
                    files.when_free(lambda: os.rename(note.path, path))
                except OSError:  # another file system
                    files.write_atomically(path, files.read_bytes(note.path, NOTE_BYTES))
                    files.remove(note.path)
                files.sync_folder(os.path.dirname(note.path))
                if is_own:
                    self._reindex(origin, note.path)
            moved = self._reindex(layer, path)[0]
            self.recording.set_outcome(note.id, moved.checksum)
            if moved.problem and moved.problem != "unmoved":
                return moved
            renamed = {"name": moved.name} if moved.name != note.name and not archived else {}
            moved.id = note.id  # one derived from its place has just changed
            try:
                return self.update(moved, {**changes, **renamed, "id": note.id})
            except Refused as error:
                if error.code != "not-unicode":
                    raise
                return moved  # its place says enough

    def put_back(self, layer: Layer, version: Version, current: Note | None) -> Note:
        """Write a version to `layer`, in place of the note as it is now, wherever that is. Its private spans stay."""
        with self.writing():
            self._require_user_if_global(layer.name)
            path = os.path.join(layer.folder, version.file)
            content = self._bytes_of(version, current)
            if current:
                self._require_writable(self.catalog.layer_of(current))
                self.snapshot(current)
            if os.path.lexists(path) and not (current and current.path == path):
                path = self._free_path(layer, os.path.dirname(path), os.path.basename(path)[:-3])
            self._require_writable(layer)
            self._make_folder(layer, os.path.dirname(path))
            files.write_atomically(path, content)
            if current and current.path != path:
                self.destroy(current)
            note = self._reindex(layer, path)[0]
            self.recording.set_outcome(note.id, note.checksum)
            return note

    def mask_secrets(self, note: Note) -> Note:
        """Take the secrets out of a note's own file."""
        return self.put_back(self.catalog.layer_of(note), self._as_it_is(note), note)

    def destroy(self, note: Note) -> None:
        """Delete a note's file, with no snapshot."""
        with self.writing():
            layer = self.catalog.layer_of(note)
            self._require_writable(layer)
            files.remove(note.path)
            self._reindex(layer, note.path)

    def snapshot(self, note: Note, operation: str = "pre-update") -> None:
        """Add a note as it is now to the current snapshot. A secret typed into it is masked in the copy."""
        if not self.recording.has(note.id):
            try:
                version = self._as_it_is(note)
            except (OSError, Refused):
                return  # a file that cannot be read is only ever moved
            self.recording.keep(version, operation)

    def masked_text(self, note: Note) -> str:
        return redact(storable(self.raw_text(note)), suspects=not note.is_set(SECRET_ALLOWED))

    def is_hand_edited(self, note: Note) -> bool | None:
        """Whether its text or description differs from what mnemark last wrote. None if mnemark never wrote it."""
        if not note.text_of("digest").startswith(_DIGEST_FORMAT):
            return None
        return note.text_of("digest") != _digest(_parsed(self.raw_text(note), note))

    def raw_text(self, note: Note) -> str:
        """The file as it is now, unmasked."""
        return files.decode(self._bytes(note))

    def exact_text(self, note: Note, expected: str = "") -> str:
        """`raw_text`, to be edited or copied. Raises Refused if it is a guess, or its checksum is not `expected`."""
        return files.decode_exactly(self._bytes(note, expected), note.path)

    def _bytes(self, note: Note, expected: str = "") -> bytes:
        data = files.read_bytes(note.path, NOTE_BYTES)
        if expected and checksum(data) != expected:
            raise Refused("changed-meanwhile", f"{note.file_name} changed since it was read. Read it again.")
        return data

    def _as_it_is(self, note: Note) -> Version:
        return replace(_version(note, self.masked_text(note)), code_page=files.code_page_of(self._bytes(note)))

    def _as_written(self) -> Iterator[Version]:
        for before in self.recording.replaced():
            for note in self.catalog.active(before.note_id):
                with suppress(OSError, Refused):
                    if note.checksum == before.outcome:
                        yield replace(self._as_it_is(note), outcome=note.checksum)

    def _bytes_of(self, version: Version, current: Note | None) -> bytes:
        """A version has no private spans, so they come from the file that it replaces."""
        masked, data = version.text or "", b""
        if current:
            with suppress(OSError, Refused):
                data = self._bytes(current)
        text = with_spans_of(files.decode(data), masked)
        if version.code_page and "\ufffd" in text:
            advice = "`mnemark snapshot show` prints what could be read."
            raise Refused("not-unicode", f"That version of {version.file} had bytes that are not text. {advice}")
        if text != masked and files.code_page_of(data) != version.code_page:
            advice = "Take the span out, restore the version, and put the span back."
            raise Refused("not-unicode", f"{version.file} has a private span, and has changed its encoding. {advice}")
        return text.encode(version.code_page or "utf-8")

    def _lock(self) -> AbstractContextManager[None]:
        home = self.catalog.store.home
        return files.locked(home.ensure(home.state) / "notes.lock")

    def _identity(self, note: Note, document: Document) -> dict[str, str]:
        """What a file written by hand lacks."""
        wanted = {"id": note.id, "name": note.name, "type": note.type}
        if not note.name.isascii() and files.code_page_of(self._bytes(note)):
            del wanted["name"]  # it could not be added, and the file's name says it
        fields = document.fields()  # not the note's own: a broken note has none
        return {key: value for key, value in wanted.items() if not fields.get(key)}

    def _write(self, layer: Layer, path: str, document: Document, original: bytes = b"") -> Note:
        self._require_writable(layer)
        content = files.encode_edit(str(document), original, path)
        require_room(content)
        _parsed(str(document), None).fields()
        self._make_folder(layer, os.path.dirname(path))
        if self._unflushed is not None and not os.path.lexists(path):
            files.write_atomically(path, content, durable=False)
            self._unflushed.append(path)
        else:
            files.write_atomically(path, content)
        note = self._reindex(layer, path)[0]
        self.recording.set_outcome(note.id, note.checksum)
        return note

    def _reindex(self, layer: Layer, path: str) -> list[Note]:
        assert self._touched is not None
        self._touched[layer.folder] = layer
        before = self.catalog.at(path)
        self.catalog.record_written(layer, path, settle=self._unflushed is None)
        after = self.catalog.at(path)
        write_log.record(self.catalog.store.home, layer, before, after)
        return [after] if after else []

    def _make_folder(self, layer: Layer, folder: str) -> None:
        if layer.name == LayerName.TEAM and not is_within(canonical(folder), layer.folder):
            raise Refused("link", f"{folder} is a link that leaves the repository's notes. Remove it first.")
        if layer.folder.startswith(str(self.catalog.store.home.notes)):
            self.catalog.store.home.ensure(folder)
        else:
            os.makedirs(folder, exist_ok=True)

    def _require_user_if_global(self, layer_name: str) -> None:
        if layer_name == LayerName.GLOBAL:
            self.catalog.store.caller.require_user("change global memory")

    def _require_writable(self, *layers: Layer) -> None:
        for layer in layers:
            if not layer.writable:
                advice = "Edit or delete the file yourself, or supersede the note with a new one."
                raise Refused("read-only", f"{layer.folder} is attached read-only. {advice}")

    def _free_path(self, layer: Layer, folder: str, name: str, moving: Note | None = None) -> str:
        name = f"{name}-note" if name in _RESERVED_NAMES else name
        candidate, suffix = name, 1
        while True:
            path = os.path.join(folder, f"{candidate}.md")
            twins = self.catalog.named(candidate)
            taken = any(
                os.path.dirname(twin.path) == folder and not (moving and twin.path == moving.path) for twin in twins
            )
            if not taken and not os.path.lexists(path):
                return path
            suffix += 1
            candidate = f"{name}-{suffix}"


def _digest(document: Document) -> str:
    text = f"{document.fields().get('description', '')}\n{document.body.strip()}"
    return _DIGEST_FORMAT + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _version(note: Note, text: str | None) -> Version:
    return Version("", note.id, note.name, note.layer, note.folder, note.shown_path[len(note.folder) + 1 :], text)


def _parsed(text: str, note: Note | None) -> Document:
    try:
        document = Document(text)
        document.fields()
    except Refused as error:
        subject = note.path if note else "The note"
        raise Refused(error.code, f"{subject} was left as it is: {error}. Mend that first.") from None
    return document
