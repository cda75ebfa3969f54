"""Keeping sessions out of memory: `MNEMARK_OFF=1`, and `mnemark pause`.

The records are plain files, so that they can be written while a database is locked and outlast one that is damaged.
"""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mnemark.core import files
from mnemark.core.clock import seconds_of, stamp
from mnemark.core.errors import Excluded, MnemarkError, StoreError
from mnemark.store.home import Home

_NAME_BYTES = 100


class SwitchedOff(Excluded):
    """The user has turned memory off for this session."""

    def __init__(self) -> None:
        message = "The user has turned memory off for this session. Nothing is read or saved; go on without it."
        MnemarkError.__init__(self, "memory-off", message)


@dataclass
class Pause:
    """It has no `end` while it lasts."""

    start: str
    end: str = ""

    def covers(self, at: str) -> bool:
        """Times are whole seconds, so the first and the last are left to the hooks."""
        return self.start < at and (not self.end or at < self.end)


def is_set_in_environment() -> bool:
    return os.environ.get("MNEMARK_OFF", "").strip().lower() not in ("", "0", "false", "no")


class OffSwitch:
    """A `name` is a session's id, or that of a call or a record by which the session is known elsewhere."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def pauses(self) -> list[Pause]:
        try:
            return [Pause(str(row["start"]), str(row["end"])) for row in json.loads(self._pauses_path.read_bytes())]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except (ValueError, KeyError, TypeError):
            message = f"{self._pauses_path} cannot be read, so memory stays off. Delete that file to turn it on."
            raise StoreError("pauses-unreadable", message) from None

    def paused_since(self) -> str:
        return next((pause.start for pause in self.pauses() if not pause.end), "")

    def set_paused(self, is_paused: bool) -> bool:
        """Returns whether that is a change."""
        with files.locked(self._home.ensure(self._home.state) / "pauses.lock"):
            if bool(self.paused_since()) == is_paused:
                return False
            pauses = [Pause(pause.start, pause.end or stamp()) for pause in self.pauses()]
            pauses += [Pause(stamp())] if is_paused else []
            files.write_atomically(self._pauses_path, json.dumps([asdict(pause) for pause in pauses]))
        return True

    def applies_to(self, session: str) -> bool:
        """Whether memory is off for a session that is running now. If it is, it stays off for good."""
        if not (is_set_in_environment() or self.paused_since()):
            return self.is_out(session)
        self.keep_out(session)
        return True

    def keep_out(self, name: str) -> None:
        if name and not self.is_out(name):
            self._home.ensure(self._home.state)
            self._marker(name).parent.mkdir(mode=0o700, exist_ok=True)
            self._marker(name).touch()

    def is_out(self, name: str) -> bool:
        return bool(name) and self._marker(name).exists()

    def exported(self) -> dict[str, Any]:
        """A pause that is still on ends here, so that importing it pauses no other store."""
        return {
            "names": sorted(path.name for path in (self._home.state / "off").glob("[0-9a-f]*") if not path.suffix),
            "pauses": [[pause.start, pause.end or stamp()] for pause in self.pauses()],
        }

    def restore(self, exported: dict[str, Any]) -> None:
        """Add what is not here. Raises ValueError, KeyError or TypeError unless it is as `exported` wrote it."""
        names = [bytes.fromhex(name).decode(errors="ignore") for name in exported["names"]]
        ended = [Pause(stamp(seconds_of(start)), stamp(seconds_of(end))) for start, end in exported["pauses"]]
        for name in names:
            self.keep_out(name)
        with files.locked(self._home.ensure(self._home.state) / "pauses.lock"):
            own = self.pauses()
            if new := [pause for pause in ended if pause not in own]:
                files.write_atomically(self._pauses_path, json.dumps([asdict(pause) for pause in (*new, *own)]))

    @property
    def _pauses_path(self) -> Path:
        return self._home.state / "pauses.json"

    def _marker(self, name: str) -> Path:
        return self._home.state / "off" / name.encode(errors="replace")[-_NAME_BYTES:].hex()
