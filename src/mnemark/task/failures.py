"""Which error a command met, in a form that is the same when it is met again."""

import re
from dataclasses import dataclass

from mnemark.task import check_output, checks
from mnemark.task.command_log import is_refusal, only_looks
from mnemark.text import shell
from mnemark.text.errors import may_hold_error
from mnemark.text.shell import Command

_SHORT_OUTPUT = 25  # lines; in a longer output that exits 0, an error is more likely quoted than met
_FEWEST_WORDS = 4
_MOST_PASTED_LINES = 40

_WORD = re.compile(r"[\w@./+-]+")
_SHELL_PREFIX = re.compile(r"^(?:(?:\(eval\)|[\w/]{0,20}sh): ?(?:line )?(?:\d+: )?|E )")  # or pytest's
# Hashes, times, and which file imported a missing module.
_VARYING = re.compile(
    r"\b(?:[0-9a-f]{7,64}|\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\d{1,9}(?:\.\d{1,9})? ?m?s)\b|(?<=') (?:imported )?from '?/\S+"
)
_NO_PROGRAM = re.compile(r"command not found: ([\w.+-]+)|(?<![\w.+-])([\w.+-]+): (?:command )?not found$")
# The command was written wrongly, and the error names the part.
_MISUSE = re.compile(
    r"(?i)\b(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|no such|bad) (?:\w+ )?"
    r"(?:flags?|options?|arguments?|switch|(?:sub)?command|field|choice)\b|flag provided but not defined"
    r"|missing script|no_script|script not found|command \S+ not found|no matches found|no rule to make target"
    r"|is not a \w+ command"
)
_NAMED = re.compile(r"""["'`‘]([^\s"'`’]{1,80})["'`’]|(?<!\S)(--?\w[\w-]*)|: ([^\s"'`‘]+)$|-- (\w)$""")
# The machine lacks something. Unlike a red test, this is worth telling whichever command met it.
_SETUP = re.compile(
    r"(?i)no module named|cannot find (?:module|package) '[^./]|ECONNREFUSED|connection refused|EADDRINUSE"
    r"|address already in use|cannot connect to|executable doesn't exist|shared (?:libraries|object)|ERR_PNPM_(?!REC)"
    r"|NODE_MODULE_VERSION|externally-managed|environment variable|could not be found|is not installed"
)
# Whatever got past one of these went round it.
_SAFEGUARD = re.compile(
    r"(?i)hook|husky|pre-(?:commit|push)|protected|policy|permission denied|not permitted|forbidden|certificate"
    r"|would be overwritten|not fully merged|are ignored by|\.lock'|dubious ownership|host key|sandbox"
)
# Many unrelated faults end in these words.
_VAGUE = re.compile(
    r"(?i)assert|exit(?:ed with)? (?:code|status)|command failed|failed to push some|^CONFLICT"
    r"|(?:Syntax|Type|Key|Index|Value|Attribute|Name|Reference|JSONDecode)Error|syntax error|parse error"
)


@dataclass
class Failure:
    error: str  # the line, as printed
    command: Command  # the one in the line that met it
    wrong_word: str = ""  # the part of the command that the error names

    @property
    def key(self) -> str:
        return error_key(self.error)


def error_key(line: str) -> str:
    """An error's words, without what differs from one shell or one run to the next."""
    if missing := _NO_PROGRAM.search(line):
        return f"command not found {missing[1] or missing[2]}"
    words = (word.rstrip(".") for word in _WORD.findall(_VARYING.sub("", _SHELL_PREFIX.sub("", line))))
    return " ".join(filter(None, words))


def pasted_keys(message: str) -> list[str]:
    """A key for each line that may hold an error, among other words."""
    lines = filter(may_hold_error, check_output.lines_of(message))
    return list(dict.fromkeys(map(error_key, lines)))[:_MOST_PASTED_LINES]


def failure_of(line: str, output: str, has_failed: bool) -> Failure | None:
    """None unless the error is particular enough to be known again. A pipe often hides that a command failed."""
    if (not has_failed and output.count("\n") > _SHORT_OUTPUT) or is_refusal(output):
        return None
    lines = check_output.lines_of(output)
    plain = [text for text in lines if _NO_PROGRAM.search(text) or _MISUSE.search(text) or _SETUP.search(text)]
    if not plain and not has_failed:
        return None
    commands = shell.parse(line)
    for error in plain[:3]:
        if misuse := _misuse(error, commands):
            return misuse
    suspects = checks.suspects(commands) if has_failed else [each for each in commands if each.is_status_hidden]
    acting = [command for command in suspects if not command.position and not only_looks(command)]
    if len(acting) != 1:
        return None
    error = next((text for text in plain if _SETUP.search(text) or _NO_PROGRAM.search(text)), "")
    if not error and has_failed and not checks.kind_of(acting[0]) and not _is_red_check(lines):
        error = "" if _SAFEGUARD.search(output) else check_output.error_line(lines)
        if len(suspects) > 1 or _VAGUE.search(error):
            return None
    return Failure(error, acting[0]) if len(error_key(error).split()) >= _FEWEST_WORDS else None


def _misuse(error: str, commands: list[Command]) -> Failure | None:
    if missing := _NO_PROGRAM.search(error):
        name = missing[1] or missing[2]
        users = [command for command in commands if name in (command.program, *command.wrappers)]
        return Failure(error, users[0], name) if users else None
    if not (misuse := _MISUSE.search(error)):
        return None
    for named in _NAMED.finditer(error, misuse.start()):
        word = f"-{named[4]}" if named[4] else named[named.lastindex or 0]
        if users := [command for command in commands if _has_word(command, word) and command.program != "echo"]:
            return Failure(error, users[0], word)
    # Some programs name themselves, then the option or only its start.
    speaker, _, rest = _SHELL_PREFIX.sub("", error).partition(": ")
    if (start := rest.partition(":")[0].strip()).startswith("-"):
        for command in commands:
            if command.program == speaker and (words := [word for word in command.arguments if word.startswith(start)]):
                return Failure(error, command, words[0])
    return None


def _has_word(command: Command, word: str) -> bool:
    return any(word == argument or word in re.split("[,=]", argument) for argument in command.arguments)


def _is_red_check(lines: list[str]) -> bool:
    patterns = (check_output.FAILED_COUNT, check_output.FAILED_TESTS, check_output.FAILED_CHECK)
    return bool(check_output.matching(lines, *patterns) or check_output.failing_tests(lines))
