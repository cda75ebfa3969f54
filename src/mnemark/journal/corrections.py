"""Bringing what an earlier version stored from a transcript into line with how this one reads it."""

from __future__ import annotations

import json
from typing import Any

from mnemark.journal import events as kinds
from mnemark.journal.cleaning import clean
from mnemark.journal.events import Event
from mnemark.journal.ingest import kept_events
from mnemark.journal.storage import EXPLICIT_KEY, Journal, Session
from mnemark.store.purge_markers import PURGED

# Raise this when readers find more in the same records. Every transcript that still exists is then read once more.
READER_VERSION = 2

_IS_EXPLICIT = f"(key GLOB '{EXPLICIT_KEY}*' OR key GLOB 'adopted-*')"
# A subagent's edits are reported by hooks, so an edit proves nothing about the transcript.
_WAS_READ = f"session=:session AND NOT {_IS_EXPLICIT} AND kind != '{kinds.EDIT}'"


def first_position_read(journal: Journal, session_id: str) -> int | None:
    """What comes before it was skipped or has expired, and must stay out. None if nothing of the session is stored."""
    if (session := journal.session(session_id)) is None:
        return None
    query = f"SELECT position FROM events WHERE {_WAS_READ} ORDER BY position LIMIT 1"
    row = journal.db.execute(query, {"session": session.number}).fetchone()
    return row[0] if row else None


def correct_events(journal: Journal, session_id: str, events: list[Event], positions: list[int]) -> int:
    """`events` are all that the records at `positions` now give. Returns how many were added."""
    if not positions or (session := journal.session(session_id)) is None:
        return 0
    span = (session.number, min(positions), max(positions))
    stored = {event.key: event for event in journal.select("e.session=? AND e.position BETWEEN ? AND ?", span)}
    keys, places = {event.key for event in events}, set(positions)
    misread = [
        (old.seq,)
        for old in stored.values()
        if old.kind in (kinds.USER, kinds.REWOUND) and old.position in places and old.key not in keys
        if not old.key.startswith(EXPLICIT_KEY)
    ]
    journal.db.executemany("DELETE FROM events WHERE seq=?", misread)
    added, has_changed = 0, bool(misread)
    for event in kept_events(journal, session_id, (event for event in events if event.kind != kinds.USAGE)):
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
    clean(new, journal.purged)
    before, after = (old.kind, old.text, old.data), (new.kind, new.text, new.data)
    # A journal that was restored from an export has no markers of what was purged from it.
    if before == after or str(before).count(PURGED) > str(after).count(PURGED):
        return False
    _update(journal, old.seq, *after)
    return True


def _keep_later_updates_after(journal: Journal, session: Session, found: Event) -> bool:
    """An explicit update has the position of the last event known then. Only its time shows if `found` came first."""
    previous = (
        f"SELECT position FROM events WHERE session=:session AND NOT {_IS_EXPLICIT} AND position <= :position "
        "AND key != :key ORDER BY position DESC LIMIT 1"
    )
    moved = journal.db.execute(
        f"UPDATE events SET position=:position + 1 WHERE session=:session AND {_IS_EXPLICIT} AND at >= :at "
        f"AND position BETWEEN coalesce(({previous}), 0) AND :position",
        {"session": session.number, "position": found.position, "key": found.key, "at": found.at},
    )
    if moved.rowcount:
        # A session that later took over the task must still get those updates.
        for adopted in list(journal.select("e.kind=? AND e.at >= ?", (kinds.ADOPTED, found.at))):
            is_after = adopted.data["session"] == session.id and not adopted.data.get("fork")
            if is_after and adopted.data["position"] <= found.position:
                _update(journal, adopted.seq, adopted.kind, "", {**adopted.data, "position": found.position + 1})
    return moved.rowcount > 0


def _update(journal: Journal, seq: int, kind: str, text: str, data: dict[str, Any]) -> None:
    encoded = json.dumps(data, ensure_ascii=False, separators=(",", ":")) if data else ""
    journal.db.execute("UPDATE events SET kind=?, text=?, data=? WHERE seq=?", (kind, text, encoded, seq))
