"""A folder of notes with a MEMORY.md, as Claude Code and Engramory both keep one.

Both formats give the same records for the same files, so a folder that they share is imported once.
"""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mnemark.features.importers import reading
from mnemark.features.importers.model import EVERYWHERE, NOWHERE, Draft, Record, Source
from mnemark.features.importers.reading import as_text, as_words, day, without
from mnemark.notes.model import ARCHIVE, INDEX_FILE, folded

Parser = Callable[[str], tuple[dict[str, Any], str, str]]
_POINTER = re.compile(
    r"\[((?:[^\[\]]|\[[^\[\]]{0,100}\]){0,300})\]\(<?([^<>\[\]:]{1,300}?\.md)(?:#[^()]{0,100})?>?\)"
    r"|\[\[([^\[\]|]{1,300})(?:\|([^\[\]]{1,300}))?\]\]",
    re.IGNORECASE,
)
_SEPARATORS = " \t—–-:：·|,，;、*+"


@dataclass
class Pointer:
    """What only the index says about a note."""

    title: str
    hook: str
    section: str
    order: int


def read_notes(source: Source, parse: Parser) -> list[Record]:
    index = reading.child(source.store, INDEX_FILE)
    texts: dict[Path, str] = {}

    def load(path: Path) -> Iterator[Record]:
        if not reading.is_markdown(path):
            yield source.skip(path, reading.WORKING_STATE if path.name.startswith(".") else reading.UNKNOWN_FILE)
        elif source.key_of(path).lower().startswith("templates/"):
            yield source.skip(path, "it is a template")
        else:
            texts[path] = reading.text_in(path)

    skipped = reading.read_folder(source, source.store, load)
    index_text = texts.pop(index, None) if index else None
    targets = {folded(source.key_of(path)): path for path in texts}
    pointers: dict[Path, Pointer] = {}
    facts = _take_pointers(index_text or "", "", targets, pointers)
    for path, text in texts.items():
        if _is_archived(source, path) and not text.lstrip().startswith("---"):  # a list of archived notes
            _take_pointers(text, source.key_of(path.parent), targets, pointers)
    records = [_note(source, path, text, parse, pointers.get(path), targets) for path, text in texts.items()]
    if index and index_text is not None:
        records.append(source.document(index, "The memory index", index_text, reading.modified(index)))
        records += [_index_facts(source, index, section, lines) for section, lines in facts.items()]
    return records + skipped


def _take_pointers(
    text: str, folder: str, targets: dict[str, Path], pointers: dict[Path, Pointer]
) -> dict[str, list[str]]:
    """Add an index's pointers to `pointers`. Returns, by section, the lines that say something else."""
    facts: dict[str, list[str]] = {}
    for level, title, body in reading.headings(text):
        section = title if level > 1 else ""
        for line in body.split("\n"):
            links = list(_POINTER.finditer(line))
            paths = [targets.get(_target(folder, link)) for link in links]
            if links and all(paths) and not line[: links[0].start()].strip(_SEPARATORS + "0123456789."):
                ends = [*(link.start() for link in links[1:]), len(line)]
                hooks = [line[link.end() : end].strip(_SEPARATORS) for link, end in zip(links, ends, strict=True)]
                for link, path, hook in zip(links, filter(None, paths), hooks, strict=True):
                    _add_pointer(pointers, path, link[1] or link[4] or "", hook or hooks[-1], section)
                continue
            for link, mentioned in zip(links, paths, strict=True):
                if mentioned:
                    _add_pointer(pointers, mentioned, link[1] or link[4] or "", "", section)
            is_comment = line.strip().startswith("<!--") and line.strip().endswith("-->")
            if any(c.isalnum() for c in line) and not is_comment:
                facts.setdefault(section, []).append(line)
    return facts


def _target(folder: str, link: re.Match[str]) -> str:
    return folded(os.path.normpath(os.path.join(folder, unquote(link[2] or link[3]))).replace("\\", "/"))


def _add_pointer(pointers: dict[Path, Pointer], path: Path, title: str, hook: str, section: str) -> None:
    pointer = pointers.setdefault(path, Pointer(title, "", section, len(pointers) + 1))
    if hook not in pointer.hook:
        pointer.hook = f"{pointer.hook}; {hook}" if pointer.hook else hook


def _is_archived(source: Source, path: Path) -> bool:
    return source.key_of(path).lower().startswith(ARCHIVE + "/")


def _note(
    source: Source, path: Path, text: str, parse: Parser, pointer: Pointer | None, targets: dict[str, Path]
) -> Record:
    meta, body, problem = parse(text)
    pointer = pointer or Pointer("", "", "", 0)
    name, description = as_text(meta.get("name")), as_text(meta.get("description"))
    other_name = name if folded(name) != folded(path.stem) else ""
    updated = day(meta.get("updated"), meta.get("modified"), reading.modified(path))
    session = as_text(meta.get("originSessionId"))
    fields = {
        "description": description or pointer.hook,
        "type": as_text(meta.get("type")) or _type_of_section(pointer.section),
        "title": pointer.title or as_text(meta.get("title")) or other_name,
        "aliases": [*as_words(meta.get("aliases")), other_name, as_text(meta.get("title"))],
        "hook": pointer.hook,
        "tags": as_words(meta.get("tags")),
        "created": day(meta.get("created")) or updated,
        "updated": updated,
        "index_section": pointer.section,
        "index_order": pointer.order or None,
    }
    extras = without(meta, *fields, "name", "metadata")
    is_archived = _is_archived(source, path)
    draft = Draft(path.stem, body, fields, extras, retired="forgotten" if is_archived else "")
    # A note that has since been moved to the archive is still the same note.
    identity = source.key_of(path)
    if is_archived and folded(live := identity.partition("/")[2]) not in targets:
        identity = live
    content = [text, is_archived, pointer.title, pointer.hook]
    record = source.record(path, content, identity, note=draft, host_session=session, remark=problem)
    scope = as_text(meta.get("scope")).lower()
    if scope == "global":
        record.origin = EVERYWHERE
    elif scope == "repo" and record.origin.is_global:
        record.origin = NOWHERE
    return record


def _index_facts(source: Source, index: Path, section: str, lines: list[str]) -> Record:
    updated = day(reading.modified(index))
    fields = {
        "description": " · ".join(line.strip().lstrip("-*+> ") for line in lines[:5]),
        "type": _type_of_section(section),
        "title": section,
        "created": updated,
        "updated": updated,
    }
    draft = Draft(f"index {section or 'facts'}", "\n".join(lines), fields)
    return source.record(f"{INDEX_FILE}#{section or 'top'}", lines, note=draft)


def _type_of_section(section: str) -> str:
    word = section.lower()
    return word if word in ("user", "feedback", "project", "reference", "用户", "反馈", "项目", "参考") else ""
