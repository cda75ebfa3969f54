"""Qwen Code's chats."""

import os
import re
from itertools import islice
from pathlib import Path
from typing import Any

from mnemark.core import files
from mnemark.core.clock import normalised
from mnemark.core.errors import Refused
from mnemark.core.limits import SETTINGS_BYTES
from mnemark.hosts.qwen import EDIT_TOOLS, HOST, SHELL_TOOL, config_folder, shell_result
from mnemark.journal.events import Event, EventData, Kind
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
)
from mnemark.journal.transcript_file import parsed

_COMPRESSES_AT, _RESERVED_TOKENS = 0.85, 33_000
_PROMPT_CONTEXT, _RESULT_CONTEXT = "<qwen:user-prompt-submit-context>", "\n&lt;mnemark&gt;"
_AFTER_SUMMARY = "\n\nResume the prior task using the summary above."
_TRIGGERS = {"manual": "manual", None: ""}
_LINES_AHEAD = 20


class QwenReader(Reader):
    def read(self, record: dict[str, Any]) -> list[Event] | None:
        if not {"uuid", "sessionId", "type"} <= record.keys():
            return None
        facts = self.facts
        facts.session, facts.cwd = facts.session or str(record["sessionId"]), str(record.get("cwd") or facts.cwd)
        facts.branch = str(record.get("gitBranch") or facts.branch)
        facts.subagent = bool(record.get("agentId"))
        events = self._events(record, record.get("systemPayload") or {})
        for index, event in enumerate(events):
            event.key = f"{record['uuid']}#{index}"
            event.at, event.cwd = normalised(record.get("timestamp")), facts.cwd
        return events

    def _events(self, record: dict[str, Any], payload: dict[str, Any]) -> list[Event]:
        match record["type"], record.get("subtype"):
            case "user", subtype:
                text = text_of([part for part in _parts(record) if not text_of(part).startswith(_PROMPT_CONTEXT)])
                if subtype == "mid_turn_user_message":
                    return user_events(payload.get("displayText") or text, "mid_turn")
                if (shown := text_of(payload.get("displayText"))).startswith("/"):
                    text = shown
                is_expanded = self.state.pop("command", False)
                is_typed = not subtype and not is_expanded and record.get("provenance", "real_user") == "real_user"
                return user_events(text) if is_typed else [prompted_event(text)]
            case "system", "slash_command" if payload.get("phase") == "invocation":
                self.state["command"] = bool(payload.get("sentToModel"))  # its template is recorded as the user's
                return user_events(payload["rawCommand"]) if self.state["command"] else []
            case "assistant", _:
                return self._reply(record)
            case "tool_result", _:
                responses = [part["functionResponse"] for part in _parts(record) if "functionResponse" in part]
                return [event for each in responses for event in self._result(each, record.get("toolCallResult") or {})]
            case "system", "chat_compression":
                return _compression(payload)
            case "system", "rewind":
                return self._rewind(record.get("parentUuid"))
            case "system", "ui_telemetry" if payload["uiEvent"].get("event.name") == "qwen-code.api_error":
                return self._error(payload["uiEvent"])
        return []

    def _reply(self, record: dict[str, Any]) -> list[Event]:
        parts = _parts(record)
        calls = [part["functionCall"] for part in parts if "functionCall" in part]
        for call in calls:
            if not is_own_tool(call["name"]):
                self.hold(str(call.get("id")), record)
        thoughts = text_of([part for part in parts if part.get("thought")])
        said = text_of([part for part in parts if not part.get("thought")]).strip()
        events = [Event(Kind.THINKING, thoughts)] if thoughts else []
        if said:
            events.append(Event(Kind.AGENT, said, EventData() if calls else EventData(final=True)))
        if tokens := int((record.get("usageMetadata") or {}).get("promptTokenCount") or 0):
            window = int(record.get("contextWindowSize") or 0)
            events.append(Event(Kind.USAGE, "", EventData(tokens=tokens, window=window)))
        return events

    def _result(self, response: dict[str, Any], outcome: dict[str, Any]) -> list[Event]:
        calls = (part.get("functionCall") for part in _parts(self.release(str(response.get("id")))))
        call = next((call for call in calls if call and call.get("id") == response.get("id")), None)
        return _call_events(call["name"], call.get("args") or {}, response["response"], outcome) if call else []

    def _rewind(self, parent: object) -> list[Event]:
        """The record hangs where the first message that was taken back hung."""
        for line in self.file.lines_before(self.offset):
            if b'"type":"user"' in line[:400] and (message := parsed(line)).get("parentUuid") == parent:
                return [Event(Kind.REWOUND, "", EventData(record=str(message["uuid"])))]
        return []

    def _error(self, error: dict[str, Any]) -> list[Event]:
        """An error ended the turn if it was in the main conversation, and the request was not tried again."""
        prompt = str(error.get("prompt_id"))
        if not prompt.startswith(f"{self.facts.session}########"):
            return []
        for line, _ in islice(self.file.lines_from(self.offset), 1, _LINES_AHEAD):
            if b'"type":"user"' in line[:400]:
                break
            if f'"prompt_id":"{prompt}"'.encode() in line:
                return []
        return [interrupted_event(text_of(error.get("error_message")) or "API error")]


def _parts(record: dict[str, Any]) -> list[dict[str, Any]]:
    return list((record.get("message") or {}).get("parts") or ())


def _call_events(
    name: str, arguments: dict[str, Any], response: dict[str, Any], outcome: dict[str, Any]
) -> list[Event]:
    output = text_of(response.get("output") or response.get("error")).partition(_RESULT_CONTEXT)[0].rstrip()
    ok, path = "error" not in response, str(arguments.get("file_path") or arguments.get("notebook_path") or "")
    shown = outcome["resultDisplay"] if isinstance(outcome.get("resultDisplay"), dict) else {}
    command = arguments.get("command", "")
    if outcome.get("status") == "cancelled":
        if "User did not allow" in output[:200]:
            return [refusal_event(call_name(name, command or path))]
        stopped = unfinished_command(command, output) if command else tool_event(name, arguments, output, False, path)
        return [stopped, interrupted_event()]
    if name == SHELL_TOOL:
        printed, code = shell_result(output)
        if shown.get("type") == "shell_result":  # which is there even when the report was cut short
            printed, code = text_of(shown.get("output")), shown.get("exitCode")
        if code is not None:
            return [command_event(command, printed, code)]
        is_running = ok and (arguments.get("is_background") or "background" in output[:200].lower())
        return [background_command(command, output) if is_running else unfinished_command(command, output)]
    if name in EDIT_TOOLS and path:
        return [Event(Kind.EDIT, "" if ok else output, EventData(path=path, ok=ok))]
    if name == "todo_write" and ok:
        return [Event(Kind.TODOS, "", EventData(steps=steps_of(arguments.get("todos"), "content")))]
    if shown.get("type") == "ask_user_question_answers":
        asked = {question["question"]: question for question in arguments["questions"]}
        return [
            event for each in shown["answers"] for event in answer_events(asked[each["question"]], [each["answer"]])
        ]
    return [tool_event(name, arguments, output, ok, path or arguments.get("path"))]


def _compression(payload: dict[str, Any]) -> list[Event]:
    info, history = payload["info"], payload["compressedHistory"]
    summaries = (text_of(message.get("parts")).partition(_AFTER_SUMMARY) for message in history[:3])
    summary = next((text for text, found, _ in summaries if found), "")
    trigger, tokens = _TRIGGERS.get(info.get("triggerReason"), "auto"), int(info.get("originalTokenCount") or 0)
    return [
        Event(Kind.COMPACTION, "", EventData(trigger=trigger, tokens=tokens)),
        Event(Kind.SUMMARY, summary),
        Event(Kind.USAGE, "", EventData(tokens=int(info.get("newTokenCount") or 0))),
    ]


_FORMAT = JsonLines(HOST, QwenReader)
facts_of, ingest, read_unstored = _FORMAT.facts_of, _FORMAT.ingest, _FORMAT.read_unstored


def transcripts() -> list[str]:
    folder = Path(os.environ.get("QWEN_RUNTIME_DIR") or config_folder()).expanduser()
    return [str(path) for path in folder.glob("projects/*/chats/*.jsonl") if path.suffixes == [".jsonl"]]


def compaction_point(window: int, project: str) -> int:
    chosen = _threshold_in(Path(project, ".qwen")) or _threshold_in(Path(config_folder()))
    point = int(window * (chosen or _COMPRESSES_AT))
    return min(point, window - _RESERVED_TOKENS) if window > _RESERVED_TOKENS else point


def _threshold_in(folder: Path) -> float:
    try:
        settings = files.read_bytes(folder / "settings.json", SETTINGS_BYTES)
    except (OSError, Refused):
        return 0
    # The file may hold comments, so it is not JSON.
    chosen = re.search(rb'"autoCompactThreshold"\s*:\s*([01](?:\.[0-9]+)?)', settings)
    return float(chosen[1]) if chosen else 0
