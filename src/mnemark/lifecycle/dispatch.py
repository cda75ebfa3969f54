"""The one boundary between a host and everything that can go wrong."""

from __future__ import annotations

import sys

from mnemark import faults
from mnemark.caller import Caller
from mnemark.errors import Excluded, MnemarkError
from mnemark.lifecycle import signals
from mnemark.lifecycle.signals import Reply
from mnemark.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.home import Home
    from mnemark.lifecycle.signals import Signal

_PATIENCE_SECONDS = 1.5
# Each is imported only for its own event.
_HANDLERS = {
    signals.START: ("start", "on_start"),
    signals.SUBAGENT_START: ("start", "on_subagent_start"),
    signals.PROMPT: ("prompt", "on_prompt"),
    signals.BEFORE_TOOL: ("before_tool", "on_before_tool"),
    signals.AFTER_TOOL: ("nudges", "on_after_tool"),
    signals.BEFORE_COMPACTION: ("compaction", "on_before_compaction"),
    signals.AFTER_COMPACTION: ("compaction", "on_after_compaction"),
    signals.STOP: ("capture", "on_stop"),
    signals.REOPENED: ("unannounced", "on_reopened"),
    signals.TURN: ("unannounced", "on_turn"),
    signals.TOOL_RESULT: ("unannounced", "on_tool_result"),
}
_CAN_SHOW_NOTICE = (signals.START, signals.PROMPT, signals.TURN, signals.STOP)


def handle(home: Home, signal: Signal) -> Reply:
    """React to a signal. Never raises: a fault is logged, and told to the user once."""
    try:
        try:
            reply = _react(home, signal)
        except Exception as error:
            from mnemark.recovery import recover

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


def log_fault(home: Home, where: str, error: BaseException) -> tuple[str, str, bool | None]:
    """Returns the fault's code, its message, and what `faults.record` said."""
    import traceback

    if isinstance(error, MnemarkError):
        code, message, detail = error.code, str(error), ""
    else:
        code, message = type(error).__name__, f"{type(error).__name__}: {error}"
        detail = "".join(traceback.format_tb(error.__traceback__))
    return code, message, faults.record(home, where, code, message, detail)


def _react(home: Home, signal: Signal) -> Reply:
    module, function = _HANDLERS[signal.kind]
    __import__(name := f"mnemark.lifecycle.{module}")
    caller = Caller(is_agent=True, host=signal.host, session=signal.session, subagent=signal.subagent)
    with Workspace.open(signal.cwd, home, caller, session=signal.session, patience=_PATIENCE_SECONDS) as workspace:
        reply: Reply = getattr(sys.modules[name], function)(workspace, signal)
        if not workspace.config["brief.notices"]:
            reply.notice = ""
    return reply


def _report(home: Home, signal: Signal, error: BaseException) -> str:
    from mnemark.redact import redact

    code, message, is_news = log_fault(home, f"{signal.host} {signal.event}", error)
    # With no log there is no knowing what was told, so it is told when a session starts.
    if not (signal.kind == signals.START if is_news is None else is_news and signal.kind in _CAN_SHOW_NOTICE):
        return ""
    if is_news:
        faults.mark_told(home, code)
    return f"mnemark: {redact(message)[:300].rstrip('.')}. See `mnemark status`."
