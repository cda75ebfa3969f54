"""The hook payloads and answers that Claude Code defined, and that the other hosts share in the main."""

from __future__ import annotations

import json
import os
from typing import Any

from mnemark.hosts import hook_event
from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.journal.authorship import without_program_text

_KINDS = {
    "SessionStart": hook_event.START,
    "UserPromptSubmit": hook_event.PROMPT,
    "PreToolUse": hook_event.BEFORE_TOOL,
    "PostToolUse": hook_event.AFTER_TOOL,
    "PostToolUseFailure": hook_event.AFTER_TOOL,
    "PreCompact": hook_event.BEFORE_COMPACTION,
    "PostCompact": hook_event.AFTER_COMPACTION,
    "SubagentStart": hook_event.SUBAGENT_START,
    "Stop": hook_event.STOP,
    "SessionEnd": hook_event.STOP,
}
_EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def parse(
    host: str, payload: dict[str, Any], kinds: dict[str, str] = _KINDS, tools: dict[str, str] | None = None
) -> HookEvent | None:
    """`kinds` maps the host's events to signals, and `tools` its names for tools to Claude Code's."""

    def text(key: str, source: dict[str, Any] = payload) -> str:
        value = source.get(key)
        return value if isinstance(value, str) else ""

    kind = kinds.get(text("hook_event_name"))
    if kind is None:
        return None
    signal = HookEvent(host, kind, text("session_id"), text("cwd"))
    signal.event = text("hook_event_name")
    signal.transcript = text("transcript_path")
    signal.subagent = bool(payload.get("agent_id"))
    signal.cause = text("source") or text("trigger")
    message = text("prompt") or text("custom_instructions")
    signal.text = without_program_text(message) if message else text("compact_summary")
    signal.from_user = bool(signal.text) or not message
    signal.tool, signal.call_id = (tools or {}).get(text("tool_name"), text("tool_name")), text("tool_use_id")
    if isinstance(arguments := payload.get("tool_input"), dict):
        signal.arguments = arguments
        if signal.tool in _EDIT_TOOLS:
            signal.paths = [path for key in ("file_path", "notebook_path") if (path := text(key, arguments))]
        elif signal.tool == "apply_patch":
            signal.paths = patched_paths(text("command", arguments))
        elif signal.tool == "Bash":
            signal.command = text("command", arguments)
    window = payload.get("context_window")
    if isinstance(window, dict) and isinstance(size := window.get("context_window_size"), int):
        signal.window = size
    return signal


def patched_paths(patch: str) -> list[str]:
    return [line.partition(": ")[2].strip() for line in patch.splitlines() if line.startswith(_PATCH_HEADERS)]


def answer(signal: HookEvent, reply: Reply) -> str:
    specific: dict[str, str] = {}
    if reply.refusal and signal.kind == hook_event.BEFORE_TOOL:
        specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
    elif reply.context:
        specific = {"additionalContext": reply.context}
    return output(signal, specific, reply.notice)


def output(signal: HookEvent, specific: dict[str, Any], notice: str) -> str:
    whole: dict[str, Any] = {"hookSpecificOutput": {"hookEventName": signal.event, **specific}} if specific else {}
    if notice:
        whole["systemMessage"] = notice
    return json.dumps(whole) if whole else ""


def new_call_id() -> str:
    """For a host whose own ids are missing, or repeat across sessions."""
    return os.urandom(8).hex()
