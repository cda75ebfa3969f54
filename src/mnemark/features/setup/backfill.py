"""Reading the hosts' past conversations, each into the project that it belongs to."""

import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from mnemark import hosts
from mnemark.core.clock import DAY, stamp
from mnemark.core.errors import Excluded, Refused
from mnemark.journal.cursor import Facts
from mnemark.search.history import update_index
from mnemark.session.catch_up import expire
from mnemark.session.workspace import Workspace
from mnemark.store.home import Home
from mnemark.store.off_switch import OffSwitch, SwitchedOff
from mnemark.task.current import current_task
from mnemark.task.known_errors import KnownErrors
from mnemark.task.resuming import RECENT_DAYS

_BOOKKEEPING_BYTES = 20_000  # a smaller file may be a session in which nothing was ever said


@dataclass
class Backfill:
    """What was read. `unreadable` names each transcript that could not be, with the reason."""

    home: Home
    skip_existing: bool = False
    sessions: int = 0
    events: int = 0
    excluded: int = 0
    skipped_lines: int = 0
    unreadable: list[str] = field(default_factory=list)
    projects: set[str] = field(default_factory=set)

    @staticmethod
    def transcripts(host_names: Iterable[str]) -> list[tuple[str, str]]:
        return [(host, path) for host in host_names for path in sorted(hosts.transcripts(host).transcripts())]

    def run(self, transcripts: list[tuple[str, str]]) -> Iterator[None]:
        """Yields after each transcript, for a progress bar."""
        for host, path in transcripts:
            try:
                self._read(host, path)
            except Excluded:
                self.excluded += 1
            except (OSError, Refused) as error:
                self.unreadable.append(f"{path}: {error}")
            yield

    def as_dict(self) -> dict[str, object]:
        counts = {key: getattr(self, key) for key in ("sessions", "events", "excluded", "skipped_lines", "unreadable")}
        return {**counts, "projects": len(self.projects)}

    def _read(self, host: str, path: str) -> None:
        reader = hosts.transcripts(host)
        facts = reader.facts_of(path)
        if facts.subagent or not facts.cwd:
            if facts == Facts() and os.path.isfile(path) and os.path.getsize(path) > _BOOKKEEPING_BYTES:
                self.unreadable.append(f"{path}: not in a format that this version knows")
            elif facts.session and not facts.subagent:
                self.unreadable.append(f"{path}: it names no project; run `mnemark ingest --host {host}` on it there")
            return
        if OffSwitch(self.home).is_out(facts.session):
            raise SwitchedOff
        with Workspace.open(facts.cwd, self.home, session=facts.session, remote=facts.remote) as workspace:
            read = reader.ingest(workspace.journal, path, skip_existing=self.skip_existing)
            self.skipped_lines += read.skipped
            if not read.added:
                return
            self.sessions, self.events = self.sessions + 1, self.events + read.added
            self.projects.add(workspace.project.id)
            expire(workspace)
            # Done now, so that neither the first search nor the first session waits for it.
            update_index(workspace.journal)
            KnownErrors(workspace.journal).update()
            session = workspace.journal.session(read.session)
            if session and session.updated >= stamp(time.time() - RECENT_DAYS * DAY):
                current_task(workspace.journal, session)
