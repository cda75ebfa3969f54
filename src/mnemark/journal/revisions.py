"""Changing events that are already stored."""

import sqlite3
from collections.abc import Iterable

from mnemark.journal.events import EXPLICIT_KEY, Event, Kind, encode_data

_OF_SESSION = "session=(SELECT number FROM sessions WHERE id=:session)"
_IS_EXPLICIT = f"(key GLOB '{EXPLICIT_KEY}*' OR key GLOB 'adopted-*')"


class Revisions:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def first_position_read(self, session: str) -> int | None:
        """What comes before it was skipped or has expired, and must stay out. None if nothing was read."""
        # A subagent's edits are reported by hooks, so an edit proves nothing about the transcript.
        was_read = f"{_OF_SESSION} AND NOT {_IS_EXPLICIT} AND kind != :edit"
        query = f"SELECT position FROM events WHERE {was_read} ORDER BY position LIMIT 1"
        row = self._db.execute(query, {"session": session, "edit": Kind.EDIT}).fetchone()
        return row[0] if row else None

    def replace(self, seq: int, event: Event) -> None:
        row = (event.kind, event.text, encode_data(event), seq)
        self._db.execute("UPDATE events SET kind=?, text=?, data=? WHERE seq=?", row)

    def delete(self, events: Iterable[Event]) -> None:
        self._db.executemany("DELETE FROM events WHERE seq=?", [(event.seq,) for event in events])

    def withdraw_final(self, session: str, positions: Iterable[int]) -> None:
        """The turn went on after these words of the agent's. Caches stand, since the events that follow say so too."""
        self._db.executemany(
            f"UPDATE events SET data='' WHERE {_OF_SESSION} AND position=:position AND kind=:agent",
            [{"session": session, "position": position, "agent": Kind.AGENT} for position in positions],
        )

    def move_later_updates_after(self, session: str, found: Event) -> bool:
        """An explicit update has the position of the last event known then. Only its time shows if `found` came first.

        Returns whether any was moved.
        """
        previous = (
            f"SELECT position FROM events WHERE {_OF_SESSION} AND NOT {_IS_EXPLICIT} AND position <= :position "
            "AND key != :key ORDER BY position DESC LIMIT 1"
        )
        moved = self._db.execute(
            f"UPDATE events SET position=:position + 1 WHERE {_OF_SESSION} AND {_IS_EXPLICIT} AND at >= :at "
            f"AND position BETWEEN coalesce(({previous}), 0) AND :position",
            {"session": session, "position": found.position, "key": found.key, "at": found.at},
        )
        return moved.rowcount > 0
