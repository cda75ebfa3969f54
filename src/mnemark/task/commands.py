"""The commands that mattered: what failed, what then worked, tests, commits and other things done."""

from __future__ import annotations

import re

from mnemark.task import shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.journal.events import Event
    from mnemark.task.model import Run, Task

_KEPT = 6
_COMMAND_CHARACTERS = 600
_RESULT_CHARACTERS = 320
_SAME_ATTEMPT = 0.5
_TESTS_FAILED = r"(?m)(?<![\w.])[1-9]\d{0,5} (?:failed|failing|failures?)\b|^(?:--- )?FAIL(?:ED)?\b"
_ERROR_WORDS = (
    *("error", "exception", "fail", "fatal", "panic", "denied", "refused", "not found", "no such", "cannot"),
    *("unable", "invalid", "undefined", "expected", "timed out", "timeout", "missing", "错误", "失败"),
)


def on_command(task: Task, event: Event) -> None:
    command, ok = event.data["command"].strip(), event.data["ok"]
    programs = shell.programs(command)
    if not programs:
        return
    if shell.only_looks(programs) and (not event.text.strip() or len(event.text) > _RESULT_CHARACTERS // 2):
        return
    if ok and shell.is_test(programs) and not shell.is_test(programs[-1:]):
        ok = not re.search(_TESTS_FAILED, event.text[-1000:])  # `pytest | tail` exits as `tail` does
    run: Run = {
        "command": command if len(command) <= _COMMAND_CHARACTERS else command[:_COMMAND_CHARACTERS] + "…",
        "ok": ok,
        "result": _last_lines(event.text) if ok else _error_lines(event.text) or f"exit {event.data['exit']}",
        "at": event.at,
        "request": task.request_number,
    }
    if event.data.get("background"):
        task.background = _with(task.background, {**run, "result": " ".join(event.text.split())[:_RESULT_CHARACTERS]})
        return
    task.background = [other for other in task.background if other["command"] != run["command"]]
    task.commands = _with(task.commands, run)
    if shell.only_looks(programs):
        return
    if shell.is_test(programs):
        task.last_test = run
    if not ok:
        task.failures = _with(task.failures, run)
        return
    _resolve(task, run)
    if shell.is_commit(programs):
        summary = next((line for line in event.text.splitlines() if line.startswith("[")), "")
        commit: Run = {**run, "result": summary[:_RESULT_CHARACTERS]}
        task.commits = [*task.commits, commit][-_KEPT:]
    elif shell.is_action(programs):
        task.actions = _with(task.actions, run)


def _resolve(task: Task, success: Run) -> None:
    solved = [failure for failure in task.failures if _answers(success, failure)]
    if not solved:
        return
    task.failures = [failure for failure in task.failures if failure not in solved]
    failure = next((run for run in reversed(solved) if run["command"] != success["command"]), solved[-1])
    known = any(fix["worked"] == success["command"] for fix in task.fixes)
    if failure["command"] != success["command"] or not known:
        others = [fix for fix in task.fixes if fix["worked"] != success["command"]]
        others.append(
            {
                "worked": success["command"],
                "failed": failure["command"],
                "error": failure["result"],
                "result": success["result"],
            }
        )
        if len(others) > _KEPT:  # a command that merely passed later is the first to go
            others.remove(next((fix for fix in others if fix["worked"] == fix["failed"]), others[0]))
        task.fixes = others


def _answers(success: Run, failure: Run) -> bool:
    """Whether a command that worked was another go at one that failed."""
    if success["command"] == failure["command"]:
        return True
    tried, worked = _main_program(failure["command"]), _main_program(success["command"])
    if shell.is_test([tried]) and shell.is_test([worked]):
        # Some tests passing says nothing of others that failed; but it does show how to start them.
        targets = {word for word in worked[1:] if "/" in word or "." in word or "::" in word}
        had_run = re.search(r"\d+ (?:failed|passed|fail)", failure["result"])
        return not had_run or all(any(word.startswith(target) for word in tried) for target in targets)
    if shell.is_action([worked]) and not shell.is_action([tried]) and worked[0] != tried[0]:
        return False  # installing what was missing is a step on the way
    before, after = _parts(tried), _parts(_all_words(success["command"]))
    is_same_program = tried[:1] == worked[:1] and (
        tried[1:2] == worked[1:2] or not tried[1:2] or not tried[1].isalpha()
    )
    return is_same_program or len(before & after) >= max(2, _SAME_ATTEMPT * len(before)) or before <= after


def _main_program(command: str) -> list[str]:
    run = shell.programs(command) or [[""]]
    return next((words for words in reversed(run) if not shell.only_looks([words])), run[0])


def _all_words(command: str) -> list[str]:
    return [word for words in shell.programs(command) for word in words]


def _parts(words: list[str]) -> set[str]:
    return set(re.findall(r"[^\W_]+", " ".join(words)))


def _with(runs: list[Run], run: Run) -> list[Run]:
    return [*(other for other in runs if other["command"] != run["command"]), run][-_KEPT:]


def _lines(output: str) -> list[str]:
    if "\x1b" in output:
        output = re.sub(r"\x1b\[[0-9;]{0,20}[A-Za-z]", "", output)
    return [text for line in output.splitlines() if (text := line.strip(" \t=")).strip("-_^~|")]


def _last_lines(output: str) -> str:
    lines = _lines(output[-1000:])
    whole = " | ".join(lines)
    return whole if len(whole) <= _RESULT_CHARACTERS // 2 else lines[-1][: _RESULT_CHARACTERS // 2]


def _error_lines(output: str) -> str:
    lines = _lines(output)
    if len(whole := " | ".join(lines)) <= _RESULT_CHARACTERS:
        return whole
    telling = [line for line in lines if any(word in line.lower() for word in _ERROR_WORDS)]
    # A line that names the error says more than one that counts failures.
    named = [line for line in telling if re.search(r"(?i)(?:error|exception|panic\w{0,4}|fatal)[^ :]{0,12}:", line)]
    chosen = (
        list(dict.fromkeys([*named[:1], *named[-1:], *telling[-1:], *([] if named else telling[:1])])) or lines[-2:]
    )
    share = max(_RESULT_CHARACTERS // len(chosen), 160)
    return " | ".join(line[:share] for line in sorted(chosen, key=lines.index))
