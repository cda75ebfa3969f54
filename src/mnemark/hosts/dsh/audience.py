"""Whether a conversation is the owner's alone. Its log decides, and a log only grows, so a "no" is for good."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from mnemark.core.limits import NESTING, TRANSCRIPT_LINE_BYTES
from mnemark.hosts.dsh import speakers
from mnemark.hosts.dsh.logs import session_logs
from mnemark.journal.transcript_file import open_transcript
from mnemark.store.home import Home
from mnemark.store.off_switch import OffSwitch

_OUTSIDERS = frozenset((speakers.OTHER, speakers.OWNER_IN_GROUP, speakers.UNVERIFIED))
_TYPES_WITH_SPEAKERS = (b'"user/message"', b'"agent/inbox/spliced"')
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError)


def is_left_out(home: Home, log: str, is_social: bool) -> bool:
    """Social mode leaves out what is not private. Where it heard an outsider, that outlasts the mode, in forks too."""
    if is_social and is_private(log):
        return False
    switch = OffSwitch(home)
    with suppress(*_UNREADABLE):
        with open_transcript(log) as file:
            file.seek(0)
            header = json.loads(file.readline(TRANSCRIPT_LINE_BYTES))
        if any(switch.is_out(f"shared {header.get(key)}") for key in ("id", "parentSession")):
            return True
        if is_social and _speakers_in(log)[1] & _OUTSIDERS:
            switch.keep_out(f"shared {header['id']}")
    return is_social


def is_private(log: str, generations: int = 0) -> bool:
    """False too if the log, or for a subagent its parent's, is missing or cannot be read."""
    try:
        header, heard = _speakers_in(log)
    except _UNREADABLE:
        return False
    if not header.get("delegationDepth"):
        return speakers.OWNER in heard and not heard & _OUTSIDERS
    # A parent's task for its subagent looks like a prompt from a terminal.
    if heard & (_OUTSIDERS - {speakers.UNVERIFIED}) or not header.get("parentSession") or generations > NESTING:
        return False
    parents = session_logs(Path(log).parent.parent.parent, str(header["parentSession"]))
    return bool(parents) and all(is_private(parent, generations + 1) for parent in parents)


def has_outsider(record: dict[str, Any]) -> bool:
    return bool(_speakers_of(record) & _OUTSIDERS)


def _speakers_in(log: str) -> tuple[dict[str, Any], set[str]]:
    heard: set[str] = set()
    with open_transcript(log) as file:
        file.seek(0)
        header = dict(json.loads(file.readline(TRANSCRIPT_LINE_BYTES)))
        while line := file.readline(TRANSCRIPT_LINE_BYTES):
            if any(name in line for name in _TYPES_WITH_SPEAKERS):
                heard |= _speakers_of(json.loads(line))
    return header, heard


def _speakers_of(record: dict[str, Any]) -> set[str]:
    """A message counts from when it is queued, which is before the model is asked about it."""
    if record.get("type") == "agent/inbox/spliced":
        return {speakers.speaker_of(message.get("source")) for message in record["data"]["inserted"]}
    return {speakers.speaker_of(record["data"].get("source"))} if record.get("type") == "user/message" else set()
