"""A session's task as it stands: the cached fold, extended by whatever is new."""

from __future__ import annotations

import json
import time

from mnemark.journal import events as kinds
from mnemark.task.cache import open_tasks
from mnemark.task.model import Task
from mnemark.task.rewinding import without_rewound

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from mnemark.journal.events import Event
    from mnemark.journal.store import Journal, Session
    from mnemark.workspace import Workspace

_LONGEST_CHAIN = 50
_NOT_INHERITED = (kinds.COMPACTION, kinds.CLOSED)
_NEWEST_WHEN_LATE = 300
_PATH_EDGES = "\"'`“”‘’()[]<>,;:!?，。；：、（）"


def current_task(workspace: Workspace, session: Session, deadline: float | None = None) -> Task:
    """Past `deadline`, the fold saves its place and jumps to the newest events; the next call goes on from there."""
    journal, db = workspace.journal, open_tasks(workspace)
    identity = journal.identity()
    query = "SELECT seq, position, state FROM tasks WHERE session=? AND identity=?"
    seq, position, state = db.execute(query, (session.id, identity)).fetchone() or (0, 0, "{}")
    changes_the_past = "SELECT 1 FROM events WHERE seq > ? AND +session=? AND (position < ? OR kind=?) LIMIT 1"
    if seq and journal.db.execute(changes_the_past, (seq, session.number, position, kinds.REWOUND)).fetchone():
        seq, position, state = 0, 0, "{}"
    stored = json.loads(state)
    # `after` is set while the fold is behind; `seq` is then only what was stored when it began.
    is_catching_up = bool(stored.get("after"))
    after = stored.pop("after", None) or [position, seq]
    task = Task(stored)
    newest = journal.db.execute("SELECT last_seq FROM sessions WHERE number=?", (session.number,)).fetchone()[0]
    condition = "e.session=? AND e.position >= ? AND (e.position > ? OR e.seq > ?) AND e.seq <= ?"
    events = journal.select(f"{condition} ORDER BY e.position, e.seq", (session.number, after[0], *after, newest))
    if not seq or is_catching_up:
        events = without_rewound(journal, session.id, events)
    behind, is_new = False, not seq
    for event in events:
        from mnemark.task.fold import fold

        fold(task, with_adopted(journal, [event], (session.id,)))
        after, is_new = [event.position, event.seq], True
        if behind := deadline is not None and time.monotonic() > deadline:
            break
    state = json.dumps({**vars(task), "after": after if behind else None}) if is_new else ""
    if behind:
        rest = journal.select(
            f"{condition} ORDER BY e.position DESC, e.seq DESC LIMIT {_NEWEST_WHEN_LATE}",
            (session.number, after[0], *after, newest),
        )
        newest_first = list(rest)
        fold(task, without_rewound(journal, session.id, reversed(newest_first)))
        task.is_partial = len(newest_first) == _NEWEST_WHEN_LATE
    if task.unjudged:
        from mnemark.task.fold import settled

        settled(task)
    if is_new:
        named = [(rule["text"], paths) for rule in task.rules_with("active") if (paths := paths_named(rule["text"]))]
        row = (session.id, identity, newest, after[0], json.dumps(named), state)
        db.execute("INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?)", row)
    return task


def with_adopted(journal: Journal, events: Iterable[Event], chain: tuple[str, ...]) -> Iterator[Event]:
    """The events, with those of each task that was taken over (or forked from) put in where that happened."""
    for event in events:
        if event.kind == kinds.ADOPTED and len(chain) < _LONGEST_CHAIN:
            source, until = event.data["session"], event.data["position"]
            if source not in chain:
                stretch = (source, event.data.get("after", -1), until)
                earlier = journal.select(
                    "s.id=? AND e.position > ? AND e.position <= ? ORDER BY e.position, e.seq", stretch
                )
                earlier = without_rewound(journal, source, earlier, until)
                yield from with_adopted(journal, (e for e in earlier if e.kind not in _NOT_INHERITED), (*chain, source))
        yield event


def paths_named(text: str) -> list[str]:
    """The words of `text` that look like a file, a folder or a glob."""
    spaced = text if text.isascii() else "".join(c if c < "\u2e80" else " " for c in text)
    words = (word.strip(_PATH_EDGES).rstrip(".").strip(_PATH_EDGES).removeprefix("./") for word in spaced.split())
    return [
        word
        for word in words
        if "://" not in word
        and word.strip("/.*")
        and (
            "/" in word
            or (word.rpartition(".")[2].isalpha() and "." in word)
            or (word.endswith("file") and word.istitle() and word != "File")
        )
    ]
