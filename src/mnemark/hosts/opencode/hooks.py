"""What plugin.js sends: Claude Code's events and fields, with OpenCode's tools."""

import json
import os
from typing import Any

from mnemark.core.errors import Refused
from mnemark.hosts import hook_event, hook_format
from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.hosts.opencode import HOST, database, unquoted

_TOOLS = {"write": "Write", "edit": "Edit", "bash": "Bash"}
_ARGUMENTS = {
    "filePath": "file_path",
    "oldString": "old_string",
    "newString": "new_string",
    "replaceAll": "replace_all",
    "patchText": "command",
}


def parse(payload: dict[str, Any]) -> HookEvent | None:
    if isinstance(arguments := payload.get("tool_input"), dict):
        # OpenCode ignores an argument under Claude Code's name, so its own must win.
        renamed = {_ARGUMENTS[key]: value for key, value in arguments.items() if key in _ARGUMENTS}
        payload = {**payload, "tool_input": arguments | renamed}
    if isinstance(prompt := payload.get("prompt"), str):
        payload = {**payload, "prompt": unquoted(prompt)}
    if (hook := hook_format.parse(HOST, payload, tools=_TOOLS)) is None:
        return None
    if hook.tool.startswith("mnemark_"):
        hook.call_id = hook_format.new_call_id()
    try:
        found = database.locate(hook.session)
    except (Refused, OSError) as error:
        hook.faults.append(error)
        return hook
    if found:
        hook.transcript = os.path.join(*found)
        hook.subagent, hook.session = found[1] != hook.session, found[1]
    return hook


def answer(hook: HookEvent, reply: Reply) -> str:
    fields = {
        "context": reply.context or reply.for_summariser,
        "notice": reply.notice,
        "refusal": reply.refusal,
        "arguments": hook.call_id and {hook_event.CALL_ARGUMENT: hook.call_id},
    }
    return json.dumps({key: value for key, value in fields.items() if value}) if any(fields.values()) else ""
