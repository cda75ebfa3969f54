"""One question from the plugin."""

import os
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mnemark.core.caller import Caller
from mnemark.core.database import HOOK_LOCK_TIMEOUT
from mnemark.hosts.dsh import HOST, audience
from mnemark.hosts.hook_event import HookEvent, Moment, Reply
from mnemark.session.dispatch import handle
from mnemark.session.workspace import Workspace
from mnemark.store.config import Config
from mnemark.store.home import Home
from mnemark.store.off_switch import OffSwitch

Answer = dict[str, Any]
_SECONDS_FOR_READING = 5.0


@dataclass
class Request:
    """For a subagent, `session` and `root` are those of the conversation that it works for, and `log` is its own."""

    home: Home
    read_only: bool
    data: dict[str, Any]

    def text(self, key: str) -> str:
        value = self.data.get(key)
        return value if isinstance(value, str) else ""

    @property
    def session(self) -> str:
        return self.text("session")

    @property
    def root(self) -> str:
        """Where the session began, which decides its project."""
        return self.text("root") or self.text("cwd") or os.getcwd()

    @property
    def cwd(self) -> str:
        """Where the agent has moved to."""
        return self.text("cwd") or self.root

    @property
    def subagent(self) -> bool:
        return bool(self.data.get("subagent"))

    @property
    def caller(self) -> Caller:
        return Caller(is_agent=True, host=HOST, session=self.session, subagent=self.subagent, read_only=self.read_only)

    @cached_property
    def config(self) -> Config:
        return Config.load(self.home)

    @cached_property
    def is_shared(self) -> bool:
        """Whether social mode keeps memory from this conversation."""
        return audience.is_left_out(self.home, self.text("log"), self.config.modes.audience == "social")

    @cached_property
    def is_off(self) -> bool:
        return OffSwitch(self.home).applies_to(self.session)

    @cached_property
    def has_memory(self) -> bool:
        if self.is_off:
            return False
        return not self.is_shared and self.config.serves(self.root) and not self.config.excludes(self.cwd)

    def workspace(self) -> Workspace:
        return Workspace.open(self.root, self.home, self.caller, session=self.session, lock_timeout=HOOK_LOCK_TIMEOUT)

    def hook(self, moment: Moment, **fields: Any) -> HookEvent:
        hook = HookEvent(HOST, moment, self.session, self.root)
        hook.transcript = "" if self.subagent else self.text("log")
        hook.subagent, hook.read_only = self.subagent, self.read_only
        hook.may_use_model = True
        hook.deadline = time.monotonic() + _SECONDS_FOR_READING
        vars(hook).update(fields)
        return hook

    def send(self, moment: Moment, **fields: Any) -> Reply:
        return handle(self.home, self.hook(moment, **fields))
