"""Attaching, sharing, syncing, moving and exporting, for the CLI and the page."""

import os
from typing import Any

from mnemark.transfer import attaching
from mnemark.workspace import Workspace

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

    def move(self, folder: StrPath) -> dict[str, Any]:
        """Relocate the whole store: {from, to, files, bytes}. This closes the memory; open it again afterwards."""
        from mnemark.transfer import moving

        workspace = self._workspace
        workspace.caller.require_user("move the store")
        target = moving.checked_target(workspace.home, folder)
        workspace.close()
        return moving.move(workspace.home, target)
