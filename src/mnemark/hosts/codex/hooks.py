"""Codex's hooks."""

import json
import os
from typing import Any

from mnemark.core.paths import canonical, is_within
from mnemark.hosts import hook_format
from mnemark.hosts.codex import HOST, config_folder
from mnemark.hosts.hook_event import HookEvent, Moment, Reply


def parse(payload: dict[str, Any]) -> HookEvent | None:
    hook = hook_format.parse(HOST, payload)
    if hook and hook.cwd and not hook.transcript:
        # Codex's own memory writer fires hooks as if it were a session.
        writer = canonical(os.path.join(config_folder(), "memories"))
        return None if is_within(canonical(hook.cwd), writer) else hook
    return hook


def answer(hook: HookEvent, reply: Reply) -> str:
    if hook.moment is Moment.BEFORE_COMPACTION and reply.refusal:
        return json.dumps({"continue": False, "stopReason": reply.refusal, "systemMessage": reply.refusal})
    return hook_format.answer(hook, reply)
