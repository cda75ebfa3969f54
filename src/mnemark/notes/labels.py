"""What a reader should know about a note before believing it."""

import re
from datetime import date
from functools import lru_cache

from mnemark.core.clock import stamp, today
from mnemark.core.message import Message, plural
from mnemark.notes.catalog import Catalog
from mnemark.notes.citation_check import Citation, CitationState, check
from mnemark.notes.model import LayerName, Note, Status
from mnemark.notes.note_types import note_types, type_of

_AUTHORITY = {"agent": Message("agent's claim"), "tool": Message("seen in tool output")}
_MOST_NAMED = 3
_LONGEST_CITE = 130
_types = lru_cache(maxsize=1)(note_types)
_DAY = r"(?<!\d)(\d{4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,2})(?!\d)"


def labels(catalog: Catalog, note: Note, *, may_be_disputed: bool = True) -> list[str]:
    """Short warnings and provenance, shown wherever the note is. Knowing that it is not disputed saves a query."""
    found: list[str] = [Message(note.status)] if note.status is not Status.ACTIVE else []
    if note.layer == LayerName.TEAM:
        found.append(Message("the repository's note, not the user's words"))
    elif note.said_by in _AUTHORITY:
        found.append(_AUTHORITY[note.said_by])
    elif note.layer == LayerName.ATTACHED and any(
        layer.is_agents and layer.folder == note.folder for layer in catalog.layers
    ):
        found.append(_AUTHORITY["agent"])
    if note.layer == LayerName.GLOBAL:
        found.append(Message("global"))
    if note.is_unapproved:
        found.append(Message("not yet approved"))
    if note.valid_to and note.valid_to < stamp():
        found.append(Message("expired"))
    elif note.valid_from and note.valid_from > stamp():
        found.append(Message("not in force until {day}", day=note.valid_from[:10]))
    branch = note.source.get("branch")
    if isinstance(branch, str) and branch not in ("", "main", "master") and branch != catalog.store.checkout.branch():
        found.append(Message("branch {name}", name=branch))
    if note.status is Status.ACTIVE:
        found += _clashes(catalog, note, may_be_disputed) + _cited_code(catalog, note) + _timing(catalog, note)
    return found


def stale_days(catalog: Catalog, note: Note) -> int:
    """The days since a note was last updated or confirmed, if that is more than its type allows; else 0."""
    allowed = type_of(note.type, _types(catalog.store.config)).stale_days
    if not allowed:
        return 0
    days = (_day_in(text) for text in (note.updated, note.text_of("confirmed"), note.text_of("lastConfirmedAt")))
    now = date.fromisoformat(today())
    age = (now - max((day for day in days if day), default=now)).days
    return age if age > allowed else 0


def days_ahead(note: Note) -> int | None:
    """From today to the day that a note is about, if it names one."""
    # A name can be cut in the middle of a date, so the text comes first.
    places = (note.text_of("date"), note.description, note.body[:2000], note.name, note.text_of("validTo"))
    day = next(filter(None, map(_day_in, places)), None)
    return (day - date.today()).days if day else None


def _timing(catalog: Catalog, note: Note) -> list[str]:
    if note.type in ("upcoming", "约定") and (ahead := days_ahead(note)) is not None:
        if ahead < 0:
            return [plural("passed {n} day ago", "passed {n} days ago", -ahead)]
        return [plural("in {n} day", "in {n} days", ahead) if ahead else Message("today")]
    age = stale_days(catalog, note)
    return [Message("stale: not confirmed for {n} days", n=age)] if age else []


def _day_in(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        match = re.search(_DAY, text) if text else None
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None


def _clashes(catalog: Catalog, note: Note, may_be_disputed: bool) -> list[str]:
    if not may_be_disputed and "conflicts_with" not in note.meta:
        return []
    # Without `.md`, which marks a note that is being shown.
    older = [each.name for other in note.list_of("conflicts_with")[:_MOST_NAMED] for each in catalog.active(other)]
    newer = [other.name for other in catalog.linking("conflicts_with", note.id)[:_MOST_NAMED]]
    return [
        *(Message("conflict, not yet ruled on: clashes with the older {name}", name=name) for name in older),
        *(Message("conflict, not yet ruled on: disputed by the newer {name}", name=name) for name in newer),
    ]


def _cited_code(catalog: Catalog, note: Note) -> list[str]:
    if "cites" not in note.meta:
        return []
    found: list[str] = []
    for citation in check(catalog.store, note):
        if citation.state == CitationState.CHANGED:
            found.append(Message("stale: cited code changed in {cite}", cite=citation.cite[:_LONGEST_CITE]))
        elif citation.state == CitationState.MISSING:
            found.append(Message("cited code missing: {cite}", cite=citation.cite[:_LONGEST_CITE]))
        elif citation.path != Citation(citation.cite).path:
            found.append(Message("cited file is now {path}", path=citation.path[:_LONGEST_CITE]))
    return found[:_MOST_NAMED]
