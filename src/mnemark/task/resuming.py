"""Finding unfinished tasks, and carrying one into another session."""

import time
from pathlib import Path

from mnemark.core.clock import DAY, seconds_of, stamp
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.storage import Journal, Session
from mnemark.task.current import current_task
from mnemark.task.model import Task
from mnemark.text.wording import counted

RECENT_DAYS = 14
_MOST_CONSIDERED = 60


def unfinished(
    journal: Journal, other_than: str = "", limit: int = _MOST_CONSIDERED, deadline: float | None = None
) -> list[tuple[Session, Task]]:
    """The project's unfinished tasks of the last two weeks, the most recent first."""
    found: list[tuple[Session, Task]] = []
    for session in journal.sessions(stamp(time.time() - RECENT_DAYS * DAY), _MOST_CONSIDERED, tasks=True):
        if len(found) == limit or (deadline is not None and time.monotonic() > deadline):
            break
        if session.id != other_than and not (session.root and journal.store.config.excludes(session.root)):
            task = current_task(journal, session, deadline)
            if task.is_unfinished and not task.is_scripted:
                found.append((session, task))
    return found


def fitting(journal: Journal, candidates: list[tuple[Session, Task]]) -> list[tuple[Session, Task]]:
    """Of several tasks, those of the branch that is checked out, if there are any."""
    branch = journal.store.checkout.branch()
    return [pair for pair in candidates if branch and pair[0].branch == branch] or candidates


def adopt(journal: Journal, source: Session, target: Session) -> None:
    """`target` goes on with the task of `source`, which is no longer listed unless its user returns to it."""
    with journal.transaction():
        place = EventData(session=source.id, position=journal.last_position(source))
        # A task that goes back and forth brings only what is new.
        for earlier in journal.history.of_session(target.id, (Kind.ADOPTED,)):
            if earlier.data.session == source.id:
                place.after = earlier.data.position
        journal.record(target, Event(Kind.ADOPTED, "", place, key=f"adopted-{source.id}-{place.position}"))
        journal.record(
            source, Event(Kind.CLOSED, f"resumed in {target.host} session {target.id[:8]}", EventData(by="user"))
        )


def repository_change(journal: Journal, session: Session) -> str:
    """How the repository differs from when `session` last ran; empty if it does not."""
    checkout, changes = journal.store.checkout, []
    branch, head = checkout.branch(), checkout.head()
    if session.branch and branch and branch != session.branch:
        changes.append(f"it was on branch {session.branch} and is now on {branch}")
    if session.head and head != session.head:
        changes.append(f"HEAD moved from {session.head[:8]} to {head[:8]}")
    elif head and not session.head:
        later = checkout.git("rev-list", "--count", f"--since={stamp(seconds_of(session.updated) + 2)}", "HEAD")
        if later and later != "0":
            changes.append(f"it has {counted(int(later), 'new commit')}")
    if session.root and journal.store.root and session.root != journal.store.root:
        changes.append(f"the work was done in {session.root}")
    if touched := _touched_since(journal, session):
        changes.append(f"{', '.join(touched[:5])} changed")
    return f"The repository has changed since this task was last worked on: {'; '.join(changes)}." if changes else ""


def _touched_since(journal: Journal, session: Session) -> list[str]:
    """The task's own files that were changed or removed after it was last active."""
    touched, since = [], seconds_of(session.updated) + 5
    for path in current_task(journal, session).files:
        try:
            if Path(journal.store.root, path).stat().st_mtime > since:
                touched.append(path)
        except OSError:
            touched.append(f"{path} (gone)")
    return touched
