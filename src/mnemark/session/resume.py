"""Taking over another session's task at the start of a new one."""

from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.journal.storage import Session
from mnemark.session.capture import capture, capture_others, task_of
from mnemark.session.catch_up import catch_up
from mnemark.session.handoff import hand_over
from mnemark.session.workspace import Workspace
from mnemark.task import resuming


def on_continue(workspace: Workspace, hook: HookEvent) -> Reply | None:
    """A bare "continue" as the first prompt resumes the task, if only one fits."""
    if session := capture(workspace, hook):
        task = task_of(workspace, hook, session)
        if task.messages or task.turn.words or task.adopted_from:
            return None
    capture_others(workspace, hook)
    found = resuming.fitting(
        workspace.journal, resuming.unfinished(workspace.journal, hook.session, deadline=hook.deadline)
    )
    return resume(workspace, hook, found[0][0], with_notes=False) if len(found) == 1 else None


def resume(workspace: Workspace, hook: HookEvent, source: Session, *, with_notes: bool) -> Reply:
    catch_up(workspace, source.id, hook.deadline)
    warning = resuming.repository_change(workspace.journal, source)
    session = workspace.journal.ensure_session(hook.session, hook.host, workspace.root)
    if hook.read_only:
        task = task_of(workspace, hook, source)
    else:
        resuming.adopt(workspace.journal, source, session)
        task = task_of(workspace, hook, session)
    return hand_over(workspace, hook, session, task, 0, warning=warning, with_notes=with_notes)
