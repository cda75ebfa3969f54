"""Telling the user of the rules that were recorded, and asking about those proposed for all projects.

What waits to be told is an empty file, PROJECT.NOTE.KIND, so that a hook need not open other projects to look.
"""

from __future__ import annotations

import os
import sqlite3
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from mnemark.core.errors import Excluded, NotFound
from mnemark.hosts.hook_event import HookEvent, Moment
from mnemark.session.workspace import Workspace
from mnemark.text.clipping import one_line

if TYPE_CHECKING:
    from mnemark.notes.rules import LastingRule


class Notice(StrEnum):
    RECORDED = "recorded"
    PROPOSED = "proposed"


def queue(workspace: Workspace, rule: LastingRule, notice: Notice) -> None:
    (workspace.home.ensure(_folder(workspace)) / f"{workspace.project.id}.{rule.id}.{notice}").touch()


def notices(workspace: Workspace, hook: HookEvent) -> list[str]:
    """A new rule is told once. A proposal for all projects is asked at each start, until it is answered."""
    if hook.subagent or hook.name == "SessionEnd":
        return []
    told = []
    with suppress(OSError, sqlite3.OperationalError):  # they wait for the next hook
        for path, project, note_id in _waiting(workspace, Notice.RECORDED):
            if project == workspace.project.id:
                rule = _rule(workspace, note_id)
                path.unlink()
                told += [recorded_line(rule)] if rule else []
        if hook.moment is Moment.START and hook.cause != "compact":
            told += [proposal_line(rule) for _, rule in proposals(workspace)[:3]]
    return told


def recorded_line(rule: LastingRule) -> str:
    return f'mnemark will keep the rule "{one_line(rule.text, 100)}". To drop it: mnemark rules lift {rule.id}'


def proposal_line(rule: LastingRule) -> str:
    answer = f"mnemark rules scope {rule.id} everywhere (or: project)"
    return f'Should "{one_line(rule.text, 100)}" hold in all projects? Answer with: {answer}'


def proposals(workspace: Workspace) -> list[tuple[str, LastingRule]]:
    """The rules that an agent proposed for all projects, each with the id of its own."""
    found = []
    for path, project, note_id in _waiting(workspace, Notice.PROPOSED):
        try:
            with workspace.of_project(workspace.projects.get(project)) as theirs:
                rule = _rule(theirs, note_id)
        except Excluded:
            continue
        except NotFound:
            rule = None
        if rule and rule.is_proposed_everywhere:
            found.append((project, rule))
        else:
            with suppress(OSError):
                path.unlink()
    return found


def _rule(workspace: Workspace, note_id: str) -> LastingRule | None:
    from mnemark.notes.rules import LastingRule  # a cold Stop with nothing to tell reads no note

    workspace.catalog.refresh()
    return next((LastingRule(note) for note in workspace.catalog.active(note_id) if note.is_rule), None)


def _waiting(workspace: Workspace, notice: Notice) -> list[tuple[Path, str, str]]:
    folder = _folder(workspace)
    names = (name.split(".") for name in sorted(os.listdir(folder))) if folder.is_dir() else ()
    return [(folder / ".".join(parts), parts[0], parts[1]) for parts in names if parts[2:] == [notice]]


def _folder(workspace: Workspace) -> Path:
    return workspace.home.state / "rule-notices"
