"""What plugin.js sends: Claude Code's events and fields, with OpenCode's tools."""

from __future__ import annotations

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
        payload = {**payload, "tool_input": {_ARGUMENTS.get(key, key): value for key, value in arguments.items()}}
    if isinstance(prompt := payload.get("prompt"), str):
        payload = {**payload, "prompt": unquoted(prompt)}
    if (signal := hook_format.parse(HOST, payload, tools=_TOOLS)) is None:
        return None
    if signal.tool.startswith("mnemark_"):
        signal.call_id = hook_format.new_call_id()
    try:
        found = database.locate(signal.session)
    except (Refused, OSError) as error:
        signal.faults.append(error)
        return signal
    if found:
        signal.transcript = os.path.join(*found)
        signal.subagent, signal.session = found[1] != signal.session, found[1]
    return signal


def answer(signal: HookEvent, reply: Reply) -> str:
    fields = {
        "context": reply.context or reply.for_summariser,
        "notice": reply.notice,
        "refusal": reply.refusal,
        "arguments": signal.call_id and {hook_event.CALL_ARGUMENT: signal.call_id},
    }
    return json.dumps({key: value for key, value in fields.items() if value}) if any(fields.values()) else ""
