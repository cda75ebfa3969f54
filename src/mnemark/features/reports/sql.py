"""The user's own SQL over a project's notes and journal.

It cannot write: the files are opened read-only, and an authorizer allows nothing but reading, which also rules out
ATTACH, VACUUM INTO and the pragmas that set something.
"""

import math
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnemark.core.errors import Refused
from mnemark.core.limits import QUERY_CHARACTERS
from mnemark.notes.writer import NoteWriter
from mnemark.session.workspace import Workspace

ROWS = 1000
SECONDS = 10.0
_VALUE_BYTES = 16_000_000
_RESULT_CHARACTERS = 64_000_000
# The names and columns that queries can rely on, whatever becomes of the tables beneath.
_VIEWS = {
    "notes": """
        SELECT id, name, type, layer, status, importance, json_extract(meta, '$.topic') AS topic, description, body,
            created, updated, valid_from, valid_to, path, meta FROM catalog.notes""",
    "sessions": "SELECT id, host, root, branch, started, updated, tokens FROM journal.sessions WHERE last_seq",
    "events": """
        SELECT e.seq, s.id AS session, e.position, e.kind, e.at, e.text, nullif(e.data, '') AS data
        FROM journal.events e JOIN journal.sessions s ON s.number = e.session""",
    "deliveries": "SELECT number, session, kind, at, text, facts FROM journal.deliveries",
}
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


@dataclass
class Rows:
    """`truncated` says that the query had more."""

    columns: list[str]
    rows: list[list[Any]]
    truncated: bool


def schema(workspace: Workspace) -> dict[str, list[str]]:
    """Each view's columns."""
    with closing(_connect(workspace)) as db:
        return {
            view: [column[0] for column in db.execute(f"SELECT * FROM {view} LIMIT 0").description] for view in _VIEWS
        }


def query(workspace: Workspace, statement: str, limit: int = ROWS, seconds: float = SECONDS) -> Rows:
    if len(statement) > QUERY_CHARACTERS:
        raise Refused("too-large", f"A query may have {QUERY_CHARACTERS:,} characters.")
    denied = []

    def authorize(action: int, subject: str | None, *_: object) -> int:
        if action in _READING or (action == sqlite3.SQLITE_PRAGMA and (subject or "").lower() == "table_info"):
            return sqlite3.SQLITE_OK
        denied.append(action)
        return sqlite3.SQLITE_DENY

    with closing(_connect(workspace)) as db:
        deadline = time.monotonic() + seconds
        db.set_authorizer(authorize)
        db.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
        try:
            return _fetched(db.execute(statement), limit)
        except (sqlite3.Error, ValueError) as error:
            if denied or "cannot modify" in str(error):
                raise Refused("read-only", "`mnemark sql` only reads. Nothing was changed. Use SELECT.") from None
            if time.monotonic() > deadline:
                raise Refused("deadline", f"The query was stopped after {seconds:g} seconds. Narrow it.") from None
            raise Refused("sql-invalid", f"{str(error).rstrip('.')}. `mnemark sql` lists the tables.") from None


def _fetched(cursor: sqlite3.Cursor, limit: int) -> Rows:
    if cursor.description is None:
        raise Refused("sql-invalid", "That is no query. `mnemark sql` lists the tables.")
    result, size = Rows([column[0] for column in cursor.description], [], truncated=False), 0
    for row in cursor:
        if len(result.rows) >= limit or size > _RESULT_CHARACTERS:
            result.truncated = True
            break
        result.rows.append([_as_json_allows(value) for value in row])
        size += sum(len(value) for value in result.rows[-1] if isinstance(value, str))
    return result


def _as_json_allows(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def _connect(workspace: Workspace) -> sqlite3.Connection:
    NoteWriter(workspace.catalog).refresh()
    db = sqlite3.connect("file::memory:", uri=True, isolation_level=None, timeout=workspace.lock_timeout)
    db.execute("ATTACH ? AS catalog", (f"{Path(workspace.catalog.path).as_uri()}?mode=ro",))
    workspace.journal.attach_to(db, "journal")
    for view, definition in _VIEWS.items():
        db.execute(f"CREATE TEMP VIEW {view} AS {definition}")
    # The first use of a table function declares its table, which the authorizer would take for a write.
    db.execute("SELECT * FROM json_each('[]'), json_tree('[]')").fetchall()
    db.execute("PRAGMA query_only=ON")
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _VALUE_BYTES)
    db.text_factory = lambda data: data.decode(errors="replace")
    return db
