"""Attaching, sharing, syncing, moving and exporting, for the CLI and the page."""

import os
from typing import Any

from mnemark.features.notes import attach as attaching
from mnemark.features.sync.run import Synced
from mnemark.session.workspace import Workspace

StrPath = str | os.PathLike[str]


class Transfer:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def attachments(self) -> list[dict[str, Any]]:
        return attaching.attachments(self._workspace)

    def attach(self, folder: StrPath, *, writable: bool = False) -> dict[str, Any]:
        """Read `folder` as a layer of this project. Nothing is copied, and nothing written unless `writable`."""
        return attaching.attach(self._workspace, folder, writable)

    def detach(self, folder: StrPath) -> str:
        return attaching.detach(self._workspace, folder)

    def share(self, name: str) -> dict[str, Any]:
        """Put a note in the repository's `.mnemark/`: {outcome, name, path, left_out, original, ignored}."""
        from mnemark.features.notes.share import share

        return share(self._workspace, name)

    def sync(self, remote: str | None = None, *, tasks: bool | None = None) -> "Synced":
        """Merge every project's notes with a git `remote`, or with the one given before."""
        from mnemark.features.sync.run import sync

        return sync(self._workspace, remote, tasks)

    def sync_status(self) -> dict[str, str]:
        from mnemark.features.sync.run import SyncState

        state = SyncState.load(self._workspace.home)
        return {"remote": state.remote, "synced": state.synced}

    def disconnect(self) -> str:
        """Forget the sync remote, and return it."""
        from mnemark.features.sync.run import disconnect

        return disconnect(self._workspace)

    def export(
        self, path: StrPath, *, all_projects: bool = True, journal: bool = True, masked: bool = False
    ) -> dict[str, Any]:
        """Write notes, tasks and journal to a new folder, or to a file if `path` ends in `.zip`."""
        from mnemark.features.export.write import Export

        return Export(self._workspace, journal=journal, masked=masked).write(path, all_projects=all_projects)

    def move(self, folder: StrPath) -> dict[str, Any]:
        """Relocate the whole store: {from, to, files, bytes}. This closes the memory; open it again afterwards."""
        from mnemark.store import move as moving

        workspace = self._workspace
        workspace.caller.require_user("move the store")
        target = moving.checked_target(workspace.home, folder)
        workspace.close()
        return moving.move(workspace.home, target)
