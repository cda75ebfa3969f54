"""The log and a file's history as lines of text, for a terminal or a model."""

from collections.abc import Iterator

from mnemark.core import clock
from mnemark.features.log.file_history import FileHistory
from mnemark.features.log.sessions import Entry, Log, Request
from mnemark.task.git_record import Commit
from mnemark.task.messages import can_stand_alone
from mnemark.text.clipping import one_line
from mnemark.text.wording import counted, short_id

_REQUESTS, _FILES, _COMMITS = 5, 6, 5
_REQUEST_BYTES, _ANSWER_BYTES = 200, 300
_LABELS = {"typed": "user", "pasted": "user pasted", "plan": "approved plan"}


def log_lines(log: Log, *, with_project: bool = False) -> Iterator[str]:
    for day, entries in log.days:
        yield f"{day:%a %Y-%m-%d}"
        for entry in entries:
            start, end = clock.local(entry.started), clock.local(entry.ended)
            span = "-".join(dict.fromkeys((start[-5:], end[-5:]))) if start[:-5] == end[:-5] else f"{start} to {end}"
            same = entry.same_as and f"one conversation with {short_id(entry.same_as)}"
            project = entry.project if with_project else ""
            about = (span, project, entry.host, entry.branch, f"session {short_id(entry.session)}", same)
            yield f"- {' · '.join(filter(None, about))}"
            yield from (f"  {line}" for line in _entry_lines(entry))


def history_lines(history: FileHistory) -> Iterator[str]:
    for change in history.changes:
        about = (clock.local(change.at), counted(change.edits, "edit"), change.host)
        yield f"- {' · '.join(about)} · session {short_id(change.session)}"
        yield from (f"  {_request(request)}" for request in change.before)
        if change.after:
            yield f'  agent: "{one_line(change.after.text, _ANSWER_BYTES)}"'
        if change.commit:
            yield f"  next commit of this file: {_commit(change.commit)} ({clock.local(change.commit.at)})"
        elif change.session_commit:
            yield f"  that session later committed, perhaps without it: {_commit(change.session_commit)}"
    for note in history.notes:
        yield f"- note {note.file_name}: {one_line(note.description, _REQUEST_BYTES)}"


def _entry_lines(entry: Entry) -> Iterator[str]:
    shown = _chosen(entry.requests)
    yield from map(_request, shown)
    if rest := len(entry.requests) - len(shown):
        yield f"({counted(rest, 'more message')} before the last)"
    if entry.outcome and entry.outcome != "answered":
        yield f"last turn: {entry.outcome}"
    if answer := entry.answer:
        is_earlier = bool(entry.requests) and answer.at < entry.requests[-1].at
        yield f'agent{", before the last message" * is_earlier}: "{one_line(answer.text, _ANSWER_BYTES)}"'
    if entry.files:
        more = len(entry.files[_FILES:])
        yield f"edited: {', '.join(entry.files[:_FILES])}" + (f" and {more} more" if more else "")
    yield from (f"commit {_commit(commit)}" for commit in entry.commits[-_COMMITS:])
    if earlier := len(entry.commits[:-_COMMITS]):
        yield f"({counted(earlier, 'earlier commit')})"


def _chosen(requests: list[Request]) -> list[Request]:
    """The first and the last, and between them an even spread of those that can be read alone."""
    if len(requests) <= _REQUESTS:
        return requests
    whole = [each for each in requests[1:-1] if each.kind == "plan" or can_stand_alone(each.text)]
    count = min(_REQUESTS - 2, len(whole))
    return [requests[0], *(whole[len(whole) * number // count] for number in range(count)), requests[-1]]


def _request(request: Request) -> str:
    return f'{_LABELS[request.kind]}: "{one_line(request.text, _REQUEST_BYTES)}"'


def _commit(commit: Commit) -> str:
    return f"{commit.hash} {one_line(commit.subject, 120)}"
