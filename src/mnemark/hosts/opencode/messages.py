"""OpenCode's messages and their parts, as events."""

from __future__ import annotations

from mnemark.clock import stamp
from mnemark.hosts.hook_format import patched_paths
from mnemark.hosts.opencode import unquoted
from mnemark.journal import events as kinds
from mnemark.journal.events import Event
from mnemark.journal.reader import answer_events, command_event, is_own_tool, steps_of, tool_event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Record = dict[str, Any]

_POSITIONS_PER_MILLISECOND = 1000
_REJECTION = "The user rejected permission to use this specific tool call with the following feedback:"


def events_of(message: Record, parts: list[Record], trigger: str = "") -> list[Event]:
    """The events that are settled so far. A message that is still being written gives the same ones again, and more.

    `trigger` is that of the compaction which a summary answers.
    """
    if message["role"] == "user":
        typed = "\n".join(part["text"] for part in parts if _is_spoken(part))
        placed = [(0, Event(kinds.USER, unquoted(typed).strip()))] if typed.strip() else []
    elif message.get("summary"):
        placed = list(enumerate(_compaction(message, parts, trigger)))
    else:
        placed = _reply(message, parts)
    created = int(message["time"]["created"])
    for place, event in placed:
        event.position = created * _POSITIONS_PER_MILLISECOND + min(place, _POSITIONS_PER_MILLISECOND - 1)
        event.key = f"{message['id']}#{event.key}" if event.key else str(message["id"])
        event.at, event.cwd = stamp(created / 1000), str((message.get("path") or {}).get("cwd", ""))
    return [event for _, event in placed]


def rewinding(first: str, last_created: int) -> Event:
    """The messages from the one with the id `first` to the one created last were undone."""
    event = Event(kinds.REWOUND, "", {"record": first}, f"{first}#rewound", stamp(last_created / 1000))
    event.position = (last_created + 1) * _POSITIONS_PER_MILLISECOND - 1
    return event


def trigger_of(parts: list[Record]) -> str:
    """Why a compaction was asked for, if these parts ask for one."""
    return next(("auto" if part.get("auto") else "manual" for part in parts if part.get("type") == "compaction"), "")


def is_finished(message: Record) -> bool:
    return message["role"] == "assistant" and bool(message["time"].get("completed"))


def _is_spoken(part: Record) -> bool:
    return part.get("type") == "text" and not part.get("synthetic") and not part.get("ignored")


def _compaction(message: Record, parts: list[Record], trigger: str) -> list[Event]:
    if not is_finished(message) or message.get("error"):
        return []
    return [
        Event(kinds.COMPACTION, "", {"trigger": trigger, "tokens": 0}),
        Event(kinds.SUMMARY, "\n".join(part["text"] for part in parts if _is_spoken(part)), key="summary"),
        Event(kinds.USAGE, "", {"tokens": 0}, key="usage"),
    ]


def _reply(message: Record, parts: list[Record]) -> list[tuple[int, Event]]:
    placed = []
    last_call = max((place for place, part in enumerate(parts) if part.get("type") == "tool"), default=-1)
    for place, part in enumerate(parts):
        events = []
        if part.get("type") == "tool":
            events = _tool_events(str(part["tool"]), part["state"])
        elif part.get("text") and (place < last_call or is_finished(message)):
            if _is_spoken(part):
                events = [Event(kinds.AGENT, part["text"], {"final": True} if last_call < 0 else None)]
            elif part.get("type") == "reasoning":
                events = [Event(kinds.THINKING, part["text"])]
        for index, event in enumerate(events):
            event.key = f"{part['id']}-{index}"
            placed.append((place, event))
    used = message.get("tokens") or {}
    if tokens := used.get("input", 0) + used.get("output", 0) + sum((used.get("cache") or {}).values()):
        placed.append((0, Event(kinds.USAGE, "", {"tokens": int(tokens)}, key="usage")))
    return placed


def _tool_events(name: str, state: Record) -> list[Event]:
    if state.get("status") not in ("completed", "error") or is_own_tool(name):
        return []
    arguments, ok = state.get("input") or {}, state["status"] == "completed"
    output, path = str(state.get("output" if ok else "error") or ""), str(arguments.get("filePath") or "")
    if not ok and _REJECTION in output[:200]:
        return [Event(kinds.USER, output.partition(_REJECTION)[2].strip())]
    if name == "question" and ok:
        pairs = zip(arguments.get("questions", ()), (state.get("metadata") or {}).get("answers", ()), strict=False)
        return [event for question, replies in pairs for event in answer_events(question, replies)]
    if name == "bash":
        code = (state.get("metadata") or {}).get("exit", 0) if ok else 1
        return [command_event(arguments.get("command", ""), output, 1 if code is None else code)]
    edited = [path] if name in ("write", "edit") and path else patched_paths(str(arguments.get("patchText", "")))
    if edited:
        return [Event(kinds.EDIT, "" if ok else output, {"path": each, "ok": ok}) for each in edited]
    if name == "todowrite" and ok:
        return [Event(kinds.TODOS, "", {"steps": steps_of(arguments.get("todos"), "content")})]
    return [tool_event(name, arguments, output, ok, path or arguments.get("path"))]
