"""dsh-smart-compact: each session's working notes. They become that session's checkpoints."""

import re
from collections.abc import Iterator
from pathlib import Path

from mnemark.features.importers import reading
from mnemark.features.importers.model import Reading, Record, Source
from mnemark.hosts import dsh
from mnemark.journal.events import Event, EventData, Kind

NAME = "dsh-smart-compact"
_FOLDERS = (NAME, "dsh-auto-compact")
_NOTES = "notes.md"
_SEGMENT = re.compile(r"(?m)^## notes (\d{1,9}) — (\d{4}-\d\d-\d\dT\S{1,30})(?:[ \t]+(.*))?$")


def discover(root: Path) -> list[Path]:
    return [store for name in _FOLDERS if any((store := Path(dsh.config_folder(), name)).glob(f"notes/*/{_NOTES}"))]


def read(path: Path) -> Reading:
    found = Reading()
    for store in _stores(path):
        found.records += _read_store(Source(store.resolve()))
    return found


def _stores(path: Path) -> list[Path]:
    folder = path.parent if path.is_file() and path.name.lower() == _NOTES else path
    if stores := [folder / name for name in _FOLDERS if (folder / name).is_dir()]:
        return stores
    patterns = (_NOTES, f"*/{_NOTES}", f"notes/*/{_NOTES}", "engine-state.json")
    if folder.is_dir() and any(any(folder.glob(pattern)) for pattern in patterns):
        return [folder]
    raise reading.not_a_store(path, NAME, f"~/.dsh/{NAME}, its notes folder, or one session's folder in that")


def _read_store(source: Source) -> list[Record]:
    def read_file(path: Path) -> Iterator[Record]:
        if path.name.lower() == _NOTES:
            yield from _segments(source, path)
        else:
            yield source.skip(path, reading.WORKING_STATE if path.suffix == ".json" else reading.UNKNOWN_FILE)

    return reading.read_folder(source, source.store, read_file)


def _segments(source: Source, path: Path) -> Iterator[Record]:
    before, *parts = _SEGMENT.split(reading.text_in(path))
    segments = [parts[start : start + 4] for start in range(0, len(parts), 4)]
    if before.strip() or not segments:
        segments.insert(0, ["0", segments[0][1] if segments else "", "", before])
    session = path.parent.name
    for number, written, heading, text in segments:
        key, title = f"{source.key_of(path)}#{number}", (heading or "").strip()
        replace = title == "(full replace)"
        data = EventData(title="" if replace or title == "(untitled)" else title, replace=replace)
        if not text.strip() and not data.title:
            yield source.skip(key, "it is empty")
            continue
        event = Event(Kind.CHECKPOINT, text.strip(), data, at=reading.moment(written) or reading.modified(path))
        identity = f"{session}#{number}@{written}"
        yield source.record(
            key, [title, text.strip()], identity, events=[event], is_task=True, host=dsh.HOST, host_session=session
        )
