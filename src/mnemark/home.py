"""Where the store lives, and what is where inside it."""

from __future__ import annotations

import os


class Home:
    """The store's folder. Paths are plain strings because hooks cannot afford pathlib."""

    __slots__ = ("cache", "config", "global_notes", "journals", "log", "notes", "path", "state")

    def __init__(self, path: str) -> None:
        self.path = path
        self.config = os.path.join(path, "config.toml")
        self.notes = os.path.join(path, "notes")
        self.global_notes = os.path.join(self.notes, "global")
        self.journals = os.path.join(path, "journal")
        self.state = os.path.join(path, "state")
        self.cache = os.path.join(path, "cache")
        self.log = os.path.join(path, "log")

    @staticmethod
    def default_path() -> str:
        return os.path.join(os.path.expanduser("~"), ".mnemark")

    @staticmethod
    def configured_path(path: str | os.PathLike[str] | None = None) -> str:
        chosen = path or os.environ.get("MNEMARK_HOME") or Home.default_path()
        return os.path.abspath(os.path.expanduser(chosen))

    @classmethod
    def locate(cls, path: str | os.PathLike[str] | None = None) -> Home:
        """The store at `path`, `$MNEMARK_HOME` or `~/.mnemark`."""
        return cls(cls.configured_path(path))

    def ensure(self, folder: str) -> str:
        """Create `folder` inside the store, which only its owner may enter."""
        if not os.path.isdir(folder):
            os.makedirs(self.path, mode=0o700, exist_ok=True)
            os.makedirs(folder, mode=0o700, exist_ok=True)
        return folder
