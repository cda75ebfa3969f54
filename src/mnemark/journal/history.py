"""Looking up stored events. They come in the order in which they happened, unless a query says otherwise."""

import json
import sqlite3
from collections.abc import Iterator, Sequence

from mnemark.journal.events import TO_THE_END, Event, EventData, Kind

Place = tuple[int, int]  # an event's position and seq

_KINDS = {kind.value: kind for kind in Kind}  # far quicker than calling Kind
_OF_SESSION = "e.session=(SELECT number FROM sessions WHERE id=?)"
_IN_ORDER = "ORDER BY e.position, e.seq"
_LATEST_FIRST = "ORDER BY e.position DESC, e.seq DESC"


class History:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def of_session(
        self, session: str, kinds: Sequence[Kind] = (), *, after: int = -TO_THE_END, until: int = TO_THE_END
    ) -> Iterator[Event]:
        """`after` and `until` are positions."""
        condition = f"{_OF_SESSION} AND e.position > ? AND e.position <= ? {_of_kinds(kinds)} {_IN_ORDER}"
        return self._select(condition, session, after, until, *kinds)

    def latest_first(self, session: str, kinds: Sequence[Kind]) -> Iterator[Event]:
        return self._select(f"{_OF_SESSION} {_of_kinds(kinds)} {_LATEST_FIRST}", session, *kinds)

    def latest(self, session: str, *kinds: Kind) -> Event | None:
        return next(self.latest_first(session, kinds), None)

    def following(self, session: str, place: Place, up_to_seq: int, *, latest_first: bool = False) -> Iterator[Event]:
        condition = f"{_OF_SESSION} AND e.position >= ? AND (e.position > ? OR e.seq > ?) AND e.seq <= ?"
        order = _LATEST_FIRST if latest_first else _IN_ORDER
        return self._select(f"{condition} {order}", session, place[0], *place, up_to_seq)

    def event(self, seq: int) -> Event | None:
        return next(self._select("e.seq=?", seq), None)

    def around(self, event: Event, count: int) -> list[Event]:
        """An event with up to `count` on each side of it."""
        values = (event.session, event.position, event.seq, count)
        before = self._select(f"{_OF_SESSION} AND (e.position, e.seq) < (?, ?) {_LATEST_FIRST} LIMIT ?", *values)
        after = self._select(f"{_OF_SESSION} AND (e.position, e.seq) > (?, ?) {_IN_ORDER} LIMIT ?", *values)
        return [*reversed(list(before)), event, *after]

    def first_of_record(self, session: str, record_id: str) -> Event | None:
        condition = f"{_OF_SESSION} AND (e.key=? OR substr(e.key, 1, ?)=?) {_IN_ORDER} LIMIT 1"
        return next(self._select(condition, session, record_id, len(record_id) + 1, record_id + "#"), None)

    def has_key(self, session: str, key: str) -> bool:
        return any(self._db.execute(f"SELECT 1 FROM events e WHERE {_OF_SESSION} AND e.key=?", (session, key)))

    def has_past_changed(self, session: str, position: int, since_seq: int) -> bool:
        """Whether an event stored after `since_seq` comes before `position`, or takes anything back."""
        condition = f"e.seq > ? AND +{_OF_SESSION} AND (e.position < ? OR e.kind=?) LIMIT 1"
        return any(self._select(condition, since_seq, session, position, Kind.REWOUND))

    def as_stored(
        self, after: int = 0, until: int = TO_THE_END, *, only: Sequence[Kind] = (), without: Sequence[Kind] = ()
    ) -> Iterator[Event]:
        """Every session's events, in the order in which they were stored. `after` and `until` are seqs."""
        kinds = f"{_of_kinds(only)} AND e.kind NOT IN ({','.join('?' * len(without))})"
        return self._select(f"e.seq > ? AND e.seq <= ? {kinds} ORDER BY e.seq", after, until, *only, *without)

    def next_stored(self, session: str, after_seq: int, *kinds: Kind) -> Event | None:
        condition = f"{_OF_SESSION} AND e.seq > ? {_of_kinds(kinds)} ORDER BY e.seq LIMIT 1"
        return next(self._select(condition, session, after_seq, *kinds), None)

    def recent_user_messages(self, limit: int, session: str | None = None) -> Iterator[Event]:
        """Of one session or of all, the last stored first."""
        if session is None:
            return self._select("e.kind=? ORDER BY e.seq DESC LIMIT ?", Kind.USER, limit)
        return self._select(f"{_OF_SESSION} AND e.kind=? ORDER BY e.seq DESC LIMIT ?", session, Kind.USER, limit)

    def adoptions_since(self, at: str) -> list[Event]:
        return list(self._select("e.kind=? AND e.at >= ?", Kind.ADOPTED, at))

    def tool_calls_mentioning(self, session: str, text: str) -> Iterator[Event]:
        return self._select(f"{_OF_SESSION} AND e.kind=? AND instr(e.data, ?)", session, Kind.TOOL, text)

    def earlier_holders(self, event: Event) -> list[str]:
        """The sessions, stored before its own, that hold the same record: a fork repeats its parent's."""
        query = (
            "SELECT s.id FROM sessions s CROSS JOIN events e ON e.session=s.number AND e.key=? "
            "WHERE e.at=? AND e.text=? AND s.number < (SELECT number FROM sessions WHERE id=?) ORDER BY s.number"
        )
        return [found for (found,) in self._db.execute(query, (event.key, event.at, event.text, event.session))]

    def proposer_of(self, plan: Event, since: str) -> str:
        """The other session, active since then, whose agent last gave this plan's text; empty if there is none."""
        active = "e.session IN (SELECT number FROM sessions WHERE updated >= ? AND started <= ? AND id != ?)"
        condition = f"{active} AND e.kind=? AND instr(e.text, ?) ORDER BY e.at DESC LIMIT 1"
        found = next(self._select(condition, since, plan.at, plan.session, Kind.AGENT, plan.text[:2000]), None)
        return found.session if found else ""

    def edits_of(self, path: str) -> list[Event]:
        """Those that succeeded, in every session, as stored."""
        condition = "e.kind=? AND json_extract(nullif(e.data, ''), '$.path')=? ORDER BY e.seq"
        return [edit for edit in self._select(condition, Kind.EDIT, path) if edit.data.ok]

    def edited_paths(self) -> list[str]:
        query = "SELECT DISTINCT json_extract(data, '$.path') FROM events WHERE kind=? AND data != '' ORDER BY 1"
        return [path for (path,) in self._db.execute(query, (Kind.EDIT,)) if path]

    def last_seq(self) -> int:
        return self._db.execute("SELECT max(seq) FROM events").fetchone()[0] or 0

    def _select(self, condition: str, *values: object) -> Iterator[Event]:
        query = (
            "SELECT e.kind, e.text, e.data, e.key, e.at, s.id, e.position, e.seq "
            f"FROM events e JOIN sessions s ON s.number = e.session WHERE {condition}"
        )
        for kind, text, data, key, at, session, position, seq in self._db.execute(query, values):
            details = EventData(**json.loads(data)) if data else EventData()
            yield Event(_KINDS.get(kind) or Kind(kind), text, details, key, at, "", session, position, seq)


def _of_kinds(kinds: Sequence[Kind]) -> str:
    return f"AND e.kind IN ({','.join('?' * len(kinds))})" if kinds else ""
