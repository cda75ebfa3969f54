"""How much context is left before the host really compacts, which is well short of the window it reports."""

from typing import Any

from mnemark import hosts
from mnemark.core.errors import NotFound
from mnemark.journal.storage import Session
from mnemark.session.workspace import Workspace

_REMIND_AT = 0.85


class Budget:
    """In tokens. `compacts_at` is 0 where it cannot be told."""

    def __init__(self, workspace: Workspace, session: Session) -> None:
        self.used = session.tokens
        self.window = session.window
        try:
            self.compacts_at: int = workspace.config.task.compaction_tokens or hosts.transcripts(
                session.host
            ).compaction_point(session.window, session.root or workspace.root)
        except NotFound:
            self.compacts_at = 0

    @property
    def remaining(self) -> int:
        return max(0, self.compacts_at - self.used)

    @property
    def is_near(self) -> bool:
        return 0 < self.compacts_at * _REMIND_AT <= self.used

    def as_dict(self) -> dict[str, Any]:
        return {"used": self.used, "window": self.window, "compacts_at": self.compacts_at, "remaining": self.remaining}
