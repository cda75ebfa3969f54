"""What a project's memory holds, in numbers, and its notes by topic."""

import os
from collections import Counter
from typing import Any

from mnemark.journal.events import Kind
from mnemark.notes.catalog import Order, Subset
from mnemark.notes.model import Note, folded
from mnemark.notes.note_types import note_types, type_of
from mnemark.notes.writer import NoteWriter
from mnemark.session.workspace import Workspace

_MOST_LISTED = 10


def topics(workspace: Workspace) -> dict[str, list[Note]]:
    """The notes in force that have a `topic`, the largest topic first. Spellings of one topic count as one."""
    NoteWriter(workspace.catalog).refresh()
    grouped: dict[str, list[Note]] = {}
    for note in workspace.catalog.mentioning("topic", Subset.IN_FORCE, Order.RANK):
        if topic := note.text_of("topic"):
            grouped.setdefault(folded(topic), []).append(note)
    return {notes[0].text_of("topic"): notes for _, notes in sorted(grouped.items(), key=lambda g: (-len(g[1]), g[0]))}


def stats(workspace: Workspace) -> dict[str, Any]:
    """Counts of `notes`, the `journal`, the `use` made of them, and `bytes` on disk."""
    by_topic = topics(workspace)
    catalog, journal, types = workspace.catalog, workspace.journal, note_types(workspace.config)
    notes = catalog.notes(Subset.IN_FORCE)
    names = {note.id: note.name for note in notes}
    recalled = [(names[note_id], count) for note_id, count in journal.counts.recalls_by_note() if note_id in names]
    sessions = journal.sessions()
    events = journal.counts.events_by_kind()
    return {
        "project": workspace.project.key,
        "notes": {
            "active": len(notes),
            "retired": catalog.count(Subset.RETIRED),
            "out_of_force": catalog.count(Subset.OUT_OF_FORCE),
            "broken": catalog.count(Subset.BROKEN),
            "by_type": _tally([type_of(note.type, types).name for note in notes]),
            "by_layer": _tally([note.layer for note in notes]),
            "by_importance": dict(sorted(_tally([str(note.importance) for note in notes]).items(), reverse=True)),
            "by_author": _tally([note.said_by or "not recorded" for note in notes]),
            "by_topic": {topic: len(members) for topic, members in by_topic.items()},
            "top_tags": _tally([tag.lower() for note in notes for tag in note.tags], _MOST_LISTED),
        },
        "journal": {
            "sessions": len(sessions),
            "by_host": _tally([session.host for session in sessions]),
            "events": sum(events.values()),
            "by_kind": events,
            "compactions": events.get(Kind.COMPACTION, 0),
            "first": min((session.started for session in sessions), default=None),
            "last": max((session.updated for session in sessions), default=None),
        },
        "use": {
            "given": {
                kind: {"times": times, "bytes": size} for kind, times, size in journal.counts.deliveries_by_kind()
            },
            "most_recalled": dict(recalled[:_MOST_LISTED]),
            "never_recalled": len(names) - len(recalled),
        },
        "bytes": {
            "notes": _size(
                [os.path.join(at, name) for at, _, found in os.walk(workspace.notes_folder) for name in found]
            ),
            "journal": _size([f"{workspace.journal_path}{suffix}" for suffix in ("", "-wal")]),
        },
    }


def _tally(words: list[str], most: int | None = None) -> dict[str, int]:
    return dict(Counter(sorted(words)).most_common(most))


def _size(paths: list[str]) -> int:
    return sum(os.path.getsize(path) for path in paths if os.path.isfile(path))
