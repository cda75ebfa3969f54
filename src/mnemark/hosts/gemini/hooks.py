"""Gemini CLI's hooks.

Nothing is injected from SessionStart: a resumed session drops the message that carried it, the user's prompt included.
"""

from __future__ import annotations

import json
import os
from typing import Any

from mnemark.hosts import hook_event, hook_format
from mnemark.hosts.gemini import EDIT_TOOLS, HOST, SHELL_TOOL
from mnemark.hosts.hook_event import HookEvent, Reply

OWN_TOOLS = "mcp_mnemark_"
_KINDS = {
    "SessionStart": hook_event.REOPENED,
    "BeforeAgent": hook_event.TURN,
    "BeforeTool": hook_event.BEFORE_TOOL,
    "AfterTool": hook_event.TOOL_RESULT,
    "AfterAgent": hook_event.STOP,
    "SessionEnd": hook_event.STOP,
}
_TOOLS = {**EDIT_TOOLS, SHELL_TOOL: "Bash"}
_TAIL_BYTES = 200_000


def parse(payload: dict[str, Any]) -> HookEvent | None:
    signal = hook_format.parse(HOST, payload, _KINDS, _TOOLS)
    if signal is None or (signal.kind == hook_event.REOPENED and signal.cause != "resume"):
        return None
    if signal.tool:
        signal.subagent = _is_delegated(signal.transcript, payload["tool_name"])
    if signal.tool.startswith(OWN_TOOLS):
        signal.call_id = hook_format.new_call_id()
    return signal


def answer(signal: HookEvent, reply: Reply) -> str:
    specific: dict[str, Any] = {}
    if signal.kind != hook_event.BEFORE_TOOL:
        specific = {"additionalContext": reply.context} if reply.context else {}
    elif reply.refusal:
        return json.dumps({"decision": "deny", "reason": reply.refusal})
    elif signal.call_id:
        specific = {"tool_input": {**signal.arguments, hook_event.CALL_ARGUMENT: signal.call_id}}
    return hook_format.output(signal, specific, reply.notice)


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
