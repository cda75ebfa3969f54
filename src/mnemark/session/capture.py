"""Reading a session's transcript from a hook."""

from __future__ import annotations

import os
import sqlite3
import time

from mnemark import hosts
from mnemark.core.clock import stamp
from mnemark.core.database import is_damage
from mnemark.core.errors import MnemarkError
from mnemark.hosts.hook_event import STOP, HookEvent, Reply
from mnemark.journal.events import EDIT, Event
from mnemark.journal.storage import Session
from mnemark.session.catch_up import catch_up, catch_up_latest, transcript_exists
from mnemark.session.workspace import Workspace
from mnemark.task.current import current_task, with_unstored
from mnemark.task.model import Task
from mnemark.text.wording import counted

_SECONDS_FOR_FOLDING = 1.5
_SECONDS_FOR_GIT = 0.5
UNKNOWN_FORMAT = "transcript-unknown"


def on_stop(workspace: Workspace, signal: HookEvent) -> Reply:
    if not signal.subagent and (session := capture(workspace, signal)):
        # A session may be closed long after its last turn, when the checkout has moved on.
        if _ends_turn(signal) or not session.head:
            workspace.journal.describe_session(
                session, head=workspace.checkout.head(), branch=workspace.checkout.branch()
            )
        task_of(workspace, signal, session)  # so that the next compaction and the next session find it ready
    return Reply()


def capture(workspace: Workspace, signal: HookEvent) -> Session | None:
    """Read what is new, and return the session if anything is known of it. A fault here still allows a reply."""
    if not signal.session:
        return None
    if signal.transcript and not signal.subagent and not signal.read_only and transcript_exists(signal.transcript):
        try:
            reader = hosts.transcripts(signal.host)
            read = reader.ingest(workspace.journal, signal.transcript, session=signal.session, deadline=signal.deadline)
            if not read.recognised or (read.is_blank and _ends_turn(signal)):
                message = f"Capture is failing: {signal.host}'s transcript is in an unknown format. Upgrade mnemark."
                signal.faults.append(MnemarkError(UNKNOWN_FORMAT, message))
            elif read.skipped:
                message = f"Skipped {counted(read.skipped, 'unreadable line')} in {signal.transcript}."
                signal.faults.append(MnemarkError("lines-skipped", message))
        except (OSError, sqlite3.Error, MnemarkError) as error:
            if is_damage(error):
                raise
            signal.faults.append(error)
            signal.is_unstored = isinstance(error, sqlite3.OperationalError)
    session = workspace.journal.session(signal.session)
    if signal.is_unstored:
        return session or Session(0, signal.session, signal.host, workspace.root, "", "", stamp(), stamp(), 0, 0, 0)
    if session and signal.window:
        workspace.journal.describe_session(session, window=signal.window)
    return session


def capture_delegated_edit(workspace: Workspace, signal: HookEvent) -> None:
    """A subagent's transcript is not read, but the files that it changes are its parent's work."""
    if signal.event != "PostToolUse" or not signal.paths or not signal.session or signal.read_only:
        return
    from mnemark.journal.ingest import store_events

    catch_up(workspace, signal.session, signal.deadline)
    if session := workspace.journal.session(signal.session):
        call, position = signal.call_id or os.urandom(8).hex(), workspace.journal.last_position(session)
        edits = [
            Event(EDIT, "", {"path": path, "ok": True}, f"{call}#{index}", stamp(), signal.cwd)
            for index, path in enumerate(signal.paths)
        ]
        for edit in edits:
            edit.position = position
        store_events(workspace.journal, signal.host, session.id, edits)


def capture_others(workspace: Workspace, signal: HookEvent) -> None:
    """Before other sessions' tasks are offered, read how they ended."""
    try:
        catch_up_latest(workspace, signal.session, signal.deadline)
    except (OSError, sqlite3.Error, MnemarkError) as error:
        if is_damage(error):
            raise
        signal.faults.append(error)


def _ends_turn(signal: HookEvent) -> bool:
    return signal.kind == STOP and signal.event != "SessionEnd"


def task_of(workspace: Workspace, signal: HookEvent, session: Session) -> Task:
    """With whatever a locked or full store kept out of the journal."""
    deadline = signal.deadline and signal.deadline + _SECONDS_FOR_FOLDING
    task = current_task(workspace.journal, session, deadline)
    # A queued message that has just set off a compaction is not yet a record that can be stored.
    is_handoff = signal.cause == "compact" and not signal.read_only and os.path.isfile(signal.transcript)
    if session.id == signal.session and (
        signal.is_unstored or (is_handoff and not workspace.journal.transcripts.has_unread_part(session.id))
    ):
        events = hosts.transcripts(signal.host).read_unstored(
            workspace.journal, signal.transcript, session.id, deadline
        )
        task = with_unstored(workspace.journal, session, task, events)
    return task


def deadline_for_git(signal: HookEvent) -> float | None:
    """Git gets a moment of its own, even if reading used all of its time."""
    return signal.deadline and max(signal.deadline, time.monotonic() + _SECONDS_FOR_GIT)
