"""claude-mem: a model-written activity log. It becomes history, since as notes it would flood the index."""

import os
from pathlib import Path
from typing import Any

from mnemark.core.errors import Refused
from mnemark.features.importers import reading
from mnemark.features.importers.model import Draft, Origin, Reading, Record, Source, document
from mnemark.features.importers.reading import as_text, as_words, labelled, moment, without
from mnemark.features.importers.tables import Row, read_tables
from mnemark.journal.events import Event, Kind

NAME = "claude-mem"
_FILE = "claude-mem.db"
_VARIABLE = "CLAUDE_MEM_DATA_DIR"
_TABLES = ("sdk_sessions", "user_prompts", "observations", "session_summaries")
_BOOKKEEPING = (
    *("id", "project", "merged_into_project", "memory_session_id", "session_db_id", "prompt_number", "prompt_counter"),
    *("created_at", "created_at_epoch", "started_at_epoch", "completed_at_epoch", "worker_port", "content_hash"),
    *("discovery_tokens", "relevance_count", "synced_at", "sync_rev", "origin_device_id", "origin_local_id"),
)


def discover(root: Path) -> list[Path]:
    default = Path.home() / ".claude-mem"
    try:
        settings = reading.object_in(default / "settings.json")
    except (OSError, Refused):
        settings = {}
    chosen = os.environ.get(_VARIABLE) or as_text((reading.as_mapping(settings.get("env")) | settings).get(_VARIABLE))
    database = Path(os.path.expanduser(chosen or default), _FILE)
    return [database] if database.is_file() else []


def read(path: Path) -> Reading:
    database = path if path.is_file() else path / _FILE
    tables = read_tables(database, _TABLES) if database.is_file() else None
    if tables is None or not {"observations", "sdk_sessions"} <= tables.rows.keys():
        raise reading.not_a_store(path, NAME, f"~/.claude-mem, or the {_FILE} in it")
    source, sessions = Source(database), _Sessions(tables["sdk_sessions"], tables["observations"])
    prompted = {(sessions.of(row).get("id"), as_text(row.get("prompt_text"))) for row in tables["user_prompts"]}
    records = []
    for table in _TABLES:
        for number, row in enumerate(tables[table], 1):
            session = row if table == "sdk_sessions" else sessions.of(row)
            times = (row.get(column) for column in ("created_at", "created_at_epoch", "started_at", "started_at_epoch"))
            at, key = moment(*times), f"{table}/{row.get('id', number)}"
            record = source.record(key, without(row, *_BOOKKEEPING), f"{key}@{at}")
            record.origin = Origin(name=sessions.project_of(row) or sessions.project_of(session))
            record.host_session = as_text(session.get("content_session_id") or row.get("content_session_id"))
            record.thread = record.host_session or as_text(row.get("memory_session_id"))
            _fill(record, table, row, at or reading.modified(database), prompted)
            records.append(record)
    records.sort(key=lambda record: record.events[0].at if record.events else "")
    return Reading(records + [source.skip(f"{table}/*", reading.WORKING_STATE) for table in tables.others])


class _Sessions:
    """Rows name their session by any of three ids."""

    def __init__(self, rows: list[Row], observations: list[Row]) -> None:
        columns = {"session_db_id": "id", "memory_session_id": "memory_session_id"}
        columns["content_session_id"] = "content_session_id"
        self._by = {ours: {row[own]: row for row in rows if row.get(own)} for ours, own in columns.items()}
        # Sessions have no column that says their worktree was merged; their observations do.
        self._merged = {
            (row.get("memory_session_id"), row.get("project")): row["merged_into_project"]
            for row in observations
            if row.get("merged_into_project")
        }

    def of(self, row: Row) -> Row:
        return next((known[row[column]] for column, known in self._by.items() if row.get(column) in known), {})

    def project_of(self, row: Row) -> str:
        merged = self._merged.get((row.get("memory_session_id"), row.get("project")))
        return as_text(row.get("merged_into_project") or merged or row.get("project"))


def _fill(record: Record, table: str, row: Row, at: str, prompted: set[tuple[Any, str]]) -> None:
    if table == "user_prompts":
        said = as_text(row.get("prompt_text"))
        record.events = [Event(Kind.USER, said, at=at)] if said else []
    elif table == "sdk_sessions":
        title = as_text(row.get("custom_title")) or "Session"
        record.events = [document(title, labelled(row, *_BOOKKEEPING, "custom_title", "user_prompt"), at)]
        if (said := as_text(row.get("user_prompt"))) and (row.get("id"), said) not in prompted:
            record.events.append(Event(Kind.USER, said, at=at))
    elif table == "session_summaries":
        text = labelled(row, *_BOOKKEEPING)
        record.events = [document("Session summary", text, at)] if text else []
    else:
        _fill_observation(record, row, at)
    if not record.events and not record.note:
        record.skipped = "it is empty"


def _fill_observation(record: Record, row: Row, at: str) -> None:
    prose = ("subtitle", "narrative", "text")
    title, kind = as_text(row.get("title")), as_text(row.get("type"))
    parts = [*(as_text(row.get(column)) for column in prose), labelled(row, *_BOOKKEEPING, *prose, "title", "type")]
    text = "\n".join(filter(None, parts))
    if kind.lower() == "sensitive":
        # History has no way to hold something back from a model; a note has.
        fields = {"title": title, "description": title, "private": True, "tags": as_words(row.get("concepts"))}
        fields |= {"type": kind, "created": at[:10], "updated": at[:10]}
        record.note = Draft(title or "sensitive", text, fields, said_by="agent")
    elif title or text:
        record.events = [document(": ".join(filter(None, (kind, title))), text, at)]
