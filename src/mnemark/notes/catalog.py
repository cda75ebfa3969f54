"""A cache of every note that a project can see, kept in step with the files."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator
from dataclasses import fields, replace
from enum import Enum
from pathlib import Path

from mnemark.core.clock import stamp
from mnemark.core.errors import NotFound
from mnemark.core.fulltext import FullText
from mnemark.notes.catalog_writer import Indexer
from mnemark.notes.file_changes import folder_changed, note_files, signature_of
from mnemark.notes.hidden_paths import real_path, stand_in_path
from mnemark.notes.layers import layers_of
from mnemark.notes.model import INDEX_FILE, LAYERS, Layer, LayerName, Note, Status, folded
from mnemark.store.project_store import ProjectStore

_VERSION = 8
_SCHEMA = """
    CREATE TABLE notes (
        number INTEGER PRIMARY KEY, path TEXT UNIQUE, layer TEXT, folder TEXT, id TEXT, name TEXT, type TEXT,
        description TEXT, body TEXT, status TEXT, problem TEXT, created TEXT, updated TEXT, valid_from TEXT,
        valid_to TEXT, importance INTEGER, checksum TEXT, meta TEXT,
        folded_name TEXT, folded_title TEXT, withheld INTEGER, modified INTEGER, version INTEGER, is_users INTEGER);
    CREATE INDEX notes_by_id ON notes (id);
    CREATE INDEX notes_by_name ON notes (folded_name);
    CREATE INDEX notes_by_title ON notes (folded_title);
    CREATE INDEX notes_by_status ON notes (status, type, withheld, folder, valid_from, valid_to, id);
    CREATE INDEX notes_by_rank ON notes (status, importance DESC, updated DESC, modified DESC, folder, type);
    CREATE INDEX attached_notes ON notes (layer) WHERE layer='attached';
    CREATE TABLE links (note INTEGER, kind TEXT, target TEXT);
    CREATE INDEX links_by_note ON links (note);
    CREATE INDEX links_by_target ON links (kind, target);
    CREATE VIRTUAL TABLE note_text USING fts5(name, description, tags, body, parts, tokenize='porter unicode61');
    CREATE TABLE folders (folder TEXT PRIMARY KEY, signature TEXT, changed INTEGER)
"""
_COLUMNS = ", ".join(field.name for field in fields(Note))
_AT_PATH = "path IN (:path, :stand_in)"
_VALID_NOW = "valid_from <= :now AND (valid_to='' OR valid_to >= :now)"
_IN_FORCE = f"status='active' AND {_VALID_NOW}"
# Of two notes that clash, the newer leads until the user rules, but an agent's claim never leads the user's words.
_DISPUTES = (
    "SELECT new.id AS newer, old.id AS older, old.is_users > new.is_users AS older_leads FROM links "
    "CROSS JOIN notes new ON new.number=note CROSS JOIN notes old ON old.id=target WHERE kind='conflicts_with' "
    f"AND EXISTS (SELECT 1 FROM notes WHERE number=old.number AND {_IN_FORCE} AND NOT withheld)"
)
_HELD_BACK = f"SELECT CASE WHEN older_leads THEN newer ELSE older END FROM ({_DISPUTES})"


class Subset(Enum):
    ALL = "1"
    ACTIVE = "status='active'"
    IN_FORCE = _IN_FORCE
    OUT_OF_FORCE = f"status='active' AND NOT ({_VALID_NOW})"
    SENDABLE = f"{_IN_FORCE} AND NOT withheld"  # neither private nor unapproved
    LISTED = f"{SENDABLE} AND id NOT IN ({_HELD_BACK})"  # may be injected
    SEARCHED = f"({_IN_FORCE} OR status='broken')"
    BROKEN = "status='broken'"
    LIVE = "status IN ('active', 'broken')"
    RETIRED = "status IN ('archived', 'superseded')"
    UNMOVED = "status='superseded' AND problem='unmoved'"  # has a successor, but is not yet in the archive


class Order(Enum):
    RANK = "importance DESC, updated DESC, modified DESC"
    NEWEST = "updated DESC, modified DESC"
    OLDEST = "updated, modified"
    LAST_WRITTEN = "modified DESC"
    FIRST_WRITTEN = "modified"


class Catalog:
    def __init__(self, store: ProjectStore) -> None:
        self.store = store
        self._layers: list[Layer] | None = None

    @property
    def _db(self) -> sqlite3.Connection:
        return self.store.cache("notes", _SCHEMA, _VERSION)  # asked for each time, since caches may be discarded

    @property
    def path(self) -> Path:
        return Path(self._db.execute("PRAGMA database_list").fetchone()[2])

    @property
    def text(self) -> FullText:
        """The notes by number. Its columns are name, description, tags, body and parts (of identifiers)."""
        return FullText(self._db, "note_text")

    @property
    def layers(self) -> list[Layer]:
        if self._layers is None:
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
            return replace(layer, writable=False)
        return layer

    def refresh(self, *, quick: bool = False, deadline: float | None = None) -> list[Layer]:
        """Catch up with the files, and return the layers that had changed.

        `quick` looks only at folders in which a file was added, removed or replaced, and so misses an edit in place.
        """
        self._layers = None
        known = {row[0]: row[1:] for row in self._db.execute("SELECT folder, signature, changed FROM folders")}
        stale = []
        for layer in self.layers:
            signature, changed = known.pop(layer.folder, ("", 0))
            now_changed = folder_changed(layer.folder)
            if changed == now_changed and (quick or not changed):
                continue
            found = note_files(
                layer.folder, follow=layer.name != LayerName.TEAM, with_index=layer.name == LayerName.ATTACHED
            )
            if signature != signature_of(found) or changed != now_changed:
                stale.append((layer, found, now_changed))
        if not stale and not known:
            return []
        indexer = Indexer(self._db)
        for folder in known:
            indexer.drop_folder(folder)
        return [layer for layer, found, changed in stale if indexer.reconcile(layer, found, changed, deadline)]

    def record_written(self, layer: Layer, *paths: str, settle: bool = True) -> None:
        """Take in files that we have just written, moved or removed. `settle` works out what is now superseded."""
        Indexer(self._db).written(layer, *paths, settle=settle)

    def folder_states(self) -> list[tuple[str, str, int]]:
        """Differs whenever a change was taken in, and is empty before the first refresh."""
        return self._db.execute("SELECT * FROM folders ORDER BY folder").fetchall()

    # Many notes

    def notes(
        self,
        subset: Subset = Subset.ALL,
        order: Order | None = None,
        *,
        layers: Collection[str] | None = None,
        folders: Collection[str] | None = None,
        types: Collection[str] | None = None,
        limit: int = -1,
        offset: int = 0,
    ) -> list[Note]:
        """`types` are as written in the files."""
        # The plus keeps SQLite on the index that is already in order.
        condition, values = _among("+" if order else "", layer=layers, folder=folders, type=types)
        ordering = f"ORDER BY {order.value}" if order else ""
        clauses = f"{subset.value} {condition} {ordering} LIMIT :limit OFFSET :offset"
        return self._select(clauses, limit=limit, offset=offset, **values)

    def ranked(self, folders: Collection[str], types: Collection[str], limit: int) -> Iterator[Note]:
        """The listed notes, most important first, read only as they are taken."""
        condition, values = _among("+", folder=folders, type=types)
        clauses = f"{Subset.LISTED.value} {condition} ORDER BY {Order.RANK.value} LIMIT :limit"
        return self._each(clauses, limit=limit, **values)

    def count(
        self,
        subset: Subset = Subset.ALL,
        *,
        folders: Collection[str] | None = None,
        types: Collection[str] | None = None,
    ) -> int:
        condition, values = _among("", folder=folders, type=types)
        count: int = self._query(f"SELECT count(*) FROM notes WHERE {subset.value} {condition}", **values).fetchone()[0]
        return count

    def problems(self) -> list[Note]:
        return self._select("status='broken' ORDER BY path")

    def has_more_than(self, count: int) -> bool:
        return bool(self._db.execute("SELECT 1 FROM notes LIMIT 1 OFFSET ?", (count,)).fetchone())

    def tally(self) -> list[tuple[str, str, str, int]]:
        """Rows of status, folder, type and a count. Rows that agree in the first three are to be added up."""
        query = "SELECT status, folder, type, count(*) FROM notes GROUP BY status, folder, withheld, type"
        return self._db.execute(query).fetchall()

    def mentioning(self, word: str, subset: Subset = Subset.ALL, order: Order = Order.FIRST_WRITTEN) -> list[Note]:
        """Notes whose frontmatter has `word` as a key or as a whole value."""
        return self._select(f"{subset.value} AND instr(meta, :word) ORDER BY {order.value}", word=json.dumps(word))

    def rules(self, subset: Subset) -> list[Note]:
        marked = "number IN (SELECT note FROM links WHERE kind='rule')"
        # `IS 1` keeps SQLite off the index of statuses, which holds every note.
        return self._select(f"{marked} AND ({subset.value}) IS 1 ORDER BY {Order.FIRST_WRITTEN.value}")

    def is_said_elsewhere(self, text: str, note: Note) -> bool:
        holding = "id != :id AND (instr(body, :text) OR instr(description, :text)) LIMIT 1"
        return bool(self._select(holding, id=note.id, text=text))

    def types(self) -> list[str]:
        """The types that active notes claim. It hops along the index, where DISTINCT would read all of it."""
        query = "SELECT min(type) FROM notes WHERE status='active' AND type >= ?"
        found: list[str] = []
        while (word := self._db.execute(query, (found[-1] + "\x01" if found else "",)).fetchone()[0]) is not None:
            found.append(word)
        return found

    # Particular notes

    def at(self, path: str) -> Note | None:
        return next(self._each(_AT_PATH, path=path), None)

    def numbered(self, *numbers: int) -> list[Note]:
        """In the order given. A note's number lasts only until its file changes."""
        return [note for number in numbers for note in self._select("number=:number", number=number)]

    def with_id(self, note_id: str) -> list[Note]:
        """There are several if the file was copied or shared."""
        return self._select("id=:id", id=note_id)

    def active(self, note_id: str) -> list[Note]:
        return [note for note in self.with_id(note_id) if note.status is Status.ACTIVE]

    def named(self, name: str) -> list[Note]:
        return self._select("folded_name=:name", name=folded(name))

    def is_listed(self, note: Note) -> bool:
        query = f"SELECT 1 FROM notes WHERE {_AT_PATH} AND {Subset.LISTED.value}"
        return bool(self._query(query, path=note.path).fetchone())

    def file_version(self, note: Note) -> int | None:
        """What `version_of` gave when the note was last read."""
        row = self._query(f"SELECT version FROM notes WHERE {_AT_PATH}", path=note.path).fetchone()
        return row[0] if row else None

    def matching(self, reference: str) -> list[Note]:
        """Notes with this id, name, title or alias: live ones first, then the nearest layer's."""
        key = folded(reference.strip().removeprefix("[[").removesuffix("]]"))
        by_alias = "number IN (SELECT note FROM links WHERE kind='alias' AND target=:key)"
        condition = f"id=:path OR {_AT_PATH} OR path=:shown OR folded_name=:key OR folded_title=:key OR {by_alias}"
        shown = f"{os.sep}.".join(reference.rsplit(os.sep, 1))  # the stand-in for a path that is shown masked
        notes = self._select(condition, path=reference, shown=shown, key=key)

        def order(note: Note) -> tuple[int, ...]:
            is_alias = key not in (folded(note.name), folded(note.title)) and reference not in (note.id, note.path)
            spelling = folded(note.name) != key, note.name != reference
            return not note.is_live, is_alias, LAYERS.index(note.layer), *spelling

        return sorted(notes, key=order)

    def find(self, reference: str) -> Note:
        if notes := self.matching(reference):
            return notes[0]
        near = self._names_like(folded(reference[:100]))
        advice = f"Did you mean {' or '.join(near)}?" if near else "Search for it, or list the notes."
        raise NotFound(f"There is no note {reference[:100]!r}. {advice}")

    def _names_like(self, key: str) -> list[str]:
        from difflib import get_close_matches  # a cold hook never needs it

        names = dict(self._db.execute("SELECT folded_name, name FROM notes WHERE status='active' AND NOT withheld"))
        near = [*get_close_matches(key, names, cutoff=0.8), *(name for name in names if key and key in name)]
        return [names[name] for name in dict.fromkeys(near)][:3]

    # Links

    def linking(self, kind: str, target: str) -> list[Note]:
        """Live notes whose `supersedes` or `conflicts_with` names the id `target`, or whose `cites` names that file."""
        condition = "number IN (SELECT note FROM links WHERE kind=:kind AND target=:target)"
        return self._select(condition, kind=kind, target=target)

    def disputed(self) -> set[str]:
        """The ids that any live note's `conflicts_with` names."""
        return {target for (target,) in self._db.execute("SELECT target FROM links WHERE kind='conflicts_with'")}

    def corrections(self, note: Note) -> list[Note]:
        """The notes that supersede this one or lead it in a dispute, the newest first."""
        linked = "SELECT note FROM links WHERE kind IN ('supersedes', 'conflicts_with') AND target=:id"
        leading = f"SELECT older FROM ({_DISPUTES}) WHERE older_leads AND newer=:id"
        clauses = f"number IN ({linked}) OR id IN ({leading}) OR id=:successor ORDER BY updated DESC"
        return self._select(clauses, id=note.id, successor=note.text_of("superseded_by") or None)

    def cited_globs(self) -> list[str]:
        return [glob for (glob,) in self._db.execute("SELECT DISTINCT target FROM links WHERE kind='cites_glob'")]

    def citing(self, target: str, limit: int) -> list[int]:
        """The numbers of the notes that cite this file, folder or glob, the most important first."""
        query = (
            "SELECT note FROM links CROSS JOIN notes ON number=note WHERE kind='cites' AND target=? "
            "ORDER BY importance DESC, updated DESC LIMIT ?"
        )
        return [number for (number,) in self._db.execute(query, (target, limit))]

    # For search

    def searchable(
        self, subset: Subset, layer: str = "", since: str = "", until: str = ""
    ) -> list[tuple[int, str, str]]:
        """The number, path and type of each note that was last updated in the period."""
        query = (
            f"SELECT number, path, type FROM notes WHERE {subset.value} AND :layer IN ('', layer) "
            "AND updated >= substr(:since, 1, length(updated)) AND (:until='' OR updated <= :until)"
        )
        rows = self._query(query, layer=layer, since=since, until=until)
        return [(number, real_path(path), kind) for number, path, kind in rows]

    def body_length(self, number: int) -> int:
        row = self._db.execute("SELECT length(body) FROM notes WHERE number=?", (number,)).fetchone()
        return row[0] if row else 0

    def content_keys(self) -> dict[int, str]:
        """By number, a text that changes when the note does. Active and recent notes come first."""
        query = "SELECT number, name || ' ' || checksum FROM notes ORDER BY status != 'active', updated DESC"
        return dict(self._db.execute(query))

    def with_body(self, body: str) -> list[Note]:
        """Of the notes in force."""
        return self._select(f"{_IN_FORCE} AND body=:body", body=body)

    def best_matches(self, expression: str, limit: int) -> list[Note]:
        """The notes in force that best match an FTS5 expression, in no order."""
        best = (
            "SELECT number FROM note_text JOIN notes ON number=note_text.rowid "
            f"WHERE note_text MATCH :match AND {_IN_FORCE} ORDER BY rank LIMIT :limit"
        )
        return self._select(f"number IN ({best})", match=expression, limit=limit)

    def last_indexed(self, limit: int) -> list[Note]:
        """Of the notes in force."""
        return self._select(f"+{_IN_FORCE} ORDER BY number DESC LIMIT :limit", limit=limit)

    def text_matches(self, expression: str, folders: Collection[str]) -> list[tuple[int, str, str]]:
        """The number, status and type of every note that matches an FTS5 expression, the best first."""
        condition, values = _among("+", folder=folders)
        query = (
            "SELECT number, status, type FROM note_text JOIN notes ON number=note_text.rowid "
            f"WHERE note_text MATCH :match {condition} ORDER BY bm25(note_text, 4, 3, 3, 1, 0.5)"
        )
        return self._query(query, match=expression, **values).fetchall()

    def number_of(self, path: str) -> int | None:
        row = self._query(f"SELECT number FROM notes WHERE {_AT_PATH}", path=path).fetchone()
        return row[0] if row else None

    def _query(self, query: str, **values: object) -> sqlite3.Cursor:
        if "path" in values:
            values["stand_in"] = stand_in_path(str(values["path"]))
        return self._db.execute(query, {"now": stamp(), **values})

    def _each(self, clauses: str, **values: object) -> Iterator[Note]:
        for row in self._query(f"SELECT {_COLUMNS} FROM notes WHERE {clauses}", **values):
            note = Note(real_path(row[0]), *row[1:])
            note.layer, note.status, note.meta = LayerName(note.layer), Status(note.status), json.loads(row[-1])
            yield note

    def _select(self, clauses: str, **values: object) -> list[Note]:
        return list(self._each(clauses, **values))


def _among(prefix: str, **columns: Collection[str] | None) -> tuple[str, dict[str, str]]:
    """Conditions that each column has one of its values, and their parameters. None allows any."""
    conditions = []
    values: dict[str, str] = {}
    for column, allowed in columns.items():
        if allowed is not None:
            named = {f"{column}{place}": value for place, value in enumerate(allowed)}
            conditions.append(f"AND {prefix}{column} IN ({', '.join(':' + name for name in named)})")
            values |= named
    return " ".join(conditions), values
