"""What a session did between a command's failure and its passing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from mnemark.journal.events import Event, Kind
from mnemark.task import check_output, checks
from mnemark.task.checks import Outcome
from mnemark.task.command_log import only_looks
from mnemark.task.failures import Failure, failure_of
from mnemark.task.retries import Attempt, is_bypass
from mnemark.text import shell
from mnemark.text.clipping import clip
from mnemark.text.shell import Command

KINDS = (Kind.COMMAND, Kind.EDIT, Kind.USER)
WINDOW = 15  # events of those kinds; after more, the record no longer shows what helped
_MOST_STEPS = 4
_COMMAND_BYTES = 300
_SUBCOMMAND = re.compile(r"[a-z][a-z:-]*")


@dataclass
class Step:
    kind: Kind = Kind.COMMAND
    text: str = ""  # the command, the path or the message


@dataclass
class Fix:
    error: str = ""
    program: str = ""
    failed: str = ""
    between: list[Step] = field(default_factory=list)
    passed: str = ""
    outcome: Outcome = Outcome.PASSED  # UNKNOWN if the error was gone but the status hidden; FAILED if no pass followed
    is_reworded: bool = False  # the error names a part of the command, so it says nothing about other programs
    at: str = ""
    seq: int = 0


def failure_in(event: Event) -> Failure | None:
    if event.kind != Kind.COMMAND or event.data.background:
        return None
    return failure_of(event.data.command, event.text, bool(event.data.exit))


def fix_of(failed: Event, failure: Failure, following: Sequence[Event]) -> Fix | None:
    """None unless the same thing passed soon after, something was different, and no safeguard was switched off."""
    steps: list[Step] = []
    before = Attempt.of(failure.command, [failure.command])
    for event in following:
        if event.kind != Kind.COMMAND:
            step = Step(event.kind, clip(event.data.path or event.text, _COMMAND_BYTES))
            steps += [step] if event.data.ok and step not in steps else []
            continue
        line = event.data.command.strip()
        commands = shell.parse(line)
        if is_bypass(commands):
            return None
        retry = next((command for command in commands if _is_retry(failure, command)), None)
        if retry and (outcome := _outcome(retry, commands, event)) is not Outcome.FAILED:
            is_same = Attempt.of(retry, [retry]) == before
            if failure.wrong_word and not is_same:
                steps = [step for step in steps if step.kind == Kind.COMMAND and failure.wrong_word in step.text]
            elif is_same and not _has_cause(failed, commands[: commands.index(retry)], steps):
                return None
            if len(steps) > _MOST_STEPS:
                return None
            shown = _shown(failed.data.command.strip(), failure.command), line if is_same else _shown(line, retry)
            was, now = (clip(text, _COMMAND_BYTES, keep_end=True) for text in shown)
            program, is_reworded = failure.command.program, bool(failure.wrong_word)
            return Fix(failure.error, program, was, steps, now, outcome, is_reworded, failed.at, failed.seq)
        if not event.data.exit and not retry and any(map(_may_cure, commands)):
            steps.append(Step(Kind.COMMAND, clip(line, _COMMAND_BYTES, keep_end=True)))
    return _vain_search(failed, failure, following)


def _vain_search(failed: Event, failure: Failure, following: Sequence[Event]) -> Fix | None:
    """A program that was looked for in other folders, to no known end. The next session would look there again."""
    program = failure.command.program
    lines = [
        event.data.command.strip()
        for event in following
        if failure.wrong_word == program and f"/{program} " in event.data.command
    ]
    if not lines:
        return None
    steps = [Step(Kind.COMMAND, clip(line, _COMMAND_BYTES)) for line in lines[:_MOST_STEPS]]
    was = clip(_shown(failed.data.command.strip(), failure.command), _COMMAND_BYTES)
    return Fix(failure.error, program, was, steps, "", Outcome.FAILED, True, failed.at, failed.seq)


def _is_retry(failure: Failure, command: Command) -> bool:
    """Whether a command sets out to do what the failed one did."""
    failed, wrong = failure.command, failure.wrong_word
    if wrong in (failed.program, *failed.wrappers):  # it was not installed
        is_renamed = bool(failed.arguments) and command.arguments[-len(failed.arguments) :] == failed.arguments
        return command.program == failed.program or (is_renamed and not only_looks(command))
    if not {"--help", "-h", "--version"}.isdisjoint(command.arguments):
        return False
    if not wrong:
        programs = {word.rpartition("/")[2] for word in command.words}  # a script may now be given to a runner
        return (
            failed.program in programs and set(failed.arguments) <= set(command.arguments) and not only_looks(command)
        )
    if failed.program not in (command.program, *command.wrappers):
        return False
    action, others = _action(failed), {word for word in failed.arguments if wrong not in word}
    operands = [word for word in others if word not in action and not word.startswith("-")]
    is_other_script = wrong in failed.arguments and wrong[:1].isalpha() and wrong[:4] not in command.text
    if is_other_script and not (operands and (kind := checks.kind_of(failed)) and kind is checks.kind_of(command)):
        return False  # it may have another purpose
    if operands and all(len(word) > 2 and word in command.text for word in operands):
        return only_looks(command) == only_looks(failed)
    kept = [word for word in action if word != wrong]
    is_alike = len(others & set(command.arguments)) * 2 >= len(others)
    if kept:
        return is_alike and _action(command)[: len(kept)] == kept
    return others <= set(command.arguments) and (bool(others) or wrong[:4] in command.text)


def _action(command: Command) -> list[str]:
    """Such as `pr view`."""
    words = command.arguments[:2]
    return words[: next((n for n, word in enumerate(words) if not _SUBCOMMAND.fullmatch(word)), 2)]


def _outcome(command: Command, commands: list[Command], event: Event) -> Outcome:
    """UNKNOWN if the line hides the command's status, but shows its output and no sign of trouble."""
    if event.data.exit != 0 or event.data.background or failure_in(event):
        return Outcome.FAILED
    kind = checks.kind_of(command)
    if kind and (outcome := checks.verdict(kind, commands, 0, event.text).outcome) is not Outcome.UNKNOWN:
        return outcome
    if command.is_proved_by_zero:
        return Outcome.PASSED
    lines = check_output.lines_of(event.text)
    is_hidden = command.is_background or "/dev/null" in event.data.command
    return Outcome.FAILED if is_hidden or any(map(check_output.mentions_trouble, lines)) else Outcome.UNKNOWN


def _has_cause(failed: Event, earlier_in_line: list[Command], steps: list[Step]) -> bool:
    """Whether anything ran that the failed line had not. A mere retry, or an edit to the code, teaches nothing."""
    added = (command for command in earlier_in_line if command.text not in failed.data.command)
    is_prepared = any(_may_cure(command) or command.program in ("cd", "export", "source", ".") for command in added)
    return is_prepared or any(step.kind == Kind.COMMAND for step in steps)


def _may_cure(command: Command) -> bool:
    return not only_looks(command) and checks.kind_of(command) is not checks.Kind.TEST


def _shown(line: str, command: Command) -> str:
    """Of a long line, only the command that matters."""
    return line if len(line) <= _COMMAND_BYTES // 2 or command.text == line else f"… {command.text} …"
