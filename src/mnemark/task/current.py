"""A session's task as it stands: the cached fold, extended by whatever is new."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from mnemark.core.clock import DAY, seconds_of, stamp
from mnemark.journal.events import Event, Kind
from mnemark.journal.storage import Journal, Session
from mnemark.task.cache import Folded, load_task, save_task
from mnemark.task.fold import fold
from mnemark.task.model import Task
from mnemark.task.rewinding import without_rewound

_LONGEST_CHAIN = 50
_NOT_INHERITED = (Kind.COMPACTION, Kind.CLOSED, Kind.REOPENED)
_NEWEST_WHEN_LATE = 300


def current_task(journal: Journal, session: Session, deadline: float | None = None) -> Task:
    """Past `deadline`, the fold saves its place and jumps to the newest events; the next call goes on from there."""
    newest = (journal.session(session.id) or session).last_seq
    folded = Folded()
    with suppress(sqlite3.OperationalError):  # a cache that is locked or has no room only costs time
        folded = load_task(journal, session.id)
    if folded.checked == newest and not folded.is_behind:
        return folded.task
    if folded.checked and journal.history.has_past_changed(session.id, folded.position, folded.checked):
        folded = Folded()
    _extend(journal, session, folded, newest, deadline)
    with suppress(sqlite3.OperationalError):
        save_task(journal, session.id, folded)
    if folded.is_behind:
        following = journal.history.following(session.id, (folded.position, folded.seq), newest, latest_first=True)
        rest = list(islice(following, _NEWEST_WHEN_LATE))
        fold(folded.task, without_rewound(journal, session.id, reversed(rest)))
        folded.task.is_partial = len(rest) == _NEWEST_WHEN_LATE
    return folded.task


def with_unstored(journal: Journal, session: Session, task: Task, events: list[Event]) -> Task:
    """The task after `events` too, which follow the stored ones and could not be stored."""
    if any(event.kind == Kind.REWOUND for event in events):
        task, events = (
            Task(),
            list(without_rewound(journal, session.id, [*journal.history.of_session(session.id), *events], more=events)),
        )
    return fold(task, with_adopted(journal, events, (session.id,)))


def _extend(journal: Journal, session: Session, folded: Folded, newest: int, deadline: float | None) -> None:
    events = journal.history.following(session.id, (folded.position, folded.seq), newest)
    if not folded.checked or folded.is_behind:
        events = without_rewound(journal, session.id, events)
    folded.checked, folded.is_behind = newest, False
    for event in events:
        fold(folded.task, with_adopted(journal, [event], (session.id,)))
        folded.position, folded.seq = event.position, event.seq
        if deadline is not None and time.monotonic() > deadline:
            folded.is_behind = True
            return


def with_adopted(journal: Journal, events: Iterable[Event], chain: tuple[str, ...]) -> Iterator[Event]:
    """The events, with those of each task that was taken over (or forked from) put in where that happened."""
    for event in events:
        if event.kind == Kind.ADOPTED and len(chain) < _LONGEST_CHAIN:
            event.data.session = event.data.session or _planned_in(journal, event)
            source, until = event.data.session, event.data.position
            if source and source not in chain:
                earlier = journal.history.of_session(source, after=event.data.after, until=until)
                earlier = without_rewound(journal, source, earlier, until)
                yield from with_adopted(journal, (e for e in earlier if e.kind not in _NOT_INHERITED), (*chain, source))
        yield event


def _planned_in(journal: Journal, cleared: Event) -> str:
    """Codex does not say which session it cleared to carry out a plan. Only the plan's text shows it."""
    plan = journal.history.next_stored(cleared.session, cleared.seq, Kind.APPROVED_PLAN)
    return journal.history.proposer_of(plan, stamp(seconds_of(plan.at) - 3 * DAY)) if plan else ""
