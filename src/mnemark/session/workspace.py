"""One project's open store, with its journal and its notes. The layers below take only the part that they need."""

from typing import TYPE_CHECKING

from mnemark.journal.storage import Journal
from mnemark.store.project_store import ProjectStore

if TYPE_CHECKING:
    from mnemark.notes.catalog import Catalog

_SECONDS_FOR_A_NEW_STORE = 0.2


class Workspace(ProjectStore):
    """Parts open when first used."""

    def reopen(self) -> None:
        super().reopen()
        self._journal: Journal | None = None
        self._catalog: Catalog | None = None

    @property
    def journal(self) -> Journal:
        if self._journal is None:
            if not self.home.journals.exists():
                from mnemark.session.stored_secrets import redact_stored  # once in a store's life

                redact_stored(self, _SECONDS_FOR_A_NEW_STORE)  # or hooks would go over all that setup reads in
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
