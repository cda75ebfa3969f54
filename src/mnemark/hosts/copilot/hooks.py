"""Copilot CLI's hooks. Under Claude Code's names for the events, it also uses Claude Code's names for the tools."""

import json
import time
from typing import Any

from mnemark.core.errors import Refused
from mnemark.hosts import hook_format
from mnemark.hosts.copilot import HOST, OWN_TOOLS, shell_result, transcript_of
from mnemark.hosts.hook_event import CALL_ARGUMENT, Gap, HookEvent, Moment, Reply
from mnemark.journal.reader import text_of
from mnemark.journal.transcript_file import TranscriptFile, open_transcript

_ARGUMENTS = {"path": "file_path", "file_text": "content", "old_str": "old_string", "new_str": "new_string"}
_RECORDED_AS = {"Stop": b'"agentStop"', "PreCompact": b'"preCompact"'}
_PAUSES = (0.05,) * 10


def parse(payload: dict[str, Any]) -> HookEvent | None:
    if (hook := hook_format.parse(HOST, _in_common_form(payload))) is None:
        return None
    hook.gaps = Gap.RESUMED_CONTEXT | Gap.END_OF_COMPACTION
    if hook.cause == "new":
        hook.cause = "startup"
    if hook.tool.startswith(OWN_TOOLS):
        hook.tool, hook.call_id = hook.tool.replace("-", "_"), hook_format.new_call_id()
    if hook.command and isinstance(result := payload.get("tool_result"), dict):
        hook.output, code = shell_result(text_of(result.get("text_result_for_llm")))
        hook.has_failed = bool(code)
    if hook.session:
        hook.transcript = hook.transcript or transcript_of(hook.session)
    if hook.name in _RECORDED_AS and not hook.subagent:
        _await_record(hook.transcript, _RECORDED_AS[hook.name])
    return hook


def answer(hook: HookEvent, reply: Reply) -> str:
    """It never answers "allow", which would override the user's own `--deny-tool`."""
    output: dict[str, Any] = {"additionalContext": reply.context} if reply.context else {}
    if hook.moment is Moment.BEFORE_TOOL and reply.refusal:
        output = {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
    elif hook.moment is Moment.BEFORE_TOOL and hook.call_id:
        output["modifiedArgs"] = {**hook.arguments, CALL_ARGUMENT: hook.call_id}
    if reply.notice and not output:  # beside a line of progress, the answer is lost
        output = {"type": "progress", "message": reply.notice}
    return json.dumps(output) + "\n" if output else ""


def _in_common_form(payload: dict[str, Any]) -> dict[str, Any]:
    common = dict(payload)
    if parent := payload.get("parent_agent_id"):  # a subagent gives its own id as the session's
        common["session_id"] = parent
        if "agentName" in payload:  # this event alone comes without its name
            common.setdefault("hook_event_name", "SubagentStart")
    if payload.get("tool_name") in ("Edit", "Write"):
        arguments = payload.get("tool_input")
        if isinstance(arguments, str):
            common.update(tool_name="apply_patch", tool_input={"command": arguments})
        elif isinstance(arguments, dict) and arguments.get("command") == "view":  # of str_replace_editor
            common["tool_name"] = "Read"
        elif isinstance(arguments, dict):
            common["tool_input"] = {ours: arguments[its] for its, ours in _ARGUMENTS.items() if its in arguments}
    return common


def _await_record(transcript: str, event: bytes) -> None:
    """Copilot CLI writes only after a tenth of a second of quiet. The last thing that it writes is this hook's call."""
    for pause in _PAUSES:
        try:
            with open_transcript(transcript) as opened:
                file = TranscriptFile(opened)
                if event in (last := next(file.lines_before(file.size - 1))) and b'"hook.start"' in last:
                    return
        except (OSError, Refused):
            pass  # it may have written nothing yet
        time.sleep(pause)
