"""basic-memory: Markdown in nested folders. A note holds many facts, so its body is kept whole."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from mnemark.core.errors import Refused
from mnemark.features.importers import reading
from mnemark.features.importers.model import NOWHERE, Draft, Origin, Reading, Record, Source
from mnemark.features.importers.reading import as_mapping, as_text, as_words, day, without

NAME = "basic-memory"
_CONFIG = "config.json"
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]{0,80})")
_ITEM = re.compile(r"(?m)^[ \t]{0,40}[-*+] (?:\[(?![ xX-]\])[^\[\]\n]{1,80}\] )?(.+)")


def discover(root: Path) -> list[Path]:
    default = Path(os.environ.get("BASIC_MEMORY_HOME") or Path.home() / "basic-memory").expanduser()
    try:
        listed = list(_projects(_config_folder() / _CONFIG).values())
    except (OSError, Refused):
        listed = []
    return [folder for folder in dict.fromkeys((*listed, default)) if folder and folder.is_dir()]


def read(path: Path) -> Reading:
    config = path if path.is_file() else path / _CONFIG
    if config.name == _CONFIG and config.is_file() and (projects := _listed(config)):
        found = Reading()
        for name, folder in projects.items():
            if folder and folder.is_dir():
                # The default project is called `main`, which is the name of no repository.
                found.records += _read_project(
                    Source(folder.resolve(), NOWHERE if name == "main" else Origin(name=name))
                )
            else:
                found.records.append(Source(config.parent).skip(f"projects/{name}", "it has no files on this machine"))
        return found
    if not path.is_dir() or not any(reading.is_markdown(file) for file in path.rglob("*")):
        raise reading.not_a_store(path, "basic-memory", f"a project's folder of notes, or the tool's {_CONFIG}")
    return Reading(_read_project(Source(path)))


def _config_folder() -> Path:
    if chosen := os.environ.get("BASIC_MEMORY_CONFIG_DIR"):
        return Path(chosen).expanduser()
    shared = os.environ.get("XDG_CONFIG_HOME")
    return Path(shared, "basic-memory") if shared else Path.home() / ".basic-memory"


def _listed(config: Path) -> dict[str, Path | None]:
    try:
        return _projects(config)
    except Refused:
        return {}  # some other config.json


def _projects(config: Path) -> dict[str, Path | None]:
    projects: dict[str, Path | None] = {}
    for name, entry in as_mapping(reading.object_in(config).get("projects")).items():
        written = as_text(entry.get("path") if isinstance(entry, dict) else entry)
        projects[name] = config.parent / os.path.expanduser(written) if written else None
    return projects


def _read_project(source: Source) -> list[Record]:
    def read_file(path: Path) -> Iterator[Record]:
        yield _note(source, path) if reading.is_markdown(path) else source.skip(path, "it is not Markdown")

    records = reading.read_folder(source, source.store, read_file)
    seen = set()
    for record in records:
        if record.identity in seen:  # a copied file keeps its permalink
            record.identity = record.key
        seen.add(record.identity)
    return records


def _note(source: Source, path: Path) -> Record:
    text = reading.text_in(path)
    meta, body, problem = reading.frontmatter(text)
    key = source.key_of(path.with_suffix(""))
    title, permalink = as_text(meta.get("title")) or path.stem, as_text(meta.get("permalink"))
    items = _ITEM.findall(body)
    tags = [tag.lstrip("#") for tag in as_words(meta.get("tags"))]
    prose = (line for _, _, part in reading.headings(body) for line in part.split("\n") if line.strip())
    first = next(prose, "")
    updated = day(meta.get("modified"), meta.get("updated"), reading.modified(path))
    fields = {
        "description": as_text(meta.get("description")) or (item[1] if (item := _ITEM.match(first)) else first),
        "type": as_text(meta.get("type")),
        "title": title,
        "aliases": [*as_words(meta.get("aliases")), permalink or key.lower().replace(" ", "-")],
        "permalink": permalink,
        "tags": list(dict.fromkeys([*tags, *(tag for item in items for tag in _TAG.findall(item))])),
        "topic": as_text(meta.get("topic")) or key.rpartition("/")[0],
        "created": day(meta.get("created")) or updated,
        "updated": updated,
    }
    draft = Draft(path.stem, body, fields, without(meta, *fields, "metadata"))
    return source.record(path, text, permalink, note=draft, remark=problem)
