"""One project's part of the store: which project it is, its settings, its checkout and its caches."""

import os
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Self

from mnemark.core.caller import Caller
from mnemark.core.database import LOCK_TIMEOUT, open_cache
from mnemark.core.errors import Excluded, NotFound
from mnemark.core.files import remove
from mnemark.core.paths import StrPath, canonical, is_windows_path, is_within, relative_to
from mnemark.store.attachments import Attachments
from mnemark.store.checkout import Checkout, CheckoutKind
from mnemark.store.config import Config
from mnemark.store.home import Home
from mnemark.store.off_switch import OffSwitch, SwitchedOff
from mnemark.store.project import Project, Projects
from mnemark.store.purge_markers import PurgeMarkers
from mnemark.store.registry_repair import replace_lost_registry
from mnemark.store.state import open_state


class ProjectStore:
    """`lock_timeout` is how many seconds to wait for another process's lock."""

    project: Project
    checkout: Checkout

    def __init__(self, home: Home, caller: Caller, lock_timeout: float) -> None:
        self.home = home
        self.caller = caller
        self.lock_timeout = lock_timeout
        self.reopen()

    def reopen(self) -> None:
        """Connect afresh, after `close`."""
        home, lock_timeout = self.home, self.lock_timeout
        # An open state is what holds back a move of the store, so nothing is read before it.
        self._state = open_state(home, lock_timeout)
        try:
            self.config = Config.load(home)
        except BaseException:
            self._state.close()
            raise
        self.projects = Projects(self._state)
        self.attachments = Attachments(self._state)
        self._connections = [self._state]
        self._caches: dict[str, sqlite3.Connection] = {}

    @classmethod
    def open(
        cls,
        folder: StrPath,
        home: Home | None = None,
        caller: Caller | None = None,
        *,
        session: str = "",
        project: str = "",
        remote: str = "",
        began_in: Callable[[], str] | None = None,
        lock_timeout: float = LOCK_TIMEOUT,
    ) -> Self:
        """The store of the named `project`, else of the one `session` began in, else of `folder`.

        `remote` is the one that `folder` had, should it be gone. `began_in` is asked only about a session that
        is not yet known. Raises Excluded if memory is off there, or for the calling agent.
        """
        home, caller = home or Home.locate(), caller or Caller()
        if caller.is_agent and OffSwitch(home).applies_to(caller.session):
            raise SwitchedOff
        store = cls(home, caller, lock_timeout)
        try:
            if project:
                store._enter_project(store.projects.find(project))
            else:
                store._enter_folder(_located(folder), session, remote, began_in)
        except BaseException:
            store.close()
            raise
        return store

    @classmethod
    def even_if_excluded(cls, project: str, home: Home, caller: Caller) -> Self:
        """Only for destroying what a project has stored. It has no checkout, so nothing is read from one."""
        store = cls(home, caller, LOCK_TIMEOUT)
        try:
            store.project, store.checkout = store.projects.find(project), Checkout(CheckoutKind.FOLDER, "")
        except BaseException:
            store.close()
            raise
        return store

    def _enter_project(self, project: Project) -> None:
        folders = [folder for folder in self.projects.folders(project) if folder]
        # The path that a checkout had before it was moved must not undo the exclusion of its present one.
        folders = [folder for folder in folders if os.path.isdir(folder)] or folders
        served = [folder for folder in folders if self.config.serves(folder)]
        if not served and (folders or self.config.projects.allow):
            raise Excluded(project.key)
        self.project = project
        self.checkout = self.projects.checkout_of(served[0]) if served else Checkout(CheckoutKind.FOLDER, "")

    def _enter_folder(self, folder: str, session: str, remote: str, began_in: Callable[[], str] | None) -> None:
        checkout = self.projects.checkout_of(folder)
        if not self.config.serves(folder, checkout.main + folder[len(checkout.root) :]):
            raise Excluded(folder)
        if self.projects.is_empty() and self.home.project_keys():
            replace_lost_registry(self.home, self._state, folder)
        if session and (bound := self.projects.of_session(session)):
            self.project, root = bound
            if root != checkout.root and os.path.isdir(root):
                checkout = self.projects.checkout_of(root)
                if not self.config.serves(checkout.root, checkout.main):
                    raise Excluded(root)
        elif began_in and os.path.isdir(first := began_in()) and canonical(first) != folder:
            self._enter_folder(canonical(first), session, remote, None)
            return
        elif remote and not checkout.git_dir and not os.path.isdir(folder):
            self.project = self.projects.of_remote(remote)  # a worktree that was removed
        else:
            self.project = self.projects.resolve(checkout)
        self.checkout = checkout

    def of_project(self, project: Project) -> Self:
        """Another project's store, for the same caller. Raises Excluded."""
        return self.open("", self.home, self.caller, project=project.id, lock_timeout=self.lock_timeout)

    @property
    def root(self) -> str:
        """The working tree; empty for a project with no checkout on this machine."""
        return self.checkout.root

    @property
    def notes_folder(self) -> Path:
        return self.home.notes / "projects" / self.project.key

    @property
    def journal_path(self) -> Path:
        return self.home.journals / f"{self.project.key}.db"

    def purge_markers(self) -> PurgeMarkers:
        """The markers as they are now."""
        return PurgeMarkers(self._state, lambda: self.projects.identity(self.project).ids)

    def cache(self, name: str, schema: str, version: int) -> sqlite3.Connection:
        """This project's cache database called `name`. Raise `version` whenever its contents change meaning."""
        if name not in self._caches:
            path = self.home.ensure(self.home.cache) / f"{self.project.key}.{name}.db"
            self._caches[name] = open_cache(path, schema, version, self.lock_timeout)
            self._connections.append(self._caches[name])
        return self._caches[name]

    def discard_caches(self) -> None:
        for connection in self._caches.values():
            connection.close()
        self._caches = {}
        for path in list(self.home.ensure(self.home.cache).glob(f"{self.project.key}.*")):
            remove(path)

    def root_of(self, session: str) -> str:
        """The working tree that a session runs in. Its transcript may be read from another worktree."""
        project, root = self.projects.of_session(session) or (self.project, "")
        return root if project.id == self.project.id and root else self.root

    def relative(self, path: str, cwd: str = "", root: str = "") -> str:
        """A path as the project spells it: from the working tree's root, or absolute if it lies outside."""
        root = root or self.root
        absolute = canonical(path if is_windows_path(path) else os.path.join(cwd or root, path))
        if root != self.root and not is_within(absolute, root) and not os.path.isdir(root):
            root = self.root  # the checkout was moved
        return relative_to(absolute, root) if root else absolute

    def close(self) -> None:
        for connection in reversed(self._connections):
            connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _located(folder: StrPath) -> str:
    try:
        return canonical(folder)
    except FileNotFoundError:  # as after `git worktree remove`
        raise NotFound("The current folder no longer exists. Change to one that does.") from None
