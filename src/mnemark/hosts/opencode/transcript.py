"""OpenCode's conversations: one session in its database, all of a project's, or a file from `opencode export`."""

from __future__ import annotations

import json
import os
import time
from itertools import takewhile

from mnemark import files
from mnemark.database import Transaction
from mnemark.errors import Refused
from mnemark.hosts.opencode import HOST
from mnemark.hosts.opencode.database import Database, databases
from mnemark.hosts.opencode.messages import events_of, is_finished, rewinding, trigger_of
from mnemark.journal.events import USER
from mnemark.journal.ingest import Ingested, store_events
from mnemark.limits import PAYLOAD_BYTES
from mnemark.paths import canonical, is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mnemark.journal.events import Event
    from mnemark.workspace import Workspace

_MOST_RESERVED = 32_000  # for the model's answer
_BATCH = 200
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError)
_MESSAGES = (
    "SELECT time_created, id, data FROM message WHERE session_id=? AND (time_created, id) > (?, ?) "
    f"ORDER BY time_created, id LIMIT {_BATCH}"
)


def transcripts() -> list[str]:
    found = []
    for path in databases():
        try:
            with Database(path) as database:
                found += [os.path.join(path, session) for session, _ in _sessions(database)]
        except Refused:
            found.append(os.path.join(path, "sessions"))  # reading this reports why
    return found


def facts_of(path: str) -> dict[str, Any]:
    database_path, session = os.path.split(path)
    with Database(database_path) as database:
        rows = database.rows("SELECT directory, parent_id FROM session WHERE id=?", session)
    return {"session": session, "cwd": rows[0][0], "subagent": bool(rows[0][1])} if rows else {}


def ingest(
    workspace: Workspace, path: str, *, session: str = "", deadline: float | None = None, skip_existing: bool = False
) -> Ingested:
    result, path = Ingested(), os.path.abspath(path)
    if os.path.isfile(os.path.dirname(path)):
        with Database(os.path.dirname(path)) as database:
            _read_session(workspace, database, os.path.basename(path), result, deadline, skip_existing)
    elif not path.lower().endswith(".db"):
        _read_export(workspace, path, result)
    else:
        with Database(path) as database:
            for each, folder in _sessions(database):
                if is_within(canonical(folder), workspace.root):
                    _read_session(workspace, database, each, result, deadline, skip_existing)
    return result


def compaction_point(window: int) -> int:
    return window - min(_MOST_RESERVED, window // 4)


def _sessions(database: Database) -> list[Any]:
    return database.rows("SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY time_created")


def _read_session(
    workspace: Workspace,
    database: Database,
    session: str,
    result: Ingested,
    deadline: float | None,
    skip_existing: bool,
) -> None:
    """`settled` is the last message that cannot change any more; `seen` the last that was looked at."""
    result.session, path, journal = session, os.path.join(database.path, session), workspace.journal
    row = journal.db.execute("SELECT cursor FROM transcripts WHERE path=?", (path,)).fetchone()
    cursor = (row and json.loads(row[0])) or {"settled": [0, ""], "seen": [0, ""]}
    if skip_existing:
        query = "SELECT time_created, id FROM message WHERE session_id=? ORDER BY time_created DESC, id DESC LIMIT 1"
        if not cursor["seen"][0] and (last := database.rows(query, session)):
            journal.save_cursor(path, HOST, session, {"settled": last[0], "seen": last[0]}, 0, unfinished=False)
        return
    result.added += store_events(workspace, HOST, session, _undone(workspace, database, session, *cursor["seen"]))
    place, trigger, has_more = cursor["settled"], "", True
    while has_more and result.complete:
        rows, skipped = database.rows(_MESSAGES, session, *place), 0
        events: list[Event] = []
        for created, message_id, data in rows:
            place = [created, message_id]
            stored = database.rows("SELECT id, data FROM part WHERE message_id=? ORDER BY id", message_id)
            try:
                message = {**json.loads(data), "id": message_id}
                parts = [{**json.loads(part), "id": part_id} for part_id, part in stored]
                events += events_of(message, parts, trigger)
                trigger = trigger_of(parts)
                # Replies are written one at a time, so all that precedes a finished one is done with.
                cursor["settled"] = place if is_finished(message) else cursor["settled"]
            except _MALFORMED:
                skipped += place > cursor["seen"]
        cursor["seen"] = max(cursor["seen"], place)
        has_more = len(rows) == _BATCH
        result.complete = not (has_more and deadline is not None and time.monotonic() > deadline)
        with Transaction(journal.db):
            # Only a live session is known to be on the branch that is checked out now.
            branch = workspace.checkout.branch() if deadline is not None and events else ""
            result.added += store_events(workspace, HOST, session, events, branch)
            journal.save_cursor(path, HOST, session, cursor, skipped, unfinished=has_more)
        result.skipped += skipped


def _undone(workspace: Workspace, database: Database, session: str, created: int, last_seen: str) -> list[Event]:
    """OpenCode deletes the turns that `/undo` took back, once the next prompt is sent."""
    if not last_seen or database.rows("SELECT 1 FROM message WHERE id=?", last_seen):
        return []
    left = {message_id for (message_id,) in database.rows("SELECT id FROM message WHERE session_id=?", session)}
    prompts = workspace.journal.select("s.id=? AND e.kind=? ORDER BY e.position DESC", (session, USER))
    gone = list(takewhile(lambda prompt: prompt.record_id not in left, prompts))
    # With none left, the session was deleted rather than rewound.
    return [rewinding(prompt.record_id, created) for prompt in gone] if left else []


def _read_export(workspace: Workspace, path: str, result: Ingested) -> None:
    try:
        export = json.loads(files.read_text(path, PAYLOAD_BYTES))
        result.session, messages = str(export["info"]["id"]), list(export["messages"])
    except _MALFORMED:
        result.recognised = False
        return
    events, trigger = [], ""
    for message in messages:
        try:
            events += events_of(message["info"], message["parts"], trigger)
            trigger = trigger_of(message["parts"])
        except _MALFORMED:
            result.skipped += 1
    result.added = store_events(workspace, HOST, result.session, events)
