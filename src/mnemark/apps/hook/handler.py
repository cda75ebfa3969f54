"""Answering one hook, whether in the hook's own process or in a server."""

import json
import os
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from mnemark import hosts
from mnemark.core.errors import Refused
from mnemark.core.limits import PAYLOAD_BYTES
from mnemark.core.paths import is_windows_path
from mnemark.journal import undo_log
from mnemark.session.dispatch import handle
from mnemark.store import faults
from mnemark.store.home import Home

_SECONDS_FOR_READING = 3.0
_SECONDS_AT_EXIT = 1.0  # a host that is closing waits three in all, and then reports the hook as failed


class HookCall(NamedTuple):
    """How `mnemark-hook` was run, apart from its environment."""

    store: str
    arguments: list[str]
    stdin: bytes
    folder: str


def answer(
    call: HookCall,
    undo_steps: Sequence[undo_log.Step] = (),
    *,
    seconds_left: float = float("inf"),
    may_use_model: bool = False,
) -> str:
    """What the hook prints. `undo_steps` come from a server that took this event and never answered."""
    started, home = time.monotonic(), Home.locate(call.store)
    try:
        undo_log.undo(undo_steps)
        hooks = hosts.hooks(call.arguments[0] if call.arguments else "")
        if (event := hooks.parse(_payload(call.stdin))) is None:
            return ""
        event.cwd = _located(event.cwd, call.folder) or call.folder or os.getcwd()
        event.transcript = _located(event.transcript, call.folder)
        event.read_only, event.may_use_model = "--read-only" in call.arguments, may_use_model
        seconds = _SECONDS_AT_EXIT if event.name == "SessionEnd" else _SECONDS_FOR_READING
        event.deadline = started + min(seconds, seconds_left / 2)
        return hooks.answer(event, handle(home, event))
    except Exception as error:
        faults.log(home, " ".join([*call.arguments[:1], "hook"]), error)
        return ""


def _payload(stdin: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(stdin.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise Refused("payload-invalid", f"The hook's input was not a JSON object of up to {PAYLOAD_BYTES:,} bytes.")
    return payload


def _located(path: str, folder: str) -> str:
    """A relative path starts at the hook's folder, which need not be this process's."""
    is_relative = path and not path.startswith("~") and not is_windows_path(path)
    return os.path.join(folder, path) if is_relative else path
