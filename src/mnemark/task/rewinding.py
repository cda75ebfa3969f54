"""What the user took back by rewinding a conversation stays in the history, but is no part of the task."""

from collections.abc import Iterable, Iterator, Sequence

from mnemark.journal.events import Event, Kind
from mnemark.journal.storage import Journal


def without_rewound(
    journal: Journal, session: str, events: Iterable[Event], until: int = 1 << 62, more: Sequence[Event] = ()
) -> Iterator[Event]:
    """Those of a session's `events` that still stood at position `until`. `more` follow the stored ones."""
    stretches = _rewound(journal, session, until, more)
    for event in events:
        # Compactions are counted, and what the user did outside the conversation was not taken back with it.
        is_kept = event.kind in (Kind.COMPACTION, Kind.ADOPTED) or event.data.by == "user"
        if is_kept or not any(start <= event.position < end for start, end in stretches):
            yield event


def _rewound(journal: Journal, session: str, until: int, more: Sequence[Event]) -> list[tuple[int, int]]:
    if not more and not any(journal.history.of_session(session, (Kind.REWOUND,), until=until)):
        return []
    stretches: list[tuple[int, int]] = []
    standing: list[Event] = []
    for event in (*journal.history.of_session(session, (Kind.USER, Kind.REWOUND), until=until), *more):
        if event.kind == Kind.USER:
            standing.append(event)
        if event.kind != Kind.REWOUND:
            continue
        if event.data.turns is not None:
            first = max(0, len(standing) - event.data.turns)
        else:
            first = next((n for n, said in enumerate(standing) if said.record_id == event.data.record), len(standing))
        if standing[first:]:
            stretches.append((standing[first].position, event.position))
            standing[first:] = [said for said in standing[first:] if said.position == event.position]
    return stretches
