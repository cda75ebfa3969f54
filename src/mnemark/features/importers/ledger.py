"""What has been imported before, so that nothing comes twice and nothing that the user removed comes back.

Records are known here only by salted hashes: the ledger must not keep what a purge destroys.
"""

from dataclasses import dataclass, field

from mnemark.core.database import LOCK_TIMEOUT, Transaction, open_durable
from mnemark.core.errors import NotFound
from mnemark.features.importers.model import digest
from mnemark.store.project_store import ProjectStore

GLOBAL_SCOPE = "global"
_MIGRATIONS = (
    """
    CREATE TABLE salt (salt TEXT NOT NULL);
    INSERT INTO salt VALUES (lower(hex(randomblob(16))));
    CREATE TABLE records (
        scope TEXT NOT NULL, version TEXT NOT NULL, lineage TEXT NOT NULL, note TEXT NOT NULL, checksum TEXT NOT NULL);
    CREATE INDEX records_by_scope ON records (scope);
    CREATE TABLE places (address TEXT PRIMARY KEY, project TEXT NOT NULL)
    """,
)


@dataclass(frozen=True)
class Imported:
    """The id of the note that a record became, if any, and the checksum that the import left it with."""

    note: str = ""
    checksum: str = ""


@dataclass
class Known:
    versions: dict[str, Imported] = field(default_factory=dict)
    lineages: dict[str, Imported] = field(default_factory=dict)


class Ledger:
    def __init__(self, store: ProjectStore, *, dry_run: bool) -> None:
        path = store.home.state / "imports.db"
        self._db = open_durable(":memory:" if dry_run and not path.exists() else path, _MIGRATIONS, LOCK_TIMEOUT)
        try:
            self._salt: str = self._db.execute("SELECT salt FROM salt").fetchone()[0]
        except BaseException:
            self.close()  # Windows cannot set a damaged file aside while it is open
            raise
        self._projects = store.projects

    def close(self) -> None:
        self._db.close()

    def salted(self, *parts: str) -> str:
        return digest(self._salt, *parts)

    def known(self, scopes: list[str]) -> Known:
        """What went to these projects, or to any that has since been merged into one of them."""
        known = Known()
        for (scope,) in self._db.execute("SELECT DISTINCT scope FROM records").fetchall():
            if self._current(scope) in scopes:
                query = "SELECT version, lineage, note, checksum FROM records WHERE scope=? ORDER BY rowid"
                for version, lineage, note, checksum in self._db.execute(query, (scope,)):
                    known.versions[version] = known.lineages[lineage] = Imported(note, checksum)
        return known

    def add(self, rows: list[tuple[str, str, str, str, str]]) -> None:
        """Each row is a scope, a salted version and lineage, a note's id and its checksum."""
        with Transaction(self._db):
            self._db.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?)", rows)

    def places(self) -> dict[str, str]:
        """The id of the project that each path or name in a source was taken to mean."""
        rows = self._db.execute("SELECT address, project FROM places").fetchall()
        return {address: self._current(project) for address, project in rows}

    def place(self, address: str, project_id: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO places VALUES (?, ?)", (address, project_id))

    def _current(self, scope: str) -> str:
        try:
            return self._projects.get(scope).id
        except NotFound:
            return scope
