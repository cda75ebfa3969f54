"""No record marks a rewind. What the user does next has the same parent as the prompt that they took back."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from mnemark.journal.authorship import without_program_text
from mnemark.journal.reader import text_of
from mnemark.journal.transcript_file import MALFORMED, parsed

_ID = re.compile(rb'"uuid": ?"([^"]{1,100})"')
_IS_USERS = re.compile(rb'"type": ?"user"')


class Rewinds:
    """Needs nothing stored: it looks back through the `earlier` lines as far as the parent, mostly a line or two."""

    def __init__(self, earlier: Iterator[bytes]) -> None:
        self._earlier = earlier
        self._ids: set[str] = set()
        self._prompts: dict[str, str] = {}  # the latest, by parent

    def add(self, uuid: str) -> bool:
        """Returns whether the record is new. A resumed session may write its history again."""
        is_new = uuid not in self._ids
        self._ids.add(uuid)
        return is_new

    def taken_back_by(self, record: dict[str, Any], *, is_prompt: bool) -> str:
        """The id of the prompt that a `user` record replaces, if any."""
        parent, uuid = str(record.get("parentUuid") or ""), str(record.get("uuid") or "")
        if not parent or not _is_users_action(record):
            return ""
        while parent not in self._ids and (line := next(self._earlier, None)) is not None:
            self._look_at(line)
        earlier = self._prompts.pop(parent, "")
        if is_prompt:
            self._prompts[parent] = uuid
        return earlier if earlier != uuid else ""

    def _look_at(self, line: bytes) -> None:
        self._ids.update(found.decode(errors="replace") for found in _ID.findall(line))
        if b'"tool_use_id"' not in line and _IS_USERS.search(line):
            with suppress(*MALFORMED):
                record = parsed(line)
                if _is_users_action(record):
                    is_prompt = without_program_text(text_of(record["message"]))
                    self._prompts.setdefault(record["parentUuid"], str(record["uuid"]) if is_prompt else "")


def _is_users_action(record: dict[str, Any]) -> bool:
    """Records that the host adds can share a parent with a prompt that still stands."""
    content = record["message"]["content"]
    if isinstance(content, list) and any(block.get("type") == "tool_result" for block in content):
        return False
    is_added = any(map(record.get, ("isMeta", "isSidechain", "isCompactSummary")))
    is_human = (record.get("origin") or {}).get("kind", "human") in ("human", "cli")
    is_notice = record.get("promptSource") == "system" or text_of(content).startswith("<task-notification>")
    return record["type"] == "user" and is_human and not is_added and not is_notice
