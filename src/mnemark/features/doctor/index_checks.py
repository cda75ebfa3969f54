"""Checking an index against the notes beside it."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from mnemark.core.errors import Refused
from mnemark.core.paths import canonical, is_windows_path, is_within
from mnemark.features.doctor.note_checks import links_in, prose_lines, secrets_in
from mnemark.features.doctor.report import Finding, Index, Report
from mnemark.notes.index_file import is_generated
from mnemark.notes.model import Note, Status, folded
from mnemark.session.index_cap import OK, OVER, Fill, index_name, read_index, threshold

_TARGET = re.compile(
    r"\]\(\s{0,4}(?:<([^<>\n]{1,500}+)>|((?>(?:[^()\[\]\n]|\([^()\[\]\n]{0,100}+\)){1,500})))[^()\n]{0,100}?\)"
)
_TITLE = re.compile(r""" ["'].*""")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]{1,30}:")
_WORD = re.compile(r"[\w./-]+")


def index_path(folder: str) -> str:
    """Where the folder's index is, in whatever case it was saved; empty if there is none."""
    names = sorted(name for name in os.listdir(folder) if name.lower() == index_name().lower())
    return os.path.join(folder, names[0]) if names else ""


def check_index(report: Report, path: str, layer: str, notes: Sequence[Note]) -> bool:
    """Add the findings on the index at `path`, beside which are the live `notes`. Returns whether mnemark wrote it."""
    try:
        text = read_index(path)
    except (OSError, Refused) as error:
        report.findings.append(Finding("no-index", path, getattr(error, "strerror", "") or str(error)))
        return False
    fill, is_ours = Fill.of(text), is_generated(text)
    report.indexes.append(Index(path, layer, fill))
    if fill.state != OK:
        is_over = fill.state == OVER and not is_ours  # ours leaves notes out to fit, and says so
        report.findings.append(Finding("index-over-cap" if is_over else "index-near-cap", path, str(fill)))
    pointed: set[str] = set()
    report.findings += _line_findings(path, text, pointed)
    if not is_ours:
        report.findings += [*secrets_in(path, text), *_unreached(text, pointed, notes)]
    return is_ours


def _line_findings(path: str, text: str, pointed: set[str]) -> Iterator[Finding]:
    """Adds each file that a line points at to `pointed`."""
    folder, most_bytes = os.path.dirname(path), threshold("LINE_WARN_BYTES")
    for number, line in prose_lines(text):
        if (size := len(_TARGET.sub("]", line).strip().encode(errors="replace"))) > most_bytes:
            yield Finding("long-line", path, f"{size:,} bytes of prose; aim for {most_bytes:,}", number)
        for target in _pointers(line):
            if is_windows_path(target) or target.lower().startswith(("file:", "~")):
                yield Finding("escaping-pointer", path, target, number)
                continue
            found = _file_named(folder, target)
            if not is_within(canonical(found or os.path.join(folder, target.replace("\\", "/"))), canonical(folder)):
                yield Finding("escaping-pointer", path, target, number)
            elif not found:
                yield Finding("broken-pointer", path, target, number)
            pointed.add(os.path.normpath(found))


def _pointers(line: str) -> Iterator[str]:
    """The Markdown files that a line links to, leaving out the web and what is quoted as code."""
    for match in _TARGET.finditer("".join(line.split("`")[::2]) if line.count("`") % 2 == 0 else line):
        target = (match[1] or _TITLE.sub("", match[2])).strip()
        target = target if target.lower().endswith(".md") else target.partition("#")[0]
        is_remote = target.startswith("//") or (_SCHEME.match(target) and not target.lower().startswith("file:"))
        if target.lower().endswith(".md") and not is_remote and "\0" not in unquote(target):
            yield target


def _file_named(folder: str, target: str) -> str:
    """macOS writes a name decomposed, where the index usually has it composed."""
    for spelling in dict.fromkeys((target, unquote(target).replace("\\", "/"))):
        for name in (spelling, unicodedata.normalize("NFC", spelling), unicodedata.normalize("NFD", spelling)):
            if os.path.isfile(path := os.path.join(folder, name)):
                return path
    return ""


def _unreached(text: str, pointed: set[str], notes: Sequence[Note]) -> Iterator[Finding]:
    """An index may also name a note as `[[name]]`, as a bare `name.md`, or by its id."""
    words = {word.strip(".") for word in _WORD.findall(_TARGET.sub("]", unicodedata.normalize("NFC", text)))}
    named = {folded(os.path.basename(word)) for word in words if word.lower().endswith(".md")}
    named |= set(map(folded, links_in(text)))
    linked = {key for note in notes for link in links_in(note.body) if (key := folded(link)) != folded(note.name)}
    for note in notes:
        names = set(map(folded, (note.name, note.title, *note.list_of("aliases"))))
        is_listed = os.path.normpath(note.path) in pointed or names & named or note.id in words
        if not is_listed and note.status is Status.ACTIVE:
            yield Finding("unlisted" if names & linked else "orphan", note.shown_path, note=note.id)
