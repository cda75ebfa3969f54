"""The database of snapshots, queued inbox items and their resolutions (in the table `rulings`)."""

import json
import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from mnemark.core import clock
from mnemark.core.database import Transaction, open_durable
from mnemark.notes.model import Note
from mnemark.store.project_store import ProjectStore
from mnemark.store.purge_markers import PURGED

MIGRATIONS = (
    """
    CREATE TABLE snapshots (
        id TEXT PRIMARY KEY, project TEXT NOT NULL, at TEXT NOT NULL, operation TEXT NOT NULL,
        description TEXT NOT NULL, role TEXT NOT NULL);
    CREATE TABLE versions (
        snapshot TEXT NOT NULL, note_id TEXT NOT NULL, name TEXT NOT NULL, layer TEXT NOT NULL,
        folder TEXT NOT NULL, file TEXT NOT NULL, text TEXT, outcome TEXT NOT NULL,
        PRIMARY KEY (snapshot, note_id));
    CREATE INDEX versions_by_note ON versions (note_id);
    CREATE TABLE items (
        id TEXT PRIMARY KEY, project TEXT NOT NULL, at TEXT NOT NULL, kind TEXT NOT NULL, data TEXT NOT NULL);
    CREATE TABLE rulings (
        id TEXT PRIMARY KEY, project TEXT NOT NULL, item TEXT NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL,
        verdict TEXT NOT NULL, at TEXT NOT NULL, role TEXT NOT NULL, snapshot TEXT NOT NULL, note_ids TEXT NOT NULL);
    CREATE INDEX rulings_by_item ON rulings (item)
    """,
    "ALTER TABLE versions ADD COLUMN code_page TEXT NOT NULL DEFAULT ''",
)
# The snapshot of what mnemark last wrote, which becomes an earlier version once an editor saves over it.
WRITTEN = "pre-edit"
# A project's rows, with those of the projects that were merged into it.
_OF_PROJECT = (
    "project IN (WITH RECURSIVE own(id) AS (SELECT :project UNION "
    "SELECT key FROM json_each(:merged), own WHERE value=own.id) SELECT id FROM own)"
)
# An id derived from a file's name is the same in every project.
_OF_NOTE = "note_id IN (:id, 'AGENTS.md#' || :id) AND (folder IN (:folder, '') OR note_id NOT LIKE 'h%')"
_VERSIONS = (
    "SELECT v.snapshot, v.note_id, v.name, v.layer, v.folder, v.file, v.text, v.outcome, s.at, s.operation, s.role, "
    "v.code_page FROM versions v JOIN snapshots s ON s.id=v.snapshot"
)


@dataclass
class Version:
    """One file as it was: `text` is None if it did not exist, and `file` is its path inside the layer's `folder`.

    `outcome` is the checksum that the change left it with. `at`, `operation` and `role` are its snapshot's.
    `code_page` is the guess that `text` was read in, and so what gives the file's bytes back; empty for Unicode.
    """

    snapshot: str
    note_id: str
    name: str
    layer: str
    folder: str
    file: str
    text: str | None
    outcome: str = ""
    at: str = ""
    operation: str = ""
    role: str = ""
    code_page: str = ""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class Snapshot:
    """`operation` is manual, or `pre-` and one of update, supersede, forget, resolve, promote, move, restore, edit."""

    id: str
    project: str
    at: str
    operation: str
    description: str
    role: str
    versions: list[Version] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class Resolution:
    """A decision on the inbox item with the id `item`. `role` is user or agent; an undo restores `snapshot`."""

    id: str
    item: str
    kind: str
    summary: str
    verdict: str
    at: str
    role: str
    snapshot: str

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def database_path(store: ProjectStore) -> str:
    return str(store.home.ensure(store.home.state) / "upkeep.db")


def _stored_folder(store: ProjectStore, folder: str) -> str:
    """A folder inside the store is kept relative to it, because the store can be moved."""
    return folder.removeprefix(f"{store.home.path}{os.sep}")


class Records:
    """Open for the length of a `with`. Lists are of this project unless they say otherwise."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        self._db = open_durable(database_path(store), MIGRATIONS, store.lock_timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def transaction(self) -> Transaction:
        return Transaction(self._db)

    # Snapshots

    def add_snapshot(self, operation: str, description: str) -> str:
        """Returns its id."""
        snapshot_id, store = "s" + os.urandom(5).hex(), self._store
        row = (snapshot_id, store.project.id, clock.stamp(), operation, description, store.caller.role)
        self._db.execute("INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?)", row)
        return snapshot_id

    def put_version(self, snapshot_id: str, version: Version) -> None:
        place = (
            version.note_id,
            version.name,
            version.layer,
            _stored_folder(self._store, version.folder),
            version.file,
        )
        row = (snapshot_id, *place, version.text, version.outcome, version.code_page)
        self._db.execute("INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def drop_written(self, version: Version) -> None:
        """Forget what mnemark last wrote to a file if `version`, which is stored, has the same text."""
        query = f"{_VERSIONS} WHERE v.note_id=? AND v.folder=? AND v.text=? AND s.operation=?"
        values = (version.note_id, _stored_folder(self._store, version.folder), version.text, WRITTEN)
        for row in self._db.execute(query, values).fetchall():
            self._db.execute("DELETE FROM versions WHERE snapshot=? AND note_id=?", row[:2])
            unused = "NOT EXISTS (SELECT 1 FROM versions WHERE snapshot=?1)"
            self._db.execute(f"DELETE FROM snapshots WHERE id=?1 AND {unused}", row[:1])

    def snapshot(self, snapshot_id: str) -> Snapshot | None:
        """Of any project."""
        return next(iter(self._snapshots("id=:id", id=snapshot_id)), None)

    def recent_snapshots(self, limit: int) -> list[Snapshot]:
        clauses = f"{_OF_PROJECT} AND operation != :written ORDER BY rowid DESC LIMIT :limit"
        return self._snapshots(clauses, written=WRITTEN, limit=limit)

    def automatic_snapshots(self, until: str) -> list[str]:
        query = f"SELECT id FROM snapshots WHERE {_OF_PROJECT} AND at <= :until AND operation != 'manual'"
        return [snapshot_id for (snapshot_id,) in self._query(query, until=until)]

    def delete_snapshots(self, ids: Iterable[str]) -> None:
        rows = [(snapshot_id,) for snapshot_id in ids]
        with self.transaction():
            self._db.executemany("DELETE FROM versions WHERE snapshot=?", rows)
            self._db.executemany("DELETE FROM snapshots WHERE id=?", rows)

    def versions(self, note: Note) -> list[Version]:
        """The newest first."""
        query = (
            f"{_VERSIONS} WHERE v.note_id=:id AND v.text IS NOT NULL AND (v.layer='global' OR {_OF_PROJECT}) "
            "AND NOT (s.operation=:written AND v.outcome=:checksum) ORDER BY s.rowid DESC"
        )
        return [Version(*row) for row in self._query(query, id=note.id, written=WRITTEN, checksum=note.checksum)]

    def past_texts(self, note: Note) -> list[str]:
        """Every stored text of a note's file, whichever project changed it."""
        query = f"SELECT text FROM versions WHERE {_OF_NOTE} AND note_id=:id AND text IS NOT NULL"
        return [text for (text,) in self._query(query, id=note.id, folder=_stored_folder(self._store, note.folder))]

    # The inbox

    def put_item(self, item_id: str, kind: str, data: Mapping[str, object]) -> None:
        row = (item_id, self._store.project.id, clock.stamp(), kind, json.dumps(data, ensure_ascii=False))
        self._db.execute("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?)", row)

    def items(self) -> list[tuple[str, str, str, dict[str, Any]]]:
        """The id, project, kind and data of each, the oldest first."""
        rows = self._query(f"SELECT id, project, kind, data FROM items WHERE {_OF_PROJECT} ORDER BY rowid")
        return [(item_id, project, kind, json.loads(data)) for item_id, project, kind, data in rows]

    def add_resolution(self, resolution: Resolution, notes: Iterable[Note]) -> None:
        self._query(
            "INSERT INTO rulings VALUES (:id, :project, :item, :kind, :summary, :verdict, :at, :role, :snapshot, :ids)",
            **asdict(resolution),
            ids=" ".join(note.id for note in notes),
        )

    def delete_resolution(self, resolution_id: str) -> None:
        self._db.execute("DELETE FROM rulings WHERE id=?", (resolution_id,))

    def resolutions(self, limit: int) -> list[Resolution]:
        """The newest first."""
        query = (
            "SELECT id, item, kind, summary, verdict, at, role, snapshot FROM rulings "
            f"WHERE {_OF_PROJECT} ORDER BY rowid DESC LIMIT :limit"
        )
        return [Resolution(*row) for row in self._query(query, limit=limit)]

    def resolved_items(self) -> set[str]:
        """Of every project, since an item about global notes is the same in all."""
        return {item_id for (item_id,) in self._db.execute("SELECT item FROM rulings")}

    def is_resolved(self, item_id: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM rulings WHERE item=?", (item_id,)).fetchone())

    # Export and import. Tables and columns are named by the export format, never by the files that are read.

    def export_rows(self, table: str, columns: Sequence[str]) -> list[dict[str, Any]]:
        rows = self._query(f"SELECT {', '.join(columns)} FROM {table} WHERE {_OF_PROJECT} ORDER BY rowid")
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def import_row(self, table: str, columns: Sequence[str], row: Mapping[str, object]) -> bool:
        """Returns whether it was new."""
        insert = f"INSERT OR IGNORE INTO {table} (project, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})"
        return self._db.execute(insert, (self._store.project.id, *(row[column] for column in columns))).rowcount > 0

    def _snapshots(self, clauses: str, **values: object) -> list[Snapshot]:
        rows = self._query(f"SELECT * FROM snapshots WHERE {clauses}", **values).fetchall()
        snapshots = [Snapshot(*row) for row in rows]
        for snapshot in snapshots:
            versions = self._db.execute(f"{_VERSIONS} WHERE v.snapshot=? ORDER BY v.rowid", (snapshot.id,))
            snapshot.versions = [Version(*version) for version in versions]
        return snapshots

    def _query(self, query: str, **values: object) -> sqlite3.Cursor:
        own = {"project": self._store.project.id, "merged": json.dumps(self._store.projects.merges())}
        return self._db.execute(query, own | values)


# A purge opens each database itself, backups included, and so passes its own connection.


def purge_note_records(db: sqlite3.Connection, store: ProjectStore, note: Note) -> None:
    values = {"id": note.id, "folder": _stored_folder(store, note.folder)}
    snapshots = f"SELECT snapshot FROM versions WHERE {_OF_NOTE}"
    db.execute(f"UPDATE snapshots SET description='' WHERE id IN ({snapshots})", values)
    db.execute(f"DELETE FROM versions WHERE {_OF_NOTE}", values)
    db.execute("DELETE FROM items WHERE instr(data, ?)", (json.dumps(note.id),))
    db.execute("DELETE FROM rulings WHERE instr(note_ids, ?)", (note.id,))


def purge_session_records(db: sqlite3.Connection, session: str) -> None:
    theirs = "SELECT id FROM items WHERE instr(data, ?1)"
    db.execute(f"UPDATE rulings SET summary=?2 WHERE item IN ({theirs})", (session, PURGED))
    db.execute(f"DELETE FROM items WHERE id IN ({theirs})", (session,))


def purge_project_records(db: sqlite3.Connection, project_id: str) -> None:
    db.execute("DELETE FROM versions WHERE snapshot IN (SELECT id FROM snapshots WHERE project=?)", (project_id,))
    for table in ("snapshots", "items", "rulings"):
        db.execute(f"DELETE FROM {table} WHERE project=?", (project_id,))
