"""The tool that a host's `mcp_tool` hook calls with each prompt. No model is shown it."""

import threading
import time

from mnemark import hosts
from mnemark.caller import Caller
from mnemark.config import Config
from mnemark.errors import Excluded
from mnemark.home import Home
from mnemark.lifecycle.dispatch import log_fault
from mnemark.lifecycle.recall_by_meaning import recall_by_meaning
from mnemark.search import semantic
from mnemark.search.options import is_semantic
from mnemark.workspace import Workspace

_SECONDS_FOR_LOADING = 4
_SECONDS_FOR_READING = 2
_PATIENCE_SECONDS = 1.5


def load_in_background(home: Home, config: Config) -> threading.Thread:
    """The first use of a model may be a download, which no prompt should wait for."""

    def load() -> None:
        try:
            semantic.load(config)
        except Exception as error:
            log_fault(home, "search", error)

    thread = threading.Thread(target=load, daemon=True)
    thread.start()
    return thread


def answer_prompt(home: Home, folder: str, host: str, payload: dict[str, object], subagent: bool) -> str:
    """What a command hook would print. Never raises: a fault is logged, and the prompt goes on without recall."""
    try:
        hooks, config = hosts.hooks(host), Config.load(home)
        signal = hooks.parse({**payload, "hook_event_name": "UserPromptSubmit"})
        if signal is None or not is_semantic(config) or config.excludes(signal.cwd or folder):
            return ""
        if not semantic.is_loaded(config):
            load_in_background(home, config).join(_SECONDS_FOR_LOADING)
        if not semantic.is_loaded(config):
            return ""
        signal.subagent, signal.deadline = subagent, time.monotonic() + _SECONDS_FOR_READING
        caller = Caller(is_agent=True, host=host, session=signal.session, subagent=subagent)
        with Workspace.open(folder, home, caller, session=signal.session, patience=_PATIENCE_SECONDS) as workspace:
            reply = recall_by_meaning(workspace, signal)
        for fault in signal.faults:
            log_fault(home, f"{host} recall by meaning", fault)
        return hooks.answer(signal, reply)
    except Excluded:
        return ""
    except Exception as error:
        log_fault(home, f"{host} recall by meaning", error)
        return ""
