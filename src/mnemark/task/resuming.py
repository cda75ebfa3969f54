"""Finding unfinished tasks, and carrying one into another session."""

import time
from collections.abc import Iterator
from pathlib import Path

from mnemark.core.clock import DAY, seconds_of, stamp
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.storage import Journal, Session
from mnemark.task.current import current_task
from mnemark.task.model import Task
from mnemark.text.wording import counted
from mnemark.text.words import topic

RECENT_DAYS = 14
_MOST_CONSIDERED = 60
_MOST_READ = 300  # scripted runs and copies included
_RESUMED = "resumed in"
_SHARE_NAMED = 0.6


def recent(
    journal: Journal, other_than: str = "", deadline: float | None = None, days: int | None = RECENT_DAYS
) -> Iterator[tuple[Session, Task]]:
    """The project's conversations, the most recent first, each by the session in which it went furthest."""
    seen: list[Task] = []
    for session in journal.sessions(stamp(time.time() - days * DAY) if days else "", _MOST_READ, tasks=True):
        if len(seen) == _MOST_CONSIDERED or (deadline is not None and time.monotonic() > deadline):
            return
        if session.id == other_than or (session.root and journal.store.config.excludes(session.root)):
            continue
        task = current_task(journal, session, deadline)
        if task.is_scripted or task.is_only_imported or was_taken_over(task):
            continue
        if (task.opening or task.title) and not any(later.goes_on_from(task) for later in seen):
            seen.append(task)
            yield session, task


def was_taken_over(task: Task) -> bool:
    return task.closed.startswith(_RESUMED)


def unfinished(journal: Journal, other_than: str = "") -> list[tuple[Session, Task]]:
    """The project's unfinished tasks of the last two weeks, the most recent first."""
    return [(session, task) for session, task in recent(journal, other_than) if task.is_unfinished]


def meant(journal: Journal, candidates: list[tuple[Session, Task]], subject: str) -> tuple[Session, Task] | None:
    """The task that "continue" means: the one that `subject` names, or with none the latest."""
    candidates = [pair for pair in candidates if not pair[1].closed]
    if subject:
        words = topic(subject)
        shared = [len(words & _topic_of(*pair)) for pair in candidates]
        best = max(shared, default=0)
        return candidates[shared.index(best)] if best > _SHARE_NAMED * len(words) else None
    work = fitting(journal, [pair for pair in candidates if pair[1].is_unfinished or pair[1].files])
    # "Done" may have meant one step of several, so it yields only to an open task of the same day.
    same_day = (pair for pair in work if seconds_of(work[0][0].updated) - seconds_of(pair[0].updated) < DAY)
    return next((pair for pair in same_day if pair[1].is_unfinished), work[0] if work else None)


def _topic_of(session: Session, task: Task) -> set[str]:
    texts = (
        *(task.goal, session.branch, task.opening.text if task.opening else ""),
        *(message.typed[:1000] for message in task.messages),
        *(plan.text for plan in task.approved_plans),
        *(step.text for step in task.open_steps),
    )
    return topic("\n".join(texts))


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
        adopted = Event(Kind.ADOPTED, "", place, key=f"adopted-{source.id}-{place.position}")
        closed = Event(Kind.CLOSED, f"{_RESUMED} {target.host} session {target.id[:8]}", EventData(by="user"))
        journal.record(target, adopted, is_delivery=True)
        journal.record(source, closed, is_delivery=True)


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
