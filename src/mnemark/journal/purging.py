"""Deleting from a journal's file or a backup of it, over the connection that a purge has opened for itself."""

import json
import sqlite3
from collections.abc import Callable

from mnemark.store.purge_markers import PURGED


def forget_session(db: sqlite3.Connection, session: str) -> None:
    delete_session(db, session)
    # What other sessions were told of this one's task quotes it.
    db.execute("UPDATE deliveries SET text=? WHERE instr(text, ?)", (PURGED, session[:8]))
    db.execute(
        "UPDATE deliveries SET text=?1 WHERE session IN (SELECT s.id FROM sessions s JOIN events e "
        "ON e.session=s.number WHERE e.kind='adopted' AND instr(e.data, ?2))",
        (PURGED, session),
    )


def delete_session(db: sqlite3.Connection, session: str) -> None:
    for table in ("events", "usage"):
        db.execute(f"DELETE FROM {table} WHERE session IN (SELECT number FROM sessions WHERE id=?)", (session,))
    for table, column in (("deliveries", "session"), ("marks", "session"), ("calls", "session"), ("sessions", "id")):
        db.execute(f"DELETE FROM {table} WHERE {column}=?", (session,))


def events_where(db: sqlite3.Connection, test: Callable[[str], bool]) -> list[tuple[str, str]]:
    """The session and key of each event whose text or data passes `test`."""
    rows = db.execute("SELECT s.id, e.key, e.text, e.data FROM events e JOIN sessions s ON s.number=e.session")
    return [(session, key) for session, key, text, data in rows if test(text) or test(data)]


def forget_note(db: sqlite3.Connection, note_id: str, file_name: str, quotes: Callable[[str], bool]) -> None:
    """A delivery that names the file is of this note only if it also `quotes` it: another may have that name."""
    query = "SELECT number, facts, text FROM deliveries WHERE instr(facts, ?) OR instr(text, ?)"
    for number, stored, text in db.execute(query, (json.dumps(note_id), file_name)).fetchall():
        if json.dumps(note_id) not in stored and not quotes(text):
            continue
        facts = json.loads(stored)
        facts["notes"] = [shown for shown in facts.get("notes", ()) if shown.get("id") != note_id]
        row = (PURGED, json.dumps(facts, ensure_ascii=False), number)
        db.execute("UPDATE deliveries SET text=CASE text WHEN '' THEN '' ELSE ? END, facts=? WHERE number=?", row)
