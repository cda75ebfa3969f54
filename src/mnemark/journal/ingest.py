"""Storing a host's events, without those that must not be kept."""

import os
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from mnemark.core.clock import DAY, stamp
from mnemark.journal.cleaning import clean, is_own_command
from mnemark.journal.events import Event, Kind
from mnemark.journal.storage import Journal
from mnemark.store.off_switch import OffSwitch

_COMMAND_WORD = r""""([^"\n\0]*)"|'([^'\n\0]*)'|((?:\\ |[^\s"'=;|&<>()\0])+)"""
_COMMAND_CHARACTERS_SEARCHED = 1000


@dataclass
class Ingested:
    """`skipped` counts unreadable lines. `recognised` is false if lines were read and none was the host's.

    `is_blank` is true if lines were read and nothing was ever said or done in them.
    """

    added: int = 0
    complete: bool = True
    is_blank: bool = False
    recognised: bool = True
    session: str = ""
    skipped: int = 0

    def as_dict(self) -> dict[str, Any]:
        return {field: value for field, value in vars(self).items() if field != "is_blank"}


def has_passed(deadline: float | None) -> bool:
    """`deadline` is on the monotonic clock."""
    return deadline is not None and time.monotonic() >= deadline


def store_events(journal: Journal, host: str, session: str, events: Iterable[Event], branch: str = "") -> int:
    """Store a host's events, which carry their own `key` and `position`, leaving out what must not be kept."""
    if not (kept := kept_events(journal, session, events)):
        return 0
    is_new = journal.session(session) is None
    stored = journal.ensure_session(session, host, journal.store.root_of(session))
    if is_new:
        journal.store.projects.bind_session(session, journal.store.project, journal.store.root)
    journal.describe_session(stored, branch=branch)
    return journal.append(stored, kept)


def unstored_events(journal: Journal, session: str, events: Iterable[Event]) -> list[Event]:
    """The events that `store_events` would add, as they would be stored and in order. Their `seq` is 0."""
    found = dict[str, Event]()
    for event in kept_events(journal, session, (event for event in events if event.kind != Kind.USAGE)):
        clean(event, journal.purged.for_event(session, event.key))
        event.session = session
        if not event.is_empty and not journal.history.has_key(session, event.key):
            found.setdefault(event.key, event)
    return sorted(found.values(), key=lambda event: event.position)


def kept_events(journal: Journal, session: str, events: Iterable[Event]) -> list[Event]:
    """Those that are not excluded, switched off, expired or purged, with the project's spelling of paths."""
    switch = OffSwitch(journal.store.home)
    if journal.purged.covers("session", session) or switch.is_out(session):
        return []
    if pauses := switch.pauses():  # a host whose hooks did not run is known only by its times
        events = list(events)
        if paused := [event.at for event in events if any(pause.covers(event.at) for pause in pauses)]:
            switch.keep_out(session)
            first = min(paused)
            events = [event for event in events if event.at < first]
    config = journal.store.config
    oldest = stamp(time.time() - config.journal.keep_days * DAY) if config.journal.keep_days else ""
    has_exclusions = bool(config.projects.exclude)
    excluded_folders = {"": False}
    root = journal.store.root_of(session)

    def is_excluded(event: Event) -> bool:
        if event.cwd not in excluded_folders:
            excluded_folders[event.cwd] = config.excludes(event.cwd)
        path = event.data.path if event.kind in (Kind.EDIT, Kind.TOOL) else None
        return excluded_folders[event.cwd] or bool(path and config.excludes(os.path.join(event.cwd or root, path)))

    def names_excluded(event: Event) -> bool:
        if not has_exclusions:
            return False
        words = re.findall(_COMMAND_WORD, event.data.command[:_COMMAND_CHARACTERS_SEARCHED])
        paths = {os.path.expanduser(re.sub(r"^\$\{?HOME\}?", "~", "".join(w).replace("\\ ", " "))) for w in words}
        return any(config.excludes(os.path.join(event.cwd or root, path)) for path in paths)

    kept = [event for event in events if event.at >= oldest and not (has_exclusions and is_excluded(event))]
    for event in kept:
        if event.kind == Kind.EDIT:
            event.data.path = journal.store.relative(event.data.path, event.cwd, root)
        elif event.kind == Kind.COMMAND and (is_own_command(event.data.command) or names_excluded(event)):
            event.text = ""
        elif event.kind == Kind.TOOL and event.data.path.startswith(str(journal.store.home.path)):
            event.text = ""  # a note that the agent opened
    return kept
