"""Gemini CLI's hooks.

Nothing is injected from SessionStart: a resumed session drops the message that carried it, the user's prompt included.
"""

import json
import os
from typing import Any

from mnemark.hosts import hook_event, hook_format
from mnemark.hosts.gemini import EDIT_TOOLS, HOST, SHELL_TOOL
from mnemark.hosts.hook_event import Gap, HookEvent, Moment, Reply

OWN_TOOLS = "mcp_mnemark_"
_KINDS = {
    "SessionStart": Moment.REOPENED,
    "BeforeAgent": Moment.TURN,
    "BeforeTool": Moment.BEFORE_TOOL,
    "AfterTool": Moment.TOOL_RESULT,
    "AfterAgent": Moment.STOP,
    "SessionEnd": Moment.STOP,
}
_TOOLS = {**EDIT_TOOLS, SHELL_TOOL: "Bash"}
_TAIL_BYTES = 200_000


def parse(payload: dict[str, Any]) -> HookEvent | None:
    hook = hook_format.parse(HOST, payload, _KINDS, _TOOLS)
    if hook is None or (hook.moment is Moment.REOPENED and hook.cause != "resume"):
        return None
    hook.gaps = Gap.EDIT_CONTEXT
    if hook.tool:
        hook.subagent = _is_delegated(hook.transcript, payload["tool_name"])
    if hook.tool.startswith(OWN_TOOLS):
        hook.call_id = hook_format.new_call_id()
    return hook


def answer(hook: HookEvent, reply: Reply) -> str:
    specific: dict[str, Any] = {}
    if hook.moment is not Moment.BEFORE_TOOL:
        specific = {"additionalContext": reply.context} if reply.context else {}
    elif reply.refusal:
        return json.dumps({"decision": "deny", "reason": reply.refusal})
    elif hook.call_id:
        specific = {"tool_input": {**hook.arguments, hook_event.CALL_ARGUMENT: hook.call_id}}
    return hook_format.output(hook, specific, reply.notice)


def _is_delegated(transcript: str, tool: str) -> bool:
    """A subagent's call looks like its parent's, except that the parent is waiting on `invoke_agent` instead."""
    if not os.path.isfile(transcript):
        return False
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = file.read().split(b"\n")
        latest = next((line for line in reversed(lines) if b'"toolCalls":' in line), b"")
        calls = json.loads(latest)["toolCalls"] if b'"invoke_agent"' in latest else ()
        waiting = {call["name"] for call in calls if not call.get("result")}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return False
    return "invoke_agent" in waiting and tool not in waiting
