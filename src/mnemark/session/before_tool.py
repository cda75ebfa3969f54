"""Before an edit: the guard, and what is known about the file. Before one of our tools: who is calling.

Most edits meet no rule and no index, so a cold hook imports the task and the guard only for those that do.
"""

import os
import time
from fnmatch import fnmatchcase

from mnemark.core.message import Message
from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.journal.deliveries import Delivery, DeliveryKind, Mark
from mnemark.render.block import Block
from mnemark.session.note_offers import deliver, offerable
from mnemark.session.workspace import Workspace
from mnemark.task.cache_file import ruled_paths

_MOST_PATHS = 50
_MOST_CITING = 5
_SECONDS_FOR_REBUILDING = 2


def on_before_tool(workspace: Workspace, hook: HookEvent) -> Reply:
    if "mnemark_" in hook.tool and hook.call_id and hook.session:
        workspace.journal.deliveries.note_call(hook.call_id, hook.session, hook.subagent)
    if not hook.paths:
        return Reply()
    guarded = _guard(workspace, hook)
    if guarded.refusal or guarded.context:
        return guarded
    paths = [workspace.relative(path, hook.cwd) for path in hook.paths[:_MOST_PATHS]]
    block = Block()
    ruled = ruled_paths(workspace.journal, hook.session)
    if ruled is None and hook.session:
        from mnemark.session.capture import capture

        capture(workspace, hook)
    if ruled is None or _covers_any(ruled, paths):
        _add_rules(block, workspace, hook, paths)
    citing = notes_citing(workspace, paths) if workspace.config.recall.on_edit else {}
    offers = offerable(workspace, citing, _MOST_CITING)
    return Reply(deliver(workspace, hook, Delivery(DeliveryKind.EDIT, paths=paths), offers, block))


def notes_citing(workspace: Workspace, paths: list[str]) -> dict[int, str]:
    """Why each note, by number, bears on these files: those that cite the file itself first, then its folders."""
    catalog = workspace.catalog
    if not catalog.folder_states():
        catalog.refresh(deadline=time.monotonic() + _SECONDS_FOR_REBUILDING)
    globs = catalog.cited_globs()
    found: dict[int, str] = {}
    for path in paths:
        steps = path.split("/")
        folders = ["/".join(steps[:end]) for end in range(len(steps) - 1, 0, -1)]
        targets = [path, f"{workspace.root}/{path}", *(glob for glob in globs if _covers(glob, path)), *folders]
        # A bare file name means this file, unless the root has one of that name.
        if folders and not os.path.lexists(os.path.join(workspace.root, steps[-1])):
            targets.insert(1, steps[-1])
        for target in targets:
            for number in catalog.citing(target, limit=50):
                found.setdefault(number, Message("cites {path}", path=target))
    return found


def _guard(workspace: Workspace, hook: HookEvent) -> Reply:
    config = workspace.config
    may_be_index = config.upkeep.guard_paths or any(path.lower().endswith(".md") for path in hook.paths)
    if not config.upkeep.guard or not may_be_index:
        return Reply()
    from mnemark.session.index_guard import check_edit

    return check_edit(workspace, hook)


def _covers_any(named: list[str], paths: list[str]) -> bool:
    return any(_covers(name, path) for name in named for path in paths)


def _covers(named: str, path: str) -> bool:
    """Whether a file, folder or glob that someone wrote covers `path`, at any depth."""
    if "*" not in named and "?" not in named:
        return f"/{named.strip('/')}/" in f"/{path}/"
    return fnmatchcase(f"/{path}", "*/" + named.lstrip("/").replace("**/", "*"))


def _add_rules(block: Block, workspace: Workspace, hook: HookEvent, paths: list[str]) -> None:
    from mnemark.notes.rules import lifted_rules
    from mnemark.render.quotes import rule_line
    from mnemark.render.rules import has_ended
    from mnemark.session.capture import task_of
    from mnemark.task.cache import path_rules
    from mnemark.task.model import RuleStatus

    if session := workspace.journal.session(hook.session):
        task_of(workspace, hook, session)  # a cold Stop may have left unfolded the words that changed a rule
    for rule, named in path_rules(workspace.journal, hook.session):
        if not _covers_any(named, paths) or has_ended(rule, lifted_rules(workspace.catalog)):
            continue
        if hook.subagent or workspace.journal.deliveries.claim(hook.session, Mark.RULE, rule.text):
            block.add("rules" if rule.status is RuleStatus.ACTIVE else "said", rule_line(rule))
