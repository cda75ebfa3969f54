"""Clearing out archived notes and snapshots that are past the age at which anyone undoes things."""

import os
import time
from dataclasses import dataclass
from typing import Any

from mnemark.core import clock
from mnemark.core.errors import Refused
from mnemark.notes.catalog import Subset
from mnemark.notes.model import LayerName, Note
from mnemark.notes.parsing import is_archived, moment_of
from mnemark.notes.records import Records
from mnemark.notes.writer import NoteWriter

DEFAULT_DAYS = 90


@dataclass
class Pruned:
    """What is old enough; it is gone if `applied`. `snapshots` are ids. Those made by hand are never pruned."""

    notes: list[Note]
    snapshots: list[str]
    applied: bool

    def as_dict(self) -> dict[str, Any]:
        notes = [{"id": note.id, "name": note.name, "path": note.path} for note in self.notes]
        return {"notes": notes, "snapshots": self.snapshots, "applied": self.applied}


def prune(writer: NoteWriter, days: int = DEFAULT_DAYS, *, apply: bool = False) -> Pruned:
    if not 0 <= days <= 36_500:
        raise Refused("schema-invalid", "Give a number of days from 0 to 36,500.")
    if not apply:
        writer.refresh()
        return _due(writer, days)
    writer.catalog.store.caller.require_user("prune")
    with writer.writing(), Records(writer.catalog.store) as records:
        pruned = _due(writer, days)
        for note in pruned.notes:
            writer.destroy(note)
        records.delete_snapshots(pruned.snapshots)
    pruned.applied = True
    return pruned


def _due(writer: NoteWriter, days: int) -> Pruned:
    catalog, cutoff = writer.catalog, clock.stamp(time.time() - days * clock.DAY)
    retired = catalog.notes(Subset.RETIRED, layers=(LayerName.PROJECT, LayerName.GLOBAL))
    notes = [n for n in retired if is_archived(catalog.layer_of(n), n.path) and _retired_at(n) <= cutoff]
    with Records(writer.catalog.store) as records:
        return Pruned(notes, records.automatic_snapshots(until=cutoff), False)


def _retired_at(note: Note) -> str:
    try:
        return moment_of(note.text_of("retired_at"))
    except Refused:  # moved there by hand, which leaves its modification time as it was
        return clock.stamp(os.lstat(note.path).st_ctime)
