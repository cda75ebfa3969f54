"""Codex's hooks."""

from __future__ import annotations

import json
import os
from typing import Any

from mnemark.hosts import hook_format
from mnemark.hosts.codex import HOST, config_folder
from mnemark.lifecycle import signals
from mnemark.lifecycle.signals import Reply, Signal
from mnemark.paths import canonical, is_within


def parse(payload: dict[str, Any]) -> Signal | None:
    signal = hook_format.parse(HOST, payload)
    if signal and signal.cwd and not signal.transcript:
        # Codex's own memory writer fires hooks as if it were a session.
        writer = canonical(os.path.join(config_folder(), "memories"))
        return None if is_within(canonical(signal.cwd), writer) else signal
    return signal


def answer(signal: Signal, reply: Reply) -> str:
    if signal.kind == signals.BEFORE_COMPACTION and reply.refusal:
        return json.dumps({"continue": False, "stopReason": reply.refusal, "systemMessage": reply.refusal})
    return hook_format.answer(signal, reply)
