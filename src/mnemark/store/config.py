"""The settings in config.toml, and the folders that they turn memory off for."""

from typing import Any, Self

from mnemark.core.paths import StrPath, canonical, is_within
from mnemark.store.config_file import read_values
from mnemark.store.home import Home
from mnemark.store.settings import Settings


class Config(Settings):
    def __init__(self, values: dict[str, Any]) -> None:
        super().__init__(values)
        self._excluded = [canonical(folder) for folder in self.projects.exclude]
        self._allowed = [canonical(folder) for folder in self.projects.allow]

    @classmethod
    def load(cls, home: Home) -> Self:
        """Raises StoreError if the file is unusable: it may hold exclusions, so no default is safe."""
        return cls(read_values(home))

    @property
    def types(self) -> dict[str, dict[str, Any]]:
        """The [types.NAME] tables."""
        tables: dict[str, dict[str, Any]] = {}
        for key, value in self.values.items():
            if key.startswith("types."):
                _, name, field = key.split(".")
                tables.setdefault(name, {})[field] = value
        return tables

    def excludes(self, path: StrPath) -> bool:
        return any(is_within(canonical(path), folder) for folder in self._excluded)

    def serves(self, *spellings: StrPath) -> bool:
        """Whether memory is on for a folder, given with any other names for it (a worktree's main checkout)."""
        if any(self.excludes(path) for path in spellings):
            return False
        return not self._allowed or any(
            is_within(canonical(path), folder) for path in spellings for folder in self._allowed
        )
