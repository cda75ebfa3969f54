"""Proposing notes from what was said in sessions. A proposal stands only if its quote was really said."""

import time
from collections.abc import Iterator
from typing import Any

from mnemark.features.inbox.queue import Inbox
from mnemark.features.model.ledger import mark_of
from mnemark.features.model.runs import BATCH_BYTES, Reader, Run, reading, record, text_in
from mnemark.features.notes.service import Notes
from mnemark.features.tasks.service import Tasks
from mnemark.journal.events import SPOKEN, Event, Kind
from mnemark.journal.quotes import as_typed
from mnemark.journal.storage import Session
from mnemark.notes.note_types import note_types
from mnemark.search import similarity
from mnemark.session.catch_up import catch_up
from mnemark.session.workspace import Workspace
from mnemark.text.clipping import clip, one_line, size

_USER_BYTES, _AGENT_BYTES, _NOTE_BYTES = 4000, 1500, 4000
_CATCH_UP_SECONDS = 5
_INSTRUCTIONS = """\
You read part of a conversation between a user and a coding agent, and pick out facts that will still matter in \
a month: who the user is, how they want work done, decisions with their reasons, and where things are found. Leave \
out the task in hand, anything that the code or its history shows, guesses and secrets. Most conversations have none.

Give each fact as a note of a few sentences in the user's language, with absolute dates. If a reason was given, add \
lines that start "Why:" and "How to apply:". `quote` is the passage that the note rests on, copied exactly from one \
message; a note whose quote is not found is thrown away. `type` is one of: {types}.

{{"notes": [{{"text": "...", "description": "one line", "type": "...", "topic": "a word or two", "quote": "..."}}]}}"""


def distill(
    workspace: Workspace, session: str = "", since: str = "", *, dry_run: bool = False, again: bool = False
) -> Run:
    """Read the messages that the model has not seen, newest session first. Tool output is never sent.

    Raises MnemarkError unless everything was read; what was queued by then stays.
    """
    with reading(workspace, dry_run=dry_run, again=again) as reader:
        catch_up(workspace, deadline=time.monotonic() + min(_CATCH_UP_SECONDS, workspace.config.llm.deadline_seconds))
        inbox = Inbox(Notes(workspace))
        inbox.notes.writer.refresh()
        types = note_types(workspace.config).values()
        named = ", ".join(kind.name + (f" ({kind.description})" if kind.description else "") for kind in types)
        for chosen in [Tasks(workspace).session(session)] if session else workspace.journal.sessions(since):
            for events, records in _batches(workspace, reader, chosen):
                if (proposals := reader.ask(_INSTRUCTIONS.format(types=named), records, "notes")) is None:
                    continue
                for proposal in proposals:
                    _propose(inbox, reader, proposal, events)
                reader.finished([_mark(event) for event in events])
    return reader.run


def _mark(event: Event) -> str:
    return mark_of("message", event.session, event.key)


def _batches(workspace: Workspace, reader: Reader, session: Session) -> Iterator[tuple[list[Event], list[str]]]:
    events: list[Event] = []
    records: list[str] = []
    for event in [
        event for event in workspace.journal.history.of_session(session.id, SPOKEN) if reader.is_new(_mark(event))
    ]:
        text = clip(
            reader.clean(event.readable), _USER_BYTES if event.kind == Kind.USER else _AGENT_BYTES, keep_end=True
        )
        line = record(speaker=event.role, date=event.at[:10], text=text)
        if events and sum(map(size, records)) + size(line) > BATCH_BYTES:
            yield events, records
            events, records = [], []
        events.append(event)
        records.append(line)
    if events:
        yield events, records


def _propose(inbox: Inbox, reader: Reader, proposal: dict[str, Any], events: list[Event]) -> None:
    text, quote = text_in(proposal, "text"), text_in(proposal, "quote")
    # The user's messages first: an agent that repeats their words does not make those its own.
    said = next((e for e in sorted(events, key=lambda e: e.kind != Kind.USER) if as_typed(quote, e.text)), None)
    if said is None or not text or size(text) > _NOTE_BYTES:
        reader.run.discarded += 1
    elif not similarity.compare(inbox.workspace.catalog, reader.clean(text)).restates:
        reader.queued(
            inbox.propose_note(
                text,
                quote=as_typed(quote, said.text),
                type=text_in(proposal, "type"),
                description=one_line(reader.clean(text_in(proposal, "description")), 200),
                topic=one_line(reader.clean(text_in(proposal, "topic")), 60),
                source={"said_by": said.role, "session": said.session, "record": said.record_id},
            )
        )
