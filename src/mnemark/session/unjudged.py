"""Which of the user's earlier statements are still open to judgement."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from mnemark.core.clock import stamp
from mnemark.hosts.hook_event import HookEvent
from mnemark.notes.rules import LastingRule, lasting_rules, lifted_rules
from mnemark.render.block import Block
from mnemark.render.rules import add_candidates
from mnemark.session.workspace import Workspace
from mnemark.task import candidates
from mnemark.task.model import Candidate, Said, Task, is_quoted_in
from mnemark.text.words import words

BYTES_IN_BRIEF, BYTES_IN_HANDOFF = 1450, 700


def add_unjudged(block: Block, workspace: Workspace, hook: HookEvent, task: Task | None = None) -> None:
    """Beside the handoff of a `task`, they get less room, and none that the task holds or has gone back to."""
    with suppress(sqlite3.OperationalError):  # the rest of the text matters more
        found = unjudged(workspace, candidates.recent(workspace.journal, hook.session, hook.deadline))
        if task and found:
            own = {each.text for each in (*task.statements, *task.rules)}
            later = candidates.Later(candidates.of_task(task, hook.session))
            found = [each for each in found if each.text not in own and not later.than(each)]
        rules = [Said(rule.text, rule.at, 0) for rule in lasting_rules(workspace.catalog)] if found else []
        add_candidates(block, candidates.raised_by(rules, found), BYTES_IN_HANDOFF if task else BYTES_IN_BRIEF)


def unjudged(workspace: Workspace, found: list[Candidate]) -> list[Candidate]:
    """Without those that were dismissed, are a lasting rule, or were one and have not been said again since."""
    if not found:
        return []
    dismissed = dismissed_ids(workspace)
    rules = [*lasting_rules(workspace.catalog), *lifted_rules(workspace.catalog)]
    until = {tuple(rule.words): rule.lifted_at or stamp() for rule in rules}
    by_time: dict[str, list[LastingRule]] = {}
    for rule in rules:
        by_time.setdefault(rule.at, []).append(rule)

    def is_judged(each: Candidate) -> bool:
        if any(is_quoted_in(each, Said(rule.text, rule.at, 0)) for rule in by_time.get(each.at, ())):
            return True
        return bool(until) and each.at <= until.get(tuple(words(each.text)), "")

    return [each for each in found if each.id not in dismissed and not is_judged(each)]


def dismiss(workspace: Workspace, candidate_id: str) -> None:
    _append(workspace, candidate_id)


def offer_again(workspace: Workspace, candidate_id: str) -> None:
    _append(workspace, f"-{candidate_id}")


def _append(workspace: Workspace, line: str) -> None:
    path = _dismissals(workspace)
    workspace.home.ensure(path.parent)
    with path.open("a", encoding="ascii", errors="replace") as file:
        file.write(f"{line}\n")


def dismissed_ids(workspace: Workspace) -> set[str]:
    """The file only grows, so that no writer loses another's line. `-ID` takes a dismissal back."""
    path = _dismissals(workspace)
    last = {line.lstrip("-"): line for line in (path.read_text("ascii", "replace").split() if path.exists() else ())}
    return {name for name, line in last.items() if line == name}


def _dismissals(workspace: Workspace) -> Path:
    return workspace.home.state / "dismissed" / workspace.project.id
