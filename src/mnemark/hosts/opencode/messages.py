"""OpenCode's messages and their parts, as events."""

from typing import Any

from mnemark.core.clock import stamp
from mnemark.hosts.hook_format import patched_paths
from mnemark.hosts.opencode import unquoted
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.reader import (
    answer_events,
    call_name,
    command_event,
    interrupted_event,
    is_own_tool,
    prompted_event,
    refusal_event,
    steps_of,
    text_of,
    tool_event,
    unfinished_command,
    user_events,
    users_command,
)

Record = dict[str, Any]

_POSITIONS_PER_MILLISECOND = 1000
_REFUSALS = ("The user rejected permission to use this specific tool call", "The user dismissed this question")
_REASON = "with the following feedback:"
_USERS_COMMAND = "The following tool was executed by the user"
_STOPPED = ("User aborted the command", "tool terminated command after exceeding timeout")
_SHELL = "shell"


def events_of(message: Record, parts: list[Record], trigger: str = "") -> list[Event]:
    """The events that are settled so far. A message that is still being written gives the same ones again, and more.

    `trigger` is what `trigger_of` gave for the message before.
    """
    if message["role"] == "user":
        placed = list(enumerate(_prompt(parts)))
    elif message.get("summary"):
        placed = list(enumerate(_compaction(message, parts, trigger)))
    else:
        placed = _reply(message, parts, user_ran=trigger == _SHELL)
    created = int(message["time"]["created"])
    for place, event in placed:
        event.position = position_of(message) + min(place, _POSITIONS_PER_MILLISECOND - 1)
        event.key = f"{message['id']}#{event.key}" if event.key else str(message["id"])
        event.at, event.cwd = stamp(created / 1000), str((message.get("path") or {}).get("cwd", ""))
    return [event for _, event in placed]


def position_of(message: Record) -> int:
    return int(message["time"]["created"]) * _POSITIONS_PER_MILLISECOND


def created_at(position: int) -> int:
    return position // _POSITIONS_PER_MILLISECOND


def rewinding(first: str, last_created: int) -> Event:
    """The messages from the one with the id `first` to the one created last were undone."""
    event = Event(Kind.REWOUND, "", EventData(record=first), f"{first}#rewound", stamp(last_created / 1000))
    event.position = (last_created + 1) * _POSITIONS_PER_MILLISECOND - 1
    return event


def trigger_of(parts: list[Record]) -> str:
    """What these parts ask for, if not a reply: an auto or a manual compaction, or the user's own shell command."""
    if any(part.get("synthetic") and part.get("text") == _USERS_COMMAND for part in parts):
        return _SHELL
    return next(("auto" if part.get("auto") else "manual" for part in parts if part.get("type") == "compaction"), "")


def is_finished(message: Record) -> bool:
    return message["role"] == "assistant" and bool(message["time"].get("completed"))


def _is_spoken(part: Record) -> bool:
    return part.get("type") == "text" and not part.get("synthetic") and not part.get("ignored")


def _prompt(parts: list[Record]) -> list[Event]:
    if said := user_events(unquoted("\n".join(part["text"] for part in parts if _is_spoken(part)))):
        return said
    # A file that the user attached comes with text of the host's too.
    is_a_programs = all(part.get("type") == "text" and part.get("synthetic") for part in parts)
    return [prompted_event(text_of(parts))] if parts and is_a_programs and not trigger_of(parts) else []


def _compaction(message: Record, parts: list[Record], trigger: str) -> list[Event]:
    if not is_finished(message) or message.get("error"):
        return []
    return [
        Event(Kind.COMPACTION, "", EventData(trigger=trigger, tokens=0)),
        Event(Kind.SUMMARY, "\n".join(part["text"] for part in parts if _is_spoken(part)), key="summary"),
        Event(Kind.USAGE, "", EventData(tokens=0), key="usage"),
    ]


def _reply(message: Record, parts: list[Record], *, user_ran: bool) -> list[tuple[int, Event]]:
    placed = []
    last_call = max((place for place, part in enumerate(parts) if part.get("type") == "tool"), default=-1)
    is_final = last_call < 0 and not message.get("error") and message.get("finish") not in ("tool-calls", "length")
    for place, part in enumerate(parts):
        events = []
        if part.get("type") == "tool":
            events = _tool_events(str(part["tool"]), part["state"], user_ran=user_ran)
        elif part.get("text") and (place < last_call or is_finished(message)):
            if _is_spoken(part):
                events = [Event(Kind.AGENT, part["text"], EventData(final=True) if is_final else EventData())]
            elif part.get("type") == "reasoning":
                events = [Event(Kind.THINKING, part["text"])]
        for index, event in enumerate(events):
            event.key = f"{part['id']}-{index}"
            placed.append((place, event))
    if error := message.get("error"):
        was_stopped = error.get("name") == "MessageAbortedError"
        why = "" if was_stopped else str((error.get("data") or {}).get("message") or error.get("name"))
        placed.append((len(parts), interrupted_event(why, "interrupted")))
    used = message.get("tokens") or {}
    if tokens := used.get("input", 0) + used.get("output", 0) + sum((used.get("cache") or {}).values()):
        placed.append((0, Event(Kind.USAGE, "", EventData(tokens=int(tokens)), key="usage")))
    return placed


def _tool_events(name: str, state: Record, *, user_ran: bool) -> list[Event]:
    if state.get("status") not in ("completed", "error") or is_own_tool(name):
        return []
    arguments, ok = state.get("input") or {}, state["status"] == "completed"
    output, path = str(state.get("output" if ok else "error") or ""), str(arguments.get("filePath") or "")
    if not ok and output.removeprefix("Error: ").startswith(_REFUSALS):
        refused = "plan" if name == "plan_exit" else call_name(name, arguments.get("command") or path)
        return [refusal_event(refused, output.partition(_REASON)[2])]
    if name == "question" and ok:
        pairs = zip(arguments.get("questions", ()), (state.get("metadata") or {}).get("answers", ()), strict=False)
        return [event for question, replies in pairs for event in answer_events(question, replies)]
    if name == "bash":
        command, metadata = arguments.get("command", ""), state.get("metadata") or {}
        code = metadata.get("exit", 0)
        if not ok or code is None or ("metadata>" in output[-50:] and any(mark in output[-500:] for mark in _STOPPED)):
            return [unfinished_command(command, output)]
        return [
            users_command(command, output, metadata.get("exit")) if user_ran else command_event(command, output, code)
        ]
    edited = [path] if name in ("write", "edit") and path else patched_paths(str(arguments.get("patchText", "")))
    if edited:
        return [Event(Kind.EDIT, "" if ok else output, EventData(path=each, ok=ok)) for each in edited]
    if name == "todowrite" and ok:
        return [Event(Kind.TODOS, "", EventData(steps=steps_of(arguments.get("todos"), "content")))]
    return [tool_event(name, arguments, output, ok, path or arguments.get("path"))]
