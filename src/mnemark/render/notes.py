"""Showing notes to a model: one at a time, and the brief that opens a context window."""

from __future__ import annotations

from typing import Any

from mnemark.notes.catalog import BY_RANK, LISTED, Catalog
from mnemark.notes.labels import labels
from mnemark.notes.model import Note
from mnemark.notes.note_types import note_types, type_of
from mnemark.render.block import Block
from mnemark.text.clipping import clip, one_line, size

_FULL_BYTES = 1500
_LINE_BYTES = 200
_MOST_CONSIDERED = 200
_MOST_TOO_LARGE = 5  # after this many that did not fit, the page is full


def entry(catalog: Catalog, note: Note, form: str) -> str:
    """A note in `full`, as an index `line` or by `name`, always with its file name and labels."""
    marks = labels(catalog, note)
    head = f"- {note.file_name}" + (f" [{'; '.join(marks)}]" if marks else "")
    if form == "name":
        return head
    if form == "line" or not note.body:
        return f"{head} — {one_line(note.description, _LINE_BYTES)}"
    is_repeated = " ".join(note.body[:400].split()).startswith(note.description.rstrip("…"))
    lead = "" if is_repeated else f" — {one_line(note.description, _LINE_BYTES)}"
    # Corrections are added at the end, so a long note loses its middle.
    return f"{head}{lead}: {clip(note.body, _FULL_BYTES, keep_end=True)}"


def shown(note: Note, why: str, text: str) -> dict[str, Any]:
    """The record of one injected note, as kept with a delivery."""
    return {"id": note.id, "name": note.name, "why": why, "bytes": size(text)}


def add_notes(block: Block, catalog: Catalog, budget: int) -> list[dict[str, Any]]:
    """Preferences in full, then an index of the rest, in `budget` more bytes. Returns what was shown."""
    types = note_types(catalog.store.config)
    own = [layer.folder for layer in catalog.layers if layer.host and layer.host == catalog.store.caller.host]
    values: dict[str, object] = {f"own{n}": folder for n, folder in enumerate(own)}
    condition = f"{LISTED} AND n.folder NOT IN ({', '.join(':' + key for key in values)})"
    block.budget = block.used + budget
    written = catalog.types()
    added: list[dict[str, Any]] = []
    for forms in (("full",), ("line", "name")):
        wanted = {f"type{n}": word for n, word in enumerate(written) if type_of(word, types).inject in forms}
        of_type = f"n.type IN ({', '.join(':' + key for key in wanted)})"
        section = "preferences" if "full" in forms else "index"
        total = catalog.count(f"{condition} AND {of_type}", values | wanted) if wanted else 0
        # The plus keeps SQLite on the index that is already in order.
        in_order = f"{condition} AND +{of_type} ORDER BY {BY_RANK} LIMIT {min(total, _MOST_CONSIDERED)}"
        for note in catalog.each(in_order, values | wanted):
            form = type_of(note.type, types).inject
            text = entry(catalog, note, form)
            if block.add(section, text, vital=form == "full" and catalog.store.config.brief.overflow == "relax"):
                added.append(shown(note, form, text))
            total -= 1
            if block.left_out.get(section, 0) > _MOST_TOO_LARGE:
                break
        block.leave_out(section, total)
    return added
