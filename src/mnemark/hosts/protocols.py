"""What a host's modules provide. Only type checkers import this."""

from collections.abc import Iterable
from typing import Any, Protocol

from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.journal.cursor import Facts
from mnemark.journal.events import Event
from mnemark.journal.ingest import Ingested
from mnemark.journal.storage import Journal


class Hooks(Protocol):
    def parse(self, payload: dict[str, Any]) -> HookEvent | None:
        """The host's payload in our terms, or None for an event that is of no interest."""

    def answer(self, hook: HookEvent, reply: Reply) -> str:
        """What to print so that the host does as `reply` says."""


class Transcripts(Protocol):
    def transcripts(self) -> Iterable[str]:
        """The paths of the host's past conversations on this machine."""

    def facts_of(self, path: str) -> Facts:
        """At least `session` and `cwd`, if the transcript can be read; `subagent` if it is one's."""

    def ingest(
        self,
        journal: Journal,
        path: str,
        *,
        session: str = "",
        deadline: float | None = None,
        skip_existing: bool = False,
    ) -> Ingested:
        """Read what is new in one conversation into the journal."""

    def read_unstored(
        self, journal: Journal, path: str, session: str = "", deadline: float | None = None
    ) -> list[Event]:
        """The events that `ingest` would add, in order and as they would be stored. Takes no write lock."""

    def compaction_point(self, window: int, project: str) -> int:
        """How many tokens of context the host allows in the `project` folder before it compacts; 0 if unknown."""
