"""Claude Code's transcripts, current and older."""

import re
import zlib
from pathlib import Path
from typing import Any

from mnemark.core.clock import normalised
from mnemark.hosts.claude_code import HOST, compaction, config_folder
from mnemark.hosts.claude_code.calls import INTERRUPTION, between, is_refusal, result_events
from mnemark.hosts.claude_code.message_queue import MessageQueue
from mnemark.hosts.claude_code.rewinds import Rewinds
from mnemark.journal.authorship import without_program_text
from mnemark.journal.events import TO_THE_END, Event, EventData, Kind
from mnemark.journal.json_lines import JsonLines
from mnemark.journal.reader import Reader, interrupted_event, prompted_event, text_of, user_events, users_command
from mnemark.journal.transcript_file import TranscriptFile

_BULKY_BOOKKEEPING = (b'{"type":"api-request', b'{"type":"file-history-snapshot"', b'{"type":"progress"')
_BOOKKEEPING = ("summary", "last-prompt", "mode", "file-history-snapshot", "progress", "permission-mode")
_USAGE_FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_PLAN, _PLAN_FEEDBACK = "Implement the following plan:", "User feedback on this plan:"
_PLAN_TRAILER, _PLANNED_IN = (
    "If you need specific details from before exiting plan mode",
    "read the full transcript at:",
)
_COMPACT = "<command-name>/compact</command-name>"
# These stand for what the user did or attached in the interface. No program began a turn with them.
_STARTS_NO_TURN = (
    *("<command-name>", "<local-command-", "<user-memory-input>", "Caveat: ", "Unknown s"),
    *("[Image", "<system_instruction>", "<ide_"),
    *("This session is being continued from ", "Continue from where you left off."),
)
_SCHEDULING_TOOLS = ("CronCreate", "ScheduleWakeup")
_SCHEDULES_REMEMBERED = 20


class ClaudeReader(Reader):
    """`state["last"]` says what the last record of the conversation did: prompt, reply, stop, compact or schedule."""

    _tokens = 0  # each block of one reply repeats its usage

    def resume(self, file: TranscriptFile, offset: int, state: dict[str, Any]) -> None:
        super().resume(file, offset, state)
        self._queue, self._rewinds = MessageQueue(self), Rewinds(file.lines_before(offset))

    def skips(self, line: bytes) -> bool:
        return line.startswith(_BULKY_BOOKKEEPING)

    def read(self, record: dict[str, Any]) -> list[Event] | None:
        kind, uuid = record.get("type"), str(record.get("uuid") or "")
        if kind == "queue-operation":
            return self._stamped(record, self._queue.operate(record))
        is_repeat = not self._rewinds.add(uuid)
        if kind not in ("user", "assistant", "attachment", "system"):
            return [] if kind in _BOOKKEEPING or "sessionId" in record else None
        if not self.facts.cwd and record.get("cwd"):
            self.facts.cwd, self.facts.session = str(record["cwd"]), str(record.get("sessionId") or "")
            self.facts.first_record = str(record.get("uuid") or "")
        if record.get("isSidechain"):
            return []
        if (branch := record.get("gitBranch")) and branch != "HEAD":
            self.facts.branch = str(branch)
        if kind == "assistant":
            events = self._assistant(record)
        elif kind == "attachment":
            events = self._attachment(record["attachment"])
        elif kind == "system":
            events = self._system(record)
        else:
            events = self._user(record)
            is_prompt = any(event.kind == Kind.USER for event in events)
            if not is_repeat and (taken_back := self._rewinds.taken_back_by(record, is_prompt=is_prompt)):
                events.append(Event(Kind.REWOUND, "", EventData(record=taken_back)))
        return self._stamped(record, events)

    def unrecorded(self) -> list[Event]:
        return self._stamped({}, self._queue.starting())

    def _stamped(self, record: dict[str, Any], events: list[Event]) -> list[Event]:
        """A key that starts with # is added to the record's id. Events with no key are numbered."""
        self.state["cwd"] = str(record.get("cwd") or self.state.get("cwd") or "")
        uuid, number = str(record.get("uuid") or ""), 0
        for event in events:
            if not event.key:
                event.key, number = f"{uuid}#{number}" if number and uuid else uuid, number + 1
            elif event.key.startswith("#"):
                event.key = uuid and uuid + event.key
            event.at, event.cwd = event.at or normalised(record.get("timestamp")), self.state["cwd"]
        return events

    def _assistant(self, record: dict[str, Any]) -> list[Event]:
        message = record["message"]
        events, content = [], message["content"]
        if record.get("isApiErrorMessage"):
            self.turn_goes_on()
            self.state["last"] = "stop"
            return [interrupted_event(text_of(content) or "API error")]
        if message.get("model") == "<synthetic>":
            return []
        self.state["last"] = "reply"
        self._queue.replied()
        if (text := text_of(content)).strip():
            self.turn_goes_on()
            reason = message.get("stop_reason")
            is_final = reason not in ("tool_use", "max_tokens", "pause_turn")
            events.append(Event(Kind.AGENT, text, EventData(final=True) if is_final else EventData()))
            if not reason:
                events[-1].data.unsure = True
                self.may_have_ended()
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                self.turn_goes_on()
                self.hold(f"call {block.get('id', '')}", record)
                if block.get("name") in _SCHEDULING_TOOLS:
                    known = [*self.state.get("scheduled", ()), _checksum(text_of(block["input"].get("prompt")))]
                    self.state["scheduled"] = list(dict.fromkeys(known))[-_SCHEDULES_REMEMBERED:]
            elif block.get("type") == "thinking" and block.get("thinking"):
                events.append(Event(Kind.THINKING, str(block["thinking"])))
        if usage := message.get("usage"):
            tokens = sum([usage.get(field) or 0 for field in _USAGE_FIELDS])
            if tokens and tokens != self._tokens:
                self._tokens = tokens
                events.append(Event(Kind.USAGE, "", EventData(tokens=int(tokens))))
        return events

    def _user(self, record: dict[str, Any]) -> list[Event]:
        content = record["message"]["content"]
        text, blocks = text_of(content).strip(), content if isinstance(content, list) else []
        if results := [block for block in blocks if block.get("type") == "tool_result"]:
            return self._results(record, results, text)
        if record.get("isCompactSummary"):
            return [Event(Kind.SUMMARY, text)]
        if text.startswith(INTERRUPTION):
            # A refused call is followed by a second record of the same thing.
            is_known = self.state.get("last") == "stop" and text.startswith(f"{INTERRUPTION} for tool use")
            self.turn_goes_on()
            self.state["last"] = "stop"
            return ([] if is_known else [interrupted_event(key="#interrupted")]) + user_events(text)
        self.turn_ended()
        if self._is_a_programs(record, text):
            return self._program_message(record, text)
        if text.startswith("<bash-"):
            return self._users_command(record, text)
        if text.startswith(_COMPACT) or text.partition(" ")[0] == "/compact":
            return self._compact_words(text)
        if record.get("planContent") or text.startswith(_PLAN):
            self.state["last"] = "prompt"
            return _carried_plan(str(record.get("planContent") or ""), text)
        if said := without_program_text(text):
            self.state["last"] = "prompt"
            is_scripted = str(record.get("entrypoint")).startswith("sdk-") and not _is_marked_as_typed(record)
            data = EventData(scripted=True) if is_scripted else EventData()
            return [] if self._queue.begin_turn(said) else [Event(Kind.USER, said, data)]
        if _is_marked_as_typed(record) or any(block.get("type") in ("image", "document") for block in blocks):
            self.state["last"] = "prompt"
            return []
        return self._program_message(record, text)

    def _is_a_programs(self, record: dict[str, Any], text: str) -> bool:
        if record.get("isMeta") or record.get("promptSource") == "system" or not _has_human_origin(record):
            return True
        if _is_marked_as_typed(record):
            return False
        # Older versions record a scheduled prompt just as they do a typed one.
        scheduled = self.state.get("scheduled")
        return self.state.get("last") == "schedule" or bool(scheduled and _checksum(text) in scheduled)

    def _program_message(self, record: dict[str, Any], text: str) -> list[Event]:
        # A skill's body and a command's template follow the call or the message that asked for them.
        is_expansion = record.get("isMeta") and _has_human_origin(record) and self.state.get("last") == "prompt"
        if not text or is_expansion or record.get("sourceToolUseID") or text.startswith(_STARTS_NO_TURN):
            return []
        self._queue.arrived(without_program_text(text))
        self.state["last"] = "prompt"
        return [*_report(text), prompted_event(text)]

    def _results(self, record: dict[str, Any], results: list[dict[str, Any]], beside: str) -> list[Event]:
        events = []
        for result in results:
            call_id = result.get("tool_use_id", "")
            blocks = self.release(f"call {call_id}").get("message", {}).get("content", ())
            call: dict[str, Any] = next((block for block in blocks if block.get("id", "") == call_id), {})
            for event in result_events(call, result, record):
                # Refusing one call cancels those beside it.
                if event.kind != Kind.INTERRUPTED or self.state.get("last") != "stop":
                    events.append(event)
                if event.kind == Kind.INTERRUPTED or is_refusal(result):
                    self.state["last"] = "stop"
        if self.state.get("last") != "stop":
            self.state["last"] = "prompt"
        if beside and not record.get("isMeta"):
            events += user_events(beside, "refusal" if is_refusal(results[0]) else "approval", "#comment")
        return events

    def _users_command(self, record: dict[str, Any], text: str) -> list[Event]:
        if text.startswith("<bash-input>"):
            self.hold("shell", record)
        if "<bash-stdout>" not in text and "<bash-stderr>" not in text:
            return []
        command = between(text_of(self.release("shell").get("message")), "bash-input")
        output = "\n".join(filter(None, (between(text, "bash-stdout"), between(text, "bash-stderr"))))
        return [users_command(command, output)] if command else []

    def _compact_words(self, text: str) -> list[Event]:
        """Some versions record the command both as it was typed and as it was run."""
        events = user_events(text, "compact")
        last, self.state["last"] = self.state.get("last"), f"compact {_checksum(without_program_text(text))}"
        return [] if last == self.state["last"] else events

    def _attachment(self, attachment: dict[str, Any]) -> list[Event]:
        """What arrived in the middle of a turn."""
        if attachment.get("type") != "queued_command":
            return []
        text = text_of(attachment.get("prompt")).strip()
        is_stored = self._queue.arrived(without_program_text(text), is_attachment=True)
        is_typed = attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta")
        if not is_typed or not _has_human_origin(attachment):
            return _report(text)
        return _report(text) or ([] if is_stored else user_events(text, "mid_turn"))

    def _system(self, record: dict[str, Any]) -> list[Event]:
        subtype = record.get("subtype")
        if subtype == "compact_boundary":
            metadata = record.get("compactMetadata") or {}
            return [
                *self.unrecorded(),
                Event(
                    Kind.COMPACTION,
                    "",
                    EventData(trigger=metadata.get("trigger", ""), tokens=metadata.get("preTokens", 0)),
                ),
                Event(Kind.USAGE, "", EventData(tokens=int(metadata.get("postTokens") or 0))),
            ]
        if subtype == "local_command" and text_of(record.get("content")).startswith(_COMPACT):
            return self._compact_words(text_of(record["content"]))
        if subtype == "scheduled_task_fire":
            self.state["last"] = "schedule"
        elif subtype in ("stop_hook_summary", "turn_duration"):
            self.turn_ended()
        return []


def _has_human_origin(record: dict[str, Any]) -> bool:
    return (record.get("origin") or {}).get("kind", "human") in ("human", "cli")


def _is_marked_as_typed(record: dict[str, Any]) -> bool:
    return record.get("promptSource") == "typed" or (record.get("origin") or {}).get("kind") == "human"


def _checksum(text: str) -> int:
    return zlib.crc32(text.strip().encode(errors="replace"))


def _report(text: str) -> list[Event]:
    """What a background subagent found. The host's summary seldom keeps it."""
    result = between(text, "result") if text.startswith("<task-notification>") else ""
    return [Event(Kind.DOCUMENT, result, EventData(title=between(text, "summary")))] if result else []


def _carried_plan(plan: str, prompt: str) -> list[Event]:
    """Approving a plan and clearing the context starts a session whose first prompt the host wrote."""
    plan = plan or prompt.removeprefix(_PLAN).partition(_PLAN_FEEDBACK)[0].partition(_PLAN_TRAILER)[0].strip()
    rest = prompt.rpartition(plan.strip())[2] if plan.strip() else prompt
    events = [Event(Kind.APPROVED_PLAN, plan)]
    if source := re.search(r"([\w-]{1,100})\.jsonl", rest.partition(_PLANNED_IN)[2][:4000]):
        events.insert(0, Event(Kind.ADOPTED, "", EventData(session=source[1], position=TO_THE_END)))
    return events + user_events(rest.partition(_PLAN_FEEDBACK)[2], "approval")


def transcripts() -> list[str]:
    return [str(path) for path in Path(config_folder()).glob("projects/*/[!.]*.jsonl")]


_FORMAT = JsonLines(HOST, ClaudeReader)
facts_of, ingest, read_unstored = _FORMAT.facts_of, _FORMAT.ingest, _FORMAT.read_unstored
compaction_point = compaction.compaction_point
