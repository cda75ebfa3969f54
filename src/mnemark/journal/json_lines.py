"""Reading a transcript of JSON lines into the journal, from wherever the last reading stopped."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from mnemark.journal.corrections import READER_VERSION, correct_events
from mnemark.journal.cursor import Cursor, Facts, Stretch
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.ingest import Ingested, has_passed, store_events, unstored_events
from mnemark.journal.reader import Reader
from mnemark.journal.storage import Journal
from mnemark.journal.transcript_file import MALFORMED, TranscriptFile, open_transcript, parsed
from mnemark.store.off_switch import OffSwitch

ReaderType = Callable[[Facts], Reader]

_NEWEST_BYTES = 4_000_000  # what a hook reads first when more than twice this is unread
_BATCH_BYTES = 4_000_000
_OVERRUN_BYTES = 2_000_000  # how far past its end a stretch looks for the results of its calls
_HEADER_LINES = 200


class JsonLines:
    """What a host's `transcript` module does with a file, given the host's own `Reader`."""

    def __init__(self, host: str, reader_type: ReaderType) -> None:
        self._host = host
        self._reader_type = reader_type

    def facts_of(self, path: str) -> Facts:
        with open_transcript(path) as file:
            return _read_facts(TranscriptFile(file), self._reader_type)

    def ingest(
        self,
        journal: Journal,
        path: str,
        *,
        session: str = "",
        deadline: float | None = None,
        skip_existing: bool = False,
    ) -> Ingested:
        """Read what is new. With a `deadline` on the monotonic clock, the newest part goes first."""
        with open_transcript(path) as file:
            reading = _Reading(journal, path, self._host, self._reader_type, TranscriptFile(file), session)
            return reading.skip() if skip_existing else reading.run(deadline)

    def read_unstored(
        self, journal: Journal, path: str, session: str = "", deadline: float | None = None
    ) -> list[Event]:
        with open_transcript(path) as file:
            preview = _Preview(journal, path, self._host, self._reader_type, TranscriptFile(file), session)
            preview.events = []
            session = preview.run(deadline).session
            return unstored_events(journal, session, preview.events + preview.unrecorded())


def _read_facts(file: TranscriptFile, reader_type: ReaderType) -> Facts:
    """Whose transcript this is, from its first lines."""
    facts = Facts()
    for line, _ in islice(file.lines_from(0), _HEADER_LINES):
        with suppress(*MALFORMED):
            reader_type(facts).read(parsed(line))
        if facts.session and facts.cwd:
            break
    return facts


@dataclass
class _Batch:
    events: list[Event] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)  # of the lines understood, with or without events
    not_final: list[int] = field(default_factory=list)  # positions, of this batch or an earlier one
    is_repeat: bool = False


class _Reading:
    def __init__(
        self, journal: Journal, path: str, host: str, reader_type: ReaderType, file: TranscriptFile, session: str
    ) -> None:
        self.journal, self.path, self.host, self.file = journal, os.path.abspath(path), host, file
        self.reader_type = reader_type
        self.result = Ingested()
        self.seen = self.understood = self.uncounted = 0
        known = journal.transcripts.get(self.path)
        cursor = Cursor.from_stored(known.cursor) if known and known.cursor else None
        if not cursor or cursor.seam != file.seam(cursor.reached):
            # New, or rewritten: read it all. Keys keep out repeats; `base` keeps new events after old ones.
            base = cursor.base + cursor.reached + 1 if cursor else 0
            cursor = Cursor(_read_facts(file, reader_type), [Stretch(0)], base, reader=READER_VERSION)
        elif not cursor.facts.cwd and file.size != cursor.size:
            cursor.facts = replace(cursor.facts, **_read_facts(file, reader_type).stored())
        name = Path(path).name.partition(".")[0]
        self.result.session = (known.session if known else "") or session or cursor.facts.session or name
        self.cursor = cursor
        if cursor.reader < READER_VERSION and not cursor.repeat:
            first = None if cursor.facts.subagent else journal.revisions.first_position_read(self.result.session)
            start = cursor.reached if first is None else max(0, first - cursor.base)
            cursor.repeat = Stretch(start, cursor.reached)

    def skip(self) -> Ingested:
        if not self.cursor.reached:
            self.cursor.unread[-1].start = self.cursor.reached = self.file.size
            self._save(_Batch())
        return self.result

    def run(self, deadline: float | None) -> Ingested:
        cursor, unread, switch = self.cursor, self.cursor.unread, OffSwitch(self.journal.store.home)
        if switch.is_out(cursor.facts.first_record) and not self.journal.session(self.result.session):
            switch.keep_out(self.result.session)  # a fork of a session that was kept out
        if cursor.facts.subagent:
            self._read_again(deadline)  # which finds nothing, and notes the version
            return self.skip()
        # A last line that the host never finished is looked at again only when the file has grown.
        if self.file.size not in (cursor.reached, cursor.size) or cursor.cut_short:
            is_long = deadline is not None and self.file.size - unread[-1].start > 2 * _NEWEST_BYTES
            if is_long and (split := self.file.end_of_line(self.file.size - _NEWEST_BYTES)):
                unread[-1].end = split
                unread.append(Stretch(split))
            self._read(unread[-1], deadline)
        # Oldest first: rules are mostly given at the start.
        while len(unread) > 1 and not has_passed(deadline):
            self._read(unread[0], deadline)
        self.result.complete = len(unread) == 1 and not cursor.cut_short
        self.result.recognised = bool(self.understood or not self.seen or cursor.recognised)
        self.result.is_blank = bool(self.seen and not cursor.recognised)
        self._read_again(deadline)
        return self.result

    def _read_again(self, deadline: float | None) -> None:
        if self.cursor.repeat and self.result.complete and not has_passed(deadline):
            self._read(self.cursor.repeat, deadline)

    def _read(self, stretch: Stretch, deadline: float | None) -> None:
        is_repeat, end, saved = stretch is self.cursor.repeat, stretch.end, stretch.start
        # What was true earlier in the file, such as the branch, must not replace what is true at its end.
        reader = self.reader_type(replace(self.cursor.facts) if is_repeat else self.cursor.facts)
        reader.resume(self.file, stretch.start, stretch.state)
        counted_up_to = self.cursor.reached if end is None else self.file.size if is_repeat else 0
        batch, out_of_time = _Batch(is_repeat=is_repeat), False
        for line, length in self.file.lines_from(stretch.start) if stretch.start != end or reader.held else ():
            if not reader.skips(line) and not line.isspace():
                reader.offset = stretch.start
                is_new = counted_up_to <= stretch.start and (end is None or stretch.start < end)
                self.uncounted += not self._take(line, length, reader, batch) and is_new
            stretch.start += length
            if end is not None and stretch.start >= end:
                if not reader.held or stretch.start > end + _OVERRUN_BYTES:
                    break
            elif stretch.start - saved > _BATCH_BYTES:
                if out_of_time := has_passed(deadline):
                    break
                self._advance(stretch, batch, is_done=False)
                saved, batch = stretch.start, _Batch(is_repeat=is_repeat)
        self._advance(stretch, batch, is_done=not out_of_time)

    def _take(self, line: bytes, length: int, reader: Reader, batch: _Batch) -> bool:
        """Add a line's events to the batch. Returns whether it could be read."""
        self.seen += 1
        try:
            events = reader.read(parsed(line))
        except MALFORMED:
            return False
        if events is not None:
            self.understood += 1
            batch.positions.append(position := self.cursor.base + reader.offset)
            for event in events:
                event.position = position
                event.key = event.key or f"{zlib.crc32(line):08x}-{length}#{event.kind}"
            batch.events += events
            batch.not_final += [self.cursor.base + offset for offset in reader.not_final]
            reader.not_final.clear()
        return True

    def _advance(self, stretch: Stretch, batch: _Batch, *, is_done: bool) -> None:
        _withdraw_final(batch.events, batch.not_final)
        newest = self.cursor.unread[-1]
        if stretch is newest:
            self.cursor.reached, self.cursor.cut_short = max(stretch.start, self.cursor.reached), not is_done
            self.cursor.size = self.file.size
        elif is_done:
            if stretch.start == newest.start:
                newest.state = stretch.state  # it has seen all that led up to here, such as a call still running
            self.cursor.unread[:] = [each for each in self.cursor.unread if each is not stretch]
            if stretch is self.cursor.repeat:
                self.cursor.repeat, self.cursor.reader = None, READER_VERSION
        self._save(batch)

    def _save(self, batch: _Batch) -> None:
        journal, cursor, result = self.journal, self.cursor, self.result
        # Bookkeeping stays readable when a host changes how it records the conversation, so it proves nothing.
        cursor.recognised = cursor.recognised or any(event.kind != Kind.USAGE for event in batch.events)
        if not cursor.recognised and self.seen and not batch.is_repeat:
            return  # stay at the start, so that a later version can read it
        cursor.seam = self.file.seam(cursor.reached)
        with journal.transaction():
            journal.revisions.withdraw_final(result.session, set(batch.not_final) - set(batch.positions))
            if batch.is_repeat:
                result.added += correct_events(self.journal, result.session, batch.events, batch.positions)
                journal.transcripts.amend_cursor(self.path, cursor.stored())
            else:
                branch = cursor.facts.branch
                result.added += store_events(self.journal, self.host, result.session, batch.events, branch)
                unfinished = len(self.cursor.unread) > 1 or cursor.cut_short
                journal.transcripts.save_cursor(
                    self.path, self.host, result.session, cursor.stored(), self.uncounted, unfinished
                )
        result.skipped += self.uncounted
        self.uncounted = 0


class _Preview(_Reading):
    """A reading that keeps its events and writes nothing."""

    events: list[Event]

    def unrecorded(self) -> list[Event]:
        reader, newest = self.reader_type(self.cursor.facts), self.cursor.unread[-1]
        reader.resume(self.file, newest.start, newest.state)
        events = reader.unrecorded()
        for event in events:
            event.position = self.cursor.base + newest.start
        return events

    def _read_again(self, deadline: float | None) -> None:
        pass

    def _save(self, batch: _Batch) -> None:
        self.events += batch.events
        _withdraw_final(self.events, batch.not_final)


def _withdraw_final(events: list[Event], positions: list[int]) -> None:
    places = set(positions)
    for event in events:
        if event.kind == Kind.AGENT and event.position in places:
            event.data = EventData()
