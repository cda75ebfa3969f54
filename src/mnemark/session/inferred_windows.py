"""For a host that takes context only with a prompt or a tool's result, and compacts without saying so."""

from __future__ import annotations

import os

from mnemark.hosts.hook_event import TURN, HookEvent, Reply
from mnemark.journal.events import COMPACTION
from mnemark.journal.storage import Session
from mnemark.session.capture import capture, task_of
from mnemark.session.context_budget import Budget
from mnemark.session.workspace import Workspace

_OPENED = "opened"
_REOPENED = "reopened:"
_AHEAD = "ahead"


def on_reopened(workspace: Workspace, signal: HookEvent) -> Reply:
    """The next prompt gets the brief again, if it has changed."""
    if signal.session:
        workspace.journal.deliveries.mark(signal.session, [_REOPENED + os.urandom(6).hex()])
    return Reply()


def on_turn(workspace: Workspace, signal: HookEvent) -> Reply:
    """A prompt, which also opens the window if nothing has yet."""
    from mnemark.session.prompt import on_prompt

    opening = _handoff(workspace, signal)
    if (cause := _cause_to_open(workspace, signal.session)) and not opening.context:
        from mnemark.session.start import on_start

        signal.cause = cause
        opening = on_start(workspace, signal)
        if signal.session:
            workspace.journal.deliveries.mark(signal.session, [_OPENED])
    return _joined(opening, on_prompt(workspace, signal))


def on_tool_result(workspace: Workspace, signal: HookEvent) -> Reply:
    from mnemark.session.nudges import on_after_tool

    if signal.subagent:
        return Reply()
    if (handoff := _handoff(workspace, signal)).context:
        return handoff
    return _joined(_about_edit(workspace, signal), on_after_tool(workspace, signal))


def _cause_to_open(workspace: Workspace, session: str) -> str:
    if not session:
        return "startup"
    deliveries = workspace.journal.deliveries
    marks = deliveries.marks(session)
    if deliveries.mark(session, [f"{_OPENED}:{mark}" for mark in marks if mark.startswith(_REOPENED)]):
        return "resume"
    return "" if _OPENED in marks else "startup"


def _handoff(workspace: Workspace, signal: HookEvent) -> Reply:
    if not (session := capture(workspace, signal)):
        return Reply()
    task = task_of(workspace, signal, session)
    number, cause = _compaction_due(workspace, session, task.compactions, at_prompt=signal.kind == TURN)
    claim = f"{cause}:{number}:{session.tokens}"
    # The hooks of parallel tool calls race for it.
    if not number or not workspace.journal.deliveries.mark(session.id, [claim]):
        return Reply()
    from mnemark.session.start import hand_over

    signal.cause = cause
    reply = hand_over(workspace, signal, session, task, number)
    workspace.journal.deliveries.mark(session.id, [_OPENED, claim])
    return reply


def _compaction_due(workspace: Workspace, session: Session, compactions: int, *, at_prompt: bool) -> tuple[int, str]:
    """The compaction to serve now, or 0, and whether that is ahead of it or after it.

    Once the context is full the host compacts before its next request, and keeps the message that is being sent.
    A handoff in that message therefore reaches the model's very first step in the new window. The host cannot
    cut a single long turn in two and then waits for the next prompt, so that prompt is served again.
    """
    deliveries = workspace.journal.deliveries
    last = deliveries.last(session.id, "handoff")
    served = last.get("served", 0)
    if (at_prompt or served <= compactions) and 0 < Budget(workspace, session).compacts_at <= session.tokens:
        return compactions + 1, _AHEAD
    if compactions and served == compactions and last["cause"] == _AHEAD:
        *_, latest = workspace.journal.history.of_session(session.id, (COMPACTION,))
        # If the host went on for a while first, that handoff was compacted with the rest.
        was_kept = f"{_AHEAD}:{compactions}:{latest.data.get('tokens')}" in deliveries.marks(session.id)
        return 0 if was_kept else compactions, "compact"
    return compactions if compactions > served else 0, "compact"


def _about_edit(workspace: Workspace, signal: HookEvent) -> Reply:
    """What the before-tool hook had to say of this file, which the host could not carry then."""
    if not signal.paths or not signal.session:
        return Reply()
    deliveries, path = workspace.journal.deliveries, workspace.relative(signal.paths[0], signal.cwd)
    said = [delivery for delivery in deliveries.of(signal.session, "edit") if path in delivery.get("paths", ())]
    is_new = said and deliveries.mark(signal.session, [f"edit:{said[-1]['number']}"])
    return Reply(said[-1]["text"] if is_new else "")


def _joined(*replies: Reply) -> Reply:
    contexts, notices = [reply.context for reply in replies], [reply.notice for reply in replies]
    return Reply("\n".join(filter(None, contexts)), " ".join(filter(None, notices)))
