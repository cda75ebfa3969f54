"""Finding exact text in past conversations, and replaying one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from mnemark.core.errors import NotFound, Refused
from mnemark.core.limits import QUERY_CHARACTERS
from mnemark.journal.events import SPOKEN, Event, Kind
from mnemark.journal.storage import Journal, Session

_ALWAYS = (*SPOKEN, Kind.CHECKPOINT, Kind.DOCUMENT, Kind.APPROVED_PLAN, Kind.COMPACTION)
_TOOLS = (Kind.COMMAND, Kind.EDIT, Kind.TOOL, Kind.TODOS, Kind.PLAN)


@dataclass
class TraceFilters:
    """`since` and `until` are UTC stamps; `context` is characters on each side of a match."""

    role: str = ""
    tools: bool = False
    thinking: bool = True
    since: str = ""
    until: str = ""
    regex: bool = False
    case_sensitive: bool = False
    context: int = 160
    per_session: int = 5


@dataclass
class Match:
    event: Event
    before: str
    matched: str
    after: str


@dataclass
class Traced:
    """One session's matches: `total` of them, the first few in `matches`."""

    project: str
    session: Session
    total: int = 0
    matches: list[Match] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        matches = [
            {
                **{key: getattr(m.event, key) for key in ("seq", "record_id", "at", "role", "kind")},
                "excerpt": m.before + m.matched + m.after,
            }
            for m in self.matches
        ]
        return {"project": self.project, "session": self.session.as_dict(), "total": self.total, "matches": matches}


def session_named(journal: Journal, reference: str) -> Session:
    """A session by its id, or by a start of it that fits no other."""
    if session := journal.session(reference):
        return session
    matches = [session for session in journal.sessions() if reference and session.id.startswith(reference)]
    if len(matches) > 1:
        raise Refused("ambiguous", f"{reference!r} starts {len(matches)} session ids. Give more of it.")
    if not matches:
        raise NotFound(f"This project has no session {reference!r}. `mnemark task list --all` shows them.")
    return matches[0]


def replay(journal: Journal, session: Session, filters: TraceFilters) -> Iterator[Event]:
    wanted = list(_ALWAYS)
    if filters.tools or filters.role == "tool":
        wanted += _TOOLS
    if filters.thinking:
        wanted.append(Kind.THINKING)
    for event in journal.history.of_session(session.id, wanted):
        if filters.role in ("", event.role) and filters.since <= event.at <= (filters.until or event.at):
            yield event


def trace(journal: Journal, project: str, term: str, filters: TraceFilters) -> Iterator[Traced]:
    """The sessions in which `term` came up, the most recent first."""
    if not term or len(term) > QUERY_CHARACTERS:
        raise Refused("schema-invalid", f"Give a term of 1 to {QUERY_CHARACTERS:,} characters.")
    try:
        pattern = re.compile(term if filters.regex else re.escape(term), 0 if filters.case_sensitive else re.I)
    except (re.error, RecursionError, OverflowError) as error:
        raise Refused("schema-invalid", f"{term!r} is not a regular expression: {error}.") from None
    for session in journal.sessions(filters.since):
        traced = Traced(project, session)
        for event in replay(journal, session, filters):
            if event.kind != Kind.COMPACTION and (match := pattern.search(text := event.readable)):
                traced.total += 1
                if not filters.per_session or traced.total <= filters.per_session:
                    before = text[max(0, match.start() - filters.context) : match.start()]
                    traced.matches.append(Match(event, before, match[0], text[match.end() :][: filters.context]))
        if traced.total:
            yield traced
