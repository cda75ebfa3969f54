"""Where folded tasks are kept between hooks."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mnemark.workspace import Workspace

_VERSION = 7  # raise it whenever the fold or the classifier's weights change
_SCHEMA = """
    CREATE TABLE tasks (
        session TEXT PRIMARY KEY, identity TEXT, seq INTEGER, position INTEGER, path_rules TEXT, state TEXT)
"""


def open_tasks(workspace: Workspace) -> sqlite3.Connection:
    return workspace.cache("tasks", _SCHEMA, _VERSION)


def path_rules(workspace: Workspace, session: str) -> list[tuple[str, list[str]]] | None:
    """(rule, the paths that it names) as last folded, without loading the task. None if it was never folded."""
    row = open_tasks(workspace).execute("SELECT path_rules FROM tasks WHERE session=?", (session,)).fetchone()
    return json.loads(row[0]) if row else None
