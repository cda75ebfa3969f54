"""The marketplace's plugin for Claude Code and Codex. Where `mnemark setup` has wired the host too, it stands down."""

from __future__ import annotations

import os
from typing import Any

from mnemark import hosts
from mnemark.hosts import claude_code, codex
from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.hosts.settings import jsonc
from mnemark.hosts.settings.own_hooks import has_our_hook

PLUGIN_ID = "mnemark@mnemark"


def is_set_up(host: str) -> bool:
    """Whether the host's own settings run our hook."""
    if host == codex.HOST:
        path = os.path.join(codex.config_folder(), "hooks.json")
    else:
        path = os.path.join(claude_code.config_folder(), "settings.json")
    try:
        with open(path, "rb") as file:
            data = file.read()
        return b"mnemark-hook" in data and has_our_hook(jsonc.loads(data.decode("utf-8-sig", "replace")))
    except (OSError, ValueError):
        return False


class PluginHooks:
    def __init__(self, host: str) -> None:
        self._host = host

    def parse(self, payload: dict[str, Any]) -> HookEvent | None:
        return None if is_set_up(self._host) else hosts.hooks(self._host).parse(payload)

    def answer(self, hook: HookEvent, reply: Reply) -> str:
        return hosts.hooks(self._host).answer(hook, reply)
