"""Where the store lives, and what is where inside it."""

import errno
import json
import os
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Self

from mnemark.core.errors import StoreError
from mnemark.core.files import when_free
from mnemark.core.paths import StrPath

PARTS = ("config.toml", "notes", "journal", "state", "log", "cache")
MOVE_RECORD = "move.json"


class Home:
    """The store's folder. Paths are worked out at each use, so a process that outlives a move follows the store."""

    def __init__(self, path: StrPath) -> None:
        self._start = Path(path)

    @property
    def path(self) -> Path:
        return trail(self._start)[-1]

    @property
    def config(self) -> Path:
        return self.path / "config.toml"

    @property
    def notes(self) -> Path:
        return self.path / "notes"

    @property
    def global_notes(self) -> Path:
        return self.notes / "global"

    @property
    def journals(self) -> Path:
        return self.path / "journal"

    @property
    def state(self) -> Path:
        return self.path / "state"

    @property
    def cache(self) -> Path:
        return self.path / "cache"

    @property
    def log(self) -> Path:
        return self.path / "log"

    @staticmethod
    def default_path() -> str:
        return os.path.join(os.path.expanduser("~"), ".mnemark")

    @staticmethod
    def configured_path(path: StrPath | None = None) -> str:
        """The store's path as hosts are given it. A move does not change it, so their wiring stays trusted."""
        chosen = path or os.environ.get("MNEMARK_HOME") or Home.default_path()
        return os.path.abspath(os.path.expanduser(chosen))

    @classmethod
    def locate(cls, path: StrPath | None = None) -> Self:
        """The store at `path`, `$MNEMARK_HOME` or `~/.mnemark`. A move that was cut short is undone or finished."""
        home = cls(cls.configured_path(path))
        for place in reversed(trail(home._start)):
            if (record := move_record(place)) and (record.step is not Step.FORWARDS or parts_in(place)):
                from mnemark.store.move import settle  # rare, and it imports filelock

                settle(place)
        return home

    def project_keys(self) -> list[str]:
        """The `name-id` of each project that has notes or a journal here."""
        places = filter(os.path.isdir, (self.notes / "projects", self.journals))
        names = {entry.name.removesuffix(".db") for place in places for entry in place.iterdir()}
        return sorted(name for name in names if "-" in name and "." not in name)

    def ensure(self, folder: StrPath) -> Path:
        """Create `folder` inside the store, which only its owner may enter."""
        path, folder = self.path, Path(folder)
        if (record := move_record(path)) and record.step is not Step.COPYING and not _leads_on(record.to):
            # Starting an empty store instead would look like memory lost, as when a drive is not mounted.
            advice = f"Bring it back, or delete {path / MOVE_RECORD} to start again here"
            raise FileNotFoundError(errno.ENOENT, f"The store was moved to {record.to}, which is not there. {advice}")
        if not folder.is_dir():
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder


class Step(StrEnum):
    COPYING = "copying"  # the store is still here
    SWITCHED = "switched"  # it is there, and this place has yet to be cleared
    FORWARDS = "forwards"  # this place only points the way


@dataclass
class MoveRecord:
    """A folder's part in a move."""

    step: Step
    to: Path
    was_there: bool = False  # the target existed before the move
    was_pointer: bool = False  # and had a record of its own
    waiting: bool = False  # for a moment when nothing has the store open


def move_record(place: Path) -> MoveRecord | None:
    path = os.path.join(place, MOVE_RECORD)  # asked at each use of a path, so it is kept cheap
    if not os.access(path, os.F_OK):
        return None
    try:
        data = json.loads(when_free(Path(path).read_bytes))
        step, to = Step(data["step"]), Path(data["to"])
        if to.is_absolute():
            return MoveRecord(step, to, *(bool(data.get(key)) for key in ("was_there", "was_pointer", "waiting")))
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        pass
    wanted = '{"format": 1, "step": "forwards", "to": "/the/store"}'
    raise StoreError("move-record-invalid", f"{path} no longer says where the store is. Write {wanted} in it.")


def trail(start: Path) -> list[Path]:
    """The places that lead from `start` to the store, which is the last."""
    places, switched_from = [start], None
    while (record := move_record(places[-1])) and record.step is not Step.COPYING and _leads_on(record.to):
        # A move's target points back at its source until the move is over.
        if record.to == switched_from or places.count(record.to) > 1:
            break
        switched_from = places[-1].resolve() if record.step is Step.SWITCHED else None
        places.append(record.to)
    return places


def _leads_on(place: Path) -> bool:
    return os.path.exists(place / "state") or os.path.exists(place / MOVE_RECORD)


def parts_in(place: Path) -> list[Path]:
    return [place / part for part in PARTS if os.path.lexists(place / part)]
