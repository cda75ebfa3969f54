"""The hook payloads and answers that Claude Code defined, and that the other hosts share in the main."""

import json
import os
import re
from typing import Any

from mnemark.hosts.hook_event import HookEvent, Moment, Reply

_KINDS = {
    "SessionStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.BEFORE_TOOL,
    "PostToolUse": Moment.AFTER_TOOL,
    "PostToolUseFailure": Moment.AFTER_TOOL,
    "PreCompact": Moment.BEFORE_COMPACTION,
    "PostCompact": Moment.AFTER_COMPACTION,
    "SubagentStart": Moment.SUBAGENT_START,
    "Stop": Moment.STOP,
    "SessionEnd": Moment.STOP,
}
_EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def parse(
    host: str, payload: dict[str, Any], kinds: dict[str, Moment] = _KINDS, tools: dict[str, str] | None = None
) -> HookEvent | None:
    """`kinds` maps the host's events to moments, and `tools` its names for tools to Claude Code's."""

    def text(key: str, source: dict[str, Any] = payload) -> str:
        value = source.get(key)
        return value if isinstance(value, str) else ""

    kind = kinds.get(text("hook_event_name"))
    if kind is None:
        return None
    hook = HookEvent(host, kind, text("session_id"), text("cwd"))
    hook.name = text("hook_event_name")
    hook.transcript = text("transcript_path")
    hook.subagent = bool(payload.get("agent_id"))
    hook.cause = text("source") or text("trigger")
    if message := text("prompt") or text("custom_instructions"):
        from mnemark.journal.authorship import without_program_text  # a cold hook for a tool has no message

        hook.text = without_program_text(message)
    else:
        hook.text = text("compact_summary")
    hook.from_user = bool(hook.text) or not message
    hook.tool, hook.call_id = (tools or {}).get(text("tool_name"), text("tool_name")), text("tool_use_id")
    if isinstance(arguments := payload.get("tool_input"), dict):
        hook.arguments = arguments
        if hook.tool in _EDIT_TOOLS:
            hook.paths = [path for key in ("file_path", "notebook_path") if (path := text(key, arguments))]
        elif hook.tool == "apply_patch":
            hook.paths = patched_paths(text("command", arguments))
        elif hook.tool == "Bash":
            hook.command = text("command", arguments)
            hook.output, hook.has_failed = _result(payload)
    window = payload.get("context_window")
    if isinstance(window, dict) and isinstance(size := window.get("context_window_size"), int):
        hook.window = size
    return hook


def _result(payload: dict[str, Any]) -> tuple[str, bool]:
    """What a command printed, and whether it may have failed."""
    response = payload.get("tool_response", payload.get("error"))
    if isinstance(response, str):  # Claude Code's failure; Codex sends no status
        return re.sub(r"\AExit code \d+\n", "", response), True
    if not isinstance(response, dict):
        return "", False
    if isinstance(content := response.get("llmContent"), str):  # Gemini CLI
        return re.sub(r"(?m)^Output: |</?untrusted_context>", "", content), "\nExit Code: " in content
    parts = (response.get("stdout"), response.get("stderr"))
    return "\n".join(part for part in parts if isinstance(part, str)).strip(), bool(response.get("exit"))


def patched_paths(patch: str) -> list[str]:
    return [line.partition(": ")[2].strip() for line in patch.splitlines() if line.startswith(_PATCH_HEADERS)]


def answer(hook: HookEvent, reply: Reply) -> str:
    specific: dict[str, str] = {}
    if reply.refusal and hook.moment is Moment.BEFORE_TOOL:
        specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
    elif reply.context:
        specific = {"additionalContext": reply.context}
    return output(hook, specific, reply.notice)


def output(hook: HookEvent, specific: dict[str, Any], notice: str) -> str:
    whole: dict[str, Any] = {"hookSpecificOutput": {"hookEventName": hook.name, **specific}} if specific else {}
    if notice:
        whole["systemMessage"] = notice
    return json.dumps(whole) if whole else ""


def new_call_id() -> str:
    """For a host whose own ids are missing, or repeat across sessions."""
    return os.urandom(8).hex()
