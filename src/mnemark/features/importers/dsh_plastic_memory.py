"""dsh-plastic-memory: a layer of notes for each workspace, with archives, earlier versions and pending decisions."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mnemark.core.errors import Refused
from mnemark.features.importers import reading
from mnemark.features.importers.model import EVERYWHERE, NOWHERE, Draft, Origin, Reading, Record, Source
from mnemark.features.importers.reading import as_list, as_mapping, as_text, as_words, day, is_true, moment, without
from mnemark.hosts import dsh
from mnemark.notes.model import INDEX_FILE

NAME = "dsh-plastic-memory"
_MARKER = ".workspace"
_LAYER = re.compile(r"(.*)-[0-9a-f]{8}")
_AUTHORITY = {"user-explicit": "user", "environment-observed": "tool"}
_RETIRED = {"superseded": "superseded", "deleted": "forgotten"}


def discover(root: Path) -> list[Path]:
    memories = Path(dsh.config_folder(), "memories")
    return [memories] if any(memories.glob("*/*.md")) else []


def read(path: Path) -> Reading:
    for root in (path, path / "memories") if path.is_dir() else ():
        if root.is_dir() and any(map(_is_layer, root.iterdir())):
            return Reading(_Store(root.resolve()).read())
    if _is_layer(path):
        return Reading(_Store(path.parent).read(only=path))
    raise reading.not_a_store(path, NAME, "~/.dsh/memories, or one layer's folder in it")


def _is_layer(path: Path) -> bool:
    return path.is_dir() and (path.name == "global" or (path / _MARKER).is_file() or bool(_LAYER.fullmatch(path.name)))


def _origin_of(layer: Path) -> Origin:
    if layer.name == "global":
        return EVERYWHERE
    with suppress(OSError, Refused):
        if path := reading.text_in(layer / _MARKER).strip():
            return Origin(path=path)
    return Origin(name=match[1] if (match := _LAYER.fullmatch(layer.name)) else layer.name)


class _Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.source = Source(root)
        self.origins: dict[str, Origin] = {}
        self.memories: dict[str, Record] = {}  # by id, without earlier versions
        self.bodies: set[tuple[str, str]] = set()
        self.state_files: list[Path] = []

    def read(self, only: Path | None = None) -> list[Record]:
        records = reading.read_folder(self.source, only or self.root, self._file)
        if only and (self.root / ".state").is_dir():
            records += reading.read_folder(self.source, self.root / ".state", self._file)
        # Live files first, so that of two with one id it is the live one that others refer to.
        for record in sorted(records, key=lambda record: bool(record.note and record.note.retired)):
            self._register(record)
        for record in list(self.memories.values()):
            self._link(record)
        for path in self.state_files:
            found = reading.read_file(self.source, path, self._state_file)
            records += [record for record in found if not only or record.origin == self.origins.get(only.name)]
        for record in records:
            if draft := record.note:
                marks = (draft.retired, draft.conflicts_with, draft.fields.get("global_candidate"))
                record.content = [record.content, *marks]
        return records

    def _file(self, path: Path) -> Iterator[Record]:
        top, *inner = path.relative_to(self.root).parts
        if top == ".state" and path.suffix == ".json" and inner[0] in ("pending", "snapshots", "recall-stats.json"):
            self.state_files.append(path)
        elif top == ".state" or inner == [_MARKER]:
            yield self.source.skip(path, reading.WORKING_STATE)
        elif not inner or not reading.is_markdown(path):
            yield self.source.skip(path, reading.UNKNOWN_FILE)
        elif inner[0].lower() == INDEX_FILE.lower():
            yield self.source.skip(path, reading.GENERATED)
        else:
            if top not in self.origins:
                self.origins[top] = _origin_of(self.root / top)
            yield _layer_file(Source(self.root, self.origins[top]), path, inner[0])

    def _register(self, record: Record) -> None:
        if record.note is None:
            return
        own = as_text(record.note.extras.get("id"))
        self.bodies.add((own, record.note.body.strip()))
        if own and not record.note.superseded_by and own not in self.memories:
            record.identity = own
            self.memories[own] = record

    def _link(self, record: Record) -> None:
        draft = record.note
        if draft is None or draft.fields["unapproved"]:
            return  # what nobody has approved retires nothing
        for loser in filter(None, map(self.memories.get, as_words(draft.extras.get("supersedes")))):
            # A memory that is active although its successor is not, was restored.
            if loser is not record and loser.note and (loser.note.retired or not draft.retired):
                draft.supersede(record.identity, loser)

    def _state_file(self, path: Path) -> Iterator[Record]:
        data = reading.object_in(path)
        if path.parent.name == "pending":
            yield self._pending(path, data)
        elif path.parent.name == "snapshots":
            yield from self._snapshot(path, data)
        else:
            for own, counts in data.items():
                if (record := self.memories.get(own)) and record.note:
                    record.note.extras |= as_mapping(counts)
            yield self.source.skip(path, "it holds only counters, which are kept in each note")

    def _pending(self, path: Path, data: dict[str, Any]) -> Record:
        concerned = list(filter(None, map(self.memories.get, dict.fromkeys(as_words(data.get("memoryIds"))))))
        live = [(record.note, record.identity) for record in concerned if record.note and not record.note.retired]
        kind = as_text(data.get("kind"))
        if kind == "conflict" and live and not data.get("settled"):
            *older, (newest, _) = sorted(live, key=lambda pair: _standing(pair[0]))
            newest.conflicts_with += [identity for _, identity in older]
        elif kind == "promote-candidate" and not data.get("settled"):
            for draft, _ in live:
                draft.fields["global_candidate"] = True
        origins = [record.origin for record in concerned]
        origins += [Origin(path=folder) for folder in as_words(data.get("workspaces"))]
        source = Source(self.root, next((origin for origin in origins if not origin.is_global), NOWHERE))
        title = f"{'Settled' if data.get('settled') else 'Pending'} {kind or 'decision'}"
        at = moment(data.get("firstSeenAt")) or reading.modified(path)
        return source.document(path, title, reading.labelled(data), at)

    def _snapshot(self, path: Path, data: dict[str, Any]) -> Iterator[Record]:
        """The tool empties its archive after 14 days, so a snapshot may hold the last copy of a memory."""
        saved = data.get("data")
        memories = list(saved.values()) if isinstance(saved, dict) else as_list(saved)
        if not memories:
            yield self.source.skip(path, "it is empty")
        for number, memory in enumerate(map(as_mapping, memories), 1):
            own, body = as_text(memory.get("id")), as_text(memory.get("content"))
            key, current = f"{self.source.key_of(path)}#{own or number}", self.memories.get(own)
            if (own, body) in self.bodies:
                yield self.source.skip(key, "it is a copy of a memory that is imported")
                continue
            self.bodies.add((own, body))
            draft = _draft(without(memory, "content"), body, own, reading.modified(path))
            draft.retired, draft.superseded_by = ("superseded", own) if current else ("forgotten", "")
            draft.fields["retired_reason"] = as_text(data.get("description") or data.get("operation"))
            origin = EVERYWHERE if memory.get("scope") == "global" else Origin(as_text(memory.get("workspacePath")))
            yield Source(self.root, current.origin if current else origin).record(key, memory, note=draft)


def _standing(draft: Draft) -> tuple[str, bool]:
    """The side that sorts last stays in the brief: the newer, and at a tie the user's own."""
    return moment(draft.extras.get("updatedAt"), draft.fields["updated"]), draft.said_by == "user"


def _layer_file(source: Source, path: Path, part: str) -> Record:
    text, changed = reading.text_in(path), reading.modified(path)
    if part == "_index":
        return source.document(path, f"Topic page {path.stem}", text, changed)
    meta, body, problem = reading.frontmatter(text)
    draft = _draft(meta, body, path.stem, changed)
    if part == ".history":
        draft.retired, draft.superseded_by = "superseded", as_text(meta.get("versionOf")) or path.parent.name
        draft.name += " " + day(meta.get("versionEndedAt"), changed)
        draft.fields["retired_reason"] = as_text(meta.get("versionReason"))
        draft.fields["retired_at"] = moment(meta.get("versionEndedAt"))
    elif part == ".archive":
        draft.retired = draft.retired or "forgotten"
    if problem:  # the tool did not load it either
        draft.fields["unapproved"] = True
        problem += "; it waits for approval in `mnemark review`"
    session = as_text(as_mapping(meta.get("source")).get("sessionId"))
    return source.record(path, text, note=draft, host_session=session, remark=problem)


def _draft(meta: dict[str, Any], body: str, fallback_name: str, changed: str) -> Draft:
    name, recall = as_text(meta.get("name")), as_text(meta.get("recall"))
    delegation, status = as_mapping(meta.get("delegation")), as_text(meta.get("status")).lower()
    is_reviewed = as_text(delegation.get("reviewed")).lower() not in ("", "false", "no", "null", "~")
    fields = {
        "description": as_text(meta.get("summary")),
        "type": as_text(meta.get("type")),
        "title": name,
        "tags": as_words(meta.get("tags")),
        "created": day(meta.get("createdAt"), changed),
        "updated": day(meta.get("updatedAt"), changed),
        "global_candidate": is_true(meta.get("globalCandidate")),
        "unapproved": bool(delegation) and not is_reviewed,
        "importance": 5 if recall == "core" else None,
        "inject": "never" if recall == "unlisted" else "",
        "retired_at": moment(meta.get("deletedAt")),
    }
    if status == "expired" and not moment(meta.get("validTo")):
        fields["validTo"] = moment(meta.get("updatedAt"), changed)
    mode = as_text(as_mapping(meta.get("source")).get("sourceMode")).lower()
    extras = without(meta, "name", "summary", "type", "tags", "globalCandidate", "digest", "metadata")
    said_by = _AUTHORITY.get(mode, "agent" if mode else "")
    return Draft(name or fallback_name, body, fields, extras, said_by, _RETIRED.get(status, ""))
