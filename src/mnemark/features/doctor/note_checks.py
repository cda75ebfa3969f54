"""Checking notes, one at a time and against each other."""

import os
import re
from collections.abc import Iterator, Sequence

from mnemark.core import clock, files
from mnemark.core.errors import Refused
from mnemark.core.limits import NOTE_BYTES
from mnemark.features.doctor.report import Finding
from mnemark.notes.hidden_secrets import SECRET_ALLOWED, masked_name
from mnemark.notes.model import LayerName, Note, Status, folded
from mnemark.notes.note_types import NoteType, is_known
from mnemark.notes.parsing import moment_of
from mnemark.session.index_cap import threshold
from mnemark.text.private import PRIVATE, doubt_about
from mnemark.text.redact import find_secrets

_NEEDS_REASONS = ("feedback", "project", "反馈", "项目")
_DATE_KEYS = ("created", "updated", "createdAt", "updatedAt", "modified")
_LINK = re.compile(r"\[\[([^\[\]|#\n]{1,200}+)[^\[\]\n]{0,200}+\]\]")
_MOST_SECRETS = 20


def _label(words: str) -> re.Pattern[str]:
    """At the start of a line or a heading, or in bold anywhere."""
    lead = r"(?:^[ \t>*_+#-]{0,12}+|\*\*)"
    return re.compile(rf"(?im){lead}(?:{words})[*_ ]{{0,4}}+[:：]|^#{{1,6}} (?:{words})[?？ \t]*+$")


_REASONS = {"Why": _label("why|为什么|為什麼"), "How to apply": _label("how to apply|怎么用|怎麼用")}


def prose_lines(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, without fenced code."""
    is_code = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith(("```", "~~~")):
            is_code = not is_code
        elif not is_code:
            yield number, line.rstrip("\r")


def links_in(text: str) -> list[str]:
    """The targets of `[[links]]`, leaving out code such as `if [[ -f x ]]`."""
    if "[[" not in text:
        return []
    prose = "\n".join("".join(line.split("`")[::2]) for _, line in prose_lines(text))
    return [target for target in _LINK.findall(prose) if not target.startswith(" ")]


def secrets_in(path: str, text: str, note: Note | None = None) -> Iterator[Finding]:
    """Each finding names the kind and the line, never the value. A shared note cannot excuse itself."""
    is_allowed = note is not None and note.is_set(SECRET_ALLOWED) and note.layer != LayerName.TEAM
    for secret in [found for found in find_secrets(text) if found.certain or not is_allowed][:_MOST_SECRETS]:
        detail = secret.kind if secret.certain else f"what looks like a {secret.kind}"
        yield Finding("secret", path, detail, text.count("\n", 0, secret.start) + 1, note.id if note else "")


def secrets_in_file(note: Note) -> Iterator[Finding]:
    if masked_name(note.name) != note.name or note.has_key_in_name:
        path = os.path.join(os.path.dirname(note.path), masked_name(note.name) + ".md")
        yield Finding("secret", path, "a key in the file's name", note=note.id)
    if not note.problem.startswith("link:"):
        try:
            text = files.read_text(note.path, NOTE_BYTES)
        except (OSError, Refused):
            return  # reported as a note that cannot be read
        yield from secrets_in(note.shown_path, text, note)


def condition_of(note: Note) -> Iterator[Finding]:
    if note.status is Status.BROKEN:
        code = "escaping-pointer" if note.problem.startswith("link:") else "bad-frontmatter"
        yield Finding(code, note.shown_path, note.problem.partition(": ")[2], note=note.id)
        return
    if note.valid_to and note.valid_to < clock.stamp():
        yield Finding("expired", note.shown_path, f"since {clock.local(note.valid_to)}", note=note.id)
    try:
        data = files.read_bytes(note.path, NOTE_BYTES)
    except (OSError, Refused):
        return  # changed just now
    if code_page := files.code_page_of(data):
        yield Finding("code-page", note.shown_path, f"read as {code_page}, which is a guess", note=note.id)
    if PRIVATE in note.body + note.description and (doubt := doubt_about(files.decode(data))):
        yield Finding("private-unclear", note.shown_path, doubt.partition(". ")[0], note=note.id)
    if len(data) > (most := threshold("NOTE_WARN_BYTES")):
        yield Finding("large-note", note.shown_path, f"{len(data):,} bytes; aim for {most:,}", note=note.id)


def schema_of(note: Note, types: dict[str, NoteType], severity: str) -> Iterator[Finding]:
    wrong = [f"no `{key}`" for key in ("name", "type") if not note.text_of(key)] if note.meta else ["no frontmatter"]
    if not is_known(note.type, types):
        wrong.append(f"unknown type {note.type!r}")
    for key in filter(note.text_of, _DATE_KEYS):
        try:
            moment_of(note.text_of(key))
        except Refused:
            wrong.append(f"`{key}` is not a date that can be read only one way")
    if note.text_of("importance") not in ("", "1", "2", "3", "4", "5"):
        wrong.append("`importance` is not from 1 to 5")
    if note.valid_to and note.valid_from > note.valid_to:
        wrong.append("`validFrom` is after `validTo`")
    if wrong:
        yield Finding("schema", note.shown_path, "; ".join(wrong), note=note.id, severity=severity)
    if note.text_of("type").lower() in _NEEDS_REASONS and not note.is_rule:  # a rule's text is a quotation
        missing = [f"no {label}" for label, pattern in _REASONS.items() if not pattern.search(note.body)]
        if missing:
            yield Finding("missing-why", note.shown_path, "; ".join(missing), note=note.id, severity=severity)


def duplicates_among(notes: Sequence[Note]) -> Iterator[Finding]:
    by_name: dict[str, Note] = {}
    by_id: dict[str, Note] = {}
    for note in sorted(notes, key=lambda note: note.path):
        names = sorted({folded(note.name), folded(note.text_of("name") or note.name)})
        if twins := [first for name in names if (first := by_name.setdefault(name, note)) is not note]:
            yield Finding("duplicate-name", note.shown_path, f"the same name as {twins[0].shown_path}", note=note.id)
        if note.text_of("id") and (first := by_id.setdefault(note.id, note)) is not note:
            yield Finding("duplicate-id", note.shown_path, f"the same id as {first.shown_path}", note=note.id)


def dangling_links(notes: Sequence[Note], reachable: Sequence[Note]) -> Iterator[Finding]:
    known = {folded(name) for note in reachable for name in (note.name, note.title, note.id, *note.list_of("aliases"))}
    for note in notes:
        if missing := [link for link in dict.fromkeys(links_in(note.body)) if folded(link) not in known]:
            yield Finding("dangling-link", note.shown_path, ", ".join(f"[[{link}]]" for link in missing), note=note.id)
