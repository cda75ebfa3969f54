"""A file's edits across sessions, with what was said around them."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from mnemark.core.errors import Refused
from mnemark.core.records import as_data
from mnemark.features.log.commits import commits_in_git, commits_made
from mnemark.features.log.sessions import Request, request_of
from mnemark.journal.events import Event, Kind
from mnemark.journal.storage import Journal, Session
from mnemark.notes.model import Note
from mnemark.session.before_tool import notes_citing
from mnemark.session.workspace import Workspace
from mnemark.task.current import with_adopted
from mnemark.task.git_record import Commit
from mnemark.task.messages import can_stand_alone
from mnemark.task.model import Said
from mnemark.text.clipping import clip

_WORDS_BYTES = 2000
_WORDS_OF_A_REMARK = 8
_LOOK_BACK = 3  # messages, for what a terse one leans on
_LINE = re.compile(r"(?::|#L)\d{1,9}(?:[-:]L?\d{1,9})?$")  # as editors and tracebacks name a place in a file
_SAME_TURN = ("mid_turn", "approval")


@dataclass
class Change:
    """The edits of a file that followed one message of the user's. `at` and `seq` are the last edit's."""

    session: str
    host: str
    at: str
    seq: int
    edits: int = 1
    before: list[Request] = field(default_factory=list)  # that message, after any that it leans on
    after: Said | None = None  # the agent's words later in that turn
    commit: Commit | None = None  # the next one that changed the file
    session_commit: Commit | None = None  # failing that, a later one of the session, which git no longer knows


@dataclass
class FileHistory:
    """The latest change first. `next_offset` asks for the next page, and is None on the last."""

    path: str
    changes: list[Change]
    notes: list[Note]
    next_offset: int | None

    def as_dict(self) -> dict[str, Any]:
        notes = [{"name": note.name, "description": note.description, "path": note.path} for note in self.notes]
        return {"path": self.path, "changes": as_data(self.changes), "notes": notes, "next_offset": self.next_offset}


def file_history(workspace: Workspace, file: str, limit: int, offset: int) -> FileHistory:
    """`file` is absolute or from the project's root. The end of an edited file's path will do, if only one has it."""
    journal, path = workspace.journal, _path_meant(workspace, file)
    edits: dict[str, list[Event]] = defaultdict(list)
    first_stored = {(edit.key, edit.at): edit for edit in reversed(journal.history.edits_of(path))}  # forks repeat them
    for edit in first_stored.values():
        edits[edit.session].append(edit)
    found: list[Change] = []
    end = offset + limit
    for latest, name in sorted(((max(edit.at for edit in each), name) for name, each in edits.items()), reverse=True):
        if len(found) > end and found[end].at > latest:
            break
        if (session := journal.session(name)) and not (session.root and workspace.config.excludes(session.root)):
            found += _changes(journal, session, {edit.seq for edit in edits[name]}, path)
            found.sort(key=lambda change: (change.at, change.seq), reverse=True)
    _check_commits(workspace, path, found[offset:end])
    workspace.catalog.refresh()
    notes = workspace.catalog.numbered(*notes_citing(workspace, [path]))
    return FileHistory(path, found[offset:end], notes, end if len(found) > end else None)


def _path_meant(workspace: Workspace, file: str) -> str:
    if not file.strip() or "\0" in file:
        raise Refused("schema-invalid", "Name a file.")
    path = workspace.relative(file)
    if os.path.isdir(os.path.join(workspace.root, path)):
        raise Refused("schema-invalid", f"{file} is a folder. Name a file in it.")
    if os.path.lexists(os.path.join(workspace.root, path)):
        return path
    alike = [each for each in workspace.journal.history.edited_paths() if f"/{each}".endswith(f"/{path}")]
    if not alike and (bare := _LINE.sub("", file)) not in ("", file) and not _LINE.search(bare):
        return _path_meant(workspace, bare)
    if len(alike) > 1 and path not in alike:
        raise Refused("ambiguous", f"Name one of these: {', '.join(alike[:10])}")
    return alike[0] if len(alike) == 1 else path


def _changes(journal: Journal, session: Session, edits: set[int], path: str) -> list[Change]:
    changes: list[Change] = []
    requests: list[Request] = []
    before: list[Request] = []
    this_turn: list[Change] = []
    for event in with_adopted(journal, journal.history.of_session(session.id), (session.id,)):
        if request := request_of(event):
            if event.data.via in _SAME_TURN:
                before = [*before[:2], request]  # an aside does not replace what set the turn going
            else:
                requests.append(request)
                before, this_turn = _leading_to(requests), []
        elif event.seq in edits:
            change = Change(session.id, session.host, event.at, event.seq, before=before)
            if this_turn and this_turn[-1].before == change.before:
                change.edits += this_turn.pop().edits
                changes.pop()
            changes.append(change)
            this_turn.append(change)
        elif event.kind == Kind.AGENT and event.text.strip():
            for change in this_turn:
                if event.data.final or not change.after:  # an answer sums up the turn
                    change.after = Said(_words_about(path, event.text), event.at, event.seq)
            this_turn = [] if event.data.final and not event.data.unsure else this_turn
        elif made := [commit for commit in commits_made(event) if commit.hash]:
            for change in changes:
                change.session_commit = change.session_commit or made[0]
    return changes


def _leading_to(requests: list[Request]) -> list[Request]:
    for request in reversed(requests[-_LOOK_BACK - 1 :]):
        if request.kind == "plan" or can_stand_alone(request.text):
            return [request] if request is requests[-1] else [request, requests[-1]]
    return requests[-1:]


def _words_about(path: str, text: str) -> str:
    """The line that says something of the file, if there is one; otherwise all of it."""
    lines, name = text.strip().splitlines(), os.path.basename(path)
    named = re.compile(rf"(?<![\w/.-])(?:{re.escape(path)}|{re.escape(name)})(?!\w)")
    line = next((line for line in lines if named.search(line) and len(line.split()) >= _WORDS_OF_A_REMARK), lines[0])
    return clip(text.strip() if line == lines[0] else f"[…] {line.strip()}", _WORDS_BYTES)


def _check_commits(workspace: Workspace, path: str, changes: list[Change]) -> None:
    if not changes:
        return
    checkout = workspace.checkout
    of_file = [] if os.path.isabs(path) else commits_in_git(checkout, "--follow", "--", path)
    for change in changes:
        change.commit = next((commit for commit in of_file if commit.at >= change.at), None)
        made = change.session_commit
        if made and (change.commit or os.path.isabs(path) or checkout.git("cat-file", "-t", made.hash)):
            change.session_commit = None
