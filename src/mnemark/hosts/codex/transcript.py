"""Codex's rollouts: `item_completed` events, or the messages and function calls of older versions."""

import glob
import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mnemark.core.clock import normalised
from mnemark.core.paths import is_windows_path
from mnemark.hosts.codex import HOST, config_folder
from mnemark.hosts.codex.code_mode import literal_calls
from mnemark.hosts.hook_format import patched_paths
from mnemark.journal.authorship import without_program_text
from mnemark.journal.cursor import Facts
from mnemark.journal.events import SPOKEN, TO_THE_END, Event, EventData, Kind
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
from mnemark.store.checkout import normal_remote

_USABLE_WINDOW = 258_400  # Codex reports 95% of the window, and compacts at 90% of it
_BULKY_BOOKKEEPING = (b'"type":"world_state"', b'"type":"turn_context"', b'"type":"token_usage_record"')
_QUESTION_REPLY, _QUESTION_REPLY_END = "<send_user_message_question_reply>", "</send_user_message_question_reply>"
# What a program wrote here starts no turn: it is context, or stands for something that the user attached.
_CONTEXT = ("<environment_context>", "<user_", "<skill>", "<turn_aborted>", "# AGENTS.md")
_ATTACHED = ("[Image", "<image", "#")
_PLAN, _PLAN_AFTER_CLEARING = "PLEASE IMPLEMENT THIS PLAN:", "A previous agent produced the plan below"
# How Codex records a session that it imported from another agent, whose calls it turns into messages.
_IMPORTED_TURN, _IMPORTED_CALL = "external-import-turn", "[external_agent_tool_"
_IMPORT_END = "<EXTERNAL SESSION IMPORTED>"
_REFUSALS = ("exec command rejected by user", "patch rejected by user")
_STOPPED = ("command timed out", "command aborted by user", "aborted by user")
_TIMEOUT_CODE = 124
_QUESTIONS_REMEMBERED = 5
_SHELLS = ("shell", "shell_command", "exec_command", "container.exec")
_PLANNING = ("update_plan", "create_goal", "update_goal")


class CodexReader(Reader):
    """A call's own id is the key of its event, so that a call recorded in two ways is stored once.

    `state["turn"]` is started, then prompted once the turn has its first message; or failed.
    """

    def __init__(self, facts: Facts) -> None:
        super().__init__(facts)
        if facts.has_prompt:
            facts.branch = ""  # the header names only the first; hooks record the later ones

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
                Event(Kind.COMPACTION, "", EventData(trigger="")),
                Event(Kind.SUMMARY, text_of(payload.get("message"))),
            ]
        else:
            events = self._header(payload) if kind == "session_meta" else []
        events = [event for event in events if event.text != _IMPORT_END]
        if self.state.get("imported"):
            events = [event for event in events if event.kind in SPOKEN and not event.text.startswith(_IMPORTED_CALL)]
            for event in events:
                event.data.imported = True
        at = normalised(record.get("timestamp")) if events else ""
        for event in events:
            self.facts.has_prompt = self.facts.has_prompt or event.kind == Kind.USER
            event.at, event.cwd = at, event.cwd or self.facts.cwd
        return events

    def _header(self, meta: dict[str, Any]) -> list[Event]:
        facts = self.facts
        facts.session = facts.session or str(meta.get("id", ""))
        if facts.session != meta.get("id"):
            return []  # an older fork repeats its parent's header
        source, git = meta.get("source"), meta.get("git") or {}
        # Codex also runs sessions of its own, to review approvals and to write its memories.
        is_delegated = isinstance(source, dict) and ("subagent" in source or "internal" in source)
        facts.cwd, facts.branch = str(meta.get("cwd") or ""), str(git.get("branch") or "")
        facts.remote = normal_remote(str(url), str(meta.get("cwd"))) if (url := git.get("repository_url")) else ""
        facts.subagent = meta.get("thread_source") == "subagent" or is_delegated
        facts.scripted = source == "exec"
        base = meta.get("history_base")
        if isinstance(base, dict) and base.get("thread_id"):
            until = int(base.get("end_byte_offset") or TO_THE_END) - 1
            return [
                Event(
                    Kind.ADOPTED, "", EventData(session=str(base["thread_id"]), position=until, fork=True), key="fork"
                )
            ]
        return []

    def _event(self, payload: dict[str, Any]) -> list[Event]:
        kind, call_id = payload.get("type"), str(payload.get("call_id") or "")
        if kind == "item_completed":
            # Older versions write an item for a plan, and for nothing else.
            self.facts.has_items = self.facts.has_items or payload["item"].get("type") != "Plan"
            return self._item(payload["item"])
        if kind == "token_count" and (info := payload.get("info")):
            used = int(info["last_token_usage"]["total_tokens"])
            return [Event(Kind.USAGE, "", EventData(tokens=used, window=int(info.get("model_context_window") or 0)))]
        if kind in ("task_complete", "turn_aborted"):
            return self._turn_end(payload)
        if kind == "task_started":
            self.state["turn"] = "started"
            self.state["imported"] = str(payload.get("turn_id")).startswith(_IMPORTED_TURN)
            self.turn_ended()
        elif kind == "error":
            return self._error(payload)
        elif kind == "user_message":
            return self._user(text_of(payload.get("message")), "")
        elif kind == "agent_message":
            return [self._agent(text_of(payload.get("message")), payload.get("phase"), "")]
        elif kind == "exec_command_end":
            return [_command(payload, call_id)]
        elif kind == "patch_apply_end":
            return _patch(payload, bool(payload.get("success")), call_id)
        elif kind == "mcp_tool_call_end":
            result = payload.get("result") or {}
            return _mcp_call(payload["invocation"], result.get("Ok") or result.get("Err"), "Ok" in result, call_id)
        elif kind == "thread_rolled_back":
            return [Event(Kind.REWOUND, "", EventData(turns=int(payload["num_turns"])))]
        elif kind == "thread_goal_updated":
            return [_goal(payload["goal"], "")]
        return []

    def _turn_end(self, payload: dict[str, Any]) -> list[Event]:
        events = self._error(payload["error"]) if payload.get("error") else []
        if payload["type"] == "turn_aborted":
            self.turn_goes_on()
            events = [interrupted_event()]
        self.state["turn"] = ""
        self.turn_ended()
        self.drop_all()
        return events

    def _error(self, error: dict[str, Any]) -> list[Event]:
        """Some versions report an error both when it happens and at the end of the turn."""
        was, self.state["turn"] = self.state.get("turn"), "failed"
        self.turn_goes_on()
        return [] if was == "failed" else [interrupted_event(text_of(error.get("message")) or "API error")]

    def _user(self, text: str, key: str) -> list[Event]:
        text, is_mid_turn = text.strip(), self.state.get("turn") == "prompted"
        if text.startswith(_CONTEXT) and not without_program_text(text):
            return []
        if not is_mid_turn:
            self.state["turn"] = "prompted" if self.state.get("turn") == "started" else ""
            self.turn_ended()
        if text.startswith(_QUESTION_REPLY) and (answers := self._question_reply(text, key)):
            return answers
        if text.startswith((_PLAN, _PLAN_AFTER_CLEARING)):
            plan = Event(Kind.APPROVED_PLAN, text.partition("\n")[2].strip(), key=key)
            cleared = Event(Kind.ADOPTED, "", EventData(session="", position=TO_THE_END), key="cleared")
            return [plan] if text.startswith(_PLAN) else [cleared, plan]
        if said := user_events(text, "mid_turn" if is_mid_turn else "", key):
            if self.facts.scripted:
                said[0].data.scripted = True
            return said
        return [prompted_event(text, key)] if text and not is_mid_turn and not text.startswith(_ATTACHED) else []

    def _question_reply(self, text: str, key: str) -> list[Event]:
        """The answer to a question that did not hold up the turn comes as a message."""
        body, _, rest = text.removeprefix(_QUESTION_REPLY).partition(_QUESTION_REPLY_END)
        events, asked = [], self.state.get("questions", ())
        items = [self.file.record_at(offset)["payload"]["item"] for offset in asked]
        options = {question.get("title"): question.get("options") for item in items for question in item["questions"]}
        try:
            for reply in json.loads(body):
                question = {"question": reply["question"], "options": options.get(reply["question"])}
                events += answer_events(question, [text_of(reply["answer"])])
        except (ValueError, TypeError, KeyError):
            return []
        events += user_events(rest)
        for index, event in enumerate(events):
            event.key = f"{key or f'reply-{self.offset}'}#{index}"
        return events

    def _agent(self, text: str, phase: object, key: str) -> Event:
        self.turn_goes_on()
        event = Event(Kind.AGENT, text, EventData(final=True) if text and phase != "commentary" else EventData(), key)
        if not phase:
            self.may_have_ended()
        return event

    def _item(self, item: dict[str, Any]) -> list[Event]:
        kind, key = item.get("type"), str(item.get("id") or "")
        succeeded = item.get("status") == "completed"
        if kind == "UserMessage":
            return self._user(text_of(item.get("content")), key)
        if kind == "HookPrompt":
            self.turn_ended()
            return [prompted_event(text_of(item.get("fragments")), key)]
        if kind == "AgentMessage":
            if item.get("questions"):
                self.state["questions"] = [*self.state.get("questions", ()), self.offset][-_QUESTIONS_REMEMBERED:]
            phase = "commentary" if item.get("delivery") == "async" else item.get("phase")
            return [self._agent(text_of(item.get("content")), phase, key)]
        if kind == "CommandExecution":
            return [_command(item, key)]
        if kind == "FileChange":
            return _patch(item, succeeded, key)
        if kind == "McpToolCall":
            return _mcp_call(item, item.get("result") or item.get("error"), succeeded, key)
        if kind == "Plan":
            return [self._agent(text_of(item.get("text")), "final_answer", key)]
        if kind == "Reasoning":
            return [Event(Kind.THINKING, text_of(item.get("summary_text")), key=key)]
        return []

    def _response_item(self, item: dict[str, Any]) -> list[Event]:
        kind, call_id = item.get("type"), str(item.get("call_id") or "")
        if kind in ("function_call", "custom_tool_call"):
            self.turn_goes_on()
            self.hold(call_id, {"payload": item})
        elif kind in ("function_call_output", "custom_tool_call_output") and call_id in self.held:
            return self._finished_call(self.release(call_id)["payload"], text_of(item.get("output")), call_id)
        return []

    def _finished_call(self, call: dict[str, Any], output: str, key: str) -> list[Event]:
        name, source = call.get("name"), call.get("input") or call.get("arguments") or "{}"
        if name == "exec":
            return _calls_in_script(source, output, key)
        if name == "apply_patch":
            patch = source if source.startswith("***") else json.loads(source).get("input", "")
            if output.startswith(_REFUSALS):
                return [refusal_event(call_name("edit", ", ".join(patched_paths(patch))), key=f"{key}#0")]
            return _edits(patched_paths(patch), "Success." in output, output, key)
        if name in _PLANNING:
            return [_planning(name, json.loads(source), key)]
        if name == "request_user_input" and output.startswith("{"):
            return _answers(json.loads(source)["questions"], json.loads(output)["answers"], key)
        if name in _SHELLS and not self.facts.has_items:
            return [_shell_call(json.loads(source), output, key)]
        return []


def _command(item: dict[str, Any], key: str) -> Event:
    words = item.get("command") or ""
    if isinstance(words, list):
        words = words[-1] if len(words) >= 3 and words[-2] in ("-lc", "-c", "-Command") else " ".join(words)
    code = item.get("exit_code")
    cwd = str(item.get("cwd") or "")
    if cwd.startswith("file://"):
        cwd = unquote(cwd.removeprefix("file://"))
        cwd = cwd[1:] if is_windows_path(cwd[1:]) else cwd
    output = text_of(item.get("aggregated_output"))
    if item.get("status") == "declined" or output.startswith(_REFUSALS):
        # A policy or a hook can decline a command too.
        if not output or output.startswith(_REFUSALS):
            return refusal_event(call_name("shell", words), key=key)
        return unfinished_command(words, output, key, cwd)
    if not isinstance(code, int) or code < 0 or code == _TIMEOUT_CODE or (code and output.startswith(_STOPPED)):
        return unfinished_command(words, output, key, cwd)
    if item.get("source") == "user_shell":
        return users_command(words, output, code, key, cwd)
    return command_event(words, output, code, key, cwd)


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
    return _command({**ran, "exit_code": int(code[1]) if code else None}, key)


def _patch(item: dict[str, Any], ok: bool, key: str) -> list[Event]:
    changes, error = item.get("changes") or (), text_of(item.get("stderr"))
    if not ok and (error.startswith(_REFUSALS) or (item.get("status") == "declined" and not error)):
        return [refusal_event(call_name("edit", ", ".join(changes)), key=f"{key}#0")]
    return _edits(changes, ok, error, key)


def _edits(paths: Any, ok: bool, error: object, key: str) -> list[Event]:
    if isinstance(paths, dict):
        moved = (change.get("move_path") for change in paths.values() if isinstance(change, dict))
        paths = [*paths, *filter(None, moved)]
    return [
        Event(Kind.EDIT, "" if ok else text_of(error), EventData(path=str(path), ok=ok), f"{key}#{index}")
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
    return Event(
        Kind.GOAL, str(goal.get("objective") or ""), EventData(status=str(goal.get("status") or "active")), key
    )


def _planning(name: str, arguments: dict[str, Any], key: str) -> Event:
    if name == "update_plan":
        return Event(Kind.TODOS, "", EventData(steps=steps_of(arguments.get("plan"), "step")), key)
    return _goal(arguments, key)


def _calls_in_script(script: str, output: str, key: str) -> list[Event]:
    """In code mode, plans, goals and failed patches leave no item; only the JavaScript shows them."""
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
    # Unlike Path.glob, this follows linked folders.
    found = glob.glob("*sessions/**/rollout-*.jsonl*", root_dir=config_folder(), recursive=True)
    return [str(Path(config_folder(), path)) for path in found]


def compaction_point(window: int, project: str = "") -> int:
    usual = (window or _USABLE_WINDOW) * 90 // 95
    try:
        settings = Path(config_folder(), "config.toml").read_text("utf-8", "replace")
    except OSError:
        return usual
    chosen = re.search(r"(?m)^model_auto_compact_token_limit *= *([0-9_]{1,12})", settings)
    return min(usual, int(chosen[1].replace("_", "") or usual)) if chosen else usual


_FORMAT = JsonLines(HOST, CodexReader)
facts_of, ingest, read_unstored = _FORMAT.facts_of, _FORMAT.ingest, _FORMAT.read_unstored
