"""Keeping the journal up with the hosts' transcripts."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from typing import Any

from mnemark import hosts
from mnemark.core.clock import DAY, stamp
from mnemark.core.errors import MnemarkError
from mnemark.journal.corrections import READER_VERSION
from mnemark.journal.events import Event
from mnemark.journal.quotes import find_quote
from mnemark.session.workspace import Workspace

_PAUSES = (0, 0.1, 0.3)
_LATEST_TRANSCRIPTS = 10
_SECONDS_FOR_OUTDATED = 2.0


def catch_up(workspace: Workspace, session: str = "", deadline: float | None = None) -> None:
    """Read what one session has added since its last hook, or finish every transcript that a hook left part of."""
    query = "SELECT path, host, session FROM transcripts WHERE " + ("session=:session" if session else "unfinished")
    for path, host, owner in workspace.journal.db.execute(query, {"session": session}).fetchall():
        if transcript_exists(path):
            hosts.transcripts(host).ingest(workspace.journal, path, session=owner, deadline=deadline)
    if not session:
        _read_outdated(workspace, deadline or time.monotonic() + _SECONDS_FOR_OUTDATED)


def _read_outdated(workspace: Workspace, deadline: float) -> None:
    """Read again, latest first, what an earlier version read."""
    query = "SELECT path, host, session FROM transcripts WHERE read_at != '' AND NOT instr(cursor, ?) "
    current = f'"reader": {READER_VERSION}'
    for path, host, session in workspace.journal.db.execute(query + "ORDER BY read_at DESC", (current,)).fetchall():
        if time.monotonic() >= deadline:
            return
        if transcript_exists(path):
            # A transcript that can no longer be opened leaves what was stored as it is.
            with suppress(OSError, MnemarkError):
                hosts.transcripts(host).ingest(workspace.journal, path, session=session, deadline=deadline)


def catch_up_latest(workspace: Workspace, other_than: str = "", deadline: float | None = None) -> None:
    """Read what the latest sessions have added. A turn ended by a usage limit, Esc or a kill fires no Stop hook."""
    latest = "SELECT * FROM (SELECT path, host, session, cursor FROM transcripts ORDER BY {} DESC LIMIT ?)"
    query = f"{latest.format('rowid')} UNION {latest.format('read_at')}"
    for path, host, session, cursor in workspace.journal.db.execute(query, (_LATEST_TRANSCRIPTS,) * 2).fetchall():
        if deadline is not None and time.monotonic() > deadline:
            return
        if session != other_than and os.path.isfile(path) and _is_behind(json.loads(cursor), os.path.getsize(path)):
            hosts.transcripts(host).ingest(workspace.journal, path, session=session, deadline=deadline)


def _is_behind(cursor: dict[str, Any], size: int) -> bool:
    return bool(size > cursor.get("reached", 0) or cursor.get("reader", 0) < READER_VERSION)


def has_unread_part(workspace: Workspace, session: str) -> bool:
    query = "SELECT 1 FROM transcripts WHERE session=? AND unfinished"
    return workspace.journal.db.execute(query, (session,)).fetchone() is not None


def transcript_exists(path: str) -> bool:
    """A conversation in a host's database has the path DATABASE/SESSION."""
    return os.path.exists(path) or os.path.isfile(os.path.dirname(path))


def expect_transcript(workspace: Workspace, path: str, host: str, session: str) -> None:
    """Note where a session's transcript will be, so that a tool call can read it before any hook has."""
    row = (os.path.abspath(path), host, session)
    workspace.journal.db.execute("INSERT OR IGNORE INTO transcripts VALUES (?, ?, ?, '{}', '', 0, 0)", row)


def expire(workspace: Workspace) -> int:
    """Drop the sessions that have been idle for longer than `journal.keep_days`. Returns how many."""
    days, journal = workspace.config.journal.keep_days, workspace.journal
    if not days:
        return 0
    query = "SELECT id FROM sessions WHERE last_seq AND updated < ?"
    idle = journal.db.execute(query, (stamp(time.time() - days * DAY),)).fetchall()
    for (session_id,) in idle:
        if session := journal.session(session_id):
            journal.drop_session(session)
    if idle:
        workspace.discard_caches()
    return len(idle)


def await_quote(workspace: Workspace, quote: str, session: str) -> Event | None:
    """`find_quote`, allowing for a host that has yet to write the prompt to its transcript."""
    for pause in _PAUSES:
        time.sleep(pause)
        catch_up(workspace, session)
        if found := find_quote(workspace.journal, quote, session):
            return found
    return None
