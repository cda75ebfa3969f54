"""Finding unfinished tasks, and carrying one into another session."""

from __future__ import annotations

import os
import time

from mnemark.clock import DAY, seconds_of, stamp
from mnemark.database import Transaction
from mnemark.journal import events as kinds
from mnemark.journal.events import Event
from mnemark.task.current import current_task
from mnemark.wording import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.journal.store import Session
    from mnemark.task.model import Task
    from mnemark.workspace import Workspace

RECENT_DAYS = 14
_MOST_CONSIDERED = 60


def unfinished(
    workspace: Workspace, other_than: str = "", limit: int = _MOST_CONSIDERED, deadline: float | None = None
) -> list[tuple[Session, Task]]:
    """The project's unfinished tasks of the last two weeks, the most recent first."""
    found: list[tuple[Session, Task]] = []
    for session in workspace.journal.sessions(stamp(time.time() - RECENT_DAYS * DAY), _MOST_CONSIDERED, tasks=True):
        if len(found) == limit or (deadline is not None and time.monotonic() > deadline):
            break
        if session.id != other_than and not (session.root and workspace.config.excludes(session.root)):
            task = current_task(workspace, session, deadline)
            if task.is_unfinished:
                found.append((session, task))
    return found


def fitting(workspace: Workspace, candidates: list[tuple[Session, Task]]) -> list[tuple[Session, Task]]:
    """Of several tasks, those of the branch that is checked out, if there are any."""
    branch = workspace.checkout.branch()
    return [pair for pair in candidates if branch and pair[0].branch == branch] or candidates


def adopt(workspace: Workspace, source: Session, target: Session) -> None:
    """`target` goes on with the task of `source`, which is no longer listed unless its user returns to it."""
    journal = workspace.journal
    with Transaction(journal.db):
        place = {"session": source.id, "position": journal.last_position(source)}
        # A task that goes back and forth brings only what is new.
        for earlier in journal.events(target, (kinds.ADOPTED,)):
            if earlier.data["session"] == source.id:
                place["after"] = earlier.data["position"]
        journal.record(target, Event(kinds.ADOPTED, "", place, key=f"adopted-{source.id}-{place['position']}"))
        journal.record(source, Event(kinds.CLOSED, f"resumed in {target.host} session {target.id[:8]}", {"by": "user"}))


def repository_change(workspace: Workspace, session: Session) -> str:
    """How the repository differs from when `session` last ran; empty if it does not."""
    checkout, changes = workspace.checkout, []
    branch, head = checkout.branch(), checkout.head()
    if session.branch and branch and branch != session.branch:
        changes.append(f"it was on branch {session.branch} and is now on {branch}")
    if session.head and head != session.head:
        changes.append(f"HEAD moved from {session.head[:8]} to {head[:8]}")
    elif head and not session.head:
        later = checkout.git("rev-list", "--count", f"--since={stamp(seconds_of(session.updated) + 2)}", "HEAD")
        if later and later != "0":
            changes.append(f"it has {counted(int(later), 'new commit')}")
    if session.root and workspace.root and session.root != workspace.root:
        changes.append(f"the work was done in {session.root}")
    if touched := _touched_since(workspace, session):
        changes.append(f"{', '.join(touched[:5])} changed")
    return f"The repository has changed since this task was last worked on: {'; '.join(changes)}." if changes else ""


def _touched_since(workspace: Workspace, session: Session) -> list[str]:
    """The task's own files that were changed or removed after it was last active."""
    touched, since = [], seconds_of(session.updated) + 5
    for path in current_task(workspace, session).files:
        try:
            if os.stat(os.path.join(workspace.root, path)).st_mtime > since:
                touched.append(path)
        except OSError:
            touched.append(f"{path} (gone)")
    return touched
