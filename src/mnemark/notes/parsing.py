"""From a file's bytes to a Note."""

import hashlib
import os
import re
from datetime import date, datetime
from typing import Any

from mnemark.core import clock, files
from mnemark.core.errors import Refused
from mnemark.notes.file_changes import checksum
from mnemark.notes.frontmatter import Document, id_in
from mnemark.notes.model import ARCHIVE, Layer, Note, Status
from mnemark.notes.note_types import DEFAULT_TYPE
from mnemark.text.redact import storable

_DESCRIPTION_CHARACTERS = 120
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,2})日?(?:[ T](.+))?")
_NAMED_MONTHS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%a %d %b %Y", "%A %B %d %Y")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})")


def parse_note(layer: Layer, path: str, data: bytes, modified: float) -> Note:
    """Never raises: a file that cannot be read as a note comes back `broken`, and is still searchable."""
    text = storable(files.decode(data))
    try:
        if "\0" in text:
            raise Refused("not-text", "it is not a text file")
        document = Document(text)
        meta, body = document.fields(), document.body
        valid_from = _validity(meta, "validFrom", "valid_from", end=False)
        valid_to = _validity(meta, "validTo", "valid_to", end=True)
    except Refused as error:
        note = broken_note(layer, path, error, "" if "\0" in text else text, checksum(data))
        note.id = id_in(text) or note.id  # its versions and conflicts go by it
        return note
    note = _note(layer, path, body.strip("\n").rstrip(), checksum(data), meta)
    note.valid_from, note.valid_to = valid_from, valid_to
    note.updated = _first_date(meta, "updated", "updatedAt", "modified") or clock.stamp(modified)[:10]
    note.created = _first_date(meta, "created", "createdAt") or note.updated
    if note.text_of("importance") in ("1", "2", "3", "4", "5"):
        note.importance = int(note.text_of("importance"))
    retired = note.text_of("retired") or note.text_of("status").lower()
    if retired == "superseded":
        note.status = Status.SUPERSEDED
    elif retired in ("deleted", "archived") or is_archived(layer, path):
        note.status = Status.ARCHIVED
    return note


def broken_note(layer: Layer, path: str, error: Exception, text: str = "", summed: str = "") -> Note:
    note = _note(layer, path, text, summed, {})
    note.status = Status.ARCHIVED if is_archived(layer, path) else Status.BROKEN
    note.problem = f"{getattr(error, 'code', 'unreadable')}: {error}"
    return note


def is_archived(layer: Layer, path: str) -> bool:
    return path[len(layer.folder) :].lower().startswith(os.sep + ARCHIVE + os.sep)


def summary_of(body: str) -> str:
    """The first line of prose, for a note that has no description."""
    line = next((text for raw in body[:2000].splitlines() if (text := raw.strip("#>-* \t"))), "")
    return line if len(line) <= _DESCRIPTION_CHARACTERS else line[: _DESCRIPTION_CHARACTERS - 1].rstrip() + "…"


def has_derived_description(note: Note) -> bool:
    """Whether the description is only the start of the text, and so should follow it."""
    return note.description == " ".join(summary_of(note.body).split())


def moment_of(text: str, *, end: bool = False) -> str:
    """A date or time as people spell it, as a UTC stamp. With `end`, a bare date means the end of that day."""
    text = text.strip()
    try:
        if text.isdecimal() and len(text) in (10, 13):
            return clock.stamp(int(text[:10]))
        if match := _YEAR_FIRST.fullmatch(text):
            day, time = f"{match[1]}-{int(match[2]):02}-{int(match[3]):02}", match[4]
        else:
            day, time = _with_named_month(text), None
        time = re.sub(r"^(?=\d:)", "0", time.replace(" UTC", "Z")) if time else None
        return clock.stamp(clock.seconds_of(f"{day}T{time or ('23:59:59' if end else '00:00')}"))
    except (ValueError, OverflowError, OSError):
        advice = "write it year first, such as 2026-11-02"
        raise Refused(
            "timestamp-parse", f"{text[:40]!r} is not a date that can be read only one way; {advice}"
        ) from None


def _with_named_month(text: str) -> str:
    if match := _YEAR_LAST.fullmatch(text):
        month, day = sorted((int(match[1]), int(match[2])))
        if day > 12 or day == month:  # otherwise either could be the month
            return date(int(match[3]), month, day).isoformat()
    words = re.sub(r"(?i)(?<=\d)(?:st|nd|rd|th)\b|(?<=sep)t\b|[-,.]", " ", text)
    for spelling in _NAMED_MONTHS:
        try:
            return datetime.strptime(words, spelling).date().isoformat()
        except ValueError:
            continue
    return date.fromisoformat(text).isoformat()


def _validity(meta: dict[str, Any], *keys: str, end: bool) -> str:
    written = next((value for key in keys if isinstance(value := meta.get(key), str) and value), "")
    return moment_of(written, end=end) if written not in ("", "null", "~") else ""


def _first_date(meta: dict[str, Any], *keys: str) -> str:
    for key in keys:
        if isinstance(written := meta.get(key), str):
            try:
                moment = moment_of(written)
            except Refused:
                continue  # only used for ordering and ageing; the doctor reports it
            match = _YEAR_FIRST.fullmatch(written.strip())
            return f"{match[1]}-{int(match[2]):02}-{int(match[3]):02}" if match else moment[:10]
    return ""


def _note(layer: Layer, path: str, body: str, summed: str, meta: dict[str, Any]) -> Note:
    name = storable(os.path.basename(path)[:-3])
    note = Note(path, layer.name, layer.folder, id="", name=name, type="", description="", body=body)
    note.checksum, note.meta = summed, meta
    # A file written by hand has no id until mnemark first writes to it, so it gets one that every machine derives.
    note.id = note.text_of("id") or "h" + hashlib.sha256(f"{layer.name}/{name}".encode()).hexdigest()[:9]
    note.type = note.text_of("type").lower() or DEFAULT_TYPE
    note.description = " ".join((note.text_of("description") or note.text_of("summary") or summary_of(body)).split())
    return note
