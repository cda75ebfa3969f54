"""The cache of vectors: one for each note and for each recent message, made as they are needed."""

import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mnemark.core.database import Transaction
from mnemark.journal.storage import Journal
from mnemark.notes.catalog import Catalog
from mnemark.search.embedding import Embedder, Vectors
from mnemark.search.history_index import updated_index
from mnemark.store.project_store import ProjectStore

Progress = Callable[[int, int], None]  # called with how many are done, and of how many

MOST_MESSAGES = 50_000
_VERSION = 1
_SCHEMA = """
    CREATE TABLE vectors (source TEXT, key, vector BLOB, PRIMARY KEY (source, key));
    CREATE TABLE made_with (source TEXT PRIMARY KEY, identity TEXT)
"""
_BATCH = 128


@dataclass(frozen=True)
class Embedded:
    """`rows` are catalog numbers or places in history, in the order of `matrix`. `missing` have no vector yet."""

    rows: list[int]
    matrix: Vectors
    missing: int

    def similarities(self, vector: Vectors) -> dict[int, float]:
        return dict(zip(self.rows, (self.matrix @ vector).tolist(), strict=True)) if self.rows else {}


def of_notes(
    catalog: Catalog, model: Embedder, deadline: float | None = None, progress: Progress | None = None
) -> Embedded:
    keys: dict[int, object] = {**catalog.content_keys()}

    def text_of(number: int) -> str:
        notes = catalog.numbered(number)
        # A description that was made from the body would say its first words twice.
        return "".join(
            note.body if note.body.startswith(note.description.rstrip("…")) else f"{note.description}. {note.body}"
            for note in notes
        )

    return _Source(catalog.store, model, "notes", "").embedded(keys, text_of, deadline, progress)


def of_history(
    journal: Journal, model: Embedder, deadline: float | None = None, progress: Progress | None = None
) -> Embedded:
    query = "SELECT place, seq FROM entries ORDER BY place DESC LIMIT ?"
    keys = dict(updated_index(journal).execute(query, (MOST_MESSAGES,)))

    def text_of(place: int) -> str:
        event = journal.history.event(keys[place])
        return event.readable if event else ""

    return _Source(journal.store, model, "history", journal.identity()).embedded(keys, text_of, deadline, progress)


class _Source:
    def __init__(self, store: ProjectStore, model: Embedder, name: str, identity: str) -> None:
        self.db: sqlite3.Connection = store.cache("vectors", _SCHEMA, _VERSION)
        self.model, self.name, self.identity = model, name, f"{model.identity} {identity}"

    def embedded(
        self, keys: dict[int, object], text_of: Callable[[int], str], deadline: float | None, progress: Progress | None
    ) -> Embedded:
        """The vector of each row in `keys`. Those not yet stored are made in order, until the deadline."""
        stored = self._stored(set(keys.values()))
        todo = [row for row, key in keys.items() if key not in stored]
        for start in range(0, len(todo), _BATCH):
            if deadline is not None and time.monotonic() > deadline:
                break
            batch = todo[start : start + _BATCH]
            vectors = self.model.embed([text_of(row) for row in batch])
            made = {keys[row]: vector.tobytes() for row, vector in zip(batch, vectors, strict=True)}
            with Transaction(self.db):
                if self._is_current():
                    rows = [(self.name, *item) for item in made.items()]
                    self.db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
            stored |= made
            if progress:
                progress(start + len(batch), len(todo))
        ready = [row for row, key in keys.items() if key in stored]
        flat = np.frombuffer(b"".join(stored[keys[row]] for row in ready), np.float32)
        return Embedded(ready, flat.reshape(len(ready), -1) if ready else flat, len(keys) - len(ready))

    def _is_current(self) -> bool:
        query = "SELECT 1 FROM made_with WHERE source=? AND identity=?"
        return bool(self.db.execute(query, (self.name, self.identity)).fetchone())

    def _stored(self, wanted: set[object]) -> dict[object, bytes]:
        """The stored vectors that are still wanted. The others are deleted."""
        if not self._is_current():
            with Transaction(self.db):
                self.db.execute("DELETE FROM vectors WHERE source=?", (self.name,))
                self.db.execute("INSERT OR REPLACE INTO made_with VALUES (?, ?)", (self.name, self.identity))
        query = "SELECT key, vector FROM vectors JOIN made_with USING (source) WHERE source=? AND identity=?"
        stored = dict(self.db.execute(query, (self.name, self.identity)))
        if gone := [(self.name, key) for key in stored if key not in wanted]:
            with Transaction(self.db):
                self.db.executemany("DELETE FROM vectors WHERE source=? AND key=?", gone)
        return stored
