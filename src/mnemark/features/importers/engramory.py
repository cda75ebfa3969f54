"""Engramory: flat notes, an index that alone holds titles and hooks, and an archive."""

import re
from pathlib import Path
from typing import Any

from mnemark.core.errors import Refused
from mnemark.features.importers import origins, reading
from mnemark.features.importers.model import EVERYWHERE, Reading, Source
from mnemark.features.importers.note_folder import read_notes
from mnemark.hosts import dsh
from mnemark.notes.frontmatter import key_meant
from mnemark.notes.model import INDEX_FILE

NAME = "engramory"
_FOLDER = ".engramory-memory"
_LINE = re.compile(r"[ \t]*+([\w-]{1,80}+)[ \t]*+:(.*)")


def discover(root: Path) -> list[Path]:
    # A store in Claude Code's own folder is found as that. `memory/` may be cc-memory's.
    former = [] if (root / "memory/memory.db").exists() else [root / "memory"]
    return [store for store in (root / _FOLDER, *former, *_global_stores()) if (store / INDEX_FILE).is_file()]


def read(path: Path) -> Reading:
    store = _store(path)
    is_global = store in [place.resolve() for place in _global_stores()]
    found = Reading(read_notes(Source(store, EVERYWHERE if is_global else origins.of_notes_folder(store)), _parse))
    if (articles := store.parent / "knowledge").is_dir():
        found.advice.append(f"{articles} is outside the store. `mnemark attach {articles}` makes it searchable.")
    return found


def _global_stores() -> list[Path]:
    home = Path(dsh.config_folder())
    try:
        settings = reading.object_in(home / f"{_FOLDER}.json")
    except (OSError, Refused):
        settings = {}
    # The key that relocates the store is undocumented, so any value that names a store counts.
    named = [home / Path(value).expanduser() for value in settings.values() if isinstance(value, str) and value]
    return [home / _FOLDER, *(place for place in named if reading.child(place, INDEX_FILE))]


def _store(path: Path) -> Path:
    folder = path.parent if path.is_file() and path.name.lower() == INDEX_FILE.lower() else path
    if (folder / _FOLDER).is_dir():
        return (folder / _FOLDER).resolve()
    for place in (folder, folder / "memory"):
        if (place.name == _FOLDER or reading.child(place, INDEX_FILE)) and not (place / "memory.db").exists():
            return place.resolve()
    if folder.is_dir() and not (folder / ".git").exists() and any(map(_is_note, folder.glob("*.md"))):
        return folder
    raise reading.not_a_store(path, "Engramory", f"a {_FOLDER} folder, or the project that holds one")


def _is_note(path: Path) -> bool:
    try:
        return {"name", "type"} <= _parse(reading.text_in(path))[0].keys()
    except (OSError, Refused):
        return False


def _parse(text: str) -> tuple[dict[str, Any], str, str]:
    """Each line is `key: value`, whatever its indentation. A header that is anything more is another tool's YAML."""
    first, _, rest = text.lstrip().partition("\n")
    fence = re.search(r"(?m)^---[ \t]*$", rest)
    if first.rstrip() != "---" or not fence:
        return reading.frontmatter(text)
    fields = {}
    for line in filter(str.strip, rest[: fence.start()].split("\n")):
        match = _LINE.fullmatch(line)
        if not match or (value := match[2].strip()) in (">", ">-", "|", "|-") or value[:1] + value[-1:] == "{}":
            return reading.frontmatter(text)
        if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
            value = re.sub(r"""\\(["'\\])""", r"\1", value[1:-1])
        fields[key_meant(match[1])] = value
    return fields, rest[fence.end() + 1 :], ""
