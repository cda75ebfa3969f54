"""Who is asking. Authority follows from this, never from what a request claims."""

import os
from dataclasses import dataclass
from typing import Self

from mnemark.core.errors import Refused

_SESSION_VARIABLES = (
    ("CODEX_THREAD_ID", "codex"),
    ("GEMINI_SESSION_ID", "gemini"),
    ("CLAUDE_CODE_SESSION_ID", "claude-code"),
    ("DSH_SESSION_ID", "dsh"),
    ("OPENCODE_SESSION_ID", "opencode"),
)
_SHELL_MARKERS = (("GEMINI_CLI", "gemini"), ("OPENCODE", "opencode"), ("CLAUDECODE", "claude-code"))


@dataclass(kw_only=True)
class Caller:
    """The user (the default), or an agent in a host's session."""

    is_agent: bool = False
    host: str = ""
    session: str = ""
    subagent: bool = False
    read_only: bool = False

    @property
    def role(self) -> str:
        return "agent" if self.is_agent else "user"

    @classmethod
    def from_environment(cls) -> Self:
        """A command run from an agent's shell is the agent's."""
        for variable, host in _SESSION_VARIABLES:
            if session := os.environ.get(variable):
                return cls(is_agent=True, host=host, session=session)
        for variable, host in _SHELL_MARKERS:
            if os.environ.get(variable):
                return cls(is_agent=True, host=host)
        return cls()

    def require_write(self) -> None:
        if self.subagent:
            raise Refused("subagent-readonly", "Subagents only read memory. Report this to the main agent.")
        if self.read_only:
            raise Refused("read-only", "This host is wired as a reader. `mnemark setup` lets it write.")

    def require_user(self, action: str) -> None:
        if self.is_agent:
            raise Refused("user-only", f"Only the user can {action}. Ask them to run it in their own terminal.")
