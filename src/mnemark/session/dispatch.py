"""The one boundary between a host and everything that can go wrong."""

import sqlite3

from mnemark import hosts
from mnemark.core.caller import Caller
from mnemark.core.database import HOOK_LOCK_TIMEOUT
from mnemark.core.errors import Excluded, MnemarkError
from mnemark.hosts.hook_event import HookEvent, Moment, Reply
from mnemark.session import before_tool, capture, compaction, inferred_windows, nudges, prompt, start
from mnemark.session.recovery import recover
from mnemark.session.workspace import Workspace
from mnemark.store import faults
from mnemark.store.home import Home

_HANDLERS = {
    Moment.START: start.on_start,
    Moment.SUBAGENT_START: start.on_subagent_start,
    Moment.PROMPT: prompt.on_prompt,
    Moment.BEFORE_TOOL: before_tool.on_before_tool,
    Moment.AFTER_TOOL: nudges.on_after_tool,
    Moment.BEFORE_COMPACTION: compaction.on_before_compaction,
    Moment.AFTER_COMPACTION: compaction.on_after_compaction,
    Moment.STOP: capture.on_stop,
    Moment.REOPENED: inferred_windows.on_reopened,
    Moment.TURN: inferred_windows.on_turn,
    Moment.TOOL_RESULT: inferred_windows.on_tool_result,
}
_BEGINNINGS = ("startup", "clear", "fork")
_CAN_SHOW_NOTICE = (Moment.START, Moment.PROMPT, Moment.TURN, Moment.STOP)


def handle(home: Home, hook: HookEvent) -> Reply:
    """React to a host's event. Never raises: a fault is logged, and told to the user once."""
    try:
        try:
            reply = _react(home, hook)
        except Exception as error:
            if not recover(home, hook.cwd, hook.session, error):
                raise
            reply = _react(home, hook)
        try:
            faults.mark_fired(home, hook.host, hook.name)
        except OSError as error:  # a full disk must not cost a handoff that is ready
            hook.faults.append(error)
        if hook.faults:
            reply.notice = " ".join(filter(None, [reply.notice, *(_report(home, hook, f) for f in hook.faults)]))
    except Excluded:
        return Reply()
    except Exception as error:
        return Reply(notice=_report(home, hook, error))
    return reply


def _react(home: Home, hook: HookEvent) -> Reply:
    caller = Caller(is_agent=True, host=hook.host, session=hook.session, subagent=hook.subagent)
    with Workspace.open(
        hook.cwd,
        home,
        caller,
        session=hook.session,
        began_in=lambda: _began_in(hook),
        lock_timeout=HOOK_LOCK_TIMEOUT,
    ) as workspace:
        reply = _HANDLERS[hook.moment](workspace, hook)
        if not workspace.config.brief.notices:
            reply.notice = ""
    return reply


def _began_in(hook: HookEvent) -> str:
    """A session that began where memory is off, or before setup, is unknown to us, and its shell may have moved."""
    if not hook.transcript or hook.cause in _BEGINNINGS:
        return ""
    try:
        return hosts.transcripts(hook.host).facts_of(hook.transcript).cwd
    except (OSError, sqlite3.Error, MnemarkError):
        return ""  # capture meets the same fault, and reports it


def _report(home: Home, hook: HookEvent, error: BaseException) -> str:
    """Log a fault, and return what the user should be told of it now."""
    fault = faults.log(home, f"{hook.host} {hook.name}", error)
    if not fault.is_logged:  # with no log there is no knowing what was told, so it is told when a session starts
        return f"mnemark: {fault.summary}" if hook.moment is Moment.START else ""
    if not fault.is_news or hook.moment not in _CAN_SHOW_NOTICE:
        return ""
    faults.mark_told(home, fault.code)
    return f"mnemark: {fault.summary}"
