"""Claude Code's hooks."""

import json
from typing import Any

from mnemark.hosts import hook_format
from mnemark.hosts.claude_code import HOST
from mnemark.hosts.hook_event import HookEvent, Moment, Reply


def parse(payload: dict[str, Any]) -> HookEvent | None:
    return hook_format.parse(HOST, payload)


def answer(hook: HookEvent, reply: Reply) -> str:
    if hook.moment is not Moment.BEFORE_COMPACTION:
        return hook_format.answer(hook, reply)
    # Plain text here joins the summariser's prompt; `hookSpecificOutput` would fail validation.
    return json.dumps({"decision": "block", "reason": reply.refusal}) if reply.refusal else reply.for_summariser
