"""Around a compaction: capture, the optional gate, and the summariser's quotes."""

from __future__ import annotations

import sqlite3

from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.journal.events import USER, Event
from mnemark.journal.storage import Session
from mnemark.session.capture import capture, task_of
from mnemark.session.prompt import COMPACTING
from mnemark.session.workspace import Workspace
from mnemark.task import summariser

_HELD = (
    "mnemark held this compaction once: the agent's checkpoint is stale. "
    "Ask the agent to update it with ctx_notes, or compact again to go ahead."
)


def on_before_compaction(workspace: Workspace, signal: HookEvent) -> Reply:
    if signal.subagent or not (session := capture(workspace, signal)):
        return Reply()
    if signal.cause == "manual" and signal.text.strip() and not signal.read_only:
        _keep_instructions(workspace, signal, session)
    task, deliveries = task_of(workspace, signal, session), workspace.journal.deliveries
    is_gated = workspace.config.task.gate_manual_compaction and signal.cause == "manual"
    if is_gated and task.freshness != "fresh" and task.work_in_window and deliveries.mark(session.id, ["held"]):
        return Reply(refusal=_HELD)
    facts = {"compaction": task.compactions + 1, "trigger": signal.cause, "freshness": task.freshness}
    if deliveries.last(session.id, "compaction") != facts:
        deliveries.add(session.id, "compaction", "", facts)
    deliveries.mark(session.id, [COMPACTING])
    return Reply(for_summariser=summariser.INSTRUCTIONS if workspace.config.task.ask_summariser else "")


def _keep_instructions(workspace: Workspace, signal: HookEvent, session: Session) -> None:
    """The transcript shows what followed /compact only once the handoff has been made."""
    try:
        workspace.journal.record(session, Event(USER, signal.text.strip(), {"via": "compact"}))
    except sqlite3.OperationalError as error:
        signal.faults.append(error)


def on_after_compaction(workspace: Workspace, signal: HookEvent) -> Reply:
    if not signal.subagent and (session := capture(workspace, signal)):
        if workspace.config.task.ask_summariser and not signal.read_only:
            summariser.accept_quotes(workspace.journal, session, signal.text)
        task_of(workspace, signal, session)
    return Reply()
