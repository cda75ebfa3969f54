"""The part of a task that is about commands: checks, failures, remedies and what was done with git."""

from dataclasses import dataclass, field

from mnemark.core.patterns import lazy_pattern
from mnemark.journal.events import Event
from mnemark.task import check_output, checks
from mnemark.task.checks import Kind, Outcome, Verdict
from mnemark.task.git_record import GitRecord, may_hold_git_action
from mnemark.task.retries import Attempt, is_bypass, remedy
from mnemark.text import shell
from mnemark.text.shell import Command

_KEPT = 3
_COMMAND_CHARACTERS = 600
_RESULT_CHARACTERS = 200
_ERROR_CHARACTERS = 1500
_SHORT_LINE = 160
_FAILURE_LASTS = 3  # commands that change something; the agent has then most likely found another way
_USER_COMMAND_LASTS = 3  # messages

_LOOKS = frozenset(
    """cd pushd popd ls cat head tail grep rg egrep find fd which type test [ [[ diff cmp wc sort uniq echo printf pwd
    tree file stat less awk sed cut tr nl jq yq sleep true false set export source . command pgrep ps lsof ss netstat
    du df date env printenv readlink realpath basename dirname tee curl wget nc ping dig""".split()
)
_LOOKING_ACTIONS = frozenset(
    """status diff log show blame grep ls-files ls-tree ls-remote rev-parse rev-list merge-base check-ignore cat-file
    describe reflog config remote view list ls ps logs info get inspect search api checks watch audit outdated why
    port top images history stats --version --help help""".split()
)
_INTERPRETERS = lazy_pattern(r"python[\d.]*|node|bun|deno|tsx|ruby|perl|php|sqlite3|psql|mysql")
_UNDOING = frozenset("uninstall remove rm down downgrade rollback revert destroy delete drop stop unset unlink".split())
_SHELL_ERROR = lazy_pattern(r"\b(?:cd|pwd|getcwd):|no matches found")
# What hosts answer in place of running a command.
_REFUSAL = lazy_pattern(
    r"(?i)<tool_use_error>|the user doesn't want|hook \S+ denied|pretooluse:|permission (?:to use|for this)"
    r"|(?:this )?command (?:requires approval|contains|rejected|substitution)|(?:exec command )?rejected by"
    r"|claude requested permissions|(?:error: )?the user (?:rejected|has specified)"
    r"|tool execution .{0,40}denied|\[operation cancelled|aborted by user|blocked"
)


@dataclass
class Check:
    command: str = ""
    outcome: Outcome = Outcome.UNKNOWN
    failing: list[str] = field(default_factory=list)  # the first few
    summary: str = ""  # a line of its output
    at: str = ""
    error: str = ""  # of a check that failed: the rest of a short output, or the line that names an error
    edits_since: int = 0
    is_outdated: bool = False  # a command has changed files since, as a merge or `git stash pop` does
    excerpt: str = ""  # the part of a long line that is the check


@dataclass
class Failure:
    command: str = ""
    error: str = ""
    at: str = ""
    programs: list[str] = field(default_factory=list)
    commands_since: int = 0


@dataclass
class Needed:
    command: str = ""
    change: list[str] = field(default_factory=list)  # what it has that the command that failed had not
    error: str = ""  # of the command that failed
    failed: Attempt = field(default_factory=Attempt)
    worked: Attempt = field(default_factory=Attempt)


@dataclass
class Setback:
    """A command that failed, with nothing changed since."""

    attempt: Attempt = field(default_factory=Attempt)
    output: str = ""


@dataclass
class UserCommand:
    command: str = ""
    status: int | None = None
    result: str = ""
    at: str = ""
    messages_since: int = 0


@dataclass
class CommandLog:
    last_test: Check | None = None
    last_other_check: Check | None = None
    is_test_latest: bool = False
    needed: list[Needed] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    user_commands: list[UserCommand] = field(default_factory=list)
    git: GitRecord = field(default_factory=GitRecord)
    setback: Setback | None = None

    def add(self, event: Event) -> None:
        line, output = str(event.data.command).strip(), event.text
        is_background, is_users = event.data.background, event.data.user_ran
        status = None if is_background else event.data.exit
        if status and is_refusal(output):
            return
        if is_users:
            ran = UserCommand(_cut(line, _COMMAND_CHARACTERS), status, _result(output), event.at)
            others = [other for other in self.user_commands if other.command != ran.command]
            self.user_commands = [*others, ran][-_KEPT:]
        is_git = may_hold_git_action(line)
        if not (status or is_git or self._may_bear_on_earlier(line) or checks.may_hold_check(line)):
            return
        commands = shell.parse(line)
        acting = [command for command in commands if not only_looks(command)]
        if not acting:
            return
        if is_git and not is_background:
            self.git.add(commands, status, output, event.at)
        if any(map(checks.changes_files, commands)):
            for check in filter(None, (self.last_test, self.last_other_check)):
                check.is_outdated = True
        outcomes = self._add_checks(line, commands, status, "" if is_background else output, event.at)
        self._age_failures(acting)
        if status and not outcomes and not is_users and not checks.was_stopped(status, output.splitlines()):
            self._add_failure(line, commands, output, event.at)
        self._follow_retry(line, commands, acting, _outcome(acting[-1], commands, status, outcomes), output)

    def note_edit(self, path: str) -> None:
        """An edit may be the cure for whatever failed."""
        for check in filter(None, (self.last_test, self.last_other_check)):
            check.edits_since += 1
        self.failures, self.setback = [], None

    def note_message(self) -> None:
        """So may something that the user did out of sight."""
        self.failures, self.setback = [], None
        for ran in self.user_commands:
            ran.messages_since += 1
        self.user_commands = [ran for ran in self.user_commands if ran.messages_since <= _USER_COMMAND_LASTS]

    def _may_bear_on_earlier(self, line: str) -> bool:
        if self.setback or self.failures or any(needed.worked.action[0] in line for needed in self.needed):
            return True
        return bool(self.last_test or self.last_other_check) and checks.may_change_files(line)

    def _add_checks(
        self, line: str, commands: list[Command], status: int | None, output: str, at: str
    ) -> list[Outcome]:
        outcomes = []
        for kind in dict.fromkeys(filter(None, map(checks.kind_of, commands))):
            found: Verdict = checks.verdict(kind, commands, status, output)
            summary = _cut(found.summary, _RESULT_CHARACTERS)
            check = Check(_cut(line, _COMMAND_CHARACTERS), found.outcome, found.failing, summary, at)
            check.error = _error(output, found) if found.outcome is Outcome.FAILED else ""
            own = [command for command in commands if checks.kind_of(command) is kind]
            check.excerpt = _cut(_excerpt(line, own[0], [own[-1], *own[-1].piped_to][-1]), _COMMAND_CHARACTERS)
            check.is_outdated = any(map(checks.changes_files, commands[commands.index(own[-1]) :]))
            self.is_test_latest = kind is Kind.TEST
            if self.is_test_latest:
                self.last_test = check
            else:
                self.last_other_check = check
            outcomes.append(found.outcome)
        return outcomes

    def _age_failures(self, acting: list[Command]) -> None:
        programs = {command.program for command in acting}
        for failure in self.failures:
            failure.commands_since += 1
        self.failures = [
            failure
            for failure in self.failures
            if failure.commands_since < _FAILURE_LASTS and programs.isdisjoint(failure.programs)
        ]

    def _add_failure(self, line: str, commands: list[Command], output: str, at: str) -> None:
        suspects = checks.suspects(commands)
        error = check_output.error_line(check_output.lines_of(output))
        # Shown cut, a line of several commands would seem to blame its first. The shell's own errors blame none.
        if (len(suspects) > 1 and ("\n" in line or len(line) > _SHORT_LINE)) or _SHELL_ERROR.search(error):
            return
        if error and suspects and not any(only_looks(command) or _is_experiment(command) for command in suspects):
            programs = sorted({command.program[:80] for command in suspects})[:_KEPT]
            self.failures.append(
                Failure(_cut(line, _COMMAND_CHARACTERS), _cut(error, _RESULT_CHARACTERS), at, programs)
            )

    def _follow_retry(
        self, line: str, commands: list[Command], acting: list[Command], outcome: Outcome, output: str
    ) -> None:
        """Only the very next command that acts can prove a remedy: any other may itself have been the cure."""
        setback, self.setback = self.setback, None
        attempt = Attempt.of(acting[-1], commands)
        self.needed = [needed for needed in self.needed if not _disproves(needed, acting, attempt, outcome, output)]
        if len(acting) > 1 or len(line) > _COMMAND_CHARACTERS:
            return
        if outcome is Outcome.FAILED:
            self.setback = Setback(attempt, output[-_ERROR_CHARACTERS:])
        elif outcome is Outcome.PASSED and setback and not is_bypass(commands):
            error = _cut(check_output.error_line(check_output.lines_of(setback.output)), _RESULT_CHARACTERS)
            if error and (change := remedy(setback.attempt, attempt, setback.output)):
                others = [needed for needed in self.needed if needed.change != change]
                self.needed = [*others, Needed(line, change, error, setback.attempt, attempt)][-_KEPT:]


def _outcome(command: Command, commands: list[Command], status: int | None, checked: list[Outcome]) -> Outcome:
    """How the last command that acts went."""
    if checked:
        return checked[-1] if checks.kind_of(command) else Outcome.UNKNOWN
    if status == 0 and command.is_proved_by_zero:
        return Outcome.PASSED
    return Outcome.FAILED if status and checks.suspects(commands) == [command] else Outcome.UNKNOWN


def _disproves(needed: Needed, acting: list[Command], attempt: Attempt, outcome: Outcome, output: str) -> bool:
    program = needed.worked.action[0]
    if any(command.program == program and not _UNDOING.isdisjoint(command.arguments[:3]) for command in acting):
        return True
    if outcome is Outcome.PASSED:
        return attempt == needed.failed
    return attempt == needed.worked and any(needed.error.rstrip("…") in line for line in check_output.lines_of(output))


def is_refusal(output: str) -> bool:
    return bool(_REFUSAL.match(output.lstrip()))


def only_looks(command: Command) -> bool:
    """Such a command changes nothing, and its failure may only mean that nothing was found."""
    if command.program == "sed":
        return not checks.changes_files(command)
    if command.program in _LOOKS or not command.program:
        return True
    depth = 2 if command.program in ("gh", "docker") else 1
    return not _LOOKING_ACTIONS.isdisjoint(command.arguments[:depth])


def _is_experiment(command: Command) -> bool:
    """A script written on the spot, or a program of the project's tried by hand, may be meant to fail."""
    is_scratch = any(word.startswith("/tmp/") for word in command.wrappers)
    return is_scratch or bool(_INTERPRETERS.fullmatch(command.program))


def _excerpt(line: str, first: Command, last: Command) -> str:
    start, end = line.find(first.text), line.rfind(last.text) + len(last.text)
    if not 0 <= start < end:
        return line
    return f"{'… ' if start else ''}{line[start:end]}{' …' if end < len(line) else ''}"


def _error(output: str, found: Verdict) -> str:
    told = [text for text in (found.summary, *found.failing) if text]
    lines = [line for line in check_output.lines_of(output) if not any(text in line for text in told)]
    whole = " | ".join(lines)
    return whole if len(whole) <= _RESULT_CHARACTERS else _cut(check_output.error_line(lines), _RESULT_CHARACTERS)


def _result(output: str) -> str:
    lines = check_output.lines_of(output)
    whole = " | ".join(lines)
    return whole if len(whole) <= _RESULT_CHARACTERS else f"… {_cut(lines[-1], _RESULT_CHARACTERS)}"


def _cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[:characters] + "…"
