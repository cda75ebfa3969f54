"""Taking text out of the store's files and databases, free pages and write-ahead logs included."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mnemark.core import files
from mnemark.core.database import Transaction, connect
from mnemark.store.purge_markers import PURGED

SHORTEST_BYTES = 6
_PIECE_BYTES = 1 << 22
# Columns that tie rows together or to files. Changing one would lose more than the string.
_KEYS = frozenset(
    """id session key kind host path root at token project snapshot note_id note_ids item layer folder role verdict
    operation outcome cursor started updated read_at head""".split()
)


class Needles:
    """The strings to destroy."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = sorted({text for text in texts if len(text.encode()) >= SHORTEST_BYTES}, key=len, reverse=True)
        self.spellings = list(dict.fromkeys(form for text in self.texts for form in _spellings(text)))

    def scrub(self, text: str) -> str:
        for spelling in self.spellings:
            text = text.replace(spelling, PURGED)
        if "…" not in text:
            return text
        *cut, last = text.split("…")
        return "…".join([*map(self._without_start, cut), last])

    def are_in(self, text: str) -> bool:
        return self.scrub(text) != text

    def scrub_stored(self, text: str) -> str:
        """JSON stays JSON, with the same keys."""
        if (scrubbed := self.scrub(text)) == text or not text.startswith(("{", "[")):
            return scrubbed
        try:
            value = json.loads(text)
        except ValueError:
            return scrubbed
        return json.dumps(self._scrub_value(value), ensure_ascii=False)

    def _scrub_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._scrub_value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._scrub_value(item) for item in value]
        return self.scrub(value) if isinstance(value, str) else value

    def _without_start(self, cut: str) -> str:
        """A description or an excerpt can end partway through the string."""
        kept = cut.removesuffix(" [")
        for text in self.texts:
            start = kept.find(text[:SHORTEST_BYTES], max(0, len(kept) - len(text)))
            while start >= 0:
                if text.startswith(kept[start:]):
                    return kept[:start] + PURGED + cut[len(kept) :]
                start = kept.find(text[:SHORTEST_BYTES], start + 1)
        return cut


def _spellings(text: str) -> list[str]:
    return [text, json.dumps(text, ensure_ascii=False)[1:-1], json.dumps(text)[1:-1], " ".join(text.split())]


def files_under(folder: str) -> Iterator[str]:
    """Regular files, leaving out git's own, which only git can rewrite."""
    for place, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git" and not name.endswith(".git")]
        yield from (path for name in names if os.path.isfile(path := os.path.join(place, name)))


def is_database(path: str) -> bool:
    """By name, backups and set-aside files included: opening a live one as a plain file drops SQLite's locks on it."""
    name = os.path.basename(path)
    return name.endswith(".db") or ".db.damaged-" in name or ".db.format-" in name


def holds(path: str, texts: Sequence[str]) -> bool:
    wanted = [text.encode() for text in texts]
    overlap, tail = max(map(len, wanted), default=0), b""
    with open(path, "rb") as file:
        while wanted and (piece := file.read(_PIECE_BYTES)):
            if any(text in tail + piece for text in wanted):
                return True
            tail = piece[-overlap:]
    return False


def scrub_file(path: str, needles: Needles, limit: int) -> bool:
    """Returns whether it held a string. Raises Refused if a guess at its encoding may be hiding one."""
    data = files.read_bytes(path, limit)
    text = files.decode(data)
    if path.endswith(".json"):
        scrubbed = needles.scrub_stored(text)
    elif ".jsonl" in os.path.basename(path):
        scrubbed = "\n".join(map(needles.scrub_stored, text.split("\n")))
    else:
        scrubbed = needles.scrub(text)
    if scrubbed != text:
        files.write_atomically(path, files.encode_edit(scrubbed, data, path))
    elif not all(map(str.isascii, needles.texts)):
        files.decode_exactly(data, path)
    return scrubbed != text


def scrub_tables(db: sqlite3.Connection, needles: Needles) -> None:
    db.create_function("scrubbed", 1, needles.scrub_stored, deterministic=True)
    listing = "SELECT name FROM sqlite_master WHERE type='table' AND name NOT LIKE 'sqlite%' AND rootpage"
    for (table,) in db.execute(listing).fetchall():
        for (column,) in db.execute("SELECT name FROM pragma_table_info(?) WHERE type='TEXT'", (table,)).fetchall():
            if column not in _KEYS:
                db.execute(
                    f'UPDATE OR REPLACE "{table}" SET "{column}"=scrubbed("{column}") '
                    f"""WHERE typeof("{column}")='text' AND scrubbed("{column}") != "{column}" """
                )


def rewrite_database(path: str, change: Callable[[sqlite3.Connection], None], lock_timeout: float) -> bool:
    """Apply `change`, then leave no old bytes in the file. Returns whether any row changed. Raises sqlite3.Error."""
    db = connect(path, lock_timeout)
    try:
        db.execute("PRAGMA secure_delete=ON")
        with Transaction(db):
            change(db)
            changed = db.total_changes > 0
            if changed and has_table(db, "identity"):
                # As Journal.renew_identity does; backups and set-aside journals must not be opened as one.
                db.execute("UPDATE identity SET token=?", (os.urandom(8).hex(),))
        if changed or db.execute("PRAGMA freelist_count").fetchone()[0]:
            db.execute("VACUUM")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return changed
    finally:
        db.close()


def has_table(db: sqlite3.Connection, name: str) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE type='table' AND name=?", (name,)).fetchone())
