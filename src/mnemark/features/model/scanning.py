"""Having the model compare notes and summarise topics. It changes no note: what it finds goes to the inbox."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from mnemark.core import clock
from mnemark.core.paths import slug
from mnemark.features.inbox.queue import Inbox
from mnemark.features.model.ledger import mark_of
from mnemark.features.model.runs import BATCH_BYTES, Reader, Run, reading, record, text_in
from mnemark.features.notes.service import Notes
from mnemark.features.reports.stats import topics
from mnemark.notes.catalog import Order, Subset
from mnemark.notes.hidden_secrets import SECRET_ALLOWED
from mnemark.notes.model import LAYERS, LayerName, Note, Status, folded
from mnemark.search import similarity
from mnemark.session.workspace import Workspace
from mnemark.text.clipping import clip, one_line, size

_BODY_BYTES, _SUMMARY_BYTES = 1500, 4000
_NEIGHBOURS = 4
_SMALLEST_TOPIC = 3
_SUMMARY_OF = "summary_of"
_COMPARE = """\
You check a coding agent's memory notes. Today is {today}. Report only what involves a note marked "new":
- "duplicate": two notes state the same fact in other words, and neither adds anything.
- "conflict": two notes cannot both be true now. Notes about different things are no conflict, however alike.
- "outdated": one note that today's date, or what another note reports, has overtaken.
Age alone is no finding. When unsure, report nothing. Name notes by `id`, and give a reason of one sentence.

{{"findings": [{{"kind": "conflict", "notes": ["id", "id"], "reason": "..."}}]}}"""
_SUMMARISE = """\
You summarise the memory notes of one topic, in their language and in at most 150 words. Say only what they say, keep \
numbers and names exact, and follow each point with its note's name as [[name]].

{"summaries": [{"text": "..."}]}"""


def scan(workspace: Workspace, layers: Sequence[str] = LAYERS, *, dry_run: bool = False, again: bool = False) -> Run:
    """Compare each new or changed note of `layers` with the others, then summarise the topics that changed.

    Private and unapproved notes, and those allowed to hold a secret, are never sent.
    Raises MnemarkError unless everything was read; what was queued by then stays.
    """
    with reading(workspace, dry_run=dry_run, again=again) as reader:
        inbox = Inbox(Notes(workspace))
        inbox.notes.writer.refresh()
        in_force = workspace.catalog.notes(Subset.SENDABLE, Order.OLDEST)
        notes = {
            note.id: note
            for note in in_force
            if note.layer in layers and not note.is_set(SECRET_ALLOWED) and _SUMMARY_OF not in note.source
        }
        for new, shown in _batches(workspace, reader, notes):
            records = [_record(reader, note, new=note in new) for note in shown]
            if (findings := reader.ask(_COMPARE.format(today=clock.today()), records, "findings")) is None:
                continue
            for finding in findings:
                _flag(inbox, reader, finding, new, shown)
            reader.finished([_mark(workspace, note) for note in new])
        if LayerName.PROJECT in layers:
            _summarise_topics(inbox, reader, notes)
    return reader.run


def _mark(workspace: Workspace, note: Note) -> str:
    return mark_of("note", workspace.project.id, note.id, note.description, note.body)


def _record(reader: Reader, note: Note, **more: object) -> str:
    texts = {"name": (note.name, 100), "description": (note.description, 300), "text": (note.body, _BODY_BYTES)}
    shown = {key: clip(reader.clean(text), most) for key, (text, most) in texts.items()}
    return record(id=clip(note.id, 80), updated=note.updated, **more, **shown)


def _batches(workspace: Workspace, reader: Reader, notes: dict[str, Note]) -> Iterator[tuple[list[Note], list[Note]]]:
    """New notes, and those with what to compare them to, oldest first: everything if it fits, else their nearest."""
    unread = [note for note in notes.values() if reader.is_new(_mark(workspace, note))]
    if not unread:
        return
    sizes = {note.id: size(_record(reader, note, new=False)) for note in notes.values()}
    if sum(sizes.values()) <= BATCH_BYTES:
        yield unread, list(notes.values())
        return
    new: list[Note] = []
    shown: set[str] = set()
    for note in unread:
        near = [other.id for other in similarity.candidates(workspace.catalog, note.body) if other.id in notes]
        group = _fitting(list(dict.fromkeys([note.id, *near]))[: _NEIGHBOURS + 1], sizes)
        if new and sum(sizes[key] for key in shown.union(group)) > BATCH_BYTES:
            yield new, [other for other in notes.values() if other.id in shown]
            new, shown = [], set()
        new.append(note)
        shown.update(group)
    yield new, [other for other in notes.values() if other.id in shown]


def _fitting(ids: list[str], sizes: dict[str, int]) -> list[str]:
    return [key for key, total in zip(ids, accumulate(sizes[key] for key in ids), strict=True) if total <= BATCH_BYTES]


def _flag(inbox: Inbox, reader: Reader, finding: dict[str, Any], new: list[Note], shown: list[Note]) -> None:
    kind, named = text_in(finding, "kind").lower(), finding.get("notes")
    named = named if isinstance(named, list) else [named]
    found = [note for note in shown if note.id in named]
    if len(found) != len(named) or (kind, len(found)) not in (("duplicate", 2), ("conflict", 2), ("outdated", 1)):
        reader.run.discarded += 1
        return
    # A new note can overtake an old one, but a pair of old ones has been judged before.
    if (kind != "outdated" and not any(note in new for note in found)) or not _are_unchanged(inbox, found):
        return
    reason = f"the model says: {one_line(reader.clean(text_in(finding, 'reason')), 300) or kind}"
    if kind == "outdated":
        reader.queued(inbox.flag_outdated(found[0].path, reason))
    else:
        older, newer = found
        flag, verb = (inbox.flag_conflict, "clash with") if kind == "conflict" else (inbox.flag_duplicate, "repeat")
        reader.queued(flag(older.path, newer.path, f"{newer.name} may {verb} {older.name}; {reason}"))


def _are_unchanged(inbox: Inbox, notes: Sequence[Note]) -> bool:
    """A note that was edited while the model was answering is read again by the next run."""
    inbox.notes.writer.refresh()
    pairs = ((note, inbox.workspace.catalog.at(note.path)) for note in notes)
    return all(now and now.body == note.body and now.status is Status.ACTIVE for note, now in pairs)


def _summarise_topics(inbox: Inbox, reader: Reader, sendable: dict[str, Note]) -> None:
    workspace = inbox.workspace
    for topic, notes in topics(workspace).items():
        # A summary is the project's own note, and must not give a repository's words that standing.
        members = {note.id: note for note in notes if note.id in sendable and note.layer != LayerName.TEAM}
        mark = mark_of("topic", folded(topic), *sorted(_mark(workspace, note) for note in members.values()))
        if len(members) < _SMALLEST_TOPIC or not reader.is_new(mark) or _has_summary_waiting(inbox, topic):
            continue
        records = {key: _record(reader, note) for key, note in members.items()}
        fitting = _fitting(list(records), {key: size(line) for key, line in records.items()})
        if (summaries := reader.ask(_SUMMARISE, [records[key] for key in fitting], "summaries")) is None:
            continue
        for summary in summaries[:1]:
            if not (text := text_in(summary, "text")) or size(text) > _SUMMARY_BYTES:
                reader.run.discarded += 1
            elif _are_unchanged(inbox, [members[key] for key in fitting]):
                proposal = inbox.propose_note(
                    text,
                    name=slug(f"topic {topic}"),
                    description=f"Summary of {len(fitting)} notes on {topic}",
                    topic=topic,
                    source={"said_by": "agent", _SUMMARY_OF: folded(topic)},
                    supersedes=[
                        note.path for note in notes if _SUMMARY_OF in note.source and note.layer == LayerName.PROJECT
                    ],
                )
                reader.queued(proposal)
        reader.finished([mark])


def _has_summary_waiting(inbox: Inbox, topic: str) -> bool:
    return any(item.details.get("source", {}).get(_SUMMARY_OF) == folded(topic) for item in inbox.items())
