"""Codex's hooks."""

from __future__ import annotations

import json
import os
from typing import Any

from mnemark.core.paths import canonical, is_within
from mnemark.hosts import hook_event, hook_format
from mnemark.hosts.codex import HOST, config_folder
from mnemark.hosts.hook_event import HookEvent, Reply


def parse(payload: dict[str, Any]) -> HookEvent | None:
    signal = hook_format.parse(HOST, payload)
    if signal and signal.cwd and not signal.transcript:
        # Codex's own memory writer fires hooks as if it were a session.
        writer = canonical(os.path.join(config_folder(), "memories"))
        return None if is_within(canonical(signal.cwd), writer) else signal
    return signal


def answer(signal: HookEvent, reply: Reply) -> str:
    if signal.kind == hook_event.BEFORE_COMPACTION and reply.refusal:
        return json.dumps({"continue": False, "stopReason": reply.refusal, "systemMessage": reply.refusal})
    return hook_format.answer(signal, reply)
