"""What is done to every event before it is stored."""

import re
from typing import Any

from mnemark.core.limits import NESTING
from mnemark.journal.events import CALLS, Event, EventData, Kind
from mnemark.store.purge_markers import PurgeMarkers
from mnemark.text.private import without_private
from mnemark.text.redact import find_secrets, redacted_slice, storable, without_secrets

# Failures come last, so more of the tail is kept.
_HEAD, _TAIL = 1200, 2000
_MARGIN = 300  # redacted along with what is kept, so that no secret is cut in two and missed
_LONGEST_TOKEN = 8000
_COMMAND_CHARACTERS = 8000
_MAY_BE_CODE = (*CALLS, Kind.AGENT, Kind.THINKING)
_NOTICE_CHARACTERS, _CALL_NAME_CHARACTERS = 300, 120


def clean(event: Event, purged: PurgeMarkers) -> None:
    """Strip our own output, shorten tool output and redact, in place."""
    may_be_code = event.kind in _MAY_BE_CODE
    event.key, text = storable(event.key), without_private(without_own_output(event.text), may_be_code=may_be_code)
    if event.kind in CALLS:
        event.text = _head_and_tail(text, _HEAD, _TAIL, purged)
    elif event.kind in (Kind.PROMPTED, Kind.INTERRUPTED):
        event.text = _head_and_tail(text, _HEAD, 0, purged)[:_NOTICE_CHARACTERS]
    else:
        event.text = _scrubbed(text, purged)
    if event.data:
        event.data = EventData(**clean_value(vars(event.data), purged, may_be_code=may_be_code))
        if event.kind == Kind.COMMAND and len(event.data.command) > _COMMAND_CHARACTERS:
            event.data.command = _head_and_tail(event.data.command, _COMMAND_CHARACTERS, 0, purged)
        if event.kind == Kind.TOOL:
            event.data.input = event.data.input[:_HEAD]
        if event.data.refused:
            event.data.refused = " ".join(event.data.refused.split())[:_CALL_NAME_CHARACTERS]


def clean_text(text: str, purged: PurgeMarkers) -> str:
    return _scrubbed(without_private(text), purged)


def _scrubbed(text: str, purged: PurgeMarkers) -> str:
    return purged.scrub(storable(without_secrets(text))) if text else text


def clean_value(value: Any, purged: PurgeMarkers, depth: int = 0, *, may_be_code: bool = False) -> Any:
    if isinstance(value, str):
        return _scrubbed(without_private(value, may_be_code=may_be_code), purged)
    if depth > NESTING:
        return None
    if isinstance(value, dict):
        return {key: clean_value(item, purged, depth + 1, may_be_code=may_be_code) for key, item in value.items()}
    if isinstance(value, list):
        return [clean_value(item, purged, depth + 1, may_be_code=may_be_code) for item in value]
    return value


def without_own_output(text: str) -> str:
    """Drop what mnemark injected, should a host or a person hand it back."""
    if ">" not in text or "/mnemark>" not in text:  # one character is found far faster
        return text
    # A command in an agent's shell prints the frame escaped.
    return _without_blocks(_without_blocks(text, "<mnemark>", "</mnemark>"), "&lt;mnemark>", "&lt;/mnemark>")


def _without_blocks(text: str, start: str, end: str) -> str:
    *blocks, rest = text.split(end)
    kept = (block.rpartition(start)[0] if start in block else block + end for block in blocks)
    return ("".join(kept) + rest).strip()


def is_own_command(command: str) -> bool:
    """Whether a shell command runs mnemark, whose output must not become history."""
    pattern = r"(?:^|[;&|(\n]|\brun|\buvx|-m) {0,4}(?:[\w./~-]{0,200}/)?mnemark(?:-hook)? [a-z-]"
    return "mnemark" in command and re.search(pattern, command) is not None


def _head_and_tail(text: str, head: int, tail: int, purged: PurgeMarkers) -> str:
    if len(text) <= head + tail + 2 * _MARGIN:
        return _scrubbed(text, purged)
    if "PRIVATE KEY" in text or ("Secret" in text and "kind" in text):  # spans of many lines go before the cut
        text = without_secrets(text)
    left_out = len(text) - head - tail
    if left_out <= 2 * _MARGIN:
        return _scrubbed(text, purged)
    start, end = _cleaned_slice(text, 0, head, purged), _cleaned_slice(text, len(text) - tail, len(text), purged)
    return f"{start}\n[… {left_out:,} characters left out …]\n{end}"


def _cleaned_slice(text: str, start: int, end: int, purged: PurgeMarkers) -> str:
    """A word that is cut may be a long token, so all of it is read, and the name before it."""
    if start == end:
        return ""
    earliest, latest = max(0, start - _LONGEST_TOKEN), end + _LONGEST_TOKEN
    word_start = max(earliest, text.rfind(" ", earliest, start), text.rfind("\n", earliest, start))
    word_end = min((at for gap in " \n" if (at := text.find(gap, end, latest)) >= 0), default=latest)
    offset = max(0, word_start - _MARGIN)
    window = text[offset : word_end + _MARGIN]
    start, end = start - offset, end - offset
    kept = redacted_slice(window, find_secrets(window), start, end)
    # A purged string that the cut divides is found only whole. The margins are then dropped again.
    before, after = window[max(0, start - _MARGIN) : start], window[end : end + _MARGIN]
    scrubbed = purged.scrub(storable(before + kept + after))
    return scrubbed[len(before) : len(scrubbed) - len(after)]
