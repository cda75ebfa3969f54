"""Gemini CLI's chats. A message is written again whenever it changes; keys keep the repeats out of the journal."""

import json
import os
import re
from pathlib import Path
from typing import Any

from mnemark.core.clock import normalised
from mnemark.hosts.gemini import EDIT_TOOLS, HOST, SHELL_TOOL, config_folder, without_hook_context
from mnemark.journal.authorship import without_program_text
from mnemark.journal.cursor import Facts
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.ingest import Ingested
from mnemark.journal.json_lines import JsonLines
from mnemark.journal.reader import (
    Reader,
    answer_events,
    background_command,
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
from mnemark.journal.storage import Journal

_WINDOW, _GEMMA_WINDOW = 1_048_576, 256_000
_COMPRESSES_AT = 0.5
_USERS_COMMAND, _ITS_RESULT = (
    "I ran the following shell command:\n```sh\n",
    "\n```\n\nThis produced the following result:",
)
_STEERING = ("User steering update:", "User hints:")
_RETRY = "Please continue."
_PROGRAM_PROMPTS = ("System: ", "<background_output>")
_STOPPED = ("Command was cancelled by user", "Command was automatically cancelled")
_PROCESS_FACTS = ("Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ")


class GeminiReader(Reader):
    """A compression writes the snapshot, then the messages that it keeps under new ids, then a `$patch`."""

    def __init__(self, facts: Facts, root: str) -> None:
        super().__init__(facts)
        self._root = root

    def read(self, record: dict[str, Any]) -> list[Event] | None:
        if "sessionId" in record and "projectHash" in record:
            self.facts.session, self.facts.cwd = str(record["sessionId"]), self._root
            self.facts.subagent = record.get("kind") == "subagent"
            return []
        is_message = "id" in record and "type" in record and "content" in record
        if not is_message and not any(key.startswith("$") for key in record):
            return None
        if snapshot := self.release("snapshot"):
            if not is_message:  # someone typed it
                return self._stamped(snapshot, _typed(snapshot))
            self.state["is_repeating"] = True
            return self._stamped(snapshot, self._compression(snapshot))
        if not is_message or "model" in record:
            self.state["is_repeating"] = False
        # A turn that failed or was cancelled is rolled back with the same record, but was not taken back.
        if "$rewindTo" in record and self.facts.idle_since:
            return [Event(Kind.REWOUND, "", EventData(record=str(record["$rewindTo"])), at=self.facts.idle_since)]
        return self._message(record) if is_message and not self.state.get("is_repeating") else []

    def _message(self, record: dict[str, Any]) -> list[Event]:
        if record["type"] in ("user", "gemini"):
            has_ended = record["type"] == "gemini" and record["content"] and not record.get("toolCalls")
            self.facts.idle_since = normalised(record.get("timestamp")) if has_ended else ""
        if record["type"] == "gemini":
            return self._stamped(record, self._reply(record))
        if record["type"] == "error" and (error := text_of(record["content"])).startswith("[API Error"):
            return self._stamped(record, [interrupted_event(error)])
        if record["type"] == "info" and text_of(record["content"]) == "Request cancelled.":
            return self._stamped(record, [interrupted_event()])
        if record["type"] != "user":
            return []
        if "</state_snapshot>" in text_of(record["content"]):
            self.hold("snapshot", record)
            return []
        return self._stamped(record, _typed(record))

    def _stamped(self, record: dict[str, Any], events: list[Event]) -> list[Event]:
        for event in events:
            event.key = f"{record['id']}#{event.key}" if event.key else str(record["id"])
            event.at, event.cwd = normalised(record.get("timestamp")), self._root
        return events

    def _compression(self, snapshot: dict[str, Any]) -> list[Event]:
        tokens, self.facts.tokens = self.facts.tokens, 0
        return [
            Event(Kind.COMPACTION, "", EventData(trigger="", tokens=tokens)),
            Event(Kind.SUMMARY, text_of(snapshot["content"]), key="summary"),
            Event(Kind.USAGE, "", EventData(tokens=0), key="usage"),
        ]

    def _reply(self, record: dict[str, Any]) -> list[Event]:
        events, calls = [], record.get("toolCalls") or ()
        if thoughts := [thought.get("description") for thought in record.get("thoughts") or ()]:
            events.append(Event(Kind.THINKING, text_of(thoughts), key="thoughts"))
        if self.state.get("reply") == record["id"]:
            if calls:
                self.turn_goes_on()  # it was first written without its calls
        elif text := text_of(record["content"]).strip():
            events.append(Event(Kind.AGENT, text, EventData() if calls else EventData(final=True)))
            self.state["reply"] = record["id"]
            self.may_have_ended()
        tokens = int((record.get("tokens") or {}).get("input") or 0)
        if tokens and tokens != self.facts.tokens and not any(call.get("result") for call in calls):
            self.facts.tokens = tokens
            window = _GEMMA_WINDOW if str(record.get("model")).startswith("gemma") else _WINDOW
            events.append(Event(Kind.USAGE, "", EventData(tokens=tokens, window=window), key="usage"))
        for index, call in enumerate(calls):
            if call.get("status") in ("success", "error", "cancelled") and not is_own_tool(call["name"]):
                for number, event in enumerate(_answers(call) or [_call_event(call)]):
                    event.key = str(call.get("id") or index) + (f"#{number}" if number else "")
                    events.append(event)
        return events


def _typed(record: dict[str, Any]) -> list[Event]:
    text = without_hook_context(text_of(record.get("displayContent") or record["content"]))
    if text.startswith(_USERS_COMMAND):
        escaped = text.removeprefix(_USERS_COMMAND).removesuffix("\n```").partition(_ITS_RESULT)[::2]
        command, output = (re.sub(r"\\([\\`])", r"\1", each) for each in escaped)
        return [users_command(command, output.removeprefix("\n```\n"))]
    if text == _RETRY or (text.startswith(_PROGRAM_PROMPTS) and not without_program_text(text)):
        return [prompted_event(text)]
    return user_events(text, "mid_turn" if text.startswith(_STEERING) else "")


def _answers(call: dict[str, Any]) -> list[Event]:
    if call["name"] != "ask_user" or not (output := _output(call.get("result"))).startswith('{"answers"'):
        return []
    answers, questions = json.loads(output)["answers"], enumerate(call["args"]["questions"])
    return [event for index, question in questions for event in answer_events(question, [answers.get(str(index), "")])]


def _call_event(call: dict[str, Any]) -> Event:
    name, arguments, ok = str(call["name"]), call.get("args") or {}, call["status"] == "success"
    output, path = _output(call.get("result")), str(arguments.get("file_path") or "")
    if call["status"] == "cancelled" and "User denied" in output[:200]:
        return refusal_event(call_name(name, arguments.get("command") or path))
    if name == SHELL_TOOL:
        if call["status"] == "cancelled" or output.startswith(_STOPPED) or (not ok and "Exit Code: " not in output):
            return unfinished_command(arguments.get("command", ""), output)
        if ok and (arguments.get("is_background") or output.startswith("Command moved to background")):
            return background_command(arguments.get("command", ""), output)
        return _command(arguments.get("command", ""), output, ok)
    if name in EDIT_TOOLS and path:
        return Event(Kind.EDIT, "" if ok else output, EventData(path=path, ok=ok))
    if name == "write_todos" and ok:
        return Event(Kind.TODOS, "", EventData(steps=steps_of(arguments.get("todos"), "description")))
    return tool_event(name, arguments, output, ok, path or arguments.get("dir_path"))


def _command(command: object, output: str, ok: bool) -> Event:
    """The last lines of the output say how the process ended."""
    lines, code = output.removeprefix("Output: ").split("\n"), 0 if ok else 1
    while lines and lines[-1].startswith(_PROCESS_FACTS):
        label, _, value = lines.pop().partition(": ")
        if label == "Exit Code" and value.isdecimal():
            code = int(value)
        elif label == "Signal":
            code = code or 1
    return command_event(command, "" if lines == ["(empty)"] else "\n".join(lines), code)


def _output(result: object) -> str:
    responses = (
        part.get("functionResponse", {}).get("response", {}) for part in (result if isinstance(result, list) else ())
    )
    text = without_hook_context(text_of([each.get("output") or each.get("error") for each in responses]))
    return text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()


def _project_of(path: str) -> str:
    """A chat holds only a hash of its project's folder; the path is in a file beside the chats."""
    try:
        with (Path(path).parent.parent / ".project_root").open("rb") as file:
            return os.fsdecode(file.read(10_000)).strip()
    except OSError:
        return ""


def _format(root: str) -> JsonLines:
    return JsonLines(HOST, lambda facts: GeminiReader(facts, root))


def facts_of(path: str) -> Facts:
    return _format(_project_of(path)).facts_of(path)


def ingest(
    journal: Journal, path: str, *, session: str = "", deadline: float | None = None, skip_existing: bool = False
) -> Ingested:
    reader = _format(_project_of(path) or journal.store.root)
    return reader.ingest(journal, path, session=session, deadline=deadline, skip_existing=skip_existing)


def read_unstored(journal: Journal, path: str, session: str = "", deadline: float | None = None) -> list[Event]:
    return _format(_project_of(path) or journal.store.root).read_unstored(journal, path, session, deadline)


def transcripts() -> list[str]:
    return [str(path) for path in Path(config_folder()).glob("tmp/*/chats/session-*.jsonl")]


def compaction_point(window: int, project: str = "") -> int:
    try:
        settings = Path(config_folder(), "settings.json").read_bytes()
    except OSError:
        settings = b""
    # The file may hold comments, so it is not JSON.
    key = b'"compressionThreshold"'
    chosen = re.search(key + rb"\s*:\s*([01](?:\.[0-9]+)?)", settings) if key in settings else None
    return int((window or _WINDOW) * (float(chosen[1]) if chosen else _COMPRESSES_AT))
