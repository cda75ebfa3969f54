"""Around a compaction: capture, the optional gate, and the summariser's quotes."""

import sqlite3
from dataclasses import replace

from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.journal.deliveries import Delivery, DeliveryKind, Mark
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.storage import Session
from mnemark.notes.rules import lasting_rules
from mnemark.session.capture import capture, task_of
from mnemark.session.workspace import Workspace
from mnemark.task import summariser

_HELD = (
    "mnemark held this compaction once: the agent's checkpoint is stale. "
    "Ask the agent to update it with ctx_notes, or compact again to go ahead."
)


def on_before_compaction(workspace: Workspace, hook: HookEvent) -> Reply:
    if hook.subagent or not (session := capture(workspace, hook)):
        return Reply()
    if hook.cause == "manual" and hook.text.strip() and not hook.read_only:
        _keep_instructions(workspace, hook, session)
    task, deliveries = task_of(workspace, hook, session), workspace.journal.deliveries
    # After a fault the hold may not be stored, and would then come at every try.
    is_gated = workspace.config.task.gate_manual_compaction and hook.cause == "manual" and not hook.faults
    if is_gated and task.freshness != "fresh" and task.work_in_window and deliveries.claim(session.id, Mark.HELD):
        return Reply(refusal=_HELD)
    receipt = Delivery(DeliveryKind.COMPACTION, compaction=task.compactions + 1, trigger=hook.cause)
    receipt.freshness = task.freshness
    if replace(deliveries.last(session.id, receipt.kind), number=0, session="", at="") != receipt:
        deliveries.add(session.id, receipt)
    deliveries.claim(session.id, Mark.COMPACTING)
    return Reply(for_summariser=summariser.INSTRUCTIONS if workspace.config.task.ask_summariser else "")


def _keep_instructions(workspace: Workspace, hook: HookEvent, session: Session) -> None:
    """The transcript shows what followed /compact only once the handoff has been made."""
    try:
        workspace.journal.record(session, Event(Kind.USER, hook.text.strip(), EventData(via="compact")))
    except sqlite3.OperationalError as error:
        hook.faults.append(error)


def on_after_compaction(workspace: Workspace, hook: HookEvent) -> Reply:
    if not hook.subagent and (session := capture(workspace, hook)):
        if workspace.config.task.ask_summariser and not hook.read_only:
            _follow_summariser(workspace, session, hook.text)
        task_of(workspace, hook, session)
    return Reply()


def _follow_summariser(workspace: Workspace, session: Session, summary: str) -> None:
    lasting = [rule.text for rule in lasting_rules(workspace.catalog)]
    judgements = summariser.accept_quotes(workspace.journal, session, summary, lasting)
    if any(event.data.scope or (lasting and event.data.action == "lift") for event in judgements):
        from mnemark.session.rule_writer import RuleWriter  # no other hook writes a note

        RuleWriter(workspace).follow_summariser(session.id, judgements)
