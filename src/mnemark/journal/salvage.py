"""Copying what can still be read from a damaged journal."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from mnemark.core.clock import seconds_of
from mnemark.journal.events import Event
from mnemark.journal.history import History
from mnemark.journal.storage import Journal

_BATCH = 500  # events for each hold on the lock, which hooks are waiting for
_GARBLED = (sqlite3.DatabaseError, ValueError, TypeError)


def salvage(journal: Journal, damaged: Path) -> None:
    """Add the events that `journal` lacks. The damaged file is only read."""
    with closing(sqlite3.connect(f"{damaged.absolute().as_uri()}?mode=ro", uri=True)) as db:
        sessions: dict[str, tuple[str, str]] = {}
        last = 0
        with suppress(*_GARBLED):
            db.execute("PRAGMA writable_schema=ON")  # or SQLite refuses all of a file that was cut short
            for session, host, root, last_seq in db.execute("SELECT id, host, root, last_seq FROM sessions"):
                sessions[session], last = (host, root), max(last, last_seq)
        old = History(db)
        events = _readable(old, min(last, sum(part.stat().st_size for part in damaged.parent.glob(f"{damaged.name}*"))))
        while batch := list(islice(events, _BATCH)):
            with journal.transaction():
                for event in batch:
                    if event.session in sessions and not journal.purged.covers("session", event.session):
                        if event.data.said:
                            event.data.said = _renumbered(event.data.said, old, journal.history)
                        journal.append(journal.ensure_session(event.session, *sessions[event.session]), [event])


def _readable(old: History, last: int) -> Iterator[Event]:
    """One at a time, since a scan would end at the first bad page."""
    for seq in range(1, last + 1):
        with suppress(*_GARBLED):
            if event := old.event(seq):
                seconds_of(event.at)
                yield event


def _renumbered(seq: int, old: History, new: History) -> int | None:
    with suppress(*_GARBLED):
        if (said := old.event(seq)) and (same := new.first_of_record(said.session, said.key)):
            return same.seq
    return None
