"""Acting on what belongs to another project, which a caller must ask for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mnemark.core.errors import Excluded, Refused
from mnemark.notes.model import LayerName
from mnemark.notes.records import Records
from mnemark.session.workspace import Workspace

Finds = Callable[[Workspace], bool]


@contextmanager
def owner(workspace: Workspace, subject: str, finds: Finds, allowed: bool) -> Iterator[Workspace]:
    """The workspace in which `finds` holds: this one if it can, and also if none does, so that it reports that."""
    holders = []
    for project in () if finds(workspace) else workspace.projects.all():
        try:
            with workspace.of_project(project) as other:
                holders += [project] if project.id != workspace.project.id and finds(other) else []
        except Excluded:
            continue
    if not holders:
        yield workspace
        return
    if not allowed:
        advice = "Only a tool with allowCrossWorkspace reaches it, and only if the user asked."
        raise Refused("cross-workspace", f"{subject[:100]} belongs to the project {holders[0].key}. {advice}")
    if len(holders) > 1:
        raise Refused("ambiguous", f"{len(holders)} other projects have {subject[:100]}. Give its id or its path.")
    with workspace.of_project(holders[0]) as other:
        yield other


def has_note(reference: str, home: Workspace) -> Finds:
    """Of another project, only its own notes count."""

    def finds(workspace: Workspace) -> bool:
        workspace.catalog.refresh()
        return any(
            workspace is home or note.layer == LayerName.PROJECT for note in workspace.catalog.matching(reference)
        )

    return finds


def has_snapshot(snapshot_id: str) -> Finds:
    def finds(workspace: Workspace) -> bool:
        with Records(workspace) as records:
            snapshot = records.snapshot(snapshot_id)
        return snapshot is not None and workspace.projects.get(snapshot.project).id == workspace.project.id

    return finds
