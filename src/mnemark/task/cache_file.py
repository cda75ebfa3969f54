"""The file that holds folded tasks. It is apart from their types, which most edits and stops have no need to import."""

import json
import sqlite3

from mnemark.journal.events import CALLS, Kind
from mnemark.journal.storage import Journal, Session

_VERSION = 11  # raise it whenever the fold, the ranker's weights or the choice of candidates change
_SCHEMA = """
    CREATE TABLE tasks (
        session TEXT PRIMARY KEY, identity TEXT, checked INTEGER, position INTEGER, seq INTEGER, is_behind INTEGER,
        path_rules TEXT, state TEXT);
    CREATE TABLE candidates (session TEXT PRIMARY KEY, identity TEXT, checked INTEGER, found TEXT)
"""
_MOST_UNFOLDED = 200
_SET_NO_RULE = (*CALLS, Kind.AGENT, Kind.THINKING, Kind.TODOS, Kind.TODO, Kind.PROMPTED)
_PATH_EDGES = "\"'`“”‘’()[]<>,;:!?，。；：、（）@"


def open_tasks(journal: Journal) -> sqlite3.Connection:
    return journal.store.cache("tasks", _SCHEMA, _VERSION)


def ruled_paths(journal: Journal, session: str) -> list[str] | None:
    """The paths that the task's rules named when it was last folded. None if it never was."""
    row = open_tasks(journal).execute("SELECT path_rules FROM tasks WHERE session=?", (session,)).fetchone()
    return [path for _, paths in json.loads(row[0]) for path in paths] if row else None


def can_fold_wait(journal: Journal, session: Session) -> bool:
    """Whether what is not yet folded is quick to fold later, and cannot add to `ruled_paths`."""
    query = "SELECT checked, position FROM tasks WHERE session=? AND identity=? AND NOT is_behind"
    if not (row := open_tasks(journal).execute(query, (session.id, journal.identity())).fetchone()):
        return False
    checked, position = row
    if session.last_seq - checked > _MOST_UNFOLDED or journal.history.has_past_changed(session.id, position, checked):
        return False
    unfolded = journal.history.as_stored(checked, session.last_seq, without=_SET_NO_RULE)
    return all(each.kind == Kind.USER and not paths_named(each.text) for each in unfolded if each.session == session.id)


def paths_named(text: str) -> list[str]:
    """The words of `text` that look like a file, a folder or a glob."""
    spaced = text if text.isascii() else "".join(c if c < "\u2e80" else " " for c in text)
    words = (word.strip(_PATH_EDGES).rstrip(".").strip(_PATH_EDGES).removeprefix("./") for word in spaced.split())
    return [
        word
        for word in words
        if "://" not in word
        and word.strip("/.*")
        and (
            "/" in word
            or (word.rpartition(".")[2].isalpha() and "." in word)
            or (word.endswith("file") and word.istitle() and word != "File")
        )
    ]
