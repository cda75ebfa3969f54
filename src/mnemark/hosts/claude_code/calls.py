"""One of Claude Code's tool calls and its result, as events."""

import os
import re
from typing import Any

from mnemark.core.paths import is_within
from mnemark.hosts.claude_code import config_folder
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.reader import (
    answer_events,
    background_command,
    call_name,
    command_event,
    interrupted_event,
    is_own_tool,
    refusal_event,
    step_status,
    steps_of,
    text_of,
    tool_event,
    unfinished_command,
)

INTERRUPTION = "[Request interrupted by user"
_SHELLS = ("Bash", "PowerShell")
_EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_REFUSALS = ("The user doesn't want to proceed", "The user doesn't want to take this action")
_REASON = "the user said:"
_ANSWERS_END = ". You can now continue"
_TIMED_OUT = "Command timed out after"
# Before 2.1, a command that failed had no line for its exit code, so only the wording shows one that never ran.
_VERSIONS_WITHOUT_EXIT_CODES = ("0.", "1.", "2.0.")
_NEVER_RAN = ("<tool_use_error>", "Permission to use ", "Claude requested permissions", "PreToolUse:", "Hook ")


def result_events(call: dict[str, Any], result: dict[str, Any], record: dict[str, Any]) -> list[Event]:
    """`call` is empty if it was not seen. `record` is the one that holds the `result`."""
    name, arguments = str(call.get("name", "")), call["input"] if isinstance(call.get("input"), dict) else {}
    output, ok = _without_reminders(text_of(result.get("content"))), not result.get("is_error")
    detail = record["toolUseResult"] if isinstance(record.get("toolUseResult"), dict) else {}
    if is_refusal(result):
        return [_refusal(name, arguments, output.partition(_REASON)[2].strip())]
    if not call or is_own_tool(name):
        events = []
    elif name in _SHELLS:
        events = [_command(arguments, output, ok, detail, str(record.get("version", "")))]
    else:
        answers = _answers(arguments, output, detail) if ok and name == "AskUserQuestion" else []
        listed = _listed_steps(output) if ok and name == "TaskList" else []
        events = answers or [_call_event(name, arguments, output, ok, detail), *listed]
    is_interrupted = not ok and any(line.startswith(INTERRUPTION) for line in output.split("\n", 2)[:2])
    return [*events, interrupted_event(key="#interrupted")] if is_interrupted else events


def is_refusal(result: dict[str, Any]) -> bool:
    return bool(result.get("is_error")) and text_of(result.get("content")).startswith(_REFUSALS)


def between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _refusal(name: str, arguments: dict[str, Any], reason: str) -> Event:
    if name == "AskUserQuestion" and reason.startswith("The user "):
        reason = ""  # the tool's own wording of a button, such as the one to discuss the question
    subject = arguments.get("command") or arguments.get("file_path") or arguments.get("notebook_path")
    return refusal_event("plan" if name == "ExitPlanMode" else call_name(name, subject), reason)


def _command(arguments: dict[str, Any], output: str, ok: bool, detail: dict[str, Any], version: str) -> Event:
    command = arguments.get("command", "")
    if ok and (detail.get("backgroundTaskId") or arguments.get("run_in_background")):
        return background_command(command, output)
    if detail.get("interrupted"):
        return unfinished_command(command, output)
    if ok:
        return command_event(command, output, 0)
    first, _, rest = output.partition("\n")
    if exited := re.fullmatch(r"Exit code +(-?[1-9][0-9]{0,9})\s*", first):
        code, printed = int(exited[1]), rest
    elif version.startswith(_VERSIONS_WITHOUT_EXIT_CODES) and not output.startswith(_NEVER_RAN):
        code, printed = 1, output
    else:
        return unfinished_command(command, output)
    was_stopped = printed.lstrip().startswith((INTERRUPTION, _TIMED_OUT))
    return unfinished_command(command, output) if was_stopped else command_event(command, printed, code)


def _answers(arguments: dict[str, Any], output: str, detail: dict[str, Any]) -> list[Event]:
    questions = arguments.get("questions") or ()
    answers = detail.get("answers") or _answers_in_text([question["question"] for question in questions], output)
    events, remarks = [], detail.get("annotations") or {}
    for question in questions:
        asked = question["question"]
        given = answers.get(asked)
        replies = [text_of(each) for each in (given if isinstance(given, list) else [given])]
        events += answer_events(question, [*replies, (remarks.get(asked) or {}).get("notes", "")])
    return events


def _answers_in_text(questions: list[str], output: str) -> dict[str, str]:
    """Where the record has no details, the result still lists the answers as "question"="answer"."""
    answers, rest = {}, output.partition(_ANSWERS_END)[0]
    for asked in reversed(questions):
        before, found, answer = rest.rpartition(f'"{asked}"="')
        if found:
            answers[asked], rest = answer.rpartition('"')[0], before
    return answers


def _call_event(name: str, arguments: dict[str, Any], output: str, ok: bool, detail: dict[str, Any]) -> Event:
    path = str(arguments.get("file_path") or arguments.get("notebook_path") or "")
    if name in _EDIT_TOOLS and path and not _is_the_hosts(path):
        return Event(Kind.EDIT, "" if ok else output, EventData(path=path, ok=ok))
    if ok and name == "TodoWrite":
        return Event(Kind.TODOS, "", EventData(steps=steps_of(arguments.get("todos"), "content")))
    if ok and name in ("TaskCreate", "TaskUpdate"):
        created = (detail.get("task") or {}).get("id") or output.partition("#")[2].partition(" ")[0]
        status = step_status(arguments["status"]) if "status" in arguments else ""
        data = EventData(id=str(arguments.get("taskId") or created), status=status)
        return Event(Kind.TODO, str(arguments.get("subject", "")), data)
    if ok and name == "ExitPlanMode":
        return Event(Kind.APPROVED_PLAN, str(detail.get("plan") or arguments.get("plan") or output))
    return tool_event(name, arguments, output, ok, path or arguments.get("path"))


def _listed_steps(output: str) -> list[Event]:
    """Subagents and teammates update the same list, and only a listing shows that."""
    rows = re.findall(r"(?m)^#(\d{1,6}) \[(\w{1,20})\] ", output)
    return [Event(Kind.TODO, "", EventData(id=number, status=step_status(status))) for number, status in rows]


def _is_the_hosts(path: str) -> bool:
    """The agent writes its plans and the host's own memory with the tools that it edits the project with."""
    folders = (os.path.join(config_folder(), name) for name in ("plans", "projects"))
    return any(is_within(path, folder) for folder in folders)


def _without_reminders(output: str) -> str:
    # After the last block, the tag's name is only a word that someone wrote.
    blocks, end, tail = output.rpartition("</system-reminder>")
    first, *rest = (blocks + end).split("<system-reminder>")
    return first + "".join(piece.partition(end)[2] for piece in rest) + tail
