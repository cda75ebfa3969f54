"""Reading other tools' files and values, which may be damaged or of a version not seen before."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mnemark.core import clock, files
from mnemark.core.errors import Refused
from mnemark.features.importers.model import Record, Source
from mnemark.notes.frontmatter import Document
from mnemark.notes.parsing import moment_of
from mnemark.text.private import doubt_about

FILE_BYTES = 16_000_000
UNKNOWN_FILE = "it is not part of this format"
GENERATED = "it is generated from records that are imported"
WORKING_STATE = "it is the tool's working state, not memory"
_FOREIGN_FOLDERS = (".git", ".obsidian", ".trash", ".venv", "node_modules", "__pycache__")
_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")


def not_a_store(path: Path, tool: str, expected: str) -> Refused:
    return Refused("not-a-store", f"{path} is not a store of {tool}. Give {expected}.")


def read_folder(source: Source, folder: Path, read: Callable[[Path], Iterable[Record]]) -> list[Record]:
    """The records of everything under `folder`. What cannot be read costs only itself."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        if folder == source.store:
            raise
        return [source.skip(folder, f"it cannot be read: {error.strerror}")]
    records = []
    for path in paths:
        if path.name in _FOREIGN_FOLDERS:
            records.append(source.skip(path, UNKNOWN_FILE))
        elif not path.is_symlink() and os.path.isdir(path):
            records += read_folder(source, path, read)
        else:
            records += read_file(source, path, read)
    return records


def read_file(source: Source, path: Path, read: Callable[[Path], Iterable[Record]]) -> list[Record]:
    if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(source.store):
        return [source.skip(path, "it is a link that leads out of the store")]
    try:
        return list(read(path))
    except OSError as error:
        return [source.skip(path, f"it cannot be read: {error.strerror}")]
    except Refused as error:
        return [source.skip(path, str(error).replace(str(path), "it").rstrip("."))]


def text_in(path: Path) -> str:
    text = files.decode_exactly(files.read_bytes(path, FILE_BYTES), path)
    if "\0" in text:
        raise Refused("not-text", "it is not a text file")
    return text


def private_span_advice(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        if record.note and not record.skipped and (doubt := doubt_about(record.note.body)):
            yield f"Part of {record.key} is left out. {doubt} Then import again."


def object_in(path: Path) -> dict[str, Any]:
    if not (found := as_mapping(text_in(path))):
        raise Refused("not-object", "it does not hold a JSON object")
    return found


def is_markdown(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".markdown")


def child(folder: Path, name: str) -> Path | None:
    """`folder / name`, in whatever case it was saved."""
    try:
        return next((path for path in sorted(folder.iterdir()) if path.name.lower() == name.lower()), None)
    except OSError:
        return None


def modified(path: Path) -> str:
    return clock.stamp(path.stat().st_mtime)


def frontmatter(text: str) -> tuple[dict[str, Any], str, str]:
    """Keys, body and problem. If the header cannot be read, the whole text is the body."""
    try:
        parsed = Document(text)
        return parsed.fields(), parsed.body, ""
    except Refused as error:
        return {}, text, f"kept whole as text, because {error}"


def headings(text: str) -> Iterator[tuple[int, str, str]]:
    """Each heading's level, words and the text up to the next. What comes before the first has level 0."""
    level, title, in_code = 0, "", False
    lines: list[str] = []
    for line in text.split("\n"):
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        if not in_code and (match := _HEADING.fullmatch(line)):
            yield level, title, "\n".join(lines).strip("\n")
            level, title, lines = len(match[1]), match[2].strip(), []
        else:
            lines.append(line)
    yield level, title, "\n".join(lines).strip("\n")


def as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return "" if value is None else str(value).strip()


def as_mapping(value: Any) -> dict[str, Any]:
    found = _decoded(value)
    return found if isinstance(found, dict) else {}


def as_list(value: Any) -> list[Any]:
    """A list or its JSON. Anything else is a list of one, so that it is not lost."""
    found = _decoded(value)
    return found if isinstance(found, list) else [found] if as_text(found) else []


def as_words(value: Any) -> list[str]:
    """Tags or ids, from a list or from words between commas."""
    found = _decoded(value)
    if isinstance(found, str):
        found = found.strip("[] ").replace("，", ",").split(",")
    return [word for item in as_list(found) if (word := as_text(item))]


def is_true(value: Any) -> bool:
    return as_text(value).lower() in ("true", "yes", "on", "1")


def moment(*candidates: Any) -> str:
    """The first candidate that is a time, as a UTC stamp; one with no offset is local. Empty if none is."""
    for candidate in filter(None, map(as_text, candidates)):
        try:
            return moment_of(candidate)
        except Refused:
            continue
    return ""


def day(*candidates: Any) -> str:
    """As `moment`, but the date, and as it was written if it can be."""
    for candidate in candidates:
        if found := moment(candidate):
            return (as_text(candidate) if re.match(r"\d{4}-\d\d-\d\d", as_text(candidate)) else found)[:10]
    return ""


def without(values: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys and as_text(value)}


def labelled(values: Mapping[str, Any], *left_out: str) -> str:
    """A row or an object as text, one key a line, with lists spelled out."""
    lines = []
    for key, value in without(values, *left_out).items():
        found = _decoded(value)
        if isinstance(found, list):
            lines += [f"{key}:", *(f"- {as_text(item)}" for item in found)] if found else []
        else:
            lines.append(f"{key}: {as_text(found)}")
    return "\n".join(lines)


def _decoded(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
