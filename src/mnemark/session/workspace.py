"""One project's open store, with its journal and its notes. The layers below take only the part that they need."""

from typing import TYPE_CHECKING

from mnemark.journal.storage import Journal
from mnemark.store.project_store import ProjectStore

if TYPE_CHECKING:
    from mnemark.notes.catalog import Catalog


class Workspace(ProjectStore):
    """Parts open when first used."""

    def reopen(self) -> None:
        super().reopen()
        self._journal: Journal | None = None
        self._catalog: Catalog | None = None

    @property
    def journal(self) -> Journal:
        if self._journal is None:
            self._journal = Journal(self)
        return self._journal

    @property
    def catalog(self) -> "Catalog":
        """The cached notes, as last seen. Call its `refresh` to look at the files."""
        if self._catalog is None:
            from mnemark.notes.catalog import Catalog  # a cold Stop reads no note

            self._catalog = Catalog(self)
        return self._catalog

    def close(self) -> None:
        if self._journal:
            self._journal.close()
        super().close()
