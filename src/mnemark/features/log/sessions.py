"""What each session was asked, and what came of it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from heapq import merge
from itertools import groupby
from typing import Any

from mnemark.core.records import as_data
from mnemark.features.log.commits import commits_in_git, commits_made
from mnemark.journal.authorship import Origin, split_message
from mnemark.journal.events import SPOKEN, WORK, Event, Kind
from mnemark.journal.storage import Journal, Session
from mnemark.render.handoff import state_of
from mnemark.task.current import current_task
from mnemark.task.git_record import Commit
from mnemark.task.model import Said
from mnemark.task.plan_text import plan_title
from mnemark.task.rewinding import without_rewound
from mnemark.text.clipping import clip

_TEXT_BYTES = 4000


@dataclass
class Request(Said):
    kind: str = "typed"  # or pasted, if nothing was typed beside it; or plan, with the title of one that was approved


@dataclass
class Entry:
    """One session's work in the period asked for. What it copied or took over from another is in that one's entry."""

    session: str
    project: str
    host: str
    branch: str
    started: str
    ended: str
    requests: list[Request] = field(default_factory=list)
    outcome: str = ""  # of the last request; empty if the session went on after the period
    answer: Said | None = None  # the agent's last words
    files: list[str] = field(
        default_factory=list
    )  # edited with the host's tools, the latest first, the project's own before others
    commits: list[Commit] = field(default_factory=list)
    same_as: str = ""  # another session of the same conversation

    @property
    def day(self) -> date:
        """The local day on which it ended."""
        return datetime.fromisoformat(self.ended).astimezone().date()


@dataclass
class Log:
    """The latest first. `next_offset` asks for the next page, and is None on the last."""

    entries: list[Entry]
    next_offset: int | None

    @classmethod
    def page(cls, projects: Iterable[Iterable[Entry]], limit: int, offset: int) -> "Log":
        found = list(merge(*projects, key=lambda entry: entry.ended, reverse=True))[offset:]
        return cls(found[:limit], offset + limit if len(found) > limit else None)

    @property
    def days(self) -> list[tuple[date, list[Entry]]]:
        return [(day, list(entries)) for day, entries in groupby(self.entries, lambda entry: entry.day)]

    def as_dict(self) -> dict[str, Any]:
        return {"sessions": as_data(self.entries), "next_offset": self.next_offset}


def latest_entries(journal: Journal, since: str, until: str, count: int) -> list[Entry]:
    """The `count` that ended last. `since` and `until` are stamps, or empty."""
    found: list[Entry] = []
    for session in journal.sessions(since, tasks=True):
        # An entry may end before its session's last event, but never after it.
        if len(found) >= count and found[count - 1].ended >= session.updated:
            break
        if (until and session.started > until) or (session.root and journal.store.config.excludes(session.root)):
            continue
        if entry := _entry(journal, session, since, until):
            found = sorted([*found, entry], key=lambda each: each.ended, reverse=True)
    return found[:count]


def request_of(event: Event) -> Request | None:
    if event.kind == Kind.APPROVED_PLAN:
        return Request(plan_title(event.text) or clip(event.text, _TEXT_BYTES), event.at, event.seq, "plan")
    if event.kind != Kind.USER or event.data.via == "compact" or event.text.startswith("/compact"):
        return None
    parts = split_message(event.text)
    for origin in (Origin.TYPED, Origin.PASTED):
        if text := " […] ".join(part.text.strip() for part in parts if part.origin is origin):
            return Request(clip(text, _TEXT_BYTES), event.at, event.seq, origin.value)
    return None


def _entry(journal: Journal, session: Session, since: str, until: str) -> Entry | None:
    task = current_task(journal, session)
    if task.is_scripted:
        return None
    first = next(journal.history.of_session(session.id, SPOKEN), None)
    originals = journal.history.earlier_holders(first) if first else []
    own = list(_own_events(journal, session, originals))
    events = [event for event in own if since <= event.at and (not until or event.at <= until)]
    if not events:
        return None
    times = [event.at for event in events]
    entry = Entry(session.id, journal.store.project.key, session.host, session.branch, min(times), max(times))
    entry.same_as = task.adopted_from or next(iter(originals), "")
    entry.outcome = state_of(task) if events[-1] is own[-1] else ""
    for event in without_rewound(journal, session.id, events):
        if request := request_of(event):
            entry.requests.append(request)
        elif event.kind == Kind.AGENT and event.text.strip():
            entry.answer = Said(clip(event.text.strip(), _TEXT_BYTES, keep_end=True), event.at, event.seq)
    edits = (event for event in reversed(events) if event.kind == Kind.EDIT and event.data.ok)
    entry.files = sorted(dict.fromkeys(event.data.path for event in edits), key=os.path.isabs)
    entry.commits = _commits(journal, events, entry.started)
    return entry if entry.requests or entry.answer or entry.files or entry.commits else None


def _own_events(journal: Journal, session: Session, originals: list[str]) -> Iterator[Event]:
    for event in journal.history.of_session(session.id, (*WORK, Kind.AGENT)):
        if not event.data.imported and not any(journal.history.has_key(other, event.key) for other in originals):
            yield event


def _commits(journal: Journal, events: list[Event], since: str) -> list[Commit]:
    """A quiet commit counts only if git has one of that subject. Of an amended one, the last version stands."""
    made = [commit for event in events for commit in commits_made(event)]
    if not all(commit.hash for commit in made):
        known = {commit.subject: commit for commit in commits_in_git(journal.store.checkout, f"--since={since}")}
        made = [commit if commit.hash else known.get(commit.subject, commit) for commit in made]
    return list({commit.subject: commit for commit in made if commit.hash}.values())
