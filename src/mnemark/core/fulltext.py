"""Reading an FTS5 table, for code that has no business with the rest of its database."""

import sqlite3
from collections.abc import Sequence


class FullText:
    """Each `expression` is in FTS5's query syntax."""

    def __init__(self, db: sqlite3.Connection, table: str) -> None:
        self._db = db
        self._table = table
        self._matching = f"FROM {table} WHERE {table} MATCH ?"

    def count(self, expression: str) -> int:
        count: int = self._db.execute(f"SELECT count(*) {self._matching}", (expression,)).fetchone()[0]
        return count

    def rows(self, expression: str, limit: int = -1) -> list[int]:
        return [row for (row,) in self._db.execute(f"SELECT rowid {self._matching} LIMIT ?", (expression, limit))]

    def scored(self, expression: str, weights: Sequence[float]) -> list[tuple[int, float]]:
        """Each row with its BM25 score, given a weight for each column. The better the match, the lower the score."""
        query = f"SELECT rowid, bm25({self._table}{', ?' * len(weights)}) {self._matching}"
        return self._db.execute(query, (*weights, expression)).fetchall()
