"""Before an edit: the guard, and what is known about the file. Before one of our tools: who is calling."""

from __future__ import annotations

from mnemark.lifecycle.signals import Reply
from mnemark.task.cache import path_rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.lifecycle.signals import Signal
    from mnemark.workspace import Workspace

_MOST_PATHS = 50


def on_before_tool(workspace: Workspace, signal: Signal) -> Reply:
    if "mnemark_" in signal.tool and signal.call_id and signal.session:
        workspace.journal.deliveries.note_call(signal.call_id, signal.session, signal.subagent)
    if not signal.paths:
        return Reply()
    guarded = _guard(workspace, signal)
    if guarded.refusal or guarded.context:
        return guarded
    paths = [workspace.relative(path, signal.cwd) for path in signal.paths[:_MOST_PATHS]]
    rules = [rule for rule, named in _path_rules(workspace, signal) if any(names(n, p) for n in named for p in paths)]
    if not rules:
        return Reply()
    from mnemark.brief.page import Page

    page, deliveries = Page(), workspace.journal.deliveries
    for rule in rules:
        if signal.subagent or deliveries.mark(signal.session, [f"rule:{rule}"]):
            page.add("rules", f'- "{rule}"')
    if page and not signal.subagent:
        deliveries.add(signal.session, "edit", page.render(), {"paths": paths})
    return Reply(page.render())


def _guard(workspace: Workspace, signal: Signal) -> Reply:
    config = workspace.config
    may_be_index = config["upkeep.guard_paths"] or any(path.lower().endswith(".md") for path in signal.paths)
    if not config["upkeep.guard"] or not may_be_index:
        return Reply()
    from mnemark.upkeep.guard import check_edit

    return check_edit(workspace, signal)


def names(named: str, path: str) -> bool:
    """Whether a file, folder or glob that someone wrote covers `path`, at any depth."""
    if "*" not in named and "?" not in named:
        return f"/{named.strip('/')}/" in f"/{path}/"
    from fnmatch import fnmatchcase

    return fnmatchcase(f"/{path}", "*/" + named.lstrip("/").replace("**/", "*"))


def _path_rules(workspace: Workspace, signal: Signal) -> list[tuple[str, list[str]]]:
    rules = path_rules(workspace, signal.session)
    if rules is None:
        from mnemark.lifecycle.capture import capture, task_of

        if session := capture(workspace, signal):
            task_of(workspace, signal, session)
            rules = path_rules(workspace, signal.session)
    return rules or []
