"""A cache of every note that a project can see, kept in step with the files."""

from __future__ import annotations

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence

from mnemark.core.clock import stamp
from mnemark.core.errors import NotFound
from mnemark.notes.model import ARCHIVE, ATTACHED, INDEX_FILE, LAYERS, TEAM, Layer, Note, folded
from mnemark.store.project_store import ProjectStore

_VERSION = 5
_SCHEMA = """
    CREATE TABLE notes (
        number INTEGER PRIMARY KEY, path TEXT UNIQUE, layer TEXT, folder TEXT, id TEXT, name TEXT, type TEXT,
        description TEXT, body TEXT, status TEXT, problem TEXT, created TEXT, updated TEXT, valid_from TEXT,
        valid_to TEXT, importance INTEGER, checksum TEXT, meta TEXT,
        folded_name TEXT, folded_title TEXT, withheld INTEGER, modified INTEGER, version INTEGER);
    CREATE INDEX notes_by_id ON notes (id);
    CREATE INDEX notes_by_name ON notes (folded_name);
    CREATE INDEX notes_by_title ON notes (folded_title);
    CREATE INDEX notes_by_status ON notes (status, type, withheld, folder, valid_from, valid_to, id);
    CREATE INDEX notes_by_rank ON notes (status, importance DESC, updated DESC, modified DESC, folder, type);
    CREATE TABLE links (note INTEGER, kind TEXT, target TEXT);
    CREATE INDEX links_by_note ON links (note);
    CREATE INDEX links_by_target ON links (kind, target);
    CREATE VIRTUAL TABLE note_text USING fts5(name, description, tags, body, parts, tokenize='porter unicode61');
    CREATE TABLE folders (folder TEXT PRIMARY KEY, signature TEXT, changed INTEGER)
"""
COLUMNS = ", ".join(f"n.{field}" for field in Note.__slots__)
BY_RANK = "n.importance DESC, n.updated DESC, n.modified DESC"
IN_FORCE = "n.status='active' AND n.valid_from <= :now AND (n.valid_to='' OR n.valid_to >= :now)"
# What may be injected: in force, not private or unapproved, and not contradicted by a newer note.
LISTED = f"{IN_FORCE} AND NOT n.withheld AND n.id NOT IN (SELECT target FROM links WHERE kind='conflicts_with')"
_SKIPPED_FOLDERS = ("templates", "_index", "node_modules")
_NOT_NOTES = (INDEX_FILE.lower(), "readme.md")


class Catalog:
    def __init__(self, store: ProjectStore) -> None:
        self.store = store
        self._layers: list[Layer] | None = None

    @property
    def db(self) -> sqlite3.Connection:
        return self.store.cache("notes", _SCHEMA, _VERSION)  # asked for each time, since caches may be discarded

    @property
    def layers(self) -> list[Layer]:
        if self._layers is None:
            from mnemark.notes.layers import layers_of

            self._layers = layers_of(self.store)
        return self._layers

    def layer(self, name: str) -> Layer:
        for layer in self.layers:
            if layer.name == name:
                return layer
        raise NotFound(f"This project has no {name} layer.", "unknown-layer")

    def layer_of(self, note: Note) -> Layer:
        layer = next(layer for layer in self.layers if layer.folder == note.folder)
        if note.file_name.lower() == INDEX_FILE.lower():  # an attached index is shown in part, so never rewritten
            return Layer(layer.name, layer.folder, writable=False, host=layer.host)
        return layer

    def refresh(self, *, quick: bool = False, deadline: float | None = None) -> list[Layer]:
        """Catch up with the files, and return the layers that had changed.

        `quick` looks only at folders in which a file was added, removed or replaced, and so misses an edit in place.
        """
        self._layers = None
        known = {row[0]: row[1:] for row in self.db.execute("SELECT folder, signature, changed FROM folders")}
        stale = []
        for layer in self.layers:
            signature, changed = known.pop(layer.folder, ("", 0))
            now_changed = folder_changed(layer.folder)
            if changed == now_changed and (quick or not changed):
                continue
            found = _note_files(layer.folder, follow=layer.name != TEAM, with_index=layer.name == ATTACHED)
            if signature != signature_of(found) or changed != now_changed:
                stale.append((layer, found, now_changed))
        if not stale and not known:
            return []
        from mnemark.notes.catalog_writer import Indexer

        indexer = Indexer(self.db)
        for folder in known:
            indexer.drop_folder(folder)
        return [layer for layer, found, changed in stale if indexer.reconcile(layer, found, changed, deadline)]

    def select(self, condition: str, values: dict[str, object] | None = None) -> list[Note]:
        """Notes that meet an SQL condition over `notes n`, in which `:now` is the present."""
        return list(self.each(condition, values))

    def each(self, condition: str, values: dict[str, object] | None = None) -> Iterator[Note]:
        """Like `select`, but reads only as many as are taken."""
        rows = self.db.execute(f"SELECT {COLUMNS} FROM notes n WHERE {condition}", {"now": stamp(), **(values or {})})
        return map(note_from, rows)

    def types(self) -> list[str]:
        """The types that active notes claim. It hops along the index, where DISTINCT would read all of it."""
        query = "SELECT min(type) FROM notes WHERE status='active' AND type >= ?"
        found: list[str] = []
        while (word := self.db.execute(query, (found[-1] + "\x01" if found else "",)).fetchone()[0]) is not None:
            found.append(word)
        return found

    def count(self, condition: str, values: dict[str, object] | None = None) -> int:
        query = f"SELECT count(*) FROM notes n WHERE {condition}"
        count: int = self.db.execute(query, {"now": stamp(), **(values or {})}).fetchone()[0]
        return count

    def matching(self, reference: str) -> list[Note]:
        """Notes with this id, name, title or alias: live ones first, then the nearest layer's."""
        key = folded(reference.strip().removeprefix("[[").removesuffix("]]"))
        by_alias = "n.number IN (SELECT note FROM links WHERE kind='alias' AND target=:key)"
        condition = f"n.id=:id OR n.path=:id OR n.folded_name=:key OR n.folded_title=:key OR {by_alias}"
        notes = self.select(condition, {"id": reference, "key": key})

        def order(note: Note) -> tuple[int, ...]:
            is_alias = key not in (folded(note.name), folded(note.title)) and reference not in (note.id, note.path)
            spelling = folded(note.name) != key, note.name != reference
            return note.status not in ("active", "broken"), is_alias, LAYERS.index(note.layer), *spelling

        return sorted(notes, key=order)

    def find(self, reference: str) -> Note:
        if notes := self.matching(reference):
            return notes[0]
        near = self._names_like(folded(reference[:100]))
        advice = f"Did you mean {' or '.join(near)}?" if near else "Search for it, or list the notes."
        raise NotFound(f"There is no note {reference[:100]!r}. {advice}")

    def _names_like(self, key: str) -> list[str]:
        from difflib import get_close_matches

        names = dict(self.db.execute("SELECT folded_name, name FROM notes WHERE status='active' AND NOT withheld"))
        near = [*get_close_matches(key, names, cutoff=0.8), *(name for name in names if key and key in name)]
        return [names[name] for name in dict.fromkeys(near)][:3]

    def linking(self, kind: str, target: str) -> list[Note]:
        """Live notes whose `supersedes` or `conflicts_with` names the id `target`, or whose `cites` names that file."""
        condition = "n.number IN (SELECT note FROM links WHERE kind=:kind AND target=:target)"
        return self.select(condition, {"kind": kind, "target": target})

    def problems(self) -> list[Note]:
        return self.select("n.status='broken' ORDER BY n.path")


def note_from(row: Sequence[object]) -> Note:
    return Note((*row[:-1], json.loads(str(row[-1]))))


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


def _note_files(folder: str, follow: bool, depth: int = 0, *, with_index: bool = False) -> dict[str, int]:
    """The version of every note file under `folder`."""
    found: dict[str, int] = {}
    try:
        entries = os.scandir(folder)
    except OSError:
        return found
    with entries:
        for entry in entries:
            name = entry.name.lower()
            if name[0] == ".":
                continue
            if name.endswith(".md"):
                if name not in _NOT_NOTES or (with_index and name == INDEX_FILE.lower()):
                    try:
                        found[entry.path] = version_of(entry.stat(follow_symlinks=follow))
                    except OSError:
                        found[entry.path] = 0
            elif depth < 8 and name not in _SKIPPED_FOLDERS and entry.is_dir(follow_symlinks=False):
                found.update(_note_files(entry.path, follow, depth + 1))
    return found
