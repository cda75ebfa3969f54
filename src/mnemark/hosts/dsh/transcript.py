"""dsh's session logs."""

import json
import re
from pathlib import Path
from typing import Any

from mnemark.core.clock import stamp
from mnemark.core.errors import Excluded, MnemarkError
from mnemark.hosts.dsh import HOST, audience, config_folder, speakers, thresholds
from mnemark.hosts.dsh.logs import session_logs
from mnemark.hosts.tool_names import CORE_TOOLS, UPKEEP_TOOLS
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
)
from mnemark.journal.storage import Journal

SHELLS = ("bash", "pwsh")
EDIT_TOOLS = ("write", "edit")
_LATEST_SECOND = 253_402_300_799  # of the year 9999
# dsh gives a plugin's tools no prefix.
OWN_TOOLS = frozenset((*CORE_TOOLS, *UPKEEP_TOOLS, "new_context"))
_KEEP_PLANNING = "The user chose to keep planning"
_LOGGED_APART = ("todo_write", "create_goal", "update_goal", "get_goal")


class DshReader(Reader):
    def read(self, record: dict[str, Any]) -> list[Event] | None:
        kind = record.get("type")
        if kind == "session" and "id" in record:
            cwd = str(record.get("cwd") or "")
            self.facts.session, self.facts.cwd = str(record["id"]), cwd
            self.facts.subagent = bool(record.get("delegationDepth"))
            return []
        if "seq" not in record or "data" not in record:
            return None
        events = self._events(str(kind), record["data"])
        at = stamp(min(max(record["time"] / 1000, 0), _LATEST_SECOND)) if events else ""
        for index, event in enumerate(events):
            event.key = event.key or f"seq-{record['seq']}" + (f"#{index}" if index else "")
            event.at, event.cwd = at, event.cwd or self.facts.folder or self.facts.cwd
        return events

    def _events(self, kind: str, data: dict[str, Any]) -> list[Event]:
        if kind == "user/message":
            return self._message(data)
        if kind == "assistant/message":
            self.state["turn"] = "working"
            return _reply(data)
        if kind == "tool/result":
            return self._result(data)
        if kind == "todo/write":
            return [Event(Kind.TODOS, "", EventData(steps=steps_of(data["todos"], "content")))]
        if kind == "goal/change":
            goal = data.get("goal") or {"objective": "", "phase": "complete"}
            return [Event(Kind.GOAL, str(goal["objective"]), EventData(status=str(goal["phase"])))]
        if kind == "compaction/summary":
            return _compaction(data, self.facts.trigger)
        if kind == "tool/call":
            self.hold(str(data["callId"]), {"data": data})
        elif kind == "compaction/start":
            self.facts.trigger = "manual" if data.get("turn") is None else "auto"
        elif kind == "turn/end":
            self.state["turn"] = ""
            self.drop_all()
            return _turn_end(data.get("reason") or {})
        elif kind == "working-directory/change":
            self.facts.folder = str(data["cwd"])
        elif kind == "request/context" and data.get("contextWindow"):
            return [Event(Kind.USAGE, "", EventData(tokens=0, window=int(data["contextWindow"])))]
        return []

    def _message(self, data: dict[str, Any]) -> list[Event]:
        """`state["turn"]` is prompted until the agent first replies, and then working."""
        text, source, key = text_of(data["content"]).strip(), data["source"], str(data.get("id") or "")
        turn = self.state.get("turn")
        if speakers.is_users_words(source):
            events = user_events(text, "mid_turn" if turn == "working" else "", key)
        elif speakers.starts_turn(source):
            events = [] if turn else [prompted_event(text, key)]
        elif speakers.speaker_of(source) == speakers.NOBODY or "form" in source:  # a form marks injected context
            return []
        else:
            # Kept as something shown to the agent, so that it can be found but never becomes a rule.
            events = [tool_event("message", f"from {source.get('kind')}", text, True, key=key)]
        self.state["turn"] = turn or "prompted"
        return events

    def _result(self, data: dict[str, Any]) -> list[Event]:
        message = data["message"]
        call = self.release(str(message.get("toolCallId"))).get("data")
        if call is None or (name := str(call["name"])) in OWN_TOOLS or name in _LOGGED_APART:
            return []
        try:
            arguments = dict(json.loads(call["arguments"]))
        except (ValueError, TypeError):
            arguments = {}  # the model's mistake, which the result reports
        output, ok = text_of(message["content"]), not message.get("isError")
        path = str(arguments.get("file_path") or arguments.get("path") or "")
        meta = data.get("meta") or {}
        if not ok and name == "exit_plan_mode" and _KEEP_PLANNING in output[:100]:
            return [refusal_event("plan", output.partition("their feedback:")[2])]
        if not ok and output.removeprefix("Error: ").startswith("the user rejected "):
            return [refusal_event(call_name(name, arguments.get("command") or path))]
        if name in SHELLS:
            return [_command(str(arguments.get("command", "")), output, ok, str(meta.get("cwd") or ""))]
        if ok and name == "ask_user_question" and (answers := _answers(arguments, output)):
            return answers
        if name in EDIT_TOOLS and path:
            return [Event(Kind.EDIT, "" if ok else output, EventData(path=str(meta.get("path") or path), ok=ok))]
        if ok and name == "exit_plan_mode":
            return [Event(Kind.APPROVED_PLAN, str(arguments.get("plan") or output))]
        return [tool_event(name, arguments, output, ok, path)]


class _SocialReader(DshReader):
    """Stops at an outsider who wrote between the check of the whole log and this reading."""

    def read(self, record: dict[str, Any]) -> list[Event] | None:
        if self.facts.shared or audience.has_outsider(record):
            self.facts.shared = True
            return []
        return super().read(record)


def _turn_end(reason: dict[str, Any]) -> list[Event]:
    if reason.get("kind") == "error":
        return [interrupted_event(text_of((reason.get("error") or {}).get("message")) or "API error")]
    return [interrupted_event()] if reason.get("kind") in ("aborted", "interrupted") else []


def _reply(data: dict[str, Any]) -> list[Event]:
    blocks = data["message"]["content"]
    events = [Event(Kind.THINKING, str(block["text"])) for block in blocks if block["type"] == "reasoning"]
    if text := text_of([block for block in blocks if block["type"] == "text"]):
        is_final = not any(block["type"] == "tool-call" for block in blocks)
        events.append(Event(Kind.AGENT, text, EventData(final=True) if is_final else EventData()))
    if tokens := (data.get("usage") or {}).get("totalTokens"):
        events.append(Event(Kind.USAGE, "", EventData(tokens=int(tokens))))
    return events


def _answers(arguments: dict[str, Any], output: str) -> list[Event]:
    events, questions = [], {question["id"]: question for question in arguments.get("questions", ())}
    for answer in json.loads(output).get("answers", ()) if output.startswith("{") else ():
        events += answer_events(questions[answer["id"]], [*answer["selected"], answer.get("custom", "")])
    return events


def _command(command: str, output: str, ok: bool, folder: str) -> Event:
    if ok and output.startswith("started background job "):
        return background_command(command, output, folder)
    code = 0
    body, _, last = output.rpartition("\n")
    if status := re.fullmatch(r"\[exit code: ([0-9]{1,10})\]", last):
        code, output = int(status[1]), body
    elif not ok or last.startswith(("[killed by signal: ", "[timed out after ")):
        return unfinished_command(command, output, cwd=folder)
    return command_event(command, output, code, cwd=folder)


def _compaction(data: dict[str, Any], trigger: str) -> list[Event]:
    events = [
        Event(Kind.COMPACTION, "", EventData(trigger=trigger, tokens=int(data.get("shadowedTokenCount") or 0))),
        Event(Kind.USAGE, "", EventData(tokens=0)),
    ]
    summary = text_of(data["summary"])
    return events if summary.startswith("<mnemark>") else [*events, Event(Kind.SUMMARY, summary)]


class NotPrivate(Excluded):
    def __init__(self, path: str) -> None:
        message = f"{path} is not one of the owner's private conversations, so social mode has left it out."
        MnemarkError.__init__(self, "not-private", message)


def ingest(
    journal: Journal, path: str, *, session: str = "", deadline: float | None = None, skip_existing: bool = False
) -> Ingested:
    """In social mode, a conversation that is not the owner's alone is left out.

    That raises NotPrivate, unless `session` shows that the caller is only catching up with one that it knew.
    """
    is_social = journal.store.config.modes.audience == "social"
    if not skip_existing and audience.is_left_out(journal.store.home, path, is_social):
        if session:
            return Ingested()
        raise NotPrivate(path)
    log_format = _SOCIAL_FORMAT if is_social and not skip_existing else _FORMAT
    return log_format.ingest(journal, path, session=session, deadline=deadline, skip_existing=skip_existing)


def read_unstored(journal: Journal, path: str, session: str = "", deadline: float | None = None) -> list[Event]:
    is_social = journal.store.config.modes.audience == "social"
    if audience.is_left_out(journal.store.home, path, is_social):
        return []
    return (_SOCIAL_FORMAT if is_social else _FORMAT).read_unstored(journal, path, session, deadline)


def transcripts() -> list[str]:
    return session_logs(Path(config_folder(), "sessions"))


_FORMAT, _SOCIAL_FORMAT = JsonLines(HOST, DshReader), JsonLines(HOST, _SocialReader)
facts_of, compaction_point = _FORMAT.facts_of, thresholds.compaction_point
