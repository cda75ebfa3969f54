"""What went wrong where nobody could be told, and when each hook last ran."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mnemark.core.clock import DAY, stamp
from mnemark.core.errors import MnemarkError
from mnemark.store.home import Home

_LOG = "faults.jsonl"
_LOG_BYTES = 256_000
_SUMMARY_CHARACTERS = 300


@dataclass
class Fault:
    """One that has just happened."""

    code: str
    message: str
    is_logged: bool  # false if even the log cannot be written
    is_news: bool  # logged, and the user has not heard of it for a day

    @property
    def summary(self) -> str:
        """For a notice to the user."""
        return f"{_redacted(self.message)[:_SUMMARY_CHARACTERS].rstrip('.')}. See `mnemark status`."


@dataclass
class LoggedFault:
    """The latest of the `count` faults with this code."""

    at: str
    where: str
    code: str
    message: str
    since: str
    count: int


def log(home: Home, where: str, error: BaseException) -> Fault:
    """Record an exception. One that was not raised on purpose keeps its traceback."""
    import traceback  # every hook imports this module, and few fail

    if isinstance(error, MnemarkError):
        return record(home, where, error.code, str(error))
    name = type(error).__name__
    return record(home, where, name, f"{name}: {error}", "".join(traceback.format_tb(error.__traceback__)))


def record(home: Home, where: str, code: str, message: str, detail: str = "") -> Fault:
    """Log a swallowed fault."""
    entry = {"at": stamp(), "where": where, "code": code, "message": _redacted(message)[:1000]}
    try:
        path = home.ensure(home.log) / _LOG
        if path.exists() and path.stat().st_size > _LOG_BYTES:
            path.replace(f"{path}.1")
        with path.open("a", encoding="utf-8") as file:
            file.write(json.dumps({**entry, "detail": _redacted(detail)[-4000:]}) + "\n")
    except OSError:
        return Fault(code, message, is_logged=False, is_news=False)
    return Fault(code, message, is_logged=True, is_news=time.time() - _touched(home.log / "told" / code) > DAY)


def mark_told(home: Home, code: str) -> None:
    _touch(home, home.log / "told" / code)


def recent(home: Home) -> list[LoggedFault]:
    try:
        lines = (home.log / _LOG).read_text("utf-8", "replace").splitlines()
    except OSError:
        return []
    by_code: dict[str, LoggedFault] = {}
    for line in lines:
        with suppress(ValueError, KeyError, TypeError):  # a line cut short by a kill
            entry = json.loads(line)
            fault = LoggedFault(entry["at"], entry["where"], entry["code"], entry["message"], entry["at"], 1)
            if earlier := by_code.get(fault.code):
                fault.since, fault.count = earlier.since, earlier.count + 1
            by_code[fault.code] = fault
    return list(by_code.values())


def clear(home: Home) -> None:
    for path in [home.log / _LOG, *home.log.glob("told/*")]:
        path.unlink(missing_ok=True)


def mark_fired(home: Home, host: str, event: str) -> None:
    _touch(home, home.log / "fired" / f"{host}.{event}")


def last_fired(home: Home, host: str) -> dict[str, float]:
    """When each of a host's events last reached us, in seconds since the epoch."""
    return {path.name.partition(".")[2]: _touched(path) for path in sorted(home.log.glob(f"fired/{host}.*"))}


def _touch(home: Home, path: Path) -> None:
    try:
        os.utime(path)
    except FileNotFoundError:
        home.ensure(path.parent)
        path.touch()


def _touched(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0.0


def _redacted(text: str) -> str:
    from mnemark.text.redact import redact, storable  # every hook imports this module, and few fail

    return storable(redact(text))
