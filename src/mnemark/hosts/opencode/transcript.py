"""OpenCode's conversations: one session in its database, all of a project's, or a file from `opencode export`."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.limits import PAYLOAD_BYTES
from mnemark.core.paths import canonical, is_within
from mnemark.hosts.opencode import HOST
from mnemark.hosts.opencode.database import Database, databases
from mnemark.hosts.opencode.messages import created_at, events_of, is_finished, position_of, rewinding, trigger_of
from mnemark.journal.corrections import READER_VERSION, correct_events
from mnemark.journal.cursor import Facts
from mnemark.journal.events import Event, Kind
from mnemark.journal.ingest import Ingested, has_passed, store_events, unstored_events
from mnemark.journal.storage import Journal

_MOST_RESERVED = 32_000  # for the model's answer
_BATCH = 200
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError)
_MESSAGES = (
    "SELECT time_created, id, data FROM message WHERE session_id=? AND (time_created, id) > (?, ?) "
    f"ORDER BY time_created, id LIMIT {_BATCH}"
)


@dataclass
class _Cursor:
    """A message's place is [time created, id]."""

    settled: list[Any]  # the last message that cannot change any more
    seen: list[Any]  # the last that was looked at
    reader: int  # the version that read it
    repeat: list[Any] | None = None  # how far a later version has read it again


def transcripts() -> list[str]:
    found = []
    for path in databases():
        try:
            with Database(path) as database:
                found += [os.path.join(path, session) for session, _ in _sessions(database)]
        except Refused:
            found.append(os.path.join(path, "sessions"))  # reading this reports why
    return found


def facts_of(path: str) -> Facts:
    database_path, session = os.path.split(path)
    with Database(database_path) as database:
        rows = database.rows("SELECT directory, parent_id FROM session WHERE id=?", session)
    return Facts(session, rows[0][0], subagent=bool(rows[0][1])) if rows else Facts()


def ingest(
    journal: Journal, path: str, *, session: str = "", deadline: float | None = None, skip_existing: bool = False
) -> Ingested:
    result, path = Ingested(), os.path.abspath(path)
    if os.path.isfile(os.path.dirname(path)):
        with Database(os.path.dirname(path)) as database:
            _read_session(journal, database, os.path.basename(path), result, deadline, skip_existing)
    elif not path.lower().endswith(".db"):
        _read_export(journal, path, result)
    else:
        with Database(path) as database:
            for each, folder in _sessions(database):
                if result.complete and is_within(canonical(folder), journal.store.root):
                    _read_session(journal, database, each, result, deadline, skip_existing)
    return result


def read_unstored(journal: Journal, path: str, session: str = "", deadline: float | None = None) -> list[Event]:
    """The path is DATABASE/SESSION."""
    path = os.path.abspath(path)
    session, cursor = os.path.basename(path), _cursor(journal, path)
    with Database(os.path.dirname(path)) as database:
        events = _undone(journal, database, session, *cursor.seen)
        for batch in _batches(database, session, cursor.settled, deadline):
            events += batch.events
    return unstored_events(journal, session, events)


def compaction_point(window: int, project: str = "") -> int:
    return window - min(_MOST_RESERVED, window // 4)


def _sessions(database: Database) -> list[Any]:
    return database.rows("SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY time_created")


def _read_session(
    journal: Journal,
    database: Database,
    session: str,
    result: Ingested,
    deadline: float | None,
    skip_existing: bool,
) -> None:
    result.session, path = session, os.path.join(database.path, session)
    cursor = _cursor(journal, path)
    if skip_existing:
        query = "SELECT time_created, id FROM message WHERE session_id=? ORDER BY time_created DESC, id DESC LIMIT 1"
        if not cursor.seen[0] and (last := database.rows(query, session)):
            cursor.settled = cursor.seen = last[0]
            journal.transcripts.save_cursor(path, HOST, session, vars(cursor), 0, unfinished=False)
        return
    result.added += store_events(journal, HOST, session, _undone(journal, database, session, *cursor.seen))
    for batch in _batches(database, session, cursor.settled, deadline):
        skipped = sum(place > cursor.seen for place in batch.unreadable)
        cursor.settled, cursor.seen = batch.settled or cursor.settled, max(cursor.seen, batch.last)
        with journal.transaction():
            # Only a live session is known to be on the branch that is checked out now.
            branch = journal.store.checkout.branch() if deadline is not None and batch.events else ""
            result.added += store_events(journal, HOST, session, batch.events, branch)
            journal.transcripts.save_cursor(path, HOST, session, vars(cursor), skipped, unfinished=batch.has_more)
        result.skipped += skipped
        result.complete = not batch.has_more
    if cursor.reader < READER_VERSION and result.complete and not has_passed(deadline):
        result.added += _read_again(journal, database, session, cursor, deadline)


def _read_again(journal: Journal, database: Database, session: str, cursor: _Cursor, deadline: float | None) -> int:
    """Correct what an earlier version stored."""
    added = 0
    first = journal.revisions.first_position_read(session)
    start = cursor.repeat or (cursor.seen if first is None else [created_at(first), ""])
    for batch in _batches(database, session, start, deadline):
        cursor.repeat, cursor.reader = (batch.last, cursor.reader) if batch.has_more else (None, READER_VERSION)
        with journal.transaction():
            added += correct_events(journal, session, batch.events, batch.positions)
            journal.transcripts.amend_cursor(os.path.join(database.path, session), vars(cursor))
    return added


@dataclass
class _Batch:
    last: list[Any]
    has_more: bool
    settled: list[Any] | None = None
    events: list[Event] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    unreadable: list[list[Any]] = field(default_factory=list)


def _batches(database: Database, session: str, after: list[Any], deadline: float | None) -> Iterator[_Batch]:
    trigger = ""
    while True:
        rows = database.rows(_MESSAGES, session, *after)
        batch = _Batch(after, has_more=len(rows) == _BATCH)
        for created, message_id, data in rows:
            batch.last = after = [created, message_id]
            stored = database.rows("SELECT id, data FROM part WHERE message_id=? ORDER BY id", message_id)
            try:
                message = {**json.loads(data), "id": message_id}
                parts = [{**json.loads(part), "id": part_id} for part_id, part in stored]
                events = events_of(message, parts, trigger)
                batch.events += events
                batch.positions += [position_of(message), *(event.position for event in events)]
                trigger = trigger_of(parts)
                # Replies are written one at a time, so all that precedes a finished one is done with.
                batch.settled = after if is_finished(message) else batch.settled
            except _MALFORMED:
                batch.unreadable.append(after)
        yield batch
        if not batch.has_more or has_passed(deadline):
            return


def _cursor(journal: Journal, path: str) -> _Cursor:
    if not (stored := journal.transcripts.cursor(path)):
        return _Cursor([0, ""], [0, ""], READER_VERSION)
    return _Cursor(stored["settled"], stored["seen"], stored.get("reader", 0), stored.get("repeat"))


def _undone(journal: Journal, database: Database, session: str, created: int, last_seen: str) -> list[Event]:
    """OpenCode deletes the turns that `/undo` took back, once the next prompt is sent."""
    if not last_seen or database.rows("SELECT 1 FROM message WHERE id=?", last_seen):
        return []
    left = {message_id for (message_id,) in database.rows("SELECT id FROM message WHERE session_id=?", session)}
    prompts = journal.history.latest_first(session, (Kind.USER,))
    gone = list(takewhile(lambda prompt: prompt.record_id not in left, prompts))
    # With none left, the session was deleted rather than rewound.
    return [rewinding(prompt.record_id, created) for prompt in gone] if left else []


def _read_export(journal: Journal, path: str, result: Ingested) -> None:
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
    result.added = store_events(journal, HOST, result.session, events)
