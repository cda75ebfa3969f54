"""The public API, and what the CLI, the tools and the page all call."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from mnemark import hosts
from mnemark.api.dates import past_moment
from mnemark.api.search import search
from mnemark.api.transfer import Transfer
from mnemark.api.upkeep import Upkeep
from mnemark.core.caller import Caller
from mnemark.core.database import is_damage
from mnemark.core.errors import Excluded, NotFound, Refused
from mnemark.features.doctor import Report, examine
from mnemark.features.importers.service import Imports
from mnemark.features.log.file_history import FileHistory, file_history
from mnemark.features.log.sessions import Log, latest_entries
from mnemark.features.notes.details import Details
from mnemark.features.notes.service import Notes, Saved
from mnemark.features.reports.stats import stats
from mnemark.features.rules.service import Rules
from mnemark.features.tasks.service import Tasks
from mnemark.hosts import shell_caller
from mnemark.journal.events import Event
from mnemark.journal.ingest import Ingested
from mnemark.notes.catalog import Order, Subset
from mnemark.notes.labels import labels
from mnemark.notes.model import LAYERS, LayerName, Note
from mnemark.notes.note_types import DEFAULT_TYPE, NoteType, note_types, type_of
from mnemark.search import trace as tracing
from mnemark.search.results import Filters, Found
from mnemark.search.trace import Traced, TraceFilters
from mnemark.session.catch_up import catch_up, catch_up_latest
from mnemark.session.recovery import recover, refill_journal
from mnemark.session.workspace import Workspace
from mnemark.store.home import Home
from mnemark.store.project import Project

_CATCH_UP_SECONDS = 20
StrPath = str | os.PathLike[str]
_Method = TypeVar("_Method", bound=Callable[..., Any])


def _retry_after_repair(method: _Method) -> _Method:
    """If a database turns out to be damaged, deal with that and try once more."""

    @wraps(method)
    def attempt(memory: "Memory", /, *arguments: Any, **options: Any) -> Any:
        try:
            return method(memory, *arguments, **options)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            workspace = memory.workspace
            workspace.close()
            recover(workspace.home, workspace.root, "", error, workspace.project.id)
            workspace.reopen()
        return method(memory, *arguments, **options)

    return cast("_Method", attempt)


class Memory:
    """One project's memory. Use it from one thread, as a context manager. Failures raise MnemarkError."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._notes = Notes(workspace)

    @classmethod
    def open(
        cls, folder: StrPath = ".", *, home: StrPath | None = None, caller: Caller | None = None, project: str = ""
    ) -> Self:
        """The memory of the project that `folder` is in, or of a `project` given by id or name."""
        if not project and not Path(folder).is_dir():
            raise NotFound(f"There is no folder {os.fspath(folder)}. Check the path.")
        store, caller = Home.locate(home), caller or shell_caller()
        try:
            return cls(Workspace.open(folder, store, caller, project=project))
        except sqlite3.DatabaseError as error:
            if not recover(store, os.fspath(folder), "", error, project):
                raise
        return cls(Workspace.open(folder, store, caller, project=project))

    def close(self) -> None:
        self.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def project(self) -> Project:
        return self.workspace.project

    @cached_property
    def tasks(self) -> Tasks:
        return Tasks(self.workspace)

    @cached_property
    def rules(self) -> Rules:
        """The rules that outlast a session."""
        return Rules(self.workspace)

    @cached_property
    def upkeep(self) -> Upkeep:
        """The inbox, snapshots, and confirming and approving notes."""
        return Upkeep(self.workspace)

    @cached_property
    def transfer(self) -> Transfer:
        """Moving the store."""
        return Transfer(self.workspace)

    @cached_property
    def imports(self) -> Imports:
        """Bringing in other tools' stores."""
        return Imports(self.workspace)

    @_retry_after_repair
    def doctor(self, *, schema: bool = True) -> Report:
        return examine(self.workspace, schema=schema)

    @_retry_after_repair
    def stats(self) -> dict[str, Any]:
        return stats(self.workspace)

    def every_project(self) -> Iterator["Memory"]:
        """Each project that memory is on for, this one first. Each is closed when the next is yielded."""
        yield self
        for project in self.workspace.projects.all():
            if project.id != self.project.id:
                try:
                    other = Memory(self.workspace.of_project(project))
                except Excluded:
                    continue
                with other:
                    yield other

    @_retry_after_repair
    def save(
        self,
        text: str,
        name: str | None = None,
        type: str = DEFAULT_TYPE,
        description: str | None = None,
        force: bool = False,
        *,
        layer: str = LayerName.PROJECT,
        **details: Any,
    ) -> Saved:
        """Keep one fact. `force` skips the similarity check and nothing else. `details` are those of `Details`."""
        return self._notes.save(text, name, layer, Details(type, description, **details), force=force)

    @_retry_after_repair
    def update(self, name: str, text: str | None = None, *, expected: str = "", **details: Any) -> Saved:
        """Change a note in place. With `expected`, a note's `checksum`, refuse if the file has changed since."""
        return self._notes.update(name, text, Details(**details), expected=expected)

    def file_text(self, name: str) -> tuple[str, str]:
        """A note's whole file and its checksum, for editing and then `rewrite`."""
        note = self.get(name)
        return self._notes.writer.exact_text(note, note.checksum), note.checksum

    def rewrite(self, name: str, file_text: str, *, expected: str = "", allow_secret: bool = False) -> Note:
        """Replace a note's whole file, frontmatter included."""
        return self._notes.writer.replace_text(self.get(name), file_text, expected=expected, allow_secret=allow_secret)

    @_retry_after_repair
    def forget(self, name: str, reason: str = "") -> Note:
        """Move a note to the archive."""
        return self._notes.forget(name, reason)

    @_retry_after_repair
    def restore(self, name: str) -> Note:
        return self._notes.restore(name)

    @_retry_after_repair
    def get(self, name: str) -> Note:
        """A note by name or id, even a retired one."""
        self._notes.writer.refresh()
        return self.workspace.catalog.find(name)

    def labels(self, note: Note) -> list[str]:
        """What a reader should know before believing a note."""
        return labels(self.workspace.catalog, note)

    def type_of(self, note: Note) -> NoteType:
        return type_of(note.type, note_types(self.workspace.config))

    @_retry_after_repair
    def notes(self, *, types: Sequence[str] = (), layer: str = "", status: str = "active") -> list[Note]:
        """The notes in force, or those whose `status` is retired, expired or broken, or all."""
        subsets = {
            "active": Subset.IN_FORCE,
            "retired": Subset.RETIRED,
            "expired": Subset.OUT_OF_FORCE,
            "broken": Subset.BROKEN,
            "all": Subset.ALL,
        }
        if status not in subsets or layer not in ("", *LAYERS):
            raise Refused("schema-invalid", f"status is one of {', '.join(subsets)}; layer one of {', '.join(LAYERS)}.")
        self._notes.writer.refresh()
        known = note_types(self.workspace.config)
        found = self.workspace.catalog.notes(subsets[status], Order.RANK, layers=[layer] if layer else None)
        return [note for note in found if not types or note.type in types or type_of(note.type, known).name in types]

    @_retry_after_repair
    def ingest(self, transcript: StrPath, host: str = "claude-code") -> Ingested:
        """Read what is new in a host's transcript into this project's journal."""
        return hosts.transcripts(host).ingest(self.workspace.journal, os.fspath(transcript))

    @_retry_after_repair
    def search(
        self,
        query: str,
        source: str = "all",
        limit: int = 10,
        *,
        all_projects: bool = False,
        neighbours: int = 0,
        **filters: Any,
    ) -> Found:
        """Search `notes`, `history` or `all`. `filters` are those of `Filters`."""
        results = []
        for memory in self.every_project() if all_projects else (self,):
            if source != "history":
                memory._notes.writer.refresh()
            if source != "notes":
                memory._catch_up()
            results.append(search(memory.workspace, query, source, limit, Filters(**filters), neighbours))
        return Found.combined(results, limit)

    @_retry_after_repair
    def trace(self, term: str, filters: TraceFilters | None = None, *, all_projects: bool = False) -> list[Traced]:
        """The sessions in which some exact text came up."""
        found: list[Traced] = []
        for memory in self.every_project() if all_projects else (self,):
            memory._catch_up()
            found += tracing.trace(memory.workspace.journal, memory.project.key, term, filters or TraceFilters())
        return sorted(found, key=lambda traced: traced.session.updated, reverse=True)

    @_retry_after_repair
    def replay(self, session: str, filters: TraceFilters | None = None) -> list[Event]:
        return list(tracing.replay(self.workspace.journal, self.tasks.session(session), filters or TraceFilters()))

    @_retry_after_repair
    def log(
        self, since: str = "", until: str = "", *, limit: int = 10, offset: int = 0, all_projects: bool = False
    ) -> Log:
        """What each session did, the latest first. `since` and `until` are dates, or words such as `yesterday`."""
        since, until, offset = past_moment(since), past_moment(until, end=True), max(offset, 0)
        projects = []
        for memory in self.every_project() if all_projects else (self,):
            memory._catch_up()
            catch_up_latest(memory.workspace)
            projects.append(latest_entries(memory.workspace.journal, since, until, offset + limit + 1))
        return Log.page(projects, limit, offset)

    @_retry_after_repair
    def why(self, file: StrPath, *, limit: int = 10, offset: int = 0) -> FileHistory:
        """A file's edits, the latest first, and the notes that cite it. A relative path is from the project's root."""
        self._catch_up()
        catch_up_latest(self.workspace)
        return file_history(self.workspace, os.fspath(file), limit, max(offset, 0))

    def _catch_up(self) -> None:
        refill_journal(self.workspace)
        catch_up(self.workspace, deadline=time.monotonic() + _CATCH_UP_SECONDS)
        if self.workspace.caller.session:
            catch_up(self.workspace, self.workspace.caller.session)
