"""Secrets typed into a note by hand stay in that file: they reach neither the cache nor a model."""

from contextlib import suppress
from typing import Any

from mnemark.core.errors import Refused
from mnemark.notes.frontmatter import Document
from mnemark.notes.hidden_paths import stand_in_name
from mnemark.notes.model import Note
from mnemark.notes.parsing import has_derived_description, summary_of
from mnemark.text.redact import find_secrets, redact, storable, without_secrets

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
    name, note.name = note.name, masked_name(note.name)
    if name != note.name:
        note.problem = note.problem.replace(name, note.name)
        note.meta = {key: note.name if value == name else value for key, value in note.meta.items()}
    if found or name != note.name:
        note.meta[SECRET_FOUND] = "true"
    return note


def masked_name(name: str) -> str:
    """A name that holds a key gives way to one that every machine derives."""
    spaced = name.replace("-", " ")  # a dash joins the words of a name, and would hide where a key starts
    if any(secret.certain or secret.kind == "api-key" for secret in find_secrets(f"{name} {spaced}")):
        return stand_in_name(name)
    return name


def masked_file(text: str, *, suspects: bool) -> str:
    """A note's file without its secrets. A mark is quoted where the frontmatter needs that."""
    with suppress(Refused):
        document = Document(text)
        texts = {key: value for key, value in document.fields().items() if isinstance(value, str)}
        shown = {key: without_secrets(value, suspects=suspects) for key, value in texts.items()}
        if changes := {key: value for key, value in shown.items() if value != texts[key]}:
            document.update(changes)
            text = str(document)
    return without_secrets(text, suspects=suspects)
