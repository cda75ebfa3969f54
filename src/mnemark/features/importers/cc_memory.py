"""cc-memory: one SQLite file a project, in `.ccm/` or, before 2.13, `memory/`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mnemark.core.errors import Refused
from mnemark.core.paths import is_within
from mnemark.features.importers import cc_memory_tasks as tasks
from mnemark.features.importers import origins, reading
from mnemark.features.importers.model import NOWHERE, Draft, Origin, Reading, Record, Source, document
from mnemark.features.importers.reading import as_text, as_words, day, labelled, moment, without
from mnemark.features.importers.tables import Row, Tables, read_tables
from mnemark.journal.events import Event, EventData, Kind

NAME = "cc-memory"
_FILE = "memory.db"
_FOLDERS = (".ccm", "memory")
_COMPANIONS = (".plan_history", "PROGRESS.md")
_STRAY_DEPTH = 4
_EXPECTED = f"a project that holds .ccm/{_FILE} or memory/{_FILE}"
_TABLES = (
    *("projects", "memories", "sessions", "session_summaries", "topics", "observations"),
    *("plan_active", "progress", "directives", "plans"),
)
_COUNTERS = ("last_referenced_at", "recall_count", "updated_at", "content_hash")
_HARNESS_TAG = re.compile(r"&lt;(/?(?:[A-Za-z]{1,30}[-_:][\w:-]{1,60}|system)(?: [^&\n]{0,200})?)&gt;")


def discover(root: Path) -> list[Path]:
    return [root] if any((root / folder / _FILE).is_file() for folder in _FOLDERS) else []


def read(path: Path) -> Reading:
    found, seen = Reading(), _Seen()
    databases = [path] if path.is_file() else _databases(path)
    for database in databases:
        try:
            tables = read_tables(database, _TABLES)
            if not {"memories", "projects", "sessions"} <= tables.rows.keys():
                raise reading.not_a_store(database, NAME, _EXPECTED)
        except Refused as error:
            if len(databases) == 1:
                raise
            found.records.append(Source(database.parent).skip(database, str(error).rstrip(".")))
            continue
        found.records += seen.sift(_Store(database.resolve(), tables, seen.roots).read())
    if not databases:
        raise reading.not_a_store(path, NAME, _EXPECTED)
    return found


def _databases(folder: Path, depth: int = 0) -> list[Path]:
    """The store, then the strays that older versions left in subfolders."""
    if not depth and (folder / _FILE).is_file():
        return [folder / _FILE]
    found = [folder / name / _FILE for name in _FOLDERS if os.path.isfile(folder / name / _FILE)]
    if depth < _STRAY_DEPTH and os.access(folder, os.R_OK | os.X_OK):
        for inner in sorted(folder.iterdir()):
            is_foreign = inner.name.startswith(".") or inner.name in ("node_modules", "venv")
            if not is_foreign and not inner.is_symlink() and inner.is_dir():
                found += _databases(inner, depth + 1)
    return found


class _Seen:
    """An upgrade leaves the old store behind and `adopt-stray` copies rows, so later stores repeat the first."""

    def __init__(self) -> None:
        self.roots: list[str] = []
        self._marks: set[tuple[Origin, str]] = set()

    def sift(self, records: list[Record]) -> list[Record]:
        marks = set()
        for record in (record for record in records if not record.skipped):
            own = {(record.origin, mark) for mark in (record.identity, record.note and record.note.body) if mark}
            if own & self._marks:
                record.skipped = "the project's main store has it too"
            marks |= own
        self._marks |= marks
        self.roots += {record.origin.path for record in records if record.origin.path}
        return records


class _Store:
    def __init__(self, database: Path, tables: Tables, roots: list[str]) -> None:
        self.database, self.folder = database, database.parent
        self.tables = Tables({name: list(map(_unescaped, rows)) for name, rows in tables.rows.items()}, tables.others)
        self.projects = {row.get("id"): row for row in tables["projects"]}
        self.origins = {own: self._origin(row, roots) for own, row in self.projects.items()}
        self.sessions = {row.get("id"): row for row in self.tables["sessions"]}
        # Files name no project, so they go with the one that lives here, or else the one used last.
        latest = sorted(tables["projects"], key=lambda row: as_text(row.get("last_active")), reverse=True)
        own = [row for row in latest if row.get("path") == str(self.folder.parent)] + latest
        self.source = Source(self.folder, self.origins[own[0].get("id")] if own else NOWHERE)
        self.archives = {
            as_text(row.get("archive_path")).replace("\\", "/").rpartition("/")[2]: row
            for row in self.sessions.values()
        }
        self.archived_texts: dict[Any, str] = {}

    def read(self) -> list[Record]:
        # A database that was copied elsewhere has none of the tool's files around it.
        is_store = self.folder.name in _FOLDERS or any((self.folder / name).exists() for name in _COMPANIONS)
        files = reading.read_folder(self.source, self.folder, self._file) if is_store else []
        records = [*self._memories(), *self._history(), *self._tasks(), *files]
        for record in records if self.folder.name in _FOLDERS else ():
            record.anchor = self.folder.parent  # an upgrade turns memory/ into .ccm/
        return records + [self.source.skip(f"{table}/*", reading.WORKING_STATE) for table in self.tables.others]

    def _origin(self, project: Row, roots: list[str]) -> Origin:
        path = as_text(project.get("path"))
        if not os.path.isdir(path):
            here = origins.checkout_at(self.folder.parent)
            if here != NOWHERE and len(self.projects) == 1:
                return here  # the project was moved or renamed, and its store with it
            path = next((root for root in roots if path and is_within(path, root)), path)
        return Origin(path, "" if path else as_text(project.get("name")))

    def _row(self, table: str, row: Row, *times: str) -> tuple[Record, str]:
        """A record that has yet to be filled, and its time. Row ids start again in each store, so times count too."""
        project = self.projects.get(row.get("project_id"), {})
        key = f"{table}/{row.get('id', row.get('project_id'))}"
        born = row.get(times[0]) if "id" in row else project.get("created_at")
        record = self.source.record(key, without(row, *_COUNTERS), f"{key}@{as_text(born)}")
        record.origin = self.origins.get(row.get("project_id"), self.source.origin)
        session = row if table == "sessions" else self.sessions.get(row.get("session_id"), {})
        record.host_session = as_text(session.get("claude_session_id") or row.get("session_id"))
        record.thread = record.host_session or record.thread
        return record, moment(*map(row.get, times)) or reading.modified(self.database)

    def _memories(self) -> Iterator[Record]:
        rows = {row.get("id"): row for row in self.tables["memories"]}
        records = {}
        for own, row in rows.items():
            record, at = self._row("memories", row, "created_at")
            category = as_text(row.get("category"))
            fields = {
                "type": "project",
                "category": category,
                "importance": row.get("importance"),
                "tags": list(dict.fromkeys([*as_words(row.get("tags")), *filter(None, [category])])),
                "topic": as_text(row.get("topic")),
                "created": day(row.get("created_at"), at),
                "updated": day(row.get("updated_at"), row.get("created_at"), at),
            }
            used = (
                "category",
                "project_id",
                "session_id",
                "content",
                "content_hash",
                "is_active",
                "created_at",
                "updated_at",
            )
            record.note = Draft("", as_text(row.get("content")), fields, without(row, *fields, *used), "agent")
            record.note.retired = "" if _is_active(row) else "forgotten"
            records[own] = record
        for row in rows.values():
            other = rows.get(row.get("supersedes_id"))
            if other and other is not row and not (_is_active(row) and _is_active(other)):
                winner, loser = (records[side.get("id")] for side in _winner_and_loser(row, other))
                if winner.note and winner.note.superseded_by != loser.identity:
                    winner.note.supersede(winner.identity, loser)
        yield from records.values()

    def _history(self) -> Iterator[Record]:
        documents = (
            ("sessions", "Compaction", ("compacted_at",)),
            ("session_summaries", "Session summary", ("created_at",)),
            ("topics", "Topic", ("name", "updated_at")),
            ("plans", "Queued plan", ("created_at", "updated_at")),
            ("projects", "Project", ("created_at",)),
        )
        for table, title, times in documents:
            for row in self.tables[table]:
                record, at = self._row(table, {**row, "project_id": row.get("project_id", row.get("id"))}, *times)
                left_out = ["id", "project_id", "session_id", "last_active", "obs_watermark", "updated_at"]
                archived = self.archived_texts.get(row.get("id"), "") if table == "sessions" else ""
                if as_text(row.get("brief_summary")) in archived:
                    left_out.append("brief_summary")
                record.content = labelled(row, *left_out)
                record.events = [document(title, record.content, at)]
                yield record
        for row in self.tables["observations"]:
            record, at = self._row("observations", row, "timestamp")
            data = EventData(tool=as_text(row.get("tool_name")), input=as_text(row.get("tool_input")), ok=True)
            record.events = [Event(Kind.TOOL, as_text(row.get("tool_output")), data, at=at)]
            record.skipped = "it is marked private" if reading.is_true(row.get("is_private")) else ""
            yield record

    def _tasks(self) -> Iterator[Record]:
        plans = {row.get("project_id"): row for row in self.tables["plan_active"]}
        for table in ("plan_active", "directives", "progress"):
            for row in self.tables[table]:
                times = ("first_seen_at", "created_at") if table == "directives" else ("updated_at", "created_at")
                record, at = self._row(table, row, *times)
                record.thread, record.is_task = f"task of {row.get('project_id')}", True
                if table == "plan_active":
                    tasks.fill_plan(record, row, at)
                elif table == "directives":
                    tasks.fill_directive(record, row, at)
                else:
                    root = as_text(self.projects.get(row.get("project_id"), {}).get("path"))
                    tasks.fill_progress(record, row, at, plans.get(row.get("project_id"), {}), root)
                yield record

    def _file(self, path: Path) -> Iterator[Record]:
        source, key = self.source, self.source.key_of(path)
        if key.startswith("sessions/") and reading.is_markdown(path):
            session, text = self.archives.get(path.name, {}), _unescaped(reading.text_in(path))
            self.archived_texts[session.get("id")] = text
            at = moment(session.get("compacted_at")) or reading.modified(path)
            record = source.document(path, "Session archive", text, at)
            record.origin = self.origins.get(session.get("project_id"), source.origin)
            record.host_session = as_text(session.get("claude_session_id"))
            record.thread = record.host_session or record.thread
            yield record
        elif key.startswith(".plan_history/"):
            plan = _unescaped(reading.object_in(path))
            at = moment(plan.get("archived_at")) or reading.modified(path)
            yield source.document(path, "Earlier plan", tasks.plan_text(plan), at)
        elif key == ".plan_raw.md":
            text = _unescaped(reading.text_in(path))
            if any(as_text(row.get("raw")) == text.strip() for row in self.tables["plan_active"]):
                yield source.skip(path, reading.GENERATED)
            else:
                yield source.document(path, "Plan, not yet refined", text, reading.modified(path))
        elif key in ("MEMORY.md", "PROGRESS.md", "PLAN.md"):
            yield source.skip(path, reading.GENERATED)
        elif not key.startswith(self.database.name):
            yield source.skip(path, reading.WORKING_STATE if key[0] in "._" else reading.UNKNOWN_FILE)


def _is_active(row: Row) -> bool:
    return row.get("is_active") is None or reading.is_true(row["is_active"])


def _winner_and_loser(row: Row, other: Row) -> tuple[Row, Row]:
    """`row.supersedes_id` is `other`. Saving links the new row to the old; archiving links loser to survivor."""
    if _is_active(row) != _is_active(other):
        row_wins = _is_active(row)
    elif int(other["id"]) > int(row["id"]):
        row_wins = False  # saving cannot name a row that does not exist yet
    else:
        outlived = as_text(row.get("updated_at")) >= as_text(other.get("updated_at"))
        row_wins = outlived or "supersedes" in as_words(row.get("tags"))
    return (row, other) if row_wins else (other, row)


def _unescaped(value: Any) -> Any:
    """The tool escapes harness tags as it stores them; mnemark keeps text as it was, and escapes what it sends."""
    if isinstance(value, dict):
        return {key: _unescaped(item) if isinstance(item, str) else item for key, item in value.items()}
    return _HARNESS_TAG.sub(r"<\1>", value) if "&lt;" in value else value
