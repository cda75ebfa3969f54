"""Claude Code's hooks."""

from __future__ import annotations

import json
from typing import Any

from mnemark.hosts import hook_event, hook_format
from mnemark.hosts.claude_code import HOST
from mnemark.hosts.hook_event import HookEvent, Reply


def parse(payload: dict[str, Any]) -> HookEvent | None:
    return hook_format.parse(HOST, payload)


def answer(signal: HookEvent, reply: Reply) -> str:
    if signal.kind != hook_event.BEFORE_COMPACTION:
        return hook_format.answer(signal, reply)
    # Plain text here joins the summariser's prompt; `hookSpecificOutput` would fail validation.
    return json.dumps({"decision": "block", "reason": reply.refusal}) if reply.refusal else reply.for_summariser
