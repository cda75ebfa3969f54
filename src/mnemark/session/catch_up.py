"""Keeping the journal up with the hosts' transcripts."""

import os
import time
from contextlib import suppress

from mnemark import hosts
from mnemark.core.clock import DAY, stamp
from mnemark.core.errors import MnemarkError
from mnemark.journal.corrections import READER_VERSION
from mnemark.journal.events import Event
from mnemark.journal.quotes import find_quote
from mnemark.journal.transcripts import Transcript
from mnemark.session.stored_secrets import redact_stored
from mnemark.session.workspace import Workspace

_PAUSES = (0, 0.1, 0.3)
_LATEST_TRANSCRIPTS = 10
_SECONDS_FOR_OUTDATED = 2.0


def catch_up(workspace: Workspace, session: str = "", deadline: float | None = None) -> None:
    """Read what one session has added since its last hook, or finish every transcript that a hook left part of."""
    if not session:
        seconds = deadline - time.monotonic() if deadline else _SECONDS_FOR_OUTDATED
        redact_stored(workspace, seconds / 2, may_overrun=deadline is None)
    transcripts = workspace.journal.transcripts
    for transcript in transcripts.of_session(session) if session else transcripts.unfinished():
        if transcript_exists(transcript.path):
            _read(workspace, transcript, deadline)
    if not session:
        _read_outdated(workspace, deadline or time.monotonic() + _SECONDS_FOR_OUTDATED)


def _read(workspace: Workspace, transcript: Transcript, deadline: float | None) -> None:
    hosts.transcripts(transcript.host).ingest(
        workspace.journal, transcript.path, session=transcript.session, deadline=deadline
    )


def _read_outdated(workspace: Workspace, deadline: float) -> None:
    """Read again, latest first, what an earlier version read."""
    for transcript in workspace.journal.transcripts.not_read_by(READER_VERSION):
        if time.monotonic() >= deadline:
            return
        if transcript_exists(transcript.path):
            # A transcript that can no longer be opened leaves what was stored as it is.
            with suppress(OSError, MnemarkError):
                _read(workspace, transcript, deadline)


def catch_up_latest(workspace: Workspace, other_than: str = "", deadline: float | None = None) -> None:
    """Read what the latest sessions have added. A turn ended by a usage limit, Esc or a kill fires no Stop hook."""
    for transcript in workspace.journal.transcripts.latest(_LATEST_TRANSCRIPTS):
        if deadline is not None and time.monotonic() > deadline:
            return
        if transcript.session != other_than and _is_behind(transcript):
            _read(workspace, transcript, deadline)


def _is_behind(transcript: Transcript) -> bool:
    if not os.path.isfile(transcript.path):
        return False
    reached, reader = transcript.cursor.get("reached", 0), transcript.cursor.get("reader", 0)
    return bool(os.path.getsize(transcript.path) > reached or reader < READER_VERSION)


def transcript_exists(path: str) -> bool:
    """A conversation in a host's database has the path DATABASE/SESSION."""
    return os.path.exists(path) or os.path.isfile(os.path.dirname(path))


def expect_transcript(workspace: Workspace, path: str, host: str, session: str) -> None:
    """Note where a session's transcript will be, so that a tool call can read it before any hook has."""
    workspace.journal.transcripts.add(Transcript(os.path.abspath(path), host, session, {}))


def expire(workspace: Workspace) -> int:
    """Drop the sessions that have been idle for longer than `journal.keep_days`. Returns how many."""
    days, journal = workspace.config.journal.keep_days, workspace.journal
    if not days:
        return 0
    idle = journal.idle_sessions(stamp(time.time() - days * DAY))
    for session in idle:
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
