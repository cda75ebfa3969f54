"""One project's open store, with its journal and its notes. The layers below take only the part that they need."""

from mnemark.journal.storage import Journal
from mnemark.notes.catalog import Catalog
from mnemark.store.project_store import ProjectStore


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
    def catalog(self) -> Catalog:
        """The cached notes, as last seen. Call its `refresh` to look at the files."""
        if self._catalog is None:
            self._catalog = Catalog(self)
        return self._catalog

    def close(self) -> None:
        if self._journal:
            self._journal.close()
        super().close()
