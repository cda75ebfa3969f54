"""Which project a source's records go to."""

import os
from dataclasses import dataclass

from mnemark.core.errors import Excluded, NotFound, Refused
from mnemark.core.paths import canonical, comparable, is_windows_path, slug
from mnemark.features.importers.ledger import Ledger
from mnemark.features.importers.model import Origin, digest
from mnemark.features.projects.merge import merge
from mnemark.notes.layers import claude_slug
from mnemark.session.workspace import Workspace
from mnemark.store.project import Project
from mnemark.text.redact import redact, storable


@dataclass(frozen=True)
class Destination:
    """`exists` is false, and `absorbs` the id of a project that would be merged in first, only in a dry run."""

    id: str
    name: str
    is_unlinked: bool = False
    exists: bool = True
    absorbs: str = ""


class Router:
    def __init__(self, workspace: Workspace, ledger: Ledger, advice: list[str], *, dry_run: bool) -> None:
        self._workspace = workspace
        self._projects = workspace.projects
        self._ledger = ledger
        self._advice = advice
        self._dry_run = dry_run
        self._places = ledger.places()
        self._unmade: dict[str, Project] = {}  # what a dry run would have minted

    def destination(self, origin: Origin) -> Destination:
        """Raises Excluded if memory is off for the project."""
        current = self._workspace.project
        path = storable(origin.path).replace("\0", "")
        path = canonical(path) if os.path.isabs(path) or is_windows_path(path) or path.startswith("~") else ""
        name = slug(redact(origin.name or comparable(path or origin.path).rpartition("/")[2]), 40)
        if not name and not origin.slug:
            return self._described(current)
        self._require_served(path, name, origin.slug)
        address = f"path:{comparable(path)}" if path else f"slug:{origin.slug}" if origin.slug else f"name:{name}"
        earlier = self._earlier(address, name)
        project = self._at(path) if path else None
        if project is None and self._is_current(name, origin.slug):
            project = current
        if project is None and earlier and not self._is_unlinked(earlier):
            project = earlier
        if project is None and address.startswith("name:"):
            named = [p for p in self._projects.all() if p.name == name and not self._is_unlinked(p)]
            project = named[0] if len(named) == 1 else None
        absorbs = ""
        if project and earlier and earlier.id != project.id and self._is_unlinked(earlier):
            if self._workspace.caller.is_agent:
                project = earlier  # only the user may merge projects
            else:
                absorbs = self._absorb(earlier, project)
        project = project or earlier or self._minted(address, name)
        self._places[address] = project.id
        if not self._dry_run:
            self._ledger.place(address, project.id)
        return self._described(project, absorbs)

    def _described(self, project: Project, absorbs: str = "") -> Destination:
        return Destination(project.id, project.name, self._is_unlinked(project), self._exists(project), absorbs)

    def _exists(self, project: Project) -> bool:
        return any(known.id == project.id for known in self._projects.all())

    def _is_unlinked(self, project: Project) -> bool:
        if self._exists(project):
            return not self._projects.folders(project)
        return project.id in self._unmade

    def _require_served(self, path: str, name: str, source_slug: str) -> None:
        config = self._workspace.config
        if path and config.excludes(path):
            raise Excluded(path)
        # With no path to go by, whatever may be an excluded project is left out.
        for folder in map(canonical, () if path else config.projects.exclude):
            if source_slug and (source_slug + "-").startswith(claude_slug(folder) + "-"):
                raise Excluded(folder)
            if not source_slug and slug(os.path.basename(folder), 40) == name != self._workspace.project.name:
                raise Excluded(folder)

    def _is_current(self, name: str, source_slug: str) -> bool:
        workspace = self._workspace
        folder_name = comparable(workspace.checkout.main).rpartition("/")[2]
        if source_slug and folder_name.isascii() and folder_name.strip("-_. "):
            return source_slug.lower().endswith("-" + claude_slug(folder_name).lower())
        return bool(name) and name in (workspace.project.name, slug(folder_name, 40))

    def _at(self, path: str) -> Project | None:
        """The project whose checkout is, or once was, at `path`."""
        if not os.path.isdir(path):
            try:
                project = self._projects.find(path)
            except (NotFound, Refused):
                return None
            return project if path in self._projects.folders(project) else None
        workspace = self._workspace
        if not self._dry_run:
            with Workspace.open(path, workspace.home, workspace.caller) as found:
                return found.project
        checkout = self._projects.checkout_of(path)
        if not workspace.config.serves(path, checkout.main):
            raise Excluded(path)
        project = self._projects.would_resolve(checkout)
        return project if self._exists(project) else Project(digest(checkout.main)[:8], project.name)

    def _earlier(self, address: str, name: str) -> Project | None:
        """Where this address went before; failing that, the one waiting project of its name that it could be."""
        projects = {project.id: project for project in self._projects.all()} | self._unmade
        if self._places.get(address) in projects:
            return projects[self._places[address]]
        kind = address.partition(":")[0]
        others = {own for other, own in self._places.items() if kind != "name" and other.startswith(kind)}
        fitting = [
            projects[own]
            for own in set(self._places.values()) - others
            if own in projects and projects[own].name == name and self._is_unlinked(projects[own])
        ]
        return fitting[0] if len(fitting) == 1 else None

    def _minted(self, address: str, name: str) -> Project:
        if self._workspace.config.projects.allow:
            raise Excluded(name)
        # An id that follows from the address lets a run that was cut short here find the project again.
        project = Project(digest(address)[:8], name or "project")
        try:
            return self._projects.get(project.id)
        except NotFound:
            if self._dry_run:
                return self._unmade.setdefault(project.id, project)
            return self._projects.mint(project.name, project.id)

    def _absorb(self, waiting: Project, project: Project) -> str:
        verb = "would be" if self._dry_run else "was"
        self._advice.append(f"{waiting.key}, which an earlier import kept apart, {verb} merged into {project.key}.")
        if self._dry_run:
            return waiting.id
        with self._workspace.of_project(project) as target, self._workspace.of_project(waiting) as source:
            merge(source, target)
        self._places = self._ledger.places()
        return ""
