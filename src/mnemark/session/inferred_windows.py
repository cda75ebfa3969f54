"""For a host that takes context only with a prompt or a tool's result, and compacts without saying so."""

import os

from mnemark.hosts.hook_event import HookEvent, Moment, Reply
from mnemark.journal.deliveries import DeliveryKind, Mark
from mnemark.journal.events import Kind
from mnemark.journal.storage import Session
from mnemark.session.capture import capture, task_of
from mnemark.session.context_budget import Budget
from mnemark.session.handoff import hand_over
from mnemark.session.nudges import on_after_tool
from mnemark.session.prompt import on_prompt
from mnemark.session.start import on_start
from mnemark.session.workspace import Workspace

_AHEAD = "ahead"


def on_reopened(workspace: Workspace, hook: HookEvent) -> Reply:
    """The next prompt gets the brief again, if it has changed."""
    if hook.session:
        workspace.journal.deliveries.claim(hook.session, Mark.REOPENED, os.urandom(6).hex())
    return Reply()


def on_turn(workspace: Workspace, hook: HookEvent) -> Reply:
    """A prompt, which also opens the window if nothing has yet."""
    opening = _handoff(workspace, hook)
    if (cause := _cause_to_open(workspace, hook.session)) and not opening.context:
        hook.cause = cause
        opening = on_start(workspace, hook)
        if hook.session:
            workspace.journal.deliveries.claim(hook.session, Mark.OPENED)
    return _joined(opening, on_prompt(workspace, hook))


def on_tool_result(workspace: Workspace, hook: HookEvent) -> Reply:
    if hook.subagent:
        return Reply()
    if (handoff := _handoff(workspace, hook)).context:
        return handoff
    return on_after_tool(workspace, hook)


def _cause_to_open(workspace: Workspace, session: str) -> str:
    if not session:
        return "startup"
    deliveries = workspace.journal.deliveries
    if (times := deliveries.count(session, Mark.REOPENED)) and deliveries.claim(session, Mark.OPENED, times):
        return "resume"
    return "" if deliveries.has(session, Mark.OPENED) else "startup"


def _handoff(workspace: Workspace, hook: HookEvent) -> Reply:
    if not (session := capture(workspace, hook)):
        return Reply()
    task = task_of(workspace, hook, session)
    number, cause = _compaction_due(workspace, session, task.compactions, at_prompt=hook.moment is Moment.TURN)
    deliveries, about = workspace.journal.deliveries, (cause, number, session.tokens)
    # The hooks of parallel tool calls race for it.
    if not number or not deliveries.claim(session.id, Mark.HANDOFF, *about):
        return Reply()
    hook.cause = cause
    reply = hand_over(workspace, hook, session, task, number)
    deliveries.claim(session.id, Mark.HANDOFF, *about)  # again, in the new window
    deliveries.claim(session.id, Mark.OPENED)
    return reply


def _compaction_due(workspace: Workspace, session: Session, compactions: int, *, at_prompt: bool) -> tuple[int, str]:
    """The compaction to serve now, or 0, and whether that is ahead of it or after it.

    Once the context is full the host compacts before its next request, and keeps the message that is being sent.
    A handoff in that message therefore reaches the model's very first step in the new window. The host cannot
    cut a single long turn in two and then waits for the next prompt, so that prompt is served again.
    """
    deliveries = workspace.journal.deliveries
    last = deliveries.last(session.id, DeliveryKind.HANDOFF)
    served = last.served
    if (at_prompt or served <= compactions) and 0 < Budget(workspace, session).compacts_at <= session.tokens:
        return compactions + 1, _AHEAD
    if compactions and served == compactions and last.cause == _AHEAD:
        *_, latest = workspace.journal.history.of_session(session.id, (Kind.COMPACTION,))
        # If the host went on for a while first, that handoff was compacted with the rest.
        was_kept = deliveries.has(session.id, Mark.HANDOFF, _AHEAD, compactions, latest.data.tokens)
        return 0 if was_kept else compactions, "compact"
    return compactions if compactions > served else 0, "compact"


def _joined(*replies: Reply) -> Reply:
    contexts, notices = [reply.context for reply in replies], [reply.notice for reply in replies]
    return Reply("\n".join(filter(None, contexts)), " ".join(filter(None, notices)))
