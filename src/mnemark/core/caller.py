"""Who is asking. Authority follows from this, never from what a request claims."""

from dataclasses import dataclass

from mnemark.core.errors import Refused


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

    def require_write(self) -> None:
        if self.subagent:
            raise Refused("subagent-readonly", "Subagents only read memory. Report this to the main agent.")
        if self.read_only:
            raise Refused("read-only", "This host is wired as a reader. `mnemark setup` lets it write.")

    def require_user(self, action: str) -> None:
        if self.is_agent:
            raise Refused("user-only", f"Only the user can {action}. Ask them to run it in their own terminal.")
