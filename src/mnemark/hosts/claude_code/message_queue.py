"""Messages typed while the agent was working. Older versions record them only as operations on a queue.

`enqueue` has the text. Then `remove` hands one message to the running turn, `dequeue` starts a turn with one, or
`popAll` gives them back to the user unsent. Neither `remove` nor `dequeue` says which message it took, but the user's
messages go ahead of notifications.
"""

import re
from typing import Any

from mnemark.core.clock import normalised
from mnemark.journal.authorship import without_program_text
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.reader import Reader, text_of

# A message's `enqueue` record is held by the reader, under one of these and its offset.
_QUEUED, _STARTING, _STORED, _ANSWERED = "queued ", "starting ", "stored ", "answered "


class MessageQueue:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def operate(self, record: dict[str, Any]) -> list[Event]:
        operation, queued = record.get("operation"), self._names(_QUEUED)
        if operation == "enqueue":
            said = _said(record)
            if said and not re.match(r"/[\w:-]{1,100}(?:\s|\Z)", text_of(record.get("content"))):
                self._reader.hold(f"{_QUEUED}{self._reader.offset}", record)
            return []
        if "content" in record:
            queued = self._matching(queued, _said(record))
        if not queued:
            return []
        if operation == "dequeue":
            self._move(queued[0], _STARTING)
        elif operation == "remove" and "reason" not in record:  # versions that give a reason also write an attachment
            return [self._deliver(queued[0], EventData(via="mid_turn"))]
        else:
            for name in queued if operation == "popAll" else queued[:1]:
                self._reader.drop(name)
        return []

    def arrived(self, said: str, *, is_attachment: bool = False) -> bool:
        """Note a message that has a record of its own. Returns whether it already has an event.

        Once the agent has replied, the same words in a prompt were typed again.
        """
        stages = (_STORED, _ANSWERED, _QUEUED) if is_attachment else (_STARTING, _STORED, _QUEUED)
        for name in self._matching([name for stage in stages for name in self._names(stage)], said)[:1]:
            self._reader.drop(name)
            return name.startswith((_STORED, _ANSWERED))
        return False

    def starting(self) -> list[Event]:
        """A prompt that sets off a compaction may reach the summariser and never get a record."""
        return [self._deliver(name, EventData()) for name in self._names(_STARTING)]

    def replied(self) -> None:
        for name in self._names(_STORED):
            self._move(name, _ANSWERED)
        for name in self._names(_STARTING):
            self._reader.drop(name)

    def begin_turn(self, said: str) -> bool:
        """As `arrived`, for a prompt. Lets go of calls that got no result.

        A prompt that did not come through the queue shows that it is empty, whatever a closed session left in it.
        """
        kept = (_STARTING, _STORED, _QUEUED) if self._names(_STARTING) else (_STORED,)
        is_stored = self.arrived(said)
        for name in [name for name in self._reader.held if not name.startswith(kept)]:
            self._reader.drop(name)
        return is_stored

    def _names(self, stage: str) -> list[str]:
        return [name for name in self._reader.held if name.startswith(stage)]

    def _matching(self, names: list[str], said: str) -> list[str]:
        return [name for name in names if said and _said(self._reader.peek(name)) == said]

    def _move(self, name: str, stage: str) -> None:
        offset = self._reader.held.pop(name)
        self._reader.held[f"{stage}{offset}"] = offset

    def _deliver(self, name: str, data: EventData) -> Event:
        record = self._reader.peek(name)
        self._move(name, _STORED)
        said, moment = _said(record), record.get("timestamp")
        return Event(Kind.USER, said, data, f"queued-{moment}-{len(said)}", normalised(moment))


def _said(record: dict[str, Any]) -> str:
    return without_program_text(text_of(record.get("content")))
