"""Moving the store from under an open memory."""

from typing import Any

from mnemark.core.paths import StrPath
from mnemark.store import move
from mnemark.store.project_store import ProjectStore


class Transfer:
    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    def move(self, folder: StrPath) -> dict[str, Any]:
        """Relocate the whole store: {from, to, files, bytes}. This closes the memory; open it again afterwards."""
        self._store.caller.require_user("move the store")
        target = move.checked_target(self._store.home, folder)
        self._store.close()
        return move.move(self._store.home, target)
