"""What the user took back by rewinding a conversation stays in the history, but is no part of the task."""

from __future__ import annotations

from mnemark.journal import events as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from mnemark.journal.events import Event
    from mnemark.journal.store import Journal


def without_rewound(journal: Journal, session: str, events: Iterable[Event], until: int = 1 << 62) -> Iterator[Event]:
    """Those of a session's `events` that still stood at position `until`."""
    stretches = _rewound(journal, session, until)
    for event in events:
        # Compactions are counted, and what the user did outside the conversation was not taken back with it.
        is_kept = event.kind in (kinds.COMPACTION, kinds.ADOPTED) or event.data.get("by") == "user"
        if is_kept or not any(start <= event.position < end for start, end in stretches):
            yield event


def _rewound(journal: Journal, session: str, until: int) -> list[tuple[int, int]]:
    rewinds = list(journal.select("s.id=? AND e.kind=? AND e.position <= ?", (session, kinds.REWOUND, until)))
    if not rewinds:
        return []
    stretches: list[tuple[int, int]] = []
    standing: list[Event] = []
    in_order = "s.id=? AND e.kind IN (?, ?) AND e.position <= ? ORDER BY e.position, e.seq"
    for event in journal.select(in_order, (session, kinds.USER, kinds.REWOUND, until)):
        if event.kind == kinds.USER:
            standing.append(event)
            continue
        if "turns" in event.data:
            first = max(0, len(standing) - event.data["turns"])
        else:
            first = next(
                (n for n, said in enumerate(standing) if said.record_id == event.data["record"]), len(standing)
            )
        if standing[first:]:
            stretches.append((standing[first].position, event.position))
            standing[first:] = [said for said in standing[first:] if said.position == event.position]
    return stretches
