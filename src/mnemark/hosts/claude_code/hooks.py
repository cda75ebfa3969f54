"""Claude Code's hooks."""

from __future__ import annotations

import json
from typing import Any

from mnemark.hosts import hook_format
from mnemark.hosts.claude_code import HOST
from mnemark.lifecycle import signals
from mnemark.lifecycle.signals import Reply, Signal


def parse(payload: dict[str, Any]) -> Signal | None:
    return hook_format.parse(HOST, payload)


def answer(signal: Signal, reply: Reply) -> str:
    if signal.kind != signals.BEFORE_COMPACTION:
        return hook_format.answer(signal, reply)
    # Plain text here joins the summariser's prompt; `hookSpecificOutput` would fail validation.
    return json.dumps({"decision": "block", "reason": reply.refusal}) if reply.refusal else reply.for_summariser
