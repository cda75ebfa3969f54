"""A project's journal as JSON Lines, and back."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from mnemark.core import clock
from mnemark.journal.cleaning import clean_value
from mnemark.journal.events import SPOKEN, Event, EventData, Kind
from mnemark.journal.storage import Journal, Session
from mnemark.journal.transcripts import Transcript
from mnemark.session.workspace import Workspace
from mnemark.task.fold import fold
from mnemark.task.model import Task

JOURNAL_FILE = "journal.jsonl"
Record = dict[str, Any]

_SHAPES: dict[str, dict[str, type]] = {
    "session": {"session": str, "host": str, "root": str, "branch": str, "head": str, "window": int},
    "event": {"session": str, "position": int, "key": str, "kind": str, "at": str, "text": str, "data": dict},
    "usage": {"session": str, "position": int, "at": str, "tokens": int},
    "delivery": {"session": str, "kind": str, "at": str, "text": str, "facts": dict},
    "transcript": {"session": str, "host": str, "path": str, "cursor": dict, "read_at": str},
}
_NEEDED = {
    Kind.COMMAND: {"command", "ok"},
    Kind.EDIT: {"path", "ok"},
    Kind.TOOL: {"tool", "input", "ok"},
    Kind.TODOS: {"steps"},
    Kind.TODO: {"id"},
    Kind.PLAN: {"goal", "criteria", "steps", "closed"},
    Kind.RULE: {"action", "by"},
    Kind.ADOPTED: {"session", "position"},
    Kind.CARRIED: {"task"},
}
_BATCH = 2000


def exported_sessions(journal: Journal) -> list[Session]:
    """Oldest first, without those of a folder that has since been excluded."""
    sessions = sorted(journal.sessions(), key=lambda session: session.number)
    return [session for session in sessions if not (session.root and journal.store.config.excludes(session.root))]


def records_of(journal: Journal, sessions: list[Session]) -> Iterator[Record]:
    wanted = {session.id for session in sessions}

    def record(shape: str, *values: object) -> Record:
        return {"record": shape, **dict(zip(_SHAPES[shape], values, strict=True))}

    for s in sessions:
        yield record("session", s.id, s.host, s.root, s.branch, s.head, s.window)
    for e in journal.history.as_stored():
        if e.session in wanted:
            yield record("event", e.session, e.position, e.key, str(e.kind), e.at, e.text, vars(e.data))
    for session in sessions:
        yield from (record("usage", session.id, *row) for row in journal.usage(session))
    yield from (record("delivery", *row) for row in journal.copying.deliveries() if row[0] in wanted)
    for t in journal.transcripts.all():
        if t.session in wanted:
            yield record("transcript", t.session, t.host, t.path, t.cursor, t.read_at)


def _event(record: Record) -> Event:
    return Event(Kind(record["kind"]), record["text"], EventData(**record["data"]), record["key"], record["at"])


class JournalImport:
    """Adds the records that a journal lacks. With no `workspace` the journal is taken to be empty."""

    def __init__(self, workspace: Workspace | None, dry_run: bool, skip: Callable[[int, str], None]) -> None:
        self.counts: Counter[tuple[str, bool]] = Counter()  # by shape, and whether it was new
        self._workspace, self._dry_run, self._skip = workspace, dry_run, skip
        self._described: dict[str, Record] = {}
        self._deliveries_seen: Counter[tuple[str, str, str]] = Counter()

    def read(self, lines: Iterable[bytes]) -> None:
        numbered = enumerate(lines, 1)
        while batch := list(islice(numbered, _BATCH)):
            if self._workspace and not self._dry_run:
                with self._workspace.journal.transaction():
                    self._take(batch)
            else:
                self._take(batch)

    def _take(self, batch: list[tuple[int, bytes]]) -> None:
        for number, line in batch:
            if not line.strip():
                continue
            try:
                record = self._checked(line)
                if why := self._why_not(record):
                    self._skip(number, why)
                    continue
                is_new = not (self._workspace and self._is_there(self._workspace, record))
                if is_new and self._workspace and not self._dry_run:
                    self._store(self._workspace, record)
            except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError):
                self._skip(number, "it is not a record of the documented form")
                continue
            self.counts[record["record"], is_new] += 1

    def _checked(self, line: bytes) -> Record:
        record: Record = json.loads(line)
        if not all(type(record[key]) is expected for key, expected in _SHAPES[record["record"]].items()):
            raise TypeError
        clock.seconds_of(record.get("at", clock.stamp()))
        if record["record"] == "session":
            self._described[record["session"]] = record
        elif record["record"] == "event" and record["kind"] not in SPOKEN:
            # Once stored, an event that cannot be folded or shown would spoil its whole session.
            event = _event(record)
            if not vars(event.data).keys() >= _NEEDED.get(event.kind, set()):
                raise KeyError
            fold(Task(), [event]).as_dict()
            _ = event.readable
        return record

    def _why_not(self, record: Record) -> str:
        root = self._described[record["session"]]["root"]
        if self._workspace and self._workspace.journal.purged.covers("session", record["session"]):
            return "its session was purged"
        shown = record["facts"].get("notes", ()) if record["record"] == "delivery" else ()
        if self._workspace and any(self._workspace.journal.purged.covers("note", str(n.get("id"))) for n in shown):
            return "it quotes a note that was purged"
        return (
            "memory is off for its folder" if self._workspace and root and self._workspace.config.excludes(root) else ""
        )

    def _is_there(self, workspace: Workspace, record: Record) -> bool:
        journal, session = workspace.journal, record["session"]
        match record["record"]:
            case "session":
                return journal.session(session) is not None
            case "event":
                return journal.history.has_key(session, record["key"])
            case "usage":
                return journal.copying.has_usage(session, record["position"])
            case "transcript":
                return journal.transcripts.get(record["path"]) is not None
        moment = (record["session"], record["kind"], record["at"])  # deliveries have no key, and can share a second
        self._deliveries_seen[moment] += 1
        return journal.copying.count_deliveries(*moment) >= self._deliveries_seen[moment]

    def _store(self, workspace: Workspace, record: Record) -> None:
        journal, described = workspace.journal, self._described[record["session"]]
        session = journal.ensure_session(record["session"], described["host"], described["root"])
        if record["record"] == "session":
            journal.describe_session(session, **{key: record[key] for key in ("branch", "head", "window")})
            if record["root"]:
                workspace.projects.bind_session(session.id, workspace.project, record["root"])
        elif record["record"] == "delivery":
            text, facts = clean_value([record["text"], record["facts"]], journal.purged)
            journal.copying.add_delivery(session.id, record["kind"], record["at"], text, facts)
        elif record["record"] == "transcript":
            journal.transcripts.add(
                Transcript(record["path"], record["host"], session.id, record["cursor"], record["read_at"])
            )
        else:
            event = Event(Kind.USAGE, "", EventData(tokens=record.get("tokens", 0)), at=record["at"])
            if record["record"] == "event":
                event = _event(record)
            event.position = record["position"]
            journal.append(session, [event])
