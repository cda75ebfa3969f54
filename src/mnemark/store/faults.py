"""What went wrong where nobody could be told, and when each hook last ran."""

from __future__ import annotations

import json
import os
import time
from typing import Any

from mnemark.core.errors import MnemarkError
from mnemark.store.home import Home

_LOG_BYTES = 256_000
_SUMMARY_CHARACTERS = 300
_TELL_AGAIN_SECONDS = 86_400


class Fault:
    """`is_news` is what `record` returned for it."""

    def __init__(self, code: str, message: str, is_news: bool | None) -> None:
        self.code = code
        self.message = message
        self.is_news = is_news

    @property
    def summary(self) -> str:
        """For a notice to the user."""
        from mnemark.text.redact import redact

        return f"{redact(self.message)[:_SUMMARY_CHARACTERS].rstrip('.')}. See `mnemark status`."


def log(home: Home, where: str, error: BaseException) -> Fault:
    """Record an exception. One that was not raised on purpose keeps its traceback."""
    import traceback

    if isinstance(error, MnemarkError):
        code, message, detail = error.code, str(error), ""
    else:
        code, message = type(error).__name__, f"{type(error).__name__}: {error}"
        detail = "".join(traceback.format_tb(error.__traceback__))
    return Fault(code, message, record(home, where, code, message, detail))


def record(home: Home, where: str, code: str, message: str, detail: str = "") -> bool | None:
    """Log a swallowed fault. True if the user has yet to hear of it; None if even the log cannot be written."""
    from mnemark.core.clock import stamp
    from mnemark.text.redact import redact, storable

    entry = {"at": stamp(), "where": where, "code": code, "message": storable(redact(message))[:1000]}
    try:
        path = os.path.join(home.ensure(home.log), "faults.jsonl")
        if os.path.exists(path) and os.path.getsize(path) > _LOG_BYTES:
            os.replace(path, path + ".1")
        with open(path, "a", encoding="utf-8") as file:
            file.write(json.dumps({**entry, "detail": redact(detail)[-4000:]}) + "\n")
    except OSError:
        return None
    return time.time() - _touched(os.path.join(home.log, "told", code)) > _TELL_AGAIN_SECONDS


def mark_told(home: Home, code: str) -> None:
    _touch(home, "told", code)


def recent(home: Home) -> list[dict[str, Any]]:
    """The logged faults, one entry for each code, with `count` and `since`."""
    grouped: dict[str, dict[str, Any]] = {}
    try:
        with open(os.path.join(home.log, "faults.jsonl"), encoding="utf-8", errors="replace") as file:
            lines = file.readlines()
    except OSError:
        return []
    for line in lines:
        try:
            entry = json.loads(line)
            earlier = grouped.get(entry["code"], {"since": entry["at"], "count": 0})
        except (ValueError, KeyError, TypeError):
            continue  # a line cut short by a kill
        entry.pop("detail", None)
        grouped[entry["code"]] = {**entry, "since": earlier["since"], "count": earlier["count"] + 1}
    return list(grouped.values())


def clear(home: Home) -> None:
    import shutil

    from mnemark.core.files import remove

    remove(os.path.join(home.log, "faults.jsonl"))
    shutil.rmtree(os.path.join(home.log, "told"), ignore_errors=True)


def mark_fired(home: Home, host: str, event: str) -> None:
    _touch(home, "fired", f"{host}.{event}")


def last_fired(home: Home, host: str) -> dict[str, float]:
    """When each of a host's events last reached us, in seconds since the epoch."""
    folder = os.path.join(home.log, "fired")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    ours = (name for name in names if name.startswith(host + "."))
    return {name.partition(".")[2]: _touched(os.path.join(folder, name)) for name in ours}


def _touch(home: Home, folder: str, name: str) -> None:
    path = os.path.join(home.log, folder, name)
    try:
        os.utime(path)
    except FileNotFoundError:
        home.ensure(os.path.dirname(path))
        open(path, "ab").close()


def _touched(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0
