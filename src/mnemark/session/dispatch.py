"""The one boundary between a host and everything that can go wrong."""

from __future__ import annotations

import sqlite3
import sys

from mnemark import hosts
from mnemark.core.caller import Caller
from mnemark.core.database import HOOK_LOCK_TIMEOUT
from mnemark.core.errors import Excluded, MnemarkError
from mnemark.hosts import hook_event
from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.session.workspace import Workspace
from mnemark.store import faults
from mnemark.store.home import Home

# Each is imported only for its own event.
_HANDLERS = {
    hook_event.START: ("start", "on_start"),
    hook_event.SUBAGENT_START: ("start", "on_subagent_start"),
    hook_event.PROMPT: ("prompt", "on_prompt"),
    hook_event.BEFORE_TOOL: ("before_tool", "on_before_tool"),
    hook_event.AFTER_TOOL: ("nudges", "on_after_tool"),
    hook_event.BEFORE_COMPACTION: ("compaction", "on_before_compaction"),
    hook_event.AFTER_COMPACTION: ("compaction", "on_after_compaction"),
    hook_event.STOP: ("capture", "on_stop"),
    hook_event.REOPENED: ("inferred_windows", "on_reopened"),
    hook_event.TURN: ("inferred_windows", "on_turn"),
    hook_event.TOOL_RESULT: ("inferred_windows", "on_tool_result"),
}
_BEGINNINGS = ("startup", "clear", "fork")
_CAN_SHOW_NOTICE = (hook_event.START, hook_event.PROMPT, hook_event.TURN, hook_event.STOP)


def handle(home: Home, signal: HookEvent) -> Reply:
    """React to a signal. Never raises: a fault is logged, and told to the user once."""
    try:
        try:
            reply = _react(home, signal)
        except Exception as error:
            from mnemark.session.recovery import recover

            if not recover(home, signal.cwd, signal.session, error):
                raise
            reply = _react(home, signal)
        try:
            faults.mark_fired(home, signal.host, signal.event)
        except OSError as error:  # a full disk must not cost a handoff that is ready
            signal.faults.append(error)
        if signal.faults:
            reply.notice = " ".join(filter(None, [reply.notice, *(_report(home, signal, f) for f in signal.faults)]))
    except Excluded:
        return Reply()
    except Exception as error:
        return Reply(notice=_report(home, signal, error))
    return reply


def _react(home: Home, signal: HookEvent) -> Reply:
    module, function = _HANDLERS[signal.kind]
    __import__(name := f"mnemark.session.{module}")
    caller = Caller(is_agent=True, host=signal.host, session=signal.session, subagent=signal.subagent)
    with Workspace.open(
        signal.cwd,
        home,
        caller,
        session=signal.session,
        began_in=lambda: _began_in(signal),
        lock_timeout=HOOK_LOCK_TIMEOUT,
    ) as workspace:
        reply: Reply = getattr(sys.modules[name], function)(workspace, signal)
        if not workspace.config.brief.notices:
            reply.notice = ""
    return reply


def _began_in(signal: HookEvent) -> str:
    """A session that began where memory is off, or before setup, is unknown to us, and its shell may have moved."""
    if not signal.transcript or signal.cause in _BEGINNINGS:
        return ""
    try:
        return str(hosts.transcripts(signal.host).facts_of(signal.transcript).get("cwd") or "")
    except (OSError, sqlite3.Error, MnemarkError):
        return ""  # capture meets the same fault, and reports it


def _report(home: Home, signal: HookEvent, error: BaseException) -> str:
    """Log a fault, and return what the user should be told of it now."""
    fault = faults.log(home, f"{signal.host} {signal.event}", error)
    if not fault.is_logged:  # with no log there is no knowing what was told, so it is told when a session starts
        return f"mnemark: {fault.summary}" if signal.kind == hook_event.START else ""
    if not fault.is_news or signal.kind not in _CAN_SHOW_NOTICE:
        return ""
    faults.mark_told(home, fault.code)
    return f"mnemark: {fault.summary}"
