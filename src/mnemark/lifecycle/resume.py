"""Taking over another session's task at the start of a new one."""

from __future__ import annotations

from mnemark.journal.capture import catch_up
from mnemark.lifecycle.capture import capture, capture_others, task_of
from mnemark.lifecycle.start import hand_over
from mnemark.task import resuming

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.journal.store import Session
    from mnemark.lifecycle.signals import Reply, Signal
    from mnemark.workspace import Workspace


def on_continue(workspace: Workspace, signal: Signal) -> Reply | None:
    """A bare "continue" as the first prompt resumes the task, if only one fits."""
    if session := capture(workspace, signal):
        task = task_of(workspace, signal, session)
        if task.messages or task.turn.words or task.adopted_from:
            return None
    capture_others(workspace, signal)
    found = resuming.fitting(workspace, resuming.unfinished(workspace, signal.session, deadline=signal.deadline))
    return resume(workspace, signal, found[0][0], with_notes=False) if len(found) == 1 else None


def resume(workspace: Workspace, signal: Signal, source: Session, *, with_notes: bool) -> Reply:
    catch_up(workspace, source.id, signal.deadline)
    warning = resuming.repository_change(workspace, source)
    session = workspace.journal.ensure_session(signal.session, signal.host, workspace.root)
    if signal.read_only:
        task = task_of(workspace, signal, source)
    else:
        resuming.adopt(workspace, source, session)
        task = task_of(workspace, signal, session)
    return hand_over(workspace, signal, session, task, 0, warning=warning, with_notes=with_notes)
