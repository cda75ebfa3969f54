"""Snapshots: what note files held before each change. The store takes them; `upkeep.snapshots` restores them."""

import json
import os
import sqlite3
from dataclasses import asdict, dataclass
from typing import Any

from mnemark.core import clock
from mnemark.core.database import Transaction, open_durable
from mnemark.store.project_store import ProjectStore
from mnemark.text.redact import redact, storable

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
)
# A project's rows, with those of the projects that were merged into it.
OF_PROJECT = (
    "project IN (WITH RECURSIVE own(id) AS (SELECT :project UNION "
    "SELECT key FROM json_each(:merged), own WHERE value=own.id) SELECT id FROM own)"
)


@dataclass
class Version:
    """One file as it was: `text` is None if it did not exist, and `file` is its path inside the layer's `folder`.

    `outcome` is the checksum that the change left it with. `at`, `operation` and `role` are its snapshot's.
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

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def database_path(store: ProjectStore) -> str:
    return str(store.home.ensure(store.home.state) / "upkeep.db")


def stored_folder(store: ProjectStore, folder: str) -> str:
    """A folder inside the store is kept relative to it, because the store can be moved."""
    return folder.removeprefix(f"{store.home.path}{os.sep}")


class Records:
    """The database of snapshots, queued inbox items and rulings, open for the length of a `with`."""

    def __init__(self, store: ProjectStore) -> None:
        self.store = store
        self.db = open_durable(database_path(store), MIGRATIONS, store.lock_timeout)

    def __enter__(self) -> "Records":
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def execute(self, query: str, **values: object) -> sqlite3.Cursor:
        """Run a query that may use `:project` and `OF_PROJECT`."""
        own = {"project": self.store.project.id, "merged": json.dumps(self.store.projects.merges())}
        return self.db.execute(query, own | values)


class Recording:
    """The snapshot of one operation. Nothing is stored until the operation changes something that existed."""

    def __init__(self, store: ProjectStore, operation: str = "", description: str = "") -> None:
        self.store = store
        self.operation = operation
        self.description = description
        self.id = ""
        self._records: Records | None = None
        self._versions: dict[str, Version] = {}

    def has(self, note_id: str) -> bool:
        return note_id in self._versions

    def keep(self, version: Version, operation: str) -> None:
        """Store a file's text, before it is changed."""
        if not self.has(version.note_id):
            self._versions[version.note_id] = version
            if version.text is not None:
                self.operation = self.operation or operation
                self._store(self.begin(), version)

    def left(self, note_id: str, checksum: str) -> None:
        if version := self._versions.get(note_id):
            version.outcome = checksum

    def begin(self) -> Records:
        """Make the snapshot exist, even if the operation only creates notes."""
        if self._records is None:
            self._records = Records(self.store)
            self.id = "s" + os.urandom(5).hex()
            self._records.execute(
                "INSERT INTO snapshots VALUES (:id, :project, :at, :operation, :description, :role)",
                id=self.id,
                at=clock.stamp(),
                operation=self.operation,
                description=storable(redact(self.description))[:500],
                role=self.store.caller.role,
            )
        return self._records

    def batch(self) -> Transaction:
        """For many notes that are not about to change, one commit is enough."""
        return Transaction(self.begin().db)

    def finish(self) -> None:
        if self._records is not None:
            with self._records as records, Transaction(records.db):
                for version in self._versions.values():
                    self._store(records, version)

    def _store(self, records: Records, version: Version) -> None:
        folder = stored_folder(self.store, version.folder)
        place = (version.note_id, version.name, version.layer, folder, version.file)
        records.db.execute(
            "INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (self.id, *place, version.text, version.outcome),
        )
