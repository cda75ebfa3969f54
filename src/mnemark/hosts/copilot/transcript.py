"""Copilot CLI's event logs. A subagent's records are in its parent's log, with an `agentId`."""

import re
import sqlite3
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from mnemark.core.clock import normalised
from mnemark.hosts.copilot import HOST, OWN_TOOLS, config_folder, shell_result
from mnemark.hosts.hook_format import patched_paths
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

_COMPACTS_AT = 0.8
_SHELLS, _SHELL_READERS = ("bash", "powershell"), ("read_bash", "read_powershell")
_EDITORS = ("create", "edit", "str_replace_editor")
_ANSWERS = ("User selected: ", "User responded: ")
_HOOK_CONTEXT = r'\n\nTool "[^"\n]{1,200}" \w{1,20}\. Additional guidance from '
_SHELL_ID = r"(?m)^<command [^\n]{0,60}shellId: ([\w-]{1,100})"
_UNATTENDED = b"You are running in non-interactive mode"
_BULKY = (b'{"type":"hook.', b'{"type":"model.', b'{"type":"system.message"')


class CopilotReader(Reader):
    def __init__(self, facts: Facts, database: Path) -> None:
        super().__init__(facts)
        self._database = database

    def skips(self, line: bytes) -> bool:
        return line.startswith(_BULKY)

    def read(self, record: dict[str, Any]) -> list[Event] | None:
        if "id" not in record or "type" not in record or not isinstance(data := record.get("data"), dict):
            return None
        if record.get("agentId") or data.get("parentToolCallId"):
            return []
        events = self._events(record, data)
        for index, event in enumerate(events):
            event.key = f"{record['id']}#{index}"
            event.at, event.cwd = normalised(record.get("timestamp")), self.facts.cwd
        return events

    def _events(self, record: dict[str, Any], data: dict[str, Any]) -> list[Event]:
        match record["type"]:
            case "session.start" | "session.resume" | "session.context_changed":
                place = data.get("context") or data
                self.facts.session = self.facts.session or str(data.get("sessionId") or "")
                self.facts.cwd, self.facts.branch = place.get("cwd") or self.facts.cwd, place.get("branch") or ""
            case "user.message":
                return self._message(data)
            case "assistant.message":
                is_final = not data.get("toolRequests") and data.get("phase") != "commentary"
                said = Event(Kind.AGENT, text_of(data.get("content")).strip())
                said.data = EventData(final=True) if is_final else EventData()
                return [each for each in (Event(Kind.THINKING, text_of(data.get("reasoningText"))), said) if each.text]
            case "session.task_complete" if data.get("summary") and data.get("success", True):
                return [Event(Kind.AGENT, text_of(data["summary"]), EventData(final=True))]
            case "tool.execution_start" | "tool.user_requested" if not data["toolName"].startswith(OWN_TOOLS):
                self.hold(data["toolCallId"], record)
            case "permission.completed" if data["result"]["kind"] == "denied-interactively-by-user":
                return [_refusal(self.release(data.get("toolCallId", "")).get("data", {}), data["result"])]
            case "tool.execution_complete" if call := self.peek(data["toolCallId"]):
                events = self._result(call["data"], data)
                self.drop(data["toolCallId"])
                return events
            case "session.usage_record" if data["usage"].get("interactionType") == "conversation-agent":
                tokens, window = (int(data["usage"].get(key) or 0) for key in ("inputTokens", "maxPromptTokens"))
                return [Event(Kind.USAGE, "", EventData(tokens=tokens, window=window))]
            case "session.compaction_complete" if data.get("success"):
                return _compaction(data)
            case "system.notification":
                return [prompted_event(text_of(data.get("content")))]
            case "abort":
                return [interrupted_event("" if "user" in (why := data.get("reason") or "user") else why)]
            case "session.error":
                return [interrupted_event(text_of(data.get("message")) or "error")]
        return []

    def _message(self, data: dict[str, Any]) -> list[Event]:
        text = text_of(data["content"])
        if data.get("source") not in (None, "user") or data.get("isAutopilotContinuation"):
            return [prompted_event(text)]
        events = user_events(text, "mid_turn" if data.get("delivery") == "steering" else "")
        # Only the system prompt, which is recorded next, shows that a run is `copilot -p`.
        following = (line for line, _ in islice(self.file.lines_from(self.offset), 1, 3))
        if events and any(b'"system.message"' in line[:40] and _UNATTENDED in line[:400] for line in following):
            events[0].data.scripted = True
        return events

    def _result(self, call: dict[str, Any], result: dict[str, Any]) -> list[Event]:
        name, given, ok = str(call["toolName"]), call.get("arguments") or {}, bool(result.get("success"))
        arguments = given if isinstance(given, dict) else {"input": given}
        output = text_of(result.get("result")) or text_of((result.get("error") or {}).get("message"))
        output, path = re.split(_HOOK_CONTEXT, output, maxsplit=1)[0], str(arguments.get("path") or "")
        printed, code = shell_result(output)
        code = (result.get("shellExecution") or {}).get("exitCode", code)
        if result.get("isUserRequested") and "command" in arguments:
            return [users_command(arguments["command"], printed, code)]
        if name in _SHELLS:
            return [self._command(call, printed, code, ok)]
        if name in _SHELL_READERS and code is not None and (ran := self.release(f"shell {arguments.get('shellId')}")):
            return [command_event(ran["data"]["arguments"]["command"], printed, code)]
        if name == "apply_patch" or (name in _EDITORS and arguments.get("command") != "view"):
            paths = [path] if path else patched_paths(text_of(arguments.get("input")))
            return [Event(Kind.EDIT, "" if ok else output, EventData(path=each, ok=ok)) for each in paths]
        if name == "ask_user" and ok and output.startswith(_ANSWERS):
            question = {"question": arguments.get("question", ""), "options": arguments.get("choices")}
            return answer_events(question, [output.partition(": ")[2]])
        if name == "sql" and ok and re.search(r"(?i)\b(?:into|update|delete from)\s+todos\b", arguments["query"]):
            return self._todos() or [tool_event(name, given, output, ok)]
        return [tool_event(name, given, output, ok, path)]

    def _command(self, call: dict[str, Any], output: str, code: int | None, ok: bool) -> Event:
        command = call["arguments"].get("command", "")
        if code is not None:
            return command_event(command, output, code)
        if not ok or not (shell := re.search(_SHELL_ID, output)):
            return unfinished_command(command, output)
        self.held[f"shell {shell[1]}"] = self.held[call["toolCallId"]]  # a later read gives its outcome
        return background_command(command, output)

    def _todos(self) -> list[Event]:
        """The agent keeps its list with SQL, so this is the list as it stands when the record is read."""
        try:
            with closing(sqlite3.connect(f"{self._database.as_uri()}?mode=ro", timeout=0.2, uri=True)) as database:
                rows = database.execute("SELECT title, status FROM todos ORDER BY rowid LIMIT 200").fetchall()
        except sqlite3.Error:
            return []
        steps = steps_of([{"title": title, "status": status} for title, status in rows], "title")
        return [Event(Kind.TODOS, "", EventData(steps=steps))]


def _refusal(call: dict[str, Any], result: dict[str, Any]) -> Event:
    arguments = call["arguments"] if isinstance(call.get("arguments"), dict) else {}
    name = call_name(call.get("toolName", ""), arguments.get("command") or arguments.get("path"))
    return refusal_event(name, text_of(result.get("feedback")))


def _compaction(data: dict[str, Any]) -> list[Event]:
    trigger = {"manual": "manual", None: ""}.get(data.get("trigger"), "auto")
    return [
        Event(Kind.COMPACTION, "", EventData(trigger=trigger, tokens=int(data.get("preCompactionTokens") or 0))),
        Event(Kind.SUMMARY, text_of(data.get("summaryContent"))),
        Event(Kind.USAGE, "", EventData(tokens=int(data.get("postCompactionTokens") or 0))),
    ]


def _format(path: str) -> JsonLines:
    return JsonLines(HOST, lambda facts: CopilotReader(facts, Path(path).absolute().with_name("session.db")))


def facts_of(path: str) -> Facts:
    return _format(path).facts_of(path)


def ingest(
    journal: Journal, path: str, *, session: str = "", deadline: float | None = None, skip_existing: bool = False
) -> Ingested:
    return _format(path).ingest(journal, path, session=session, deadline=deadline, skip_existing=skip_existing)


def read_unstored(journal: Journal, path: str, session: str = "", deadline: float | None = None) -> list[Event]:
    return _format(path).read_unstored(journal, path, session, deadline)


def transcripts() -> list[str]:
    return [str(path) for path in Path(config_folder()).glob("session-state/*/events.jsonl")]


def compaction_point(window: int, project: str) -> int:
    return int(window * _COMPACTS_AT)
