"""Reading a session's transcript from a hook."""

import os
import sqlite3
import time
from typing import TYPE_CHECKING

from mnemark import hosts
from mnemark.core.clock import stamp
from mnemark.core.database import is_damage
from mnemark.core.errors import MnemarkError
from mnemark.hosts.hook_event import HookEvent, Moment, Reply
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.ingest import store_events
from mnemark.journal.storage import Session
from mnemark.session.catch_up import catch_up, catch_up_latest, transcript_exists
from mnemark.session.workspace import Workspace
from mnemark.task.cache_file import can_fold_wait
from mnemark.text.wording import counted

if TYPE_CHECKING:
    from mnemark.task.model import Task

_SECONDS_FOR_FOLDING = 1.5
_SECONDS_FOR_GIT = 0.5
UNKNOWN_FORMAT = "transcript-unknown"


def on_stop(workspace: Workspace, hook: HookEvent) -> Reply:
    if not hook.subagent and (session := capture(workspace, hook)):
        # A session may be closed long after its last turn, when the checkout has moved on.
        if _ends_turn(hook) or not session.head:
            workspace.journal.describe_session(
                session, head=workspace.checkout.head(), branch=workspace.checkout.branch()
            )
        if not _can_skip_fold(workspace, hook, session):
            task_of(workspace, hook, session)  # so that the next compaction and the next session find it ready
    return Reply()


def _can_skip_fold(workspace: Workspace, hook: HookEvent, session: Session) -> bool:
    """Importing the fold is a third of a cold hook's time. A server, which may use the model, has it loaded."""
    try:
        return _ends_turn(hook) and not hook.may_use_model and can_fold_wait(workspace.journal, session)
    except sqlite3.OperationalError:
        return False


def capture(workspace: Workspace, hook: HookEvent) -> Session | None:
    """Read what is new, and return the session if anything is known of it. A fault here still allows a reply."""
    if not hook.session:
        return None
    if hook.transcript and not hook.subagent and not hook.read_only and transcript_exists(hook.transcript):
        try:
            reader = hosts.transcripts(hook.host)
            read = reader.ingest(workspace.journal, hook.transcript, session=hook.session, deadline=hook.deadline)
            if not read.recognised or (read.is_blank and _ends_turn(hook)):
                message = f"Capture is failing: {hook.host}'s transcript is in an unknown format. Upgrade mnemark."
                hook.faults.append(MnemarkError(UNKNOWN_FORMAT, message))
            elif read.skipped:
                message = f"Skipped {counted(read.skipped, 'unreadable line')} in {hook.transcript}."
                hook.faults.append(MnemarkError("lines-skipped", message))
        except (OSError, sqlite3.Error, MnemarkError) as error:
            if is_damage(error):
                raise
            hook.faults.append(error)
            hook.is_unstored = isinstance(error, sqlite3.OperationalError)
    session = workspace.journal.session(hook.session)
    if hook.is_unstored:
        return session or Session(0, hook.session, hook.host, workspace.root, "", "", stamp(), stamp(), 0, 0, 0)
    if session and hook.window:
        workspace.journal.describe_session(session, window=hook.window)
    return session


def capture_delegated_edit(workspace: Workspace, hook: HookEvent) -> None:
    """A subagent's transcript is not read, but the files that it changes are its parent's work."""
    if hook.name != "PostToolUse" or not hook.paths or not hook.session or hook.read_only:
        return
    catch_up(workspace, hook.session, hook.deadline)
    if session := workspace.journal.session(hook.session):
        call, position = hook.call_id or os.urandom(8).hex(), workspace.journal.last_position(session)
        edits = [
            Event(Kind.EDIT, "", EventData(path=path, ok=True), f"{call}#{index}", stamp(), hook.cwd)
            for index, path in enumerate(hook.paths)
        ]
        for edit in edits:
            edit.position = position
        store_events(workspace.journal, hook.host, session.id, edits)


def capture_others(workspace: Workspace, hook: HookEvent) -> None:
    """Before other sessions' tasks are offered, read how they ended."""
    try:
        catch_up_latest(workspace, hook.session, hook.deadline)
    except (OSError, sqlite3.Error, MnemarkError) as error:
        if is_damage(error):
            raise
        hook.faults.append(error)


def _ends_turn(hook: HookEvent) -> bool:
    return hook.moment is Moment.STOP and hook.name != "SessionEnd"


def task_of(workspace: Workspace, hook: HookEvent, session: Session) -> "Task":
    """With whatever a locked or full store kept out of the journal."""
    from mnemark.task.current import current_task, with_unstored  # most cold Stops leave the fold for later

    deadline = hook.deadline and hook.deadline + _SECONDS_FOR_FOLDING
    task = current_task(workspace.journal, session, deadline)
    # A queued message that has just set off a compaction is not yet a record that can be stored.
    is_handoff = hook.cause == "compact" and not hook.read_only and os.path.isfile(hook.transcript)
    if session.id == hook.session and (
        hook.is_unstored or (is_handoff and not workspace.journal.transcripts.has_unread_part(session.id))
    ):
        events = hosts.transcripts(hook.host).read_unstored(workspace.journal, hook.transcript, session.id, deadline)
        task = with_unstored(workspace.journal, session, task, events)
    return task


def deadline_for_git(hook: HookEvent) -> float | None:
    """Git gets a moment of its own, even if reading used all of its time."""
    return hook.deadline and max(hook.deadline, time.monotonic() + _SECONDS_FOR_GIT)
