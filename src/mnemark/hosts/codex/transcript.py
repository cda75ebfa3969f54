"""Codex's rollouts: `item_completed` events, or the messages and function calls of older versions."""

from __future__ import annotations

import json
import os
import re

from mnemark.checkout import normal_remote
from mnemark.clock import normalised
from mnemark.hosts.codex import HOST, config_folder
from mnemark.hosts.hook_format import patched_paths
from mnemark.journal import events as kinds
from mnemark.journal.events import Event
from mnemark.journal.json_lines import JsonLines
from mnemark.journal.reader import (
    Reader,
    answer_events,
    background_command,
    command_event,
    is_own_tool,
    steps_of,
    text_of,
    tool_event,
)
from mnemark.paths import is_windows_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_USABLE_WINDOW = 258_400  # Codex reports 95% of the window, and compacts at 90% of it
_BULKY_BOOKKEEPING = (b'"type":"world_state"', b'"type":"turn_context"', b'"type":"token_usage_record"')
_NOT_TYPED = (
    *("<environment_context>", "<user_instructions>", "<hook_prompt", "<turn_aborted>", "<user_shell_command>"),
    *("<subagent_notification>", "<goal_context>", "# AGENTS.md instructions", "<skill>", "<heartbeat>"),
)
_IDE_REQUEST = "## My request for Codex:"
_SHELLS = ("shell", "shell_command", "exec_command", "container.exec")
_PLANNING = ("update_plan", "create_goal", "update_goal")


class CodexReader(Reader):
    """A call's own id is the key of its event, so that a call recorded in two ways is stored once."""

    def __init__(self, facts: dict[str, Any]) -> None:
        super().__init__(facts)
        if facts.get("has_prompt"):
            facts["branch"] = ""  # the header names only the first; hooks record the later ones

    def skips(self, line: bytes) -> bool:
        head = line[:100]
        return any(map(head.__contains__, _BULKY_BOOKKEEPING))

    def read(self, record: dict[str, Any]) -> list[Event] | None:
        kind, payload = record.get("type"), record.get("payload")
        if not isinstance(payload, dict):
            return None
        if kind == "event_msg":
            events = self._event(payload)
        elif kind == "response_item":
            events = self._response_item(payload)
        elif kind == "compacted":
            events = [
                Event(kinds.COMPACTION, "", {"trigger": ""}),
                Event(kinds.SUMMARY, text_of(payload.get("message"))),
            ]
        else:
            events = self._header(payload) if kind == "session_meta" else []
        at = normalised(record.get("timestamp")) if events else ""
        for event in events:
            self.facts["has_prompt"] = self.facts.get("has_prompt") or event.kind == kinds.USER
            event.at, event.cwd = at, event.cwd or self.facts.get("cwd", "")
        return events

    def _header(self, meta: dict[str, Any]) -> list[Event]:
        if self.facts.setdefault("session", str(meta.get("id", ""))) != meta.get("id"):
            return []  # an older fork repeats its parent's header
        source, git = meta.get("source"), meta.get("git") or {}
        # Codex also runs sessions of its own, to review approvals and to write its memories.
        is_delegated = isinstance(source, dict) and ("subagent" in source or "internal" in source)
        self.facts.update(
            cwd=str(meta.get("cwd") or ""),
            branch=str(git.get("branch") or ""),
            remote=normal_remote(str(url), str(meta.get("cwd"))) if (url := git.get("repository_url")) else "",
            subagent=meta.get("thread_source") == "subagent" or is_delegated,
        )
        base = meta.get("history_base")
        if isinstance(base, dict) and base.get("thread_id"):
            place = {
                "session": str(base["thread_id"]),
                "position": int(base.get("end_byte_offset") or kinds.TO_THE_END) - 1,
            }
            return [Event(kinds.ADOPTED, "", {**place, "fork": True}, key="fork")]
        return []

    def _event(self, payload: dict[str, Any]) -> list[Event]:
        kind, call_id = payload.get("type"), str(payload.get("call_id") or "")
        if kind == "item_completed":
            # Older versions write an item for a plan, and for nothing else.
            self.facts["has_items"] = self.facts.get("has_items") or payload["item"].get("type") != "Plan"
            return self._item(payload["item"])
        if kind == "token_count" and (info := payload.get("info")):
            used = int(info["last_token_usage"]["total_tokens"])
            return [Event(kinds.USAGE, "", {"tokens": used, "window": int(info.get("model_context_window") or 0)})]
        if kind in ("task_complete", "turn_aborted"):
            self.waiting.clear()
        elif kind == "user_message":
            self.waiting.clear()
            return _user(text_of(payload.get("message")), "")
        elif kind == "agent_message":
            return [_agent(text_of(payload.get("message")), payload.get("phase"), "")]
        elif kind == "exec_command_end":
            return [_command(payload, call_id)]
        elif kind == "patch_apply_end":
            return _edits(payload.get("changes") or (), bool(payload.get("success")), payload.get("stderr"), call_id)
        elif kind == "mcp_tool_call_end":
            result = payload.get("result") or {}
            return _mcp_call(payload["invocation"], result.get("Ok") or result.get("Err"), "Ok" in result, call_id)
        elif kind == "thread_rolled_back":
            return [Event(kinds.REWOUND, "", {"turns": int(payload["num_turns"])})]
        elif kind == "thread_goal_updated":
            return [_goal(payload["goal"], "")]
        return []

    def _item(self, item: dict[str, Any]) -> list[Event]:
        kind, key = item.get("type"), str(item.get("id") or "")
        succeeded = item.get("status") == "completed"
        if kind == "UserMessage":
            self.waiting.clear()
            return _user(text_of(item.get("content")), key)
        if kind == "AgentMessage":
            return [_agent(text_of(item.get("content")), item.get("phase"), key)]
        if kind == "CommandExecution":
            return [_command(item, key)]
        if kind == "FileChange":
            return _edits(item.get("changes") or (), succeeded, item.get("stderr"), key)
        if kind == "McpToolCall":
            return _mcp_call(item, item.get("result") or item.get("error"), succeeded, key)
        if kind == "Plan":
            return [_agent(text_of(item.get("text")), "final_answer", key)]
        if kind == "Reasoning":
            return [Event(kinds.THINKING, text_of(item.get("summary_text")), key=key)]
        return []

    def _response_item(self, item: dict[str, Any]) -> list[Event]:
        kind, call_id = item.get("type"), str(item.get("call_id") or "")
        if kind in ("function_call", "custom_tool_call"):
            self.waiting[call_id] = item
        elif kind in ("function_call_output", "custom_tool_call_output") and call_id in self.waiting:
            return self._finished_call(self.waiting.pop(call_id), text_of(item.get("output")), call_id)
        return []

    def _finished_call(self, call: dict[str, Any], output: str, key: str) -> list[Event]:
        name, source = call.get("name"), call.get("input") or call.get("arguments") or "{}"
        if name == "exec":
            return _calls_in_script(source, output, key)
        if name == "apply_patch":
            patch = source if source.startswith("***") else json.loads(source).get("input", "")
            return _edits(patched_paths(patch), "Success." in output, output, key)
        if name in _PLANNING:
            return [_planning(name, json.loads(source), key)]
        if name == "request_user_input" and output.startswith("{"):
            return _answers(json.loads(source)["questions"], json.loads(output)["answers"], key)
        if name in _SHELLS and not self.facts.get("has_items"):
            return [_shell_call(json.loads(source), output, key)]
        return []


def _user(text: str, key: str) -> list[Event]:
    if text.lstrip().startswith("# ") and _IDE_REQUEST in text:  # open tabs, a selection or attached files come first
        text = text.partition(_IDE_REQUEST)[2]
    text = text.strip()
    return [] if text.startswith(_NOT_TYPED) else [Event(kinds.USER, text, key=key)]


def _agent(text: str, phase: object, key: str) -> Event:
    return Event(kinds.AGENT, text, {"final": True} if text and phase != "commentary" else None, key)


def _command(item: dict[str, Any], key: str) -> Event:
    words = item.get("command") or ""
    if isinstance(words, list):
        words = words[-1] if len(words) >= 3 and words[-2] in ("-lc", "-c", "-Command") else " ".join(words)
    code = item.get("exit_code")
    cwd = str(item.get("cwd") or "")
    if cwd.startswith("file://"):
        from urllib.parse import unquote

        cwd = unquote(cwd.removeprefix("file://"))
        cwd = cwd[1:] if is_windows_path(cwd[1:]) else cwd
    return command_event(words, text_of(item.get("aggregated_output")), code if isinstance(code, int) else 1, key, cwd)


def _shell_call(arguments: dict[str, Any], output: str, key: str) -> Event:
    """Older versions record a command only as a function call, with the exit code in the text of its output."""
    code = re.search(r'(?:"exit_code": ?|Exit code: |exited with code )(-?\d{1,5})', output)
    if output.startswith('{"output"'):
        output = json.loads(output)["output"]
    header, _, body = output.partition("\nOutput:\n")
    if "Process running with session ID" in header:
        started = background_command(arguments.get("cmd", ""), body or output)
        started.key = f"{key}#started"  # the call's own key may yet bring the end
        return started
    ran = {"command": arguments.get("command") or arguments.get("cmd", ""), "aggregated_output": body or output}
    return _command({**ran, "exit_code": int(code[1]) if code else 0}, key)


def _edits(paths: Any, ok: bool, error: object, key: str) -> list[Event]:
    if isinstance(paths, dict):
        moved = (change.get("move_path") for change in paths.values() if isinstance(change, dict))
        paths = [*paths, *filter(None, moved)]
    return [
        Event(kinds.EDIT, "" if ok else text_of(error), {"path": str(path), "ok": ok}, f"{key}#{index}")
        for index, path in enumerate(paths)
    ]


def _mcp_call(call: dict[str, Any], result: object, ok: bool, key: str) -> list[Event]:
    name = f"mcp__{call.get('server')}__{call.get('tool')}"
    return [] if is_own_tool(name) else [tool_event(name, call.get("arguments"), text_of(result), ok, key=key)]


def _answers(questions: list[dict[str, Any]], answers: dict[str, Any], key: str) -> list[Event]:
    events = []
    for question in questions:
        replies = answers.get(question["id"], {}).get("answers", ())
        events += answer_events(question, [reply.removeprefix("user_note: ") for reply in replies])
    for index, event in enumerate(events):
        event.key = f"{key}#{index}"
    return events


def _goal(goal: dict[str, Any], key: str) -> Event:
    return Event(kinds.GOAL, str(goal.get("objective") or ""), {"status": str(goal.get("status") or "active")}, key)


def _planning(name: str, arguments: dict[str, Any], key: str) -> Event:
    if name == "update_plan":
        return Event(kinds.TODOS, "", {"steps": steps_of(arguments.get("plan"), "step")}, key)
    return _goal(arguments, key)


def _calls_in_script(script: str, output: str, key: str) -> list[Event]:
    """In code mode, plans, goals and failed patches leave no item; only the JavaScript shows them."""
    from mnemark.hosts.codex.code_mode import literal_calls

    events = []
    failed_patch = "apply_patch verification failed" in output
    names = (*_PLANNING, "apply_patch") if failed_patch else _PLANNING
    for index, (name, argument) in enumerate(literal_calls(script, names)):
        if name == "apply_patch" and isinstance(argument, str):
            paths = patched_paths(argument)
            events += _edits([p for p in paths if p in output] or paths, False, output, f"{key}#{index}")
        elif isinstance(argument, dict):
            events.append(_planning(name, argument, f"{key}#{index}"))
    return events


def transcripts() -> list[str]:
    import glob

    pattern = os.path.join(glob.escape(config_folder()), "*sessions", "**", "rollout-*.jsonl*")
    return glob.glob(pattern, recursive=True)


def compaction_point(window: int) -> int:
    usual = (window or _USABLE_WINDOW) * 90 // 95
    try:
        with open(os.path.join(config_folder(), "config.toml"), encoding="utf-8", errors="replace") as file:
            chosen = re.search(r"(?m)^model_auto_compact_token_limit *= *([0-9_]{1,12})", file.read())
    except OSError:
        return usual
    return min(usual, int(chosen[1].replace("_", "") or usual)) if chosen else usual


_FORMAT = JsonLines(HOST, CodexReader)
facts_of, ingest = _FORMAT.facts_of, _FORMAT.ingest
