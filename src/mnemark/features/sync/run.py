"""One run of `mnemark sync`: fetch, merge into the notes here, then send what the remote lacks.

The notes are the truth, and every commit is made on top of the remote's latest, so a run that fails or is killed
leaves nothing to repair.
"""

import os
from collections import defaultdict
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mnemark.core import clock, files
from mnemark.core.caller import Caller
from mnemark.core.errors import Excluded, NotFound, Refused, StoreError
from mnemark.core.limits import SETTINGS_BYTES
from mnemark.features.export import layout, note_files
from mnemark.features.export.file_store import FileStore
from mnemark.features.projects.merge import merge
from mnemark.features.sync import tasks as sync_tasks
from mnemark.features.sync.ancestry import Ancestry, History
from mnemark.features.sync.git_remote import GitFailed, GitRemote, checked_url
from mnemark.features.sync.notes import Agreed, LayerSync
from mnemark.notes import write_log
from mnemark.notes.model import LayerName
from mnemark.notes.write_log import WriteLog
from mnemark.session.workspace import Workspace
from mnemark.store.home import Home
from mnemark.store.project import Identity, Project
from mnemark.text.wording import counted

CACHE = "sync.git"
_ATTEMPTS = 6


@dataclass
class SyncState:
    """`agreed` held at `commit`. `sending` is the same pair for a push whose fate is not known yet."""

    format: int = layout.FORMAT
    remote: str = ""
    synced: str = ""
    commit: str = ""
    agreed: Agreed = field(default_factory=dict)
    sending: dict[str, Any] = field(default_factory=dict)
    projects: dict[str, str] = field(default_factory=dict)  # a folder on the remote: the project's id here

    @staticmethod
    def path(home: Home) -> Path:
        return home.ensure(home.state) / "sync.json"

    @classmethod
    def load(cls, home: Home) -> "SyncState":
        path = cls.path(home)
        if not path.exists():
            return cls()
        data = files.read_bytes(path, SETTINGS_BYTES)
        try:
            stored = layout.decoded(data, str(path))
        except Refused:
            advice = "Delete it and run `mnemark sync REMOTE`; no note is lost by that."
            raise StoreError("sync-state-damaged", f"{path} is damaged. {advice}") from None
        layout.check_manifest(data, str(path))
        return cls(**stored)

    def save(self, home: Home) -> None:
        files.write_atomically(self.path(home), layout.encoded(vars(self)))


@dataclass
class Synced:
    """`held` lists what was left out, `where` it is (here or remote) and why.

    `changed` names each note that was removed, archived, reverted or brought back, with `where` and `what`.
    """

    remote: str
    received: int = 0
    sent: int = 0
    tasks_received: int = 0
    tasks_sent: int = 0
    conflicts: list[dict[str, str]] = field(default_factory=list)
    held: list[dict[str, str]] = field(default_factory=list)
    changed: list[dict[str, str]] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def sync(workspace: Workspace, url: str | None = None, tasks: bool | None = None) -> Synced:
    """`url` is remembered once it has been reached. `tasks` defaults to the setting `sync.tasks`."""
    home = workspace.home
    workspace.caller.require_write()
    if url is not None:
        workspace.caller.require_user("choose where memory is synced to")
    if tasks and not workspace.config.sync.tasks:
        workspace.caller.require_user("send tasks to the remote")
    with _locked(home):
        state = SyncState.load(home)
        state.remote = state.remote if url is None else checked_url(url)
        if not state.remote:
            raise Refused("no-remote", "Say where to sync to, once: `mnemark sync git@example.com:you/memory.git`.")
        remote = GitRemote(state.remote, home.ensure(home.cache) / CACHE)
        run = _Run(workspace, remote, state, workspace.config.sync.tasks if tasks is None else tasks)
        try:
            run.until_sent()
        except GitFailed:
            remote.discard_cache()  # it may be damaged
            try:
                run.until_sent()
            except GitFailed as error:
                advice = "Your notes are safe here. Try again."
                raise StoreError("sync-failed", f"git could not sync with {remote.url}: {error}. {advice}") from None
        return run.report


def disconnect(home: Home, caller: Caller) -> str:
    """Forget the remote, and return it. Notes stay where they are on both sides."""
    caller.require_user("choose where memory is synced to")
    with _locked(home):
        url = SyncState.load(home).remote
        files.remove(SyncState.path(home))
        files.remove(write_log.path_of(home))
        GitRemote(url, home.cache / CACHE).discard_cache()
    return url


def _locked(home: Home) -> AbstractContextManager[None]:
    return files.locked(home.ensure(home.state) / "sync.lock")


class _Run:
    def __init__(self, workspace: Workspace, remote: GitRemote, state: SyncState, send_tasks: bool) -> None:
        self.report = Synced(remote.url)
        self._workspace, self._remote, self._state, self._send_tasks = workspace, remote, state, send_tasks
        self._had_log = True

    def until_sent(self) -> None:
        state, home = self._state, self._workspace.home
        began, head = clock.stamp(), self._remote.fetch()
        store = FileStore(self._workspace.catalog)
        with store.writing(quick=True):
            log = WriteLog(home)
            self._had_log = self._had_log and log.exists
            write_log.path_of(home).touch()
        for _ in range(_ATTEMPTS):
            self._receive(head)
            if not self._changes:
                break
            self._changes.setdefault(layout.MANIFEST, layout.encoded({"format": layout.FORMAT}))
            message = f"Sync {counted(self.report.sent, 'note')} and {counted(self.report.tasks_sent, 'task')}"
            commit = self._remote.commit(head, self._changes, message)
            state.sending = {"commit": commit, "agreed": self._agreed_once_sent}
            state.save(home)
            if not (objection := self._remote.push(commit)):
                state.commit, state.agreed, state.sending = commit, self._agreed_once_sent, {}
                break
            earlier, head = head, self._remote.fetch()
            if head == earlier:  # otherwise another machine was quicker, and we merge again
                advice = "What it had was received, and your changes are safe here until it takes them."
                raise StoreError("sync-rejected", f"{self._remote.url} rejected the push: {objection}. {advice}")
        else:
            raise StoreError("sync-busy", f"{self._remote.url} keeps changing. Your notes are safe here. Try again.")
        state.synced = began
        state.save(home)
        with store.writing(quick=True):
            log.drop(self._settled)

    def _receive(self, head: str) -> None:
        """Merge the remote's `head` into every layer, and gather what is to be sent."""
        state, report = self._state, self.report
        if self._remote.descends(head, state.sending.get("commit", "")):
            state.commit, state.agreed = state.sending["commit"], state.sending["agreed"]
        elif not self._remote.descends(head, state.commit):
            state.agreed = {}  # a new or rewritten remote: what it lacks was not deleted
        self._history = History(self._remote, head, state.commit)
        state.commit, state.sending = head, {}
        listed = self._remote.files(head)
        self._contents = self._remote.read([*listed.values(), *(blob for blob, _ in state.agreed.values())])
        if layout.MANIFEST in listed:
            layout.check_manifest(self._contents.get(listed[layout.MANIFEST], b""), f"The remote's {layout.MANIFEST}")
        self._folders: dict[str, dict[str, str]] = defaultdict(dict)
        for path, blob in listed.items():
            self._folders[layout.split(path)[0]][path] = blob
        self._changes: dict[str, bytes | None] = {}
        self._settled: set[str] = set()
        report.sent, report.tasks_sent, report.held = 0, 0, []
        report.changed = [change for change in report.changed if change["where"] == "here"]
        bound = self._bind_projects()
        self._agreed_once_sent = dict(state.agreed)
        state.save(self._workspace.home)
        self._sync_notes(self._workspace, LayerName.GLOBAL, [layout.GLOBAL_FOLDER])
        for project in self._workspace.projects.all():
            try:
                workspace = self._workspace.of_project(project)
            except Excluded:
                continue
            with workspace:
                self._sync_project(workspace, bound[project.id] or [layout.folder_of(project)])
        state.save(self._workspace.home)

    def _bind_projects(self) -> dict[str, list[str]]:
        """The remote's folders, by the id of the project here that each is about."""
        projects, state = self._workspace.projects, self._state
        folders = sorted(filter(layout.minted_id, self._folders))
        for folder in folders:
            identity = self._identity(folder)
            try:
                project: Project | None = projects.get(state.projects.get(folder, ""))
            except NotFound:
                state.agreed = {path: v for path, v in state.agreed.items() if layout.split(path)[0] != folder}
                project = layout.local_project(projects, folder, identity)
            if project is None and not self._workspace.config.projects.allow:
                project = projects.mint_expected(identity, layout.minted_id(folder))
            if project is None:
                state.projects.pop(folder, None)
                continue
            state.projects[folder] = project.id
            if projects.is_expected(project):
                projects.expect(project, identity)
                self._join_with_checkout(project)
        bound: dict[str, list[str]] = defaultdict(list)
        for folder in folders:
            if folder in state.projects:
                bound[projects.get(state.projects[folder]).id].append(folder)
        return bound

    def _join_with_checkout(self, expected: Project) -> None:
        """A repository that had no remote or commit when it was first opened became a project of its own."""
        projects, home = self._workspace.projects, self._workspace.home
        identity = projects.identity(expected)
        for project in projects.all():
            if any(projects.folders(project)) and projects.identity(project).is_same_repository(identity):
                try:
                    with Workspace.open("", home, project=project.id) as target, target.of_project(expected) as source:
                        merge(source, target)
                except Excluded:
                    continue
                return

    def _identity(self, folder: str) -> Identity:
        path = f"{folder}/{layout.PROJECT_FILE}"
        try:
            description = layout.decoded(self._contents.get(self._folders[folder].get(path, ""), b""), path)
        except Refused:
            description = {}  # the folder's name still gives an id, and the file is written again
        return layout.identity_from(folder, description)

    def _sync_project(self, workspace: Workspace, folders: list[str]) -> None:
        self._sync_notes(workspace, LayerName.PROJECT, folders)
        tasks = {
            path: self._contents.get(blob, b"")
            for folder in folders
            for path, blob in self._folders[folder].items()
            if layout.split(path)[1].startswith(sync_tasks.TASKS)
        }
        if tasks or workspace.journal_path.exists():
            outcome = sync_tasks.exchange(workspace, folders[0], tasks, self._send_tasks)
            self._changes |= outcome.there
            self.report.tasks_sent += outcome.sent
            self.report.tasks_received += outcome.received
            self.report.held += [{"project": workspace.project.key, **held} for held in outcome.held]
        own = workspace.projects.identity(workspace.project)
        for folder in folders:
            if self._folders[folder] or any(path.startswith(folder + "/") for path in self._changes):
                path = f"{folder}/{layout.PROJECT_FILE}"
                description = layout.encoded(layout.described(self._identity(folder), own))
                if description != self._contents.get(self._folders[folder].get(path, "")):
                    self._changes[path] = description
                self._state.projects[folder] = workspace.project.id

    def _sync_notes(self, workspace: Workspace, layer_name: str, folders: list[str]) -> None:
        state, store = self._state, FileStore(workspace.catalog)
        layer = workspace.catalog.layer(layer_name)
        remote = {path: blob for folder in folders for path, blob in self._folders[folder].items()}
        agreed = {path: known for path, known in state.agreed.items() if layout.split(path)[0] in folders}
        if not (remote or agreed or os.path.isdir(layer.folder)):
            return
        with store.writing(operation="pre-sync"):
            synced = clock.seconds_of(state.synced) if state.synced else 0
            ancestry = Ancestry(layer, folders, self._history, WriteLog(workspace.home), self._had_log, synced)
            outcome = LayerSync(ancestry, remote, agreed, self._contents, workspace.purge_markers()).outcome()
            for file in outcome.withdrawn:
                store.snapshot(note_files.parsed(layer, file.path, file.data))
            if outcome.here:
                store.rearrange(layer, outcome.here)
            self._agree(state.agreed, agreed, outcome.agreed_once_received)
            if outcome.here:
                state.save(workspace.home)
        self._agree(self._agreed_once_sent, agreed, outcome.agreed_once_sent)
        self._changes |= outcome.there
        self._settled |= {write_log.key_of(layer, key) for key in outcome.settled}
        place = {"project": workspace.project.key if layer_name == LayerName.PROJECT else LayerName.GLOBAL}
        self.report.sent += outcome.sent
        self.report.received += len(outcome.here)
        self.report.conflicts += [place | conflict for conflict in outcome.conflicts]
        self.report.changed += [place | change for change in outcome.changed]
        self.report.held += [place | held for held in outcome.held]

    @staticmethod
    def _agree(whole: Agreed, old: Agreed, new: Agreed) -> None:
        for path in old:
            whole.pop(path, None)
        whole.update(new)
