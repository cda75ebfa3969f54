"""The tool that a host's `mcp_tool` hook calls with each prompt. No model is shown it."""

import time

from mnemark import hosts
from mnemark.core.caller import Caller
from mnemark.core.database import HOOK_LOCK_TIMEOUT
from mnemark.core.errors import Excluded
from mnemark.search.options import is_semantic
from mnemark.session.recall_by_meaning import await_model, recall_by_meaning
from mnemark.session.workspace import Workspace
from mnemark.store import faults
from mnemark.store.config import Config
from mnemark.store.home import Home

_SECONDS_FOR_READING = 2


def answer_prompt(home: Home, folder: str, host: str, payload: dict[str, object], subagent: bool) -> str:
    """What a command hook would print. Never raises: a fault is logged, and the prompt goes on without recall."""
    try:
        hooks, config = hosts.hooks(host), Config.load(home)
        signal = hooks.parse({**payload, "hook_event_name": "UserPromptSubmit"})
        if signal is None or not is_semantic(config) or config.excludes(signal.cwd or folder):
            return ""
        if not await_model(home, config):
            return ""
        signal.subagent, signal.deadline = subagent, time.monotonic() + _SECONDS_FOR_READING
        caller = Caller(is_agent=True, host=host, session=signal.session, subagent=subagent)
        with Workspace.open(folder, home, caller, session=signal.session, lock_timeout=HOOK_LOCK_TIMEOUT) as workspace:
            reply = recall_by_meaning(workspace, signal)
        for fault in signal.faults:
            faults.log(home, f"{host} recall by meaning", fault)
        return hooks.answer(signal, reply)
    except Excluded:
        return ""
    except Exception as error:
        faults.log(home, f"{host} recall by meaning", error)
        return ""
