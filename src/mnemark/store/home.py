"""Where the store lives, and what is where inside it."""

from __future__ import annotations

import os
from typing import Any

PARTS = ("config.toml", "notes", "journal", "state", "log", "cache")

# A folder's part in a move: {"format": 1, "step": …, "to": the other folder}.
MOVE_RECORD = "move.json"
COPYING = "copying"  # the store is still here
SWITCHED = "switched"  # it is there, and this place has yet to be cleared
FORWARDS = "forwards"  # this place only points the way


class Home:
    """The store's folder. Paths are plain strings because hooks cannot afford pathlib.

    They are worked out at each use, so a process that outlives a move follows the store.
    """

    __slots__ = ("_start",)

    def __init__(self, path: str) -> None:
        self._start = path

    @property
    def path(self) -> str:
        return trail(self._start)[-1]

    @property
    def config(self) -> str:
        return os.path.join(self.path, "config.toml")

    @property
    def notes(self) -> str:
        return os.path.join(self.path, "notes")

    @property
    def global_notes(self) -> str:
        return os.path.join(self.notes, "global")

    @property
    def journals(self) -> str:
        return os.path.join(self.path, "journal")

    @property
    def state(self) -> str:
        return os.path.join(self.path, "state")

    @property
    def cache(self) -> str:
        return os.path.join(self.path, "cache")

    @property
    def log(self) -> str:
        return os.path.join(self.path, "log")

    @staticmethod
    def default_path() -> str:
        return os.path.join(os.path.expanduser("~"), ".mnemark")

    @staticmethod
    def configured_path(path: str | os.PathLike[str] | None = None) -> str:
        """The store's path as hosts are given it. A move does not change it, so their wiring stays trusted."""
        chosen = path or os.environ.get("MNEMARK_HOME") or Home.default_path()
        return os.path.abspath(os.path.expanduser(chosen))

    @classmethod
    def locate(cls, path: str | os.PathLike[str] | None = None) -> Home:
        """The store at `path`, `$MNEMARK_HOME` or `~/.mnemark`. A move that was cut short is undone or finished."""
        home = cls(cls.configured_path(path))
        for place in reversed(trail(home._start)):
            if (record := move_record(place)) and (record["step"] != FORWARDS or parts_in(place)):
                from mnemark.store.move import settle

                settle(place)
        return home

    def project_keys(self) -> list[str]:
        """The `name-id` of each project that has notes or a journal here."""
        places = filter(os.path.isdir, (os.path.join(self.notes, "projects"), self.journals))
        names = {name.removesuffix(".db") for place in places for name in os.listdir(place)}
        return sorted(name for name in names if "-" in name and "." not in name)

    def ensure(self, folder: str) -> str:
        """Create `folder` inside the store, which only its owner may enter."""
        path = self.path
        if (record := move_record(path)) and record["step"] != COPYING and not _leads_on(record["to"]):
            # Starting an empty store instead would look like memory lost, as when a drive is not mounted.
            advice = f"Bring it back, or delete {os.path.join(path, MOVE_RECORD)} to start again here"
            raise FileNotFoundError(2, f"The store was moved to {record['to']}, which is not there. {advice}")
        if not os.path.isdir(folder):
            os.makedirs(path, mode=0o700, exist_ok=True)
            os.makedirs(folder, mode=0o700, exist_ok=True)
        return folder


def trail(start: str) -> list[str]:
    """The places that lead from `start` to the store, which is the last."""
    places, switched_from = [start], ""
    while (record := move_record(places[-1])) and record["step"] != COPYING and _leads_on(record["to"]):
        # A move's target points back at its source until the move is over.
        if record["to"] == switched_from or places.count(record["to"]) > 1:
            break
        switched_from = os.path.realpath(places[-1]) if record["step"] == SWITCHED else ""
        places.append(record["to"])
    return places


def _leads_on(place: str) -> bool:
    return os.path.exists(os.path.join(place, "state")) or os.path.exists(os.path.join(place, MOVE_RECORD))


def move_record(place: str) -> dict[str, Any] | None:
    path = os.path.join(place, MOVE_RECORD)
    if not os.access(path, os.F_OK):
        return None
    import json

    try:
        with open(path, "rb") as file:
            record: dict[str, Any] = json.load(file)
        if record["step"] in (COPYING, SWITCHED, FORWARDS) and os.path.isabs(record["to"]):
            return record
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        pass
    from mnemark.core.errors import StoreError

    wanted = '{"format": 1, "step": "forwards", "to": "/the/store"}'
    raise StoreError("move-record-invalid", f"{path} no longer says where the store is. Write {wanted} in it.")


def parts_in(place: str) -> list[str]:
    return [part for part in PARTS if os.path.lexists(os.path.join(place, part))]
