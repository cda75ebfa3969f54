"""Checking a change of settings before it is saved, for the CLI and the page alike."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mnemark.core.caller import Caller
from mnemark.core.clock import DAY, stamp
from mnemark.core.errors import StoreError
from mnemark.core.message import Message, plural
from mnemark.journal.counts import idle_sessions_in
from mnemark.store import config_file
from mnemark.store.home import Home
from mnemark.store.setting_checks import missing_folders, require_usable
from mnemark.store.settings import USER_ONLY


@dataclass
class Review:
    """`warnings` are for the user to hear first. With `needs_consent`, not even a script goes ahead unasked."""

    warnings: list[str]
    needs_consent: bool


def review(home: Home, caller: Caller, changes: Mapping[str, Any]) -> Review:
    """Only what is new is judged, so an old mistake does not block another change. Raises Refused."""
    try:
        before = config_file.read_values(home)
    except StoreError:
        before = {}  # this may be the very change that mends the file
    result = Review([], False)
    for key, given in changes.items():
        if key.startswith(USER_ONLY):
            caller.require_user(f"change {key}")
        if given is None or (value := config_file.checked(key, given)) == (old := before.get(key)):
            continue
        if isinstance(value, list):
            value = [path for path in value if path not in (old or ())]
        require_usable(key, value)
        if missing := missing_folders(key, value):
            result.warnings += missing
            result.needs_consent = True
        if key == "journal.keep_days" and value and (not old or value < old):
            cutoff = stamp(time.time() - value * DAY)
            counts = [count for path in home.journals.glob("*.db") if (count := idle_sessions_in(path, cutoff))]
            result.warnings.append(_history_warning(value, counts))
            result.needs_consent |= bool(counts)
    return result


def _history_warning(days: int, counts: list[int]) -> Message:
    age = plural("{n} day", "{n} days", days)
    if not counts:
        return Message("A session that is idle for {age} will be deleted for good. None is that old yet.", age=age)
    return Message(
        "This deletes {sessions} in {projects} for good, and from now on any that is idle for {age}.",
        sessions=plural("{n} session", "{n} sessions", sum(counts)),
        projects=plural("{n} project", "{n} projects", len(counts)),
        age=age,
    )
