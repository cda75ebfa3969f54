"""Bringing what an earlier version stored from a transcript into line with how this one reads it."""

from mnemark.journal.cleaning import clean
from mnemark.journal.events import EXPLICIT_KEY, Event, Kind
from mnemark.journal.ingest import kept_events
from mnemark.journal.storage import Journal, Session
from mnemark.store.purge_markers import PURGED

# Raise this when readers find more in the same records. Every transcript that still exists is then read once more.
READER_VERSION = 2


def correct_events(journal: Journal, session_id: str, events: list[Event], positions: list[int]) -> int:
    """`events` are all that the records at `positions` now give. Returns how many were added."""
    if not positions or (session := journal.session(session_id)) is None:
        return 0
    span = journal.history.of_session(session_id, after=min(positions) - 1, until=max(positions))
    stored = {event.key: event for event in span}
    keys, places = {event.key for event in events}, set(positions)
    misread = [
        old
        for old in stored.values()
        if old.kind in (Kind.USER, Kind.REWOUND) and old.position in places and old.key not in keys
        if not old.key.startswith(EXPLICIT_KEY)
    ]
    journal.revisions.delete(misread)
    added, has_changed = 0, bool(misread)
    for event in kept_events(journal, session_id, (event for event in events if event.kind != Kind.USAGE)):
        if (old := stored.get(event.key)) is None:
            if journal.append(session, [event]):
                added += 1
                has_changed |= _keep_later_updates_after(journal, session, event)
        elif old.position == event.position:  # a host may record one thing twice, and the first stands
            has_changed |= _revise(journal, old, event)
    if has_changed:
        journal.renew_identity()
    return added


def _revise(journal: Journal, old: Event, new: Event) -> bool:
    clean(new, journal.purged.for_event(old.session, new.key))
    before, after = (old.kind, old.text, old.data), (new.kind, new.text, new.data)
    # A journal that was restored from an export has no markers of what was purged from it.
    if before == after or str(before).count(PURGED) > str(after).count(PURGED):
        return False
    journal.revisions.replace(old.seq, new)
    return True


def _keep_later_updates_after(journal: Journal, session: Session, found: Event) -> bool:
    if not journal.revisions.move_later_updates_after(session.id, found):
        return False
    # A session that later took over the task must still get those updates.
    for adopted in journal.history.adoptions_since(found.at):
        is_after = adopted.data.session == session.id and not adopted.data.fork
        if is_after and adopted.data.position <= found.position:
            adopted.data.position = found.position + 1
            journal.revisions.replace(adopted.seq, adopted)
    return True
