"""Reading config.toml. The parsed result is cached, because importing a TOML parser would double a hook."""

from __future__ import annotations

import json
import os
from typing import Any

from mnemark.core.errors import StoreError
from mnemark.core.paths import canonical, is_within
from mnemark.core.version import VERSION
from mnemark.store.home import Home
from mnemark.store.settings import SETTINGS


class Config:
    """Checked settings by dotted key, as in `config["brief.budget"]`."""

    __slots__ = ("_allowed", "_excluded", "values")

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values
        self._excluded = [canonical(folder) for folder in self["projects.exclude"]]
        self._allowed = [canonical(folder) for folder in self["projects.allow"]]

    def __getitem__(self, key: str) -> Any:
        return self.values.get(key, SETTINGS[key][0])

    @property
    def types(self) -> dict[str, dict[str, Any]]:
        """The [types.NAME] tables."""
        tables: dict[str, dict[str, Any]] = {}
        for key, value in self.values.items():
            if key.startswith("types."):
                _, name, field = key.split(".")
                tables.setdefault(name, {})[field] = value
        return tables

    def excludes(self, path: str) -> bool:
        return any(is_within(canonical(path), folder) for folder in self._excluded)

    def serves(self, *spellings: str) -> bool:
        """Whether memory is on for a folder, given with any other names for it (a worktree's main checkout)."""
        if any(self.excludes(path) for path in spellings):
            return False
        return not self._allowed or any(
            is_within(canonical(path), folder) for path in spellings for folder in self._allowed
        )

    @classmethod
    def load(cls, home: Home) -> Config:
        """Raises StoreError if the file is unusable: it may hold exclusions, so no default is safe."""
        try:
            facts = os.stat(home.config)
        except FileNotFoundError:
            return cls({})
        version = [VERSION, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size, facts.st_ino]
        cache = os.path.join(home.cache, "config.json")
        try:
            with open(cache, "rb") as file:
                cached = json.load(file)
            if cached["version"] == version:
                return cls(cached["values"])
        except (OSError, ValueError, KeyError, TypeError):
            pass

        from mnemark.core.files import write_atomically
        from mnemark.store.config_file import read_values

        values = read_values(home)
        try:
            home.ensure(home.cache)
            write_atomically(cache, json.dumps({"version": version, "values": values}), durable=False)
        except OSError:
            pass  # a read-only store still has a config
        return cls(values)


def unusable(home: Home, reason: object) -> StoreError:
    advice = "Capture is suspended until it is mended; try `mnemark config edit`."
    return StoreError("config-invalid", f"{home.config} cannot be used: {reason}. {advice}")
