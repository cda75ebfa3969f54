"""Secrets typed into a note by hand stay in that file: they reach neither the cache nor a model."""

from typing import Any

from mnemark.notes.model import Note
from mnemark.notes.parsing import has_derived_description, summary_of
from mnemark.text.redact import redact, storable

SECRET_FOUND = "contains_secret"
SECRET_ALLOWED = "allow_secret"


def masked(note: Note) -> Note:
    """Mask `note` in place. Its `meta` gains `contains_secret` if the file holds more than this shows."""
    suspects = not note.is_set(SECRET_ALLOWED)
    found = False

    def mask(value: Any) -> Any:
        nonlocal found
        if isinstance(value, dict):
            return {key: mask(item) for key, item in value.items()}
        if isinstance(value, list):
            return [mask(item) for item in value]
        shown = redact(storable(value), suspects=suspects)
        found |= shown.count("[redacted:") > value.count("[redacted:")
        return shown

    is_derived = has_derived_description(note)
    note.body, note.meta = mask(note.body), mask(note.meta)
    # A description cut from the body may end in half a key, which no pattern would know.
    note.description = summary_of(note.body) if is_derived else mask(note.description)
    if found:
        note.meta[SECRET_FOUND] = "true"
    return note
