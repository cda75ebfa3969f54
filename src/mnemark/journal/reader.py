"""What the journal asks of a host's transcript reader, and helpers that readers share."""

from __future__ import annotations

import json

from mnemark.journal.events import ANSWER, COMMAND, TOOL, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_STEP_STATUS = {
    "in_progress": "in_progress",
    "inProgress": "in_progress",
    "completed": "done",
    "done": "done",
    "blocked": "blocked",
    "cancelled": "dropped",
    "deleted": "dropped",
}


class Reader:
    """Turns one transcript's JSON records into events. A new one is made for each stretch that is read.

    `facts` is kept between stretches, so it must hold nothing that could be secret. Readers set `session`,
    and where they can `cwd`, `branch`, `remote`, and `subagent` for a transcript that is not the user's own.
    """

    def __init__(self, facts: dict[str, Any]) -> None:
        self.facts = facts
        # Calls whose results have yet to appear. Reading resumes from before the first of them.
        self.waiting: dict[str, Any] = {}

    def skips(self, line: bytes) -> bool:
        """Whether a line is known to be of no use without parsing it."""
        return False

    def read(self, record: dict[str, Any]) -> list[Event] | None:
        """The record's events, or None if it is no record of this host's."""
        raise NotImplementedError


def text_of(content: object) -> str:
    """The text in a message's content: a string, or blocks of which some have `text`."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        texts = (block.get("text") if isinstance(block, dict) else block for block in content)
        return "\n".join(text for text in texts if isinstance(text, str) and text)
    if isinstance(content, dict):
        return text_of(content.get("content") or content.get("text") or content.get("output"))
    return ""


def step_status(word: object) -> str:
    return _STEP_STATUS.get(str(word), "pending")


def steps_of(items: object, text_key: str) -> list[dict[str, str]]:
    if isinstance(items, str):  # the record keeps the call as the model wrote it, which may be as JSON text
        items = json.loads(items)
    return [
        {"text": str(item[text_key]), "status": step_status(item.get("status"))}
        for item in (items if isinstance(items, list) else ())
        if isinstance(item, dict) and item.get(text_key)
    ]


def answer_events(question: dict[str, Any], replies: list[str]) -> list[Event]:
    """What the user replied to a question tool. The options are the agent's words, so only the rest counts as typed."""
    labels = [option.get("label") for option in question.get("options") or ()]
    chosen, typed = list[str](), list[str]()
    for reply in filter(None, replies):
        is_chosen = reply in labels or all(part in labels for part in reply.split(", "))
        (chosen if is_chosen else typed).append(reply)
    return [
        Event(ANSWER, ", ".join(texts), {"question": str(question.get("question", "")), "typed": texts is typed})
        for texts in (chosen, typed)
        if texts and not question.get("isSecret")
    ]


def tool_event(name: str, arguments: object, output: str, ok: bool, path: object = "", key: str = "") -> Event:
    """A call of any tool that has no kind of event of its own. `path` is the file or folder that it was about."""
    given = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    data = {"tool": name, "input": given, "ok": ok}
    return Event(TOOL, output, {**data, "path": str(path)} if path else data, key)


def command_event(command: object, output: str, code: int, key: str = "", cwd: str = "") -> Event:
    return Event(COMMAND, output, {"command": str(command), "ok": code == 0, "exit": code}, key, cwd=cwd)


def background_command(command: object, output: str, cwd: str = "") -> Event:
    """A command that the host left running, which has neither passed nor failed."""
    return Event(COMMAND, output, {"command": str(command), "ok": True, "exit": 0, "background": True}, cwd=cwd)


def is_own_tool(name: str) -> bool:
    return "mnemark_" in name
