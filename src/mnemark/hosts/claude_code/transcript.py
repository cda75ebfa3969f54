"""Claude Code's transcripts, current and older."""

from __future__ import annotations

import json
import os
import re

from mnemark.clock import normalised
from mnemark.hosts.claude_code import HOST, config_folder
from mnemark.journal import events as kinds
from mnemark.journal.events import Event
from mnemark.journal.json_lines import JsonLines
from mnemark.journal.reader import (
    Reader,
    answer_events,
    background_command,
    command_event,
    is_own_tool,
    step_status,
    steps_of,
    text_of,
    tool_event,
)
from mnemark.paths import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_AUTO_COMPACT_WINDOW = 400_000  # whatever window the hooks report
_COMPACTION_RESERVE = 33_000
_BULKY_BOOKKEEPING = (b'{"type":"api-request', b'{"type":"file-history-snapshot"', b'{"type":"progress"')
_BOOKKEEPING = ("queue-operation", "last-prompt", "mode", "file-history-snapshot", "progress", "permission-mode")
_NOT_TYPED = (
    *("<local-command-", "<bash-", "<task-notification>", "<user-memory-input>", "<teammate-message"),
    *("<user-prompt-submit-hook>", "[Request interrupted", "Caveat: The messages below", "Stop hook feedback:"),
    "This session is being continued from a previous conversation",
)
_ADDED_BY_HOST = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_SETTINGS_COMMANDS = (
    *("compact", "clear", "model", "resume", "rename", "config", "mcp", "plugin", "add-dir", "export"),
    *("effort", "context", "login", "theme", "permissions", "output-style", "hooks", "memory"),
)
_EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_USAGE_FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_REJECTION = "To tell you how to proceed, the user said:"
_PLAN_FEEDBACK, _PLANNED_IN = "User feedback on this plan:", "read the full transcript at:"
_PROMPTS_REMEMBERED = 40
_ID_END_CHARACTERS = 12  # enough to tell those prompts apart, in a cursor that every hook reads


class ClaudeReader(Reader):
    _tokens = 0  # each block of one reply repeats its usage
    _unsure: Event | None = None  # text that came with no stop reason, and is final unless a call follows

    def skips(self, line: bytes) -> bool:
        return line.startswith(_BULKY_BOOKKEEPING)

    def read(self, record: dict[str, Any]) -> list[Event] | None:
        kind = record.get("type")
        if kind not in ("user", "assistant", "attachment", "system"):
            return [] if kind == "summary" or kind in _BOOKKEEPING or "sessionId" in record else None
        facts, cwd = self.facts, record.get("cwd") or ""
        if "cwd" not in facts and cwd:
            facts.update(cwd=str(cwd), session=str(record.get("sessionId") or ""))
        if record.get("isSidechain"):
            return []
        if (branch := record.get("gitBranch")) and branch != "HEAD":
            facts["branch"] = str(branch)
        if kind == "assistant":
            events = self._assistant(record)
        elif kind == "user":
            events = self._user(record)
        elif kind == "attachment":
            events = _queued(record["attachment"])
        else:
            events = _boundary(record)
        if events:
            uuid, at = str(record.get("uuid") or ""), normalised(record.get("timestamp"))
            for index, event in enumerate(events):
                event.key, event.at, event.cwd = f"{uuid}#{index}" if index and uuid else uuid, at, str(cwd)
        return events

    def _assistant(self, record: dict[str, Any]) -> list[Event]:
        message = record["message"]
        if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return []
        events, content = [], message["content"]
        if (text := text_of(content)).strip():
            is_final = message.get("stop_reason") != "tool_use"
            events.append(Event(kinds.AGENT, text, {"final": True} if is_final else None))
            self._unsure = None if message.get("stop_reason") else events[-1]
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                self.waiting[block.get("id", "")] = block
                if self._unsure:
                    self._unsure.data = {}
            elif block.get("type") == "thinking" and block.get("thinking"):
                events.append(Event(kinds.THINKING, str(block["thinking"])))
        if usage := message.get("usage"):
            tokens = sum([usage.get(field) or 0 for field in _USAGE_FIELDS])
            if tokens and tokens != self._tokens:
                self._tokens = tokens
                events.append(Event(kinds.USAGE, "", {"tokens": int(tokens)}))
        return events

    def _user(self, record: dict[str, Any]) -> list[Event]:
        content, self._unsure = record["message"]["content"], None
        if isinstance(content, list):
            results = [block for block in content if block.get("type") == "tool_result"]
            if results:
                return [event for block in results for event in self._result(block, record.get("toolUseResult"))]
        if record.get("isCompactSummary"):
            return [Event(kinds.SUMMARY, text_of(content))]
        if report := _report(text_of(content)):
            return report
        origin = (record.get("origin") or {}).get("kind", "human")
        if record.get("isMeta") or record.get("promptSource") == "system" or origin not in ("human", "cli"):
            return []
        self.waiting.clear()
        if plan := record.get("planContent"):
            return _carried_plan(str(plan), text_of(content))
        text = _typed(text_of(content))
        said = [Event(kinds.USER, text)] if text else []
        return said + self._rewinding(record, is_prompt=bool(text))

    def _rewinding(self, record: dict[str, Any], *, is_prompt: bool) -> list[Event]:
        """No record marks a rewind. What the user does next has the same parent as the prompt that they took back."""
        parent, uuid = str(record.get("parentUuid") or "")[-_ID_END_CHARACTERS:], str(record.get("uuid") or "")
        if not parent:
            return []
        prompts = self.facts.setdefault("prompts", {})
        earlier = prompts.pop(parent, uuid)
        if is_prompt:
            prompts[parent] = uuid
        if len(prompts) > _PROMPTS_REMEMBERED:
            del prompts[next(iter(prompts))]
        return [Event(kinds.REWOUND, "", {"record": earlier})] if earlier != uuid else []

    def _result(self, block: dict[str, Any], detail: object) -> list[Event]:
        call = self.waiting.pop(block.get("tool_use_id", ""), None)
        if call is None or is_own_tool(name := str(call.get("name"))):
            return []
        arguments = call["input"] if isinstance(call.get("input"), dict) else {}
        output, ok = _without_host_blocks(text_of(block.get("content"))), not block.get("is_error")
        if not ok and output.startswith("The user doesn't want to proceed"):
            said = output.partition(_REJECTION)[2].strip()
            return [Event(kinds.USER, said)] if said else []
        detail = detail if isinstance(detail, dict) else {}
        if ok and name == "AskUserQuestion" and (answers := _answers(arguments, detail)):
            return answers
        return [_call_event(name, arguments, output, ok, detail)]


def _answers(arguments: dict[str, Any], detail: dict[str, Any]) -> list[Event]:
    events, answers, remarks = [], detail.get("answers") or {}, detail.get("annotations") or {}
    for question in arguments.get("questions") or ():
        asked = question["question"]
        events += answer_events(question, [text_of(answers.get(asked)), (remarks.get(asked) or {}).get("notes", "")])
    return events


def _report(text: str) -> list[Event]:
    """What a background subagent found. The host's summary seldom keeps it."""
    result = _between(text, "result") if text.lstrip().startswith("<task-notification>") else ""
    return [Event(kinds.DOCUMENT, result, {"title": _between(text, "summary")})] if result else []


def _carried_plan(plan: str, prompt: str) -> list[Event]:
    """Approving a plan and clearing the context starts a session whose first prompt the host wrote."""
    rest = prompt.rpartition(plan)[2]
    events = [Event(kinds.APPROVED_PLAN, plan)]
    if source := re.search(r"([\w-]{1,100})\.jsonl", rest.partition(_PLANNED_IN)[2][:4000]):
        events.insert(0, Event(kinds.ADOPTED, "", {"session": source[1], "position": kinds.TO_THE_END}))
    if feedback := rest.partition(_PLAN_FEEDBACK)[2].strip():
        events.append(Event(kinds.USER, feedback))
    return events


def _call_event(name: str, arguments: dict[str, Any], output: str, ok: bool, detail: dict[str, Any]) -> Event:
    path = str(arguments.get("file_path") or arguments.get("notebook_path") or "")
    if name in ("Bash", "PowerShell"):
        if ok and (detail.get("backgroundTaskId") or arguments.get("run_in_background")):
            return background_command(arguments.get("command", ""), output)
        code = 0 if ok else 1
        first, _, rest = output.partition("\n")
        if not ok and (exited := re.fullmatch(r"Exit code +([1-9][0-9]{0,9})\s*", first)):
            code, output = int(exited[1]), rest
        return command_event(arguments.get("command", ""), output, code)
    if name in _EDIT_TOOLS and path and not _is_the_hosts(path):
        return Event(kinds.EDIT, "" if ok else output, {"path": path, "ok": ok})
    if ok and name == "TodoWrite":
        return Event(kinds.TODOS, "", {"steps": steps_of(arguments.get("todos"), "content")})
    if ok and name in ("TaskCreate", "TaskUpdate"):
        created = (detail.get("task") or {}).get("id") or output.partition("#")[2].partition(" ")[0]
        status = step_status(arguments["status"]) if "status" in arguments else ""
        data = {"id": str(arguments.get("taskId") or created), "status": status}
        return Event(kinds.TODO, str(arguments.get("subject", "")), data)
    if ok and name == "ExitPlanMode":
        return Event(kinds.APPROVED_PLAN, str(detail.get("plan") or arguments.get("plan") or output))
    return tool_event(name, arguments, output, ok, path or arguments.get("path"))


def _is_the_hosts(path: str) -> bool:
    """The agent writes its plans and the host's own memory with the tools that it edits the project with."""
    folders = (os.path.join(config_folder(), name) for name in ("plans", "projects"))
    return any(is_within(path, folder) for folder in folders)


def _queued(attachment: dict[str, Any]) -> list[Event]:
    """What arrived in the middle of a turn."""
    if attachment.get("type") != "queued_command":
        return []
    if report := _report(text_of(attachment.get("prompt"))):
        return report
    if attachment.get("commandMode", "prompt") != "prompt":
        return []
    if (attachment.get("origin") or {}).get("kind", "human") != "human":
        return []
    text = _typed(text_of(attachment.get("prompt")))
    return [Event(kinds.USER, text)] if text else []


def _boundary(record: dict[str, Any]) -> list[Event]:
    if record.get("subtype") != "compact_boundary":
        return []
    facts = record.get("compactMetadata") or {}
    return [
        Event(kinds.COMPACTION, "", {"trigger": facts.get("trigger", ""), "tokens": facts.get("preTokens", 0)}),
        Event(kinds.USAGE, "", {"tokens": int(facts.get("postTokens") or 0)}),
    ]


def _typed(text: str) -> str:
    """The part of a user record that a person typed."""
    text = _without_host_blocks(text).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        name, arguments = _between(text, "command-name"), _between(text, "command-args")
        # A command that goes to the model, such as /review, is recorded with its message first.
        is_work = arguments or (text.startswith("<command-message>") and name.startswith("/"))
        return f"{name} {arguments}".strip() if is_work and name.lstrip("/") not in _SETTINGS_COMMANDS else ""
    return "" if text.startswith(_NOT_TYPED) else text


def _between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _without_host_blocks(text: str) -> str:
    for tag in _ADDED_BY_HOST if "</" in text else ():
        # After the last block, the tag's name is only a word that someone wrote.
        blocks, end, tail = text.rpartition(f"</{tag}>")
        first, *rest = (blocks + end).split(f"<{tag}>")
        text = first + "".join(piece.partition(end)[2] for piece in rest) + tail
    return text


def transcripts() -> list[str]:
    import glob

    return glob.glob(os.path.join(glob.escape(config_folder()), "projects", "*", "*.jsonl"))


def compaction_point(window: int) -> int:
    chosen = os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "")
    try:
        with open(os.path.join(config_folder(), "settings.json"), "rb") as file:
            chosen = chosen or str(json.load(file).get("autoCompactWindow", ""))
    except (OSError, ValueError, AttributeError):
        pass
    limit = int(chosen) if re.fullmatch(r"[0-9]{5,9}", chosen) else _AUTO_COMPACT_WINDOW
    return min(limit, window or limit) - _COMPACTION_RESERVE


_FORMAT = JsonLines(HOST, ClaudeReader)
facts_of, ingest = _FORMAT.facts_of, _FORMAT.ingest
