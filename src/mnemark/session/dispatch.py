"""The one boundary between a host and everything that can go wrong."""

import os
import sqlite3
from collections.abc import Callable

from mnemark import hosts
from mnemark.core.caller import Caller
from mnemark.core.database import HOOK_LOCK_TIMEOUT, in_memory, is_unwritable
from mnemark.core.errors import Excluded, MnemarkError
from mnemark.hosts import claude_code
from mnemark.hosts.hook_event import HookEvent, Moment, Reply
from mnemark.session.recovery import recover
from mnemark.session.rule_notices import notices
from mnemark.session.workspace import Workspace
from mnemark.store import faults
from mnemark.store.home import Home
from mnemark.store.off_switch import OffSwitch, SwitchedOff
from mnemark.text.private import doubt_about

_SECONDS_FOR_REDACTING = 0.2
_BEGINNINGS = ("startup", "clear", "fork")
_PAUSED = "mnemark is paused, so this session stays out of memory. `mnemark unpause` turns it on for new ones."
# Answered even if nothing can be stored. The others would repeat themselves, with no record of what they said.
_WORTH_A_COPY = (Moment.START, Moment.SUBAGENT_START, Moment.BEFORE_COMPACTION, Moment.REOPENED)
_CAN_SHOW_NOTICE = (Moment.START, Moment.PROMPT, Moment.TURN, Moment.STOP)


def handle(home: Home, hook: HookEvent) -> Reply:
    """React to a host's event. Never raises: a fault is logged, and told to the user once."""
    try:
        try:
            reply = _react(home, hook)
        except Exception as error:
            if is_unwritable(error) and hook.moment in _WORTH_A_COPY:
                hook.faults.append(error)
                hook.is_unstored = False
                with in_memory():
                    reply = _react(home, hook)
            elif recover(home, hook.cwd, hook.session, error):
                reply = _react(home, hook)
            else:
                raise
        try:
            faults.mark_fired(home, hook.host, hook.name)
        except OSError as error:  # a full disk must not cost a handoff that is ready
            hook.faults.append(error)
        if hook.faults:
            told = dict.fromkeys(_report(home, hook, fault) for fault in hook.faults)
            reply.notice = " ".join(filter(None, [reply.notice, *told]))
    except SwitchedOff:
        return _stand_down(home, hook)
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
        if hook.moment in (Moment.START, Moment.STOP) and not hook.read_only and not hook.faults:
            from mnemark.session.stored_secrets import redact_stored  # prompts and edits load no redaction

            redact_stored(workspace, _SECONDS_FOR_REDACTING)
        reply = _handler(hook.moment)(workspace, hook)
        if not workspace.config.brief.notices:
            reply.notice = ""
        elif hook.moment in _CAN_SHOW_NOTICE:
            reply.notice = "\n".join(filter(None, [reply.notice, *notices(workspace, hook)]))
        if hook.moment in (Moment.PROMPT, Moment.TURN) and hook.from_user and (doubt := doubt_about(hook.text)):
            reply.notice = f"{reply.notice} mnemark will not remember part of that message. {doubt}".strip()
    return reply


def _handler(moment: Moment) -> Callable[[Workspace, HookEvent], Reply]:
    """A cold hook imports only its own."""
    match moment:
        case Moment.START:
            from mnemark.session.start import on_start as handler
        case Moment.SUBAGENT_START:
            from mnemark.session.start import on_subagent_start as handler
        case Moment.PROMPT:
            from mnemark.session.prompt import on_prompt as handler
        case Moment.BEFORE_TOOL:
            from mnemark.session.before_tool import on_before_tool as handler
        case Moment.AFTER_TOOL:
            from mnemark.session.nudges import on_after_tool as handler
        case Moment.BEFORE_COMPACTION:
            from mnemark.session.compaction import on_before_compaction as handler
        case Moment.AFTER_COMPACTION:
            from mnemark.session.compaction import on_after_compaction as handler
        case Moment.STOP:
            from mnemark.session.capture import on_stop as handler
        case Moment.REOPENED:
            from mnemark.session.inferred_windows import on_reopened as handler
        case Moment.TURN:
            from mnemark.session.inferred_windows import on_turn as handler
        case Moment.TOOL_RESULT:
            from mnemark.session.inferred_windows import on_tool_result as handler
    return handler


def _stand_down(home: Home, hook: HookEvent) -> Reply:
    """Note how else this session may turn up: as a call to our tools, or as a fork."""
    switch = OffSwitch(home)
    try:
        if hook.moment is Moment.BEFORE_TOOL and "mnemark_" in hook.tool:
            switch.keep_out(hook.call_id)
        elif hook.host == claude_code.HOST and not hook.subagent and os.path.isfile(hook.transcript):
            switch.keep_out(hosts.transcripts(hook.host).facts_of(hook.transcript).first_record)
        is_forgettable = hook.moment is Moment.START and hook.cause != "compact" and switch.paused_since()
    except Exception as error:
        return Reply(notice=_report(home, hook, error))
    return Reply(notice=_PAUSED if is_forgettable else "")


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
