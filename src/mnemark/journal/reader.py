"""What the journal asks of a host's transcript reader, and helpers that readers share."""

import io
import json
from typing import Any

from mnemark.journal.authorship import without_program_text
from mnemark.journal.cursor import Facts
from mnemark.journal.events import Event, EventData, Kind, ListedStep
from mnemark.journal.transcript_file import TranscriptFile

_MOST_HELD = 100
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
    """Turns one transcript's JSON records into events. A new one is made each time that a stretch is read.

    `facts` belong to the transcript and `state` to the stretch. Both are stored, so neither may hold anything secret.
    """

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.resume(TranscriptFile(io.BytesIO()), 0, {})

    def resume(self, file: TranscriptFile, offset: int, state: dict[str, Any]) -> None:
        """Go on from `offset`, which is then kept at the start of the line being read."""
        self.file, self.offset, self.state = file, offset, state
        self.held: dict[str, int] = state.setdefault("held", {})
        self._records: dict[int, dict[str, Any]] = {}
        self.not_final: list[int] = []  # the offsets of AGENT events that were given as final, and were not

    def skips(self, line: bytes) -> bool:
        """Whether a line is known to be of no use without parsing it."""
        return False

    def read(self, record: dict[str, Any]) -> list[Event] | None:
        """The record's events, or None if it is no record of this host's."""
        raise NotImplementedError

    def unrecorded(self) -> list[Event]:
        """What has happened by the end of the file, although its own record has yet to be written."""
        return []

    def may_have_ended(self) -> None:
        """The agent's words being read came with no sign of whether they end the turn. They do, unless it goes on."""
        self.state["unsure"] = self.offset

    def turn_goes_on(self) -> None:
        if "unsure" in self.state:
            self.not_final.append(self.state.pop("unsure"))

    def turn_ended(self) -> None:
        self.state.pop("unsure", None)

    def hold(self, name: str, record: dict[str, Any]) -> None:
        """Keep the record being read for a later one, as a call for its result. Only its offset is stored."""
        self.held[name], self._records[self.offset] = self.offset, record
        if len(self.held) > _MOST_HELD:
            self.drop(next(iter(self.held)))

    def peek(self, name: str) -> dict[str, Any]:
        """The record held under a name; empty if there is none."""
        if (offset := self.held.get(name)) is None:
            return {}
        return self._records.get(offset) or self._records.setdefault(offset, self.file.record_at(offset))

    def release(self, name: str) -> dict[str, Any]:
        record = self.peek(name)
        self.drop(name)
        return record

    def drop(self, name: str) -> None:
        self._records.pop(self.held.pop(name, -1), None)

    def drop_all(self) -> None:
        self.held.clear()
        self._records.clear()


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


def steps_of(items: object, text_key: str) -> list[ListedStep]:
    if isinstance(items, str):  # the record keeps the call as the model wrote it, which may be as JSON text
        items = json.loads(items)
    return [
        {"text": str(item[text_key]), "status": step_status(item.get("status"))}
        for item in (items if isinstance(items, list) else ())
        if isinstance(item, dict) and item.get(text_key)
    ]


def user_events(text: str, via: str = "", key: str = "") -> list[Event]:
    """A message from the user, unless a program wrote all of it."""
    said = without_program_text(text)
    return [Event(Kind.USER, said, EventData(via=via) if via else EventData(), key)] if said else []


def prompted_event(text: str, key: str = "") -> Event:
    return Event(Kind.PROMPTED, text.strip(), key=key)


def interrupted_event(error: str = "", key: str = "") -> Event:
    """The user stopped the turn, or else the host's `error` did."""
    return Event(Kind.INTERRUPTED, error.strip(), EventData(error=True) if error else EventData(), key)


def refusal_event(call: str, reason: str = "", key: str = "") -> Event:
    """The user refused a `call`, which is named as by `call_name`, or is "plan"."""
    said = without_program_text(reason)
    event = Event(Kind.USER, said, EventData(via="refusal"), key) if said else Event(Kind.INTERRUPTED, key=key)
    if call:
        event.data.refused = call
    return event


def call_name(tool: str, subject: object) -> str:
    """`subject` is the command or the path, if the call has one."""
    return f"{tool}: {subject}" if subject else tool


def answer_events(question: dict[str, Any], replies: list[str]) -> list[Event]:
    """What the user replied to a question tool. The options are the agent's words, so only the rest counts as typed."""
    if question.get("isSecret"):
        return []
    options = [each if isinstance(each, dict) else {"label": each} for each in question.get("options") or ()]
    details = {option.get("label"): option.get("description") for option in options}
    chosen, typed = list[str](), list[str]()
    for reply in dict.fromkeys(filter(None, replies)):
        labels = [reply] if reply in details else reply.split(", ")
        if all(label in details for label in labels):
            chosen += labels
        else:
            typed.append(reply)
    asked, events = str(question.get("question", "")), []
    if chosen:
        events.append(Event(Kind.ANSWER, ", ".join(chosen), EventData(question=asked, typed=False)))
        if detail := "; ".join(str(details[label]) for label in chosen if details[label]):
            events[0].data.detail = detail
    if typed:
        events.append(Event(Kind.ANSWER, ", ".join(typed), EventData(question=asked, typed=True)))
    return events


def tool_event(name: str, arguments: object, output: str, ok: bool, path: object = "", key: str = "") -> Event:
    """A call of any tool that has no kind of event of its own. `path` is the file or folder that it was about."""
    given = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    data = EventData(tool=name, input=given, ok=ok)
    if path:
        data.path = str(path)
    return Event(Kind.TOOL, output, data, key)


def command_event(command: object, output: str, code: int, key: str = "", cwd: str = "") -> Event:
    return Event(Kind.COMMAND, output, EventData(command=str(command), ok=code == 0, exit=code), key, cwd=cwd)


def users_command(command: object, output: str, code: int | None = None, key: str = "", cwd: str = "") -> Event:
    """A command that the user ran from the host's prompt. Most hosts do not record how it ended."""
    data = EventData(command=str(command), ok=not code, exit=code, user_ran=True)
    return Event(Kind.COMMAND, output, data, key, cwd=cwd)


def background_command(command: object, output: str, cwd: str = "") -> Event:
    """A command that the host left running, which has neither passed nor failed."""
    return Event(Kind.COMMAND, output, EventData(command=str(command), ok=True, exit=0, background=True), cwd=cwd)


def unfinished_command(command: object, output: str, key: str = "", cwd: str = "") -> Event:
    """A command that was denied, interrupted or timed out. It is no Kind.COMMAND event, since it has no outcome."""
    return Event(Kind.TOOL, output, EventData(tool="shell", input=str(command), ok=False), key, cwd=cwd)


def is_own_tool(name: str) -> bool:
    return "mnemark_" in name
