"""Where folded tasks are kept between hooks."""

import json
from dataclasses import dataclass, field

from mnemark.core.records import dumps, load
from mnemark.journal.storage import Journal, Session
from mnemark.task.cache_file import open_tasks, paths_named
from mnemark.task.model import Candidate, Rule, Task


@dataclass
class Folded:
    """A task, folded up to the event at (`position`, `seq`). The journal then ended at the event `checked`."""

    task: Task = field(default_factory=Task)
    checked: int = 0
    position: int = 0
    seq: int = 0
    is_behind: bool = False


def load_task(journal: Journal, session: str) -> Folded:
    query = "SELECT state, checked, position, seq, is_behind FROM tasks WHERE session=? AND identity=?"
    row = open_tasks(journal).execute(query, (session, journal.identity())).fetchone()
    return Folded(load(Task, json.loads(row[0])), *row[1:]) if row else Folded()


def save_task(journal: Journal, session: str, folded: Folded) -> None:
    task = folded.task
    named = [(rule, paths) for rule in (*task.active_rules, *task.possible_rules) if (paths := paths_named(rule.text))]
    place = (folded.checked, folded.position, folded.seq, folded.is_behind)
    row = (session, journal.identity(), *place, dumps(named), dumps(task))
    open_tasks(journal).execute("INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)


def path_rules(journal: Journal, session: str) -> list[tuple[Rule, list[str]]]:
    """(rule, the paths that it names) as last folded."""
    row = open_tasks(journal).execute("SELECT path_rules FROM tasks WHERE session=?", (session,)).fetchone()
    return [(load(Rule, rule), paths) for rule, paths in json.loads(row[0])] if row else []


def load_candidates(journal: Journal, session: Session) -> list[Candidate] | None:
    """None if the session has gone on since they were saved."""
    query = "SELECT found FROM candidates WHERE session=? AND identity=? AND checked=?"
    row = open_tasks(journal).execute(query, (session.id, journal.identity(), session.last_seq)).fetchone()
    return [Candidate(**each) for each in json.loads(row[0])] if row else None


def save_candidates(journal: Journal, session: Session, found: list[Candidate]) -> None:
    row = (session.id, journal.identity(), session.last_seq, json.dumps([vars(each) for each in found]))
    open_tasks(journal).execute("INSERT OR REPLACE INTO candidates VALUES (?, ?, ?, ?)", row)
