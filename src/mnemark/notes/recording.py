"""Taking a snapshot: what note files held before a change."""

from collections.abc import Sequence

from mnemark.core.database import Transaction
from mnemark.notes.records import WRITTEN, Records, Version
from mnemark.store.project_store import ProjectStore
from mnemark.text.redact import redact, storable


class Recording:
    """The snapshot of one operation. Nothing is stored until the operation changes something that existed."""

    def __init__(self, store: ProjectStore, operation: str = "", description: str = "") -> None:
        self.store = store
        self.operation = operation
        self.description = description
        self.id = ""
        self._records: Records | None = None
        self._versions: dict[str, Version] = {}

    def has(self, note_id: str) -> bool:
        return note_id in self._versions

    def keep(self, version: Version, operation: str) -> None:
        """Store a file's text, before it is changed."""
        if not self.has(version.note_id):
            self._versions[version.note_id] = version
            if version.text is not None:
                self.operation = self.operation or operation
                self.begin().put_version(self.id, version)

    def set_outcome(self, note_id: str, checksum: str) -> None:
        """Note the checksum that the change left a file with."""
        if version := self._versions.get(note_id):
            version.outcome = checksum

    def begin(self) -> Records:
        """Make the snapshot exist, even if the operation only creates notes."""
        if self._records is None:
            self._records = Records(self.store)
            self.id = self._records.add_snapshot(self.operation, storable(redact(self.description))[:500])
        return self._records

    def batch(self) -> Transaction:
        """For many notes that are not about to change, one commit is enough."""
        return self.begin().transaction()

    def replaced(self) -> list[Version]:
        """The versions of the files that existed and have been changed."""
        return [version for version in self._versions.values() if version.text is not None and version.outcome]

    def finish(self, written: Sequence[Version]) -> None:
        """`written` is what those files hold now. An editor that had one open may yet save over it."""
        if self._records is not None:
            with self._records as records, records.transaction():
                for version in self._versions.values():
                    records.put_version(self.id, version)
                for version in self.replaced():
                    records.drop_written(version)
                snapshot_id = records.add_snapshot(WRITTEN, "") if written else ""
                for version in written:
                    records.put_version(snapshot_id, version)
