"""Reading a transcript of JSON lines into the journal, from wherever the last reading stopped."""

from __future__ import annotations

import json
import os
import stat
import time
import zlib

from mnemark.database import Transaction
from mnemark.errors import Refused
from mnemark.journal.events import USAGE
from mnemark.journal.ingest import Ingested, store_events
from mnemark.limits import TRANSCRIPT_LINE_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO

    from mnemark.journal.events import Event
    from mnemark.journal.reader import Reader
    from mnemark.workspace import Workspace

    ReaderType = Callable[[dict[str, Any]], Reader]

_NEWEST_BYTES = 4_000_000  # what a hook reads first when more than twice this is unread
_BATCH_BYTES = 4_000_000
_GIVE_UP_WAITING_BYTES = 2_000_000
_HEADER_LINES = 200
_SEAM_BYTES = 512
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError)


class JsonLines:
    """What a host's `transcript` module does with a file, given the host's own `Reader`."""

    def __init__(self, host: str, reader_type: ReaderType) -> None:
        self._host = host
        self._reader_type = reader_type

    def facts_of(self, path: str) -> dict[str, Any]:
        with open_transcript(path) as file:
            return _read_facts(file, self._reader_type)

    def ingest(
        self,
        workspace: Workspace,
        path: str,
        *,
        session: str = "",
        deadline: float | None = None,
        skip_existing: bool = False,
    ) -> Ingested:
        """Read what is new. With a `deadline` on the monotonic clock, the newest part goes first."""
        path = os.path.abspath(path)
        with open_transcript(path) as file:
            return _Reading(workspace, path, self._host, self._reader_type, file, session).run(deadline, skip_existing)


def open_transcript(path: str) -> BinaryIO:
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise Refused("not-a-file", f"{path} is not a regular file.")
    if not path.endswith((".zst", ".zstd")):
        return open(path, "rb", buffering=1 << 18)
    from mnemark.journal.compressed import decompressed

    return decompressed(path)


def _read_facts(file: BinaryIO, reader_type: ReaderType) -> dict[str, Any]:
    """Whose transcript this is, from its first lines."""
    facts: dict[str, Any] = {}
    reader = reader_type(facts)
    file.seek(0)
    for _ in range(_HEADER_LINES):
        try:
            reader.read(_parsed(file.readline(TRANSCRIPT_LINE_BYTES)))
        except _MALFORMED:
            continue
        if facts.get("session") and facts.get("cwd"):
            break
    return facts


class _Reading:
    """The cursor lists `unread` stretches as [start, end], the last with no end, and a checksum of the seam."""

    def __init__(
        self, workspace: Workspace, path: str, host: str, reader_type: ReaderType, file: BinaryIO, session: str
    ) -> None:
        self.workspace, self.path, self.host, self.file = workspace, path, host, file
        self.reader_type = reader_type
        self.result = Ingested()
        self.size = file.seek(0, os.SEEK_END)
        self.seen = self.understood = self.uncounted = 0
        query = "SELECT cursor, session FROM transcripts WHERE path=?"
        row = workspace.journal.db.execute(query, (path,)).fetchone()
        self.cursor: dict[str, Any] = json.loads(row[0]) if row else {}
        if not self.cursor or self.cursor["seam"] != self._seam(self.cursor["reached"]):
            # New, or rewritten: read it all. Keys keep out repeats; `base` keeps new events after old ones.
            base = self.cursor["base"] + self.cursor["reached"] + 1 if self.cursor else 0
            facts = _read_facts(file, reader_type)
            self.cursor = {"base": base, "unread": [[0, None]], "reached": 0, "seam": 0, "facts": facts}
        elif not self.cursor["facts"].get("cwd"):
            self.cursor["facts"] |= _read_facts(file, reader_type)
        name = os.path.basename(path).partition(".")[0]
        self.result.session = (row and row[1]) or session or self.cursor["facts"].get("session") or name

    def run(self, deadline: float | None, skip_existing: bool) -> Ingested:
        unread = self.cursor["unread"]
        if skip_existing or self.cursor["facts"].get("subagent"):
            if not self.cursor["reached"]:
                unread[-1][0] = self.cursor["reached"] = self.size
                self._save([])
            return self.result
        if deadline is not None and self.size - unread[-1][0] > 2 * _NEWEST_BYTES:
            self.file.seek(self.size - _NEWEST_BYTES)
            self.file.readline(TRANSCRIPT_LINE_BYTES)
            unread[-1][1] = self.file.tell()
            unread.append([self.file.tell(), None])
        if self.size > self.cursor["reached"] or self.cursor.get("cut_short"):
            self._read(unread[-1], deadline)
        # Oldest first: rules are mostly given at the start.
        while len(unread) > 1 and (deadline is None or time.monotonic() < deadline):
            self._read(unread[0], deadline)
        self.result.complete = len(unread) == 1 and not self.cursor.get("cut_short")
        self.result.recognised = bool(self.understood or not self.seen or self.cursor.get("recognised"))
        self.result.is_blank = bool(self.seen and not self.cursor.get("recognised"))
        return self.result

    def _read(self, stretch: list[Any], deadline: float | None) -> None:
        reader = self.reader_type(self.cursor["facts"])
        start, end = stretch
        offset = saved = start
        counted_up_to = self.cursor["reached"] if end is None else 0
        batch: list[Event] = []
        readline, skips = self.file.readline, reader.skips
        self.file.seek(start)
        out_of_time = False
        # A stretch that ends between a call and its result reads on until it has the result.
        while (end is None or offset < end or reader.waiting) and not out_of_time:
            line = readline(TRANSCRIPT_LINE_BYTES)
            length = len(line)
            if not line.endswith(b"\n"):
                if length == TRANSCRIPT_LINE_BYTES:
                    line, length = b"?", length + self._skip_rest_of_line()
                elif not _is_whole(line):
                    break  # the host is still writing it
            if not skips(line) and not line.isspace():
                batch += self._events_in(line, length, offset, reader, is_new=offset >= counted_up_to)
            offset += length
            if offset - stretch[0] > _GIVE_UP_WAITING_BYTES + length:
                reader.waiting.clear()
            if not reader.waiting:
                stretch[0] = offset
            if offset - saved > _BATCH_BYTES and (end is None or offset < end):
                out_of_time = deadline is not None and time.monotonic() > deadline
                self._advance(offset, out_of_time and end is None, batch)
                saved, batch = offset, []
        if end is not None and not out_of_time:
            self.cursor["unread"].remove(stretch)
        self._advance(offset, out_of_time if end is None else bool(self.cursor.get("cut_short")), batch)

    def _events_in(self, line: bytes, length: int, offset: int, reader: Reader, *, is_new: bool) -> list[Event]:
        """A line that is read again, as while a call waits for its result, is counted as unreadable only once."""
        self.seen += 1
        try:
            events = reader.read(_parsed(line))
        except _MALFORMED:
            self.uncounted += is_new
            return []
        if events is None:
            return []
        self.understood += 1
        for event in events:
            event.position = self.cursor["base"] + offset
            event.key = event.key or f"{zlib.crc32(line):08x}-{length}#{event.kind}"
        return events

    def _advance(self, offset: int, cut_short: bool, batch: list[Event]) -> None:
        self.cursor.update(reached=max(offset, self.cursor["reached"]), cut_short=cut_short)
        self._save(batch)

    def _save(self, batch: list[Event]) -> None:
        journal, cursor, result = self.workspace.journal, self.cursor, self.result
        cursor["seam"] = self._seam(cursor["reached"])
        # Bookkeeping stays readable when a host changes how it records the conversation, so it proves nothing.
        cursor["recognised"] = bool(cursor.get("recognised")) or any(event.kind != USAGE for event in batch)
        if not cursor["recognised"] and self.seen:
            return  # stay at the start, so that a later version can read it
        with Transaction(journal.db):
            branch = cursor["facts"].get("branch", "")
            result.added += store_events(self.workspace, self.host, result.session, batch, branch)
            unfinished = len(cursor["unread"]) > 1 or bool(cursor.get("cut_short"))
            journal.save_cursor(self.path, self.host, result.session, cursor, self.uncounted, unfinished)
        result.skipped += self.uncounted
        self.uncounted = 0

    def _seam(self, offset: int) -> int:
        """A checksum of the first bytes and of those just before `offset`."""
        here = self.file.tell()
        checksum = 0
        for start in (0, max(0, offset - _SEAM_BYTES)):
            self.file.seek(start)
            checksum = zlib.crc32(self.file.read(min(offset, _SEAM_BYTES)), checksum)
        self.file.seek(here)
        return checksum

    def _skip_rest_of_line(self) -> int:
        skipped = 0
        while piece := self.file.readline(1 << 20):
            skipped += len(piece)
            if piece.endswith(b"\n"):
                break
        return skipped


def _parsed(line: bytes) -> Any:
    return json.loads(line.decode("utf-8-sig", "replace"))


def _is_whole(last_line: bytes) -> bool:
    try:
        return isinstance(_parsed(last_line), dict)
    except (ValueError, RecursionError):
        return False
