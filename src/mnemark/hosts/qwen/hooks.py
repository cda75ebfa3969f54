"""Qwen Code's hooks. What SessionStart gives goes in the system prompt, in place of what it gave before."""

from typing import Any

from mnemark.hosts import hook_format
from mnemark.hosts.hook_event import Gap, HookEvent, Moment, Reply, call_digest
from mnemark.hosts.qwen import EDIT_TOOLS, HOST, OWN_TOOLS, SHELL_TOOL, shell_result

_TOOLS = {**EDIT_TOOLS, SHELL_TOOL: "Bash"}
_NOTHING = "<mnemark></mnemark>"


def parse(payload: dict[str, Any]) -> HookEvent | None:
    hook = hook_format.parse(HOST, payload, tools=_TOOLS)
    if hook is None or (hook.moment is Moment.PROMPT and not payload.get("prompt")):  # as each tool result is sent
        return None
    hook.gaps = Gap.RESUMED_CONTEXT | Gap.EDIT_CONTEXT
    if isinstance(typed := payload.get("submitted_prompt"), str) and typed.startswith("/"):
        hook.text = typed
    if hook.tool.startswith(OWN_TOOLS):
        hook.call_id = call_digest(HOST, hook.tool.removeprefix(OWN_TOOLS), hook.arguments)
    if hook.command:
        response = payload.get("tool_response")
        report = response.get("llmContent") if isinstance(response, dict) else payload.get("error")
        hook.output, code = shell_result(report if isinstance(report, str) else "")
        hook.has_failed = bool(code)
    if isinstance(window := payload.get("context_limit"), int):
        hook.window = window
    return hook


def answer(hook: HookEvent, reply: Reply) -> str:
    if hook.moment is Moment.BEFORE_COMPACTION:
        reply = Reply(reply.for_summariser, reply.notice)
    elif hook.moment is Moment.PROMPT and hook.text.startswith("/"):
        # Only when a hook adds context does the chat keep the command that was typed beside its template.
        reply = Reply(reply.context or _NOTHING, reply.notice)
    return hook_format.answer(hook, reply)
