"""What goes with a prompt: usually nothing."""

from __future__ import annotations

from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.session.recall import recall
from mnemark.session.workspace import Workspace

COMPACTING = "compacting"
_CONTINUE = frozenset(
    (
        *("continue", "resume", "go on", "carry on", "keep going", "continue the task", "where were we"),
        *("continue where we left off", "pick up where we left off"),
        *("继续", "繼續", "接着做", "接着来", "继续任务", "继续上次的任务"),
    )
)


def on_prompt(workspace: Workspace, signal: HookEvent) -> Reply:
    marks = workspace.journal.deliveries.marks(signal.session) if signal.session else set()
    if COMPACTING in marks and not signal.subagent and (reply := _missed_handoff(workspace, signal)):
        return reply
    if not signal.from_user:
        return Reply()
    if _says_only_continue(signal.text) and signal.session and not signal.subagent:
        from mnemark.session.resume import on_continue

        return on_continue(workspace, signal) or Reply()
    workspace.catalog.refresh(deadline=signal.deadline)
    return recall(workspace, signal, marks)


def _says_only_continue(prompt: str) -> bool:
    bare = prompt[:100].lower().strip(' \n.!?。！？吧"')
    return bare.removeprefix("please ").removesuffix(" please").removeprefix("请") in _CONTINUE


def _missed_handoff(workspace: Workspace, signal: HookEvent) -> Reply | None:
    """A compaction was announced, but no start of a window followed."""
    from mnemark.session.capture import capture, task_of
    from mnemark.session.start import compaction_to_serve, hand_over

    if session := capture(workspace, signal):
        task = task_of(workspace, signal, session)
        if number := compaction_to_serve(workspace, signal, session, task):
            return hand_over(workspace, signal, session, task, number)
    return None
