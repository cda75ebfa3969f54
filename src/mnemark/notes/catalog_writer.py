"""Writing to the catalog: the only code that does."""

import json
import os
import sqlite3
import time
from dataclasses import fields

from mnemark.core import files
from mnemark.core.database import Transaction
from mnemark.core.errors import Refused
from mnemark.core.limits import NOTE_BYTES
from mnemark.notes.citation_check import Citation
from mnemark.notes.file_changes import checksum, folder_changed, signature_of, version_of
from mnemark.notes.hidden_paths import real_path, stand_in_path
from mnemark.notes.layers import index_facts
from mnemark.notes.model import INDEX_FILE, Layer, LayerName, Note, Status, folded
from mnemark.text import tokens

_PLAIN_COLUMNS = [column.name for column in fields(Note) if column.name not in ("path", "meta")]
_BATCH = 250
_SAME_TICK_NS = 20_000_000
_RECHECK = 1  # a version that no file has


class Indexer:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def reconcile(self, layer: Layer, found: dict[str, int], changed: int, deadline: float | None) -> bool:
        """Make the catalog agree with the files `found`. Returns whether any note differed."""
        rows = self._db.execute("SELECT path, version, checksum FROM notes WHERE folder=?", (layer.folder,))
        known = {real_path(path): (version, summed) for path, version, summed in rows}
        # A name that is not valid Unicode can be neither stored nor shown.
        paths = [p for p, version in found.items() if known.get(p, (None,))[0] != version and _is_unicode(p)]
        paths += known.keys() - found.keys()
        differed = False
        for start in range(0, len(paths), _BATCH):
            if deadline is not None and time.monotonic() > deadline:
                return differed
            with Transaction(self._db):
                for path in paths[start : start + _BATCH]:
                    differed |= self._index(layer, path, known.get(path, (0, None))[1])
        with Transaction(self._db):
            if differed:
                self._mark_superseded()
            unsure = self._db.execute("SELECT 1 FROM notes WHERE version=? AND folder=?", (_RECHECK, layer.folder))
            self._remember(layer, "" if unsure.fetchone() else signature_of(found), changed)
        return differed

    def written(self, layer: Layer, *paths: str, settle: bool = True) -> None:
        """Take in files that we have just written, moved or removed, without looking at the others."""
        with Transaction(self._db):
            for path in paths:
                self._index(layer, path, None)
            if settle:
                self._mark_superseded()
            self._remember(layer, "", folder_changed(layer.folder))

    def drop_folder(self, folder: str) -> None:
        with Transaction(self._db):
            for (path,) in self._db.execute("SELECT path FROM notes WHERE folder=?", (folder,)).fetchall():
                self._drop(path)
            self._db.execute("DELETE FROM folders WHERE folder=?", (folder,))
            self._mark_superseded()

    def _remember(self, layer: Layer, signature: str, changed: int) -> None:
        self._db.execute("INSERT OR REPLACE INTO folders VALUES (?, ?, ?)", (layer.folder, signature, changed))

    def _index(self, layer: Layer, path: str, known_checksum: str | None) -> bool:
        # Both load yaml, which a cold hook does not need unless a file has changed.
        from mnemark.notes.hidden_secrets import masked
        from mnemark.notes.parsing import broken_note, parse_note

        if not os.path.lexists(path):
            self._drop(path)
            return True
        version = modified = 0
        try:
            facts = os.stat(path, follow_symlinks=layer.name != LayerName.TEAM)
            # A second edit within the clock's tick would leave the same times, so look again next time.
            is_fresh = abs(time.time_ns() - facts.st_ctime_ns) < _SAME_TICK_NS
            version, modified = _RECHECK if is_fresh else version_of(facts), facts.st_mtime_ns
            if layer.name == LayerName.TEAM and os.path.islink(path):
                raise Refused("link", "it is a link, and a repository's notes are never read through one")
            data = files.read_bytes(path, NOTE_BYTES)
            if checksum(data) == known_checksum:
                self._db.execute(
                    "UPDATE notes SET version=? WHERE path IN (?, ?)", (version, path, stand_in_path(path))
                )
                return False
            note = parse_note(layer, path, data, facts.st_mtime)
        except (OSError, Refused) as error:
            note = broken_note(layer, path, error)
        self._drop(path)
        if note.file_name.lower() == INDEX_FILE.lower() and not index_facts(note):
            return known_checksum is not None
        self._insert(masked(note), modified, version)
        return True

    def _insert(self, note: Note, modified: int, version: int) -> None:
        withheld = note.is_set("private") or note.is_unapproved or note.text_of("inject") == "never"
        values: list[object] = [stand_in_path(note.path) if note.has_key_in_name else note.path]
        values += [getattr(note, column) for column in _PLAIN_COLUMNS]
        values += [json.dumps(note.meta), folded(note.name), folded(note.title), withheld, modified, version]
        values.append(note.is_users)
        number = self._db.execute(f"INSERT INTO notes VALUES (NULL{', ?' * len(values)})", values).lastrowid
        self._db.execute(
            "INSERT INTO note_text (rowid, name, description, tags, body, parts) VALUES (?, ?, ?, ?, ?, ?)",
            (number, *indexed_text(note)),
        )
        links = [("alias", folded(alias)) for alias in note.list_of("aliases")]
        if note.is_rule:
            links.append(("rule", ""))
        origin = note.meta.get("imported")
        if isinstance(origin, dict) and note.layer in (LayerName.PROJECT, LayerName.GLOBAL):
            links.append(("imported", os.path.basename(str(origin.get("record")).partition("#")[0])))
        if note.status is Status.ACTIVE:
            cited = {_cited_path(citation) for citation in note.list_of("cites")} - {""}
            links += [("cites", path) for path in cited]
            links += [("cites_glob", path) for path in cited if "*" in path or "?" in path]
            # A clone's notes are untrusted, and unapproved ones unconfirmed: neither may hide the user's own.
            for kind in (
                ("supersedes", "conflicts_with") if note.layer != LayerName.TEAM and not note.is_unapproved else ()
            ):
                links += [(kind, target) for target in note.list_of(kind) if target != note.id]
        self._db.executemany("INSERT INTO links VALUES (?, ?, ?)", [(number, *link) for link in links])

    def _drop(self, path: str) -> None:
        rows = self._db.execute("SELECT number FROM notes WHERE path IN (?, ?)", (path, stand_in_path(path)))
        for (number,) in rows.fetchall():
            self._db.execute("DELETE FROM notes WHERE number=?", (number,))
            self._db.execute("DELETE FROM note_text WHERE rowid=?", (number,))
            self._db.execute("DELETE FROM links WHERE note=?", (number,))

    def _mark_superseded(self) -> None:
        """A note is superseded from the moment its successor is written, even if it has yet to be archived."""
        self._db.execute(
            "UPDATE notes SET status='active', problem='' "
            "WHERE status='superseded' AND problem IN ('unmoved', 'imported')"
        )
        # An attached file gives way to its imported copy, whatever became of that, until the file itself changes.
        self._db.execute(
            "UPDATE notes INDEXED BY attached_notes SET status='superseded', problem='imported' "
            "WHERE layer='attached' AND status='active' AND EXISTS ("
            " SELECT 1 FROM links CROSS JOIN notes own ON own.number=note WHERE kind='imported'"
            " AND target=notes.name || '.md' AND (own.body=notes.body OR instr(own.meta, notes.checksum)))"
        )
        # Each chain is followed back from its newest note, so notes that supersede each other in a ring all stay.
        self._db.execute(
            "WITH RECURSIVE replaced (id) AS ("
            " SELECT target FROM links CROSS JOIN notes new ON new.number=note WHERE kind='supersedes'"
            " AND NOT EXISTS (SELECT 1 FROM links WHERE kind='supersedes' AND target=new.id)"
            " UNION SELECT target FROM replaced CROSS JOIN notes USING (id)"
            " CROSS JOIN links INDEXED BY links_by_note ON note=number WHERE kind='supersedes') "
            "UPDATE notes SET status='superseded', problem='unmoved' WHERE id IN replaced AND +status='active'"
        )


def _cited_path(citation: str) -> str:
    """`./src/a.py#main` and `src/a.py:10-20` both cite `src/a.py`."""
    return Citation(citation).path.replace("\\", "/").removeprefix("./").rstrip("/")


def _is_unicode(path: str) -> bool:
    return path.isascii() or path == path.encode(errors="replace").decode()


def indexed_text(note: Note) -> tuple[str, ...]:
    """The columns of `note_text`: name, description, tags, body, parts."""
    name = " ".join([note.name, note.text_of("title"), *note.list_of("aliases")])
    description, tags = f"{note.description} {note.text_of('hook')}", " ".join([*note.tags, note.text_of("topic")])
    body = "\n".join([note.body, *note.list_of("cites")])
    parts = tokens.parts(f"{name} {description} {tags} {body}")
    return (*map(tokens.indexable, (name, description, tags, body)), parts)
