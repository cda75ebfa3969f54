"""Which commands are checks, and the verdict on a run of one."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from mnemark.core.patterns import lazy_pattern
from mnemark.task import check_output as printed
from mnemark.text.shell import Command

_MOST_NAMES = 6
_NAME_CHARACTERS = 160
_TRIMMED_LINES = 2  # blank ones, which a host drops from the ends of an output
_STOPPED = frozenset((124, 130, 137, 141, 143))  # by `timeout`, a signal or a closed pipe
_TIMED_OUT = lazy_pattern(r"(?i)command (?:timed out|was aborted|was automatically cancelled)|\[request interrupted")

_TEST_RUNNERS = frozenset(
    """pytest py.test unittest nose2 tox nox jest vitest mocha ava tap jasmine karma rspec cucumber phpunit pest
    paratest ctest bats gotestsum ginkgo prove behave busted""".split()
)
_CHECKERS = frozenset(
    """tsc vue-tsc tsgo svelte-check eslint oxlint stylelint markdownlint markdownlint-cli2 mypy pyright basedpyright
    flake8 pylint golangci-lint staticcheck rubocop phpstan psalm shellcheck swiftlint actionlint""".split()
)
_FORMATTERS = frozenset(("prettier", "black", "isort", "rustfmt"))
# Programs whose first plain word, or for these build tools any, says what they do.
_TOOLS = frozenset(
    """npm pnpm yarn bun deno go cargo dotnet swift mix flutter dart composer zig stack cabal lein ng playwright cypress
    hatch pdm poe pixi rails artisan manage.py meson ruff biome vite next astro react-scripts vp""".split()
)
_BUILD_TOOLS = frozenset(
    "make gmake just task mise turbo nx lerna mvn mvnw gradle gradlew sbt bazel rake xcodebuild".split()
)
_INTERPRETERS = frozenset("python python3 node tsx ts-node ruby php bash sh zsh".split())
_BEFORE_THE_TASK = frozenset(("run", "run-script", "task", "workspaces", "foreach", "recursive"))
_TAKE_A_VALUE = frozenset("--filter -F -C --dir --cwd --prefix --workspace workspace --manifest-path".split())
_ONLY_ASK = frozenset(
    """--version --help -h --collect-only --co --list --listTests -list --list-tests --no-run --dry-run --dry
    --showConfig --print-config --init --fixtures --show-only install init list""".split()
)
_TEST_TASK = lazy_pattern(r"(?:[\w:-]*[:_-])?(?:tests?|e2e|specs?|nextest)(?:[:_A-Z-][\w:-]*)?|[\w:]+Tests?")
_NO_TEST_TASK = lazy_pattern(r"(?:^|[:_-])(?:build|lint|setup|clean|seed|gen|generate|up|down|report)\b")
_CHECK_TASK = lazy_pattern(
    r"(?:[\w:-]*[:_-])?(?:lint|check|typecheck|tsc|build|compile|vet|clippy|analyze|verify|validate|ci)(?:[:_-][\w:-]*)?"
)
_TEST_SCRIPT = lazy_pattern(r"(?:(?:run[_-]?)?tests?|test[_-][\w-]+|[\w-]+[._-](?:test|spec))\.(?:sh|py|rb|[cm]?[jt]s)")
_PROGRAMS = _TEST_RUNNERS | _CHECKERS | _FORMATTERS | _TOOLS | _BUILD_TOOLS
_WORD = lazy_pattern(r"[\w.-]+")
_SELDOM_FAIL = frozenset("cd pushd export set unset source . echo printf sleep true tail head tee cat pwd".split())
_GIT_CHANGES = frozenset("stash checkout switch restore reset merge rebase pull cherry-pick revert apply".split())
_MAY_CHANGE_FILES = lazy_pattern(
    rf"\b(?:(?:sed|perl) -(?!n )|patch\b|apply_patch|(?:{'|'.join(sorted(_GIT_CHANGES))})\b)"
)
_KEEP_THE_END = frozenset(("tail", "tee", "cat", "xcpretty", "xcbeautify"))
_FINDS_FAILURES = lazy_pattern(r"(?i)fail|test result(?!: ok)|tests run|executed")
_SEARCHES = frozenset(("grep", "egrep", "rg"))


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Kind(StrEnum):
    TEST = "test"
    OTHER = "other"  # a linter, a type checker or a build


@dataclass
class Verdict:
    outcome: Outcome
    summary: str = ""  # a line of the output
    failing: list[str] = field(default_factory=list)


def may_hold_check(line: str) -> bool:
    """A cheap test, which spares the parser most lines."""
    words = _WORD.findall(line)
    if not _PROGRAMS.isdisjoint(words) or "--test" in words:
        return True
    is_started = "./" in line or "scripts/" in line or "bin/" in line or not _INTERPRETERS.isdisjoint(words)
    return is_started and any(map(_TEST_SCRIPT.fullmatch, words))


def kind_of(command: Command) -> Kind | None:
    program, arguments = command.program, command.arguments
    if program in _INTERPRETERS:
        if "--test" in arguments:
            return Kind.TEST
        script, *arguments = [word for word in arguments if not word.startswith("-")] or [""]
        program = "" if script.startswith("/tmp/") else script.rpartition("/")[2]
    is_script = _TEST_SCRIPT.fullmatch(program)
    if not (is_script or program in _PROGRAMS) or not _ONLY_ASK.isdisjoint(arguments):
        return None
    if is_script or program in _TEST_RUNNERS:
        return Kind.TEST
    if program in _CHECKERS or "--check" in arguments:
        return Kind.OTHER
    tasks = _tasks(program, arguments)
    if any(task in _TEST_RUNNERS or (_TEST_TASK.fullmatch(task) and not _NO_TEST_TASK.search(task)) for task in tasks):
        return Kind.TEST
    if [program, *tasks] in (["npm", "ci"], ["bun", "ci"]):
        return None
    return Kind.OTHER if any(task in _CHECKERS or _CHECK_TASK.fullmatch(task) for task in tasks) else None


def verdict(kind: Kind, commands: list[Command], status: int | None, output: str) -> Verdict:
    """How the line's checks of this kind went. `status` is the line's exit status, if it is known."""
    checks = [command for command in commands if kind_of(command) is kind]
    if any(map(changes_files, commands[commands.index(checks[0]) : commands.index(checks[-1])])):
        return Verdict(Outcome.UNKNOWN)  # runs before and after a change, which the output does not tell apart
    lines = printed.lines_of(output)
    is_alone = all(kind_of(command) in (kind, None) for command in commands)
    failure = _test_failure(lines, is_alone) if kind is Kind.TEST else _check_failure(lines, is_alone)
    # In `check | tail && echo OK`, the last word is the agent's own.
    echoed = printed.lines_of("\n".join(" ".join(each.arguments) for each in commands if each.program == "echo"))
    passes = [line for line in printed.matching(lines, *_signs_of_passing(kind)) if line not in echoed]
    is_stopped = was_stopped(status, lines)
    shown = _echoed_status(checks, commands, lines)
    if shown is None and status is not None and not is_stopped:
        shown = status if _is_their_status(checks, commands, status, lines) else None

    if shown == 0 and failure and printed.FAILED_COUNT.match(failure.summary):
        is_overruled = bool(passes) and _last_index(lines, passes[-1]) > _last_index(lines, failure.summary) + 2
        if not is_overruled:  # a script may swallow its runner's status
            return Verdict(Outcome.UNKNOWN, failure.summary)
    if shown != 0 and failure:
        return failure
    if shown and shown not in _STOPPED:
        signs = printed.matching(lines, printed.FAILED_CHECK)
        return Verdict(Outcome.FAILED, signs[0] if signs else printed.error_line(lines))
    nothing_ran = printed.matching(lines, printed.NOTHING_RAN) if kind is Kind.TEST else []
    if nothing_ran and all(line in ("PASS", "OK", "0 fail") or line.endswith("fail 0") for line in passes):
        return Verdict(Outcome.UNKNOWN, nothing_ran[-1])
    if shown == 0 or (not is_stopped and _is_pass_shown(checks, commands, output, lines, passes)):
        return Verdict(Outcome.PASSED, _pass_summary(lines, passes) if len(checks) == 1 else "")
    return Verdict(Outcome.UNKNOWN)


def was_stopped(status: int | None, lines: list[str]) -> bool:
    return status in _STOPPED or (status != 0 and any(map(_TIMED_OUT.match, lines)))


def may_change_files(line: str) -> bool:
    return bool(_MAY_CHANGE_FILES.search(line))


def changes_files(command: Command) -> bool:
    """Whether a command puts other code in the working tree, as far as its words show."""
    action, *rest = command.arguments or [""]
    if command.program in ("sed", "perl"):
        return any(re.match(r"-[a-zA-Z]{0,2}i|--in-place", word) for word in command.arguments)
    if command.program != "git" or action not in _GIT_CHANGES:
        return command.program in ("patch", "apply_patch")
    if action == "reset":
        return "--hard" in rest
    is_new_branch = len(rest) == 2 and rest[0] in ("-b", "-c")
    return not is_new_branch and {"list", "show", "drop", "--staged", "--check"}.isdisjoint(rest[:1])


def suspects(commands: list[Command]) -> list[Command]:
    """The commands that may have given a line its failing status."""
    return [command for command in commands if command.can_fail_line and command.program not in _SELDOM_FAIL]


def _tasks(program: str, arguments: list[str]) -> list[str]:
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    pairs = zip(["", *own], own, strict=False)
    plain = [
        word
        for before, word in pairs
        if word[:1] not in "-+" and _TAKE_A_VALUE.isdisjoint((before, word)) and word not in _BEFORE_THE_TASK
        if before != "-x" and (before != "-w" or program != "npm")
    ]
    is_maven_test = program in ("mvn", "mvnw") and "verify" in own and not any("skip" in word for word in own)
    if is_maven_test or (program in ("npm", "pnpm") and plain[:1] == ["t"]):
        return ["test"]
    if program in ("go", "cargo", "dotnet", "swift") and own[:1] == ["run"]:
        return []
    if program == "cypress":
        return ["test"] if "run" in own else []
    return [word[:80] for word in (plain if program in _BUILD_TOOLS else plain[:1])]


def _signs_of_passing(kind: Kind) -> tuple[re.Pattern[str], ...]:
    if kind is Kind.TEST:
        return printed.PASSED_WHOLE, printed.PASSED_PART, printed.PASSED_TASK
    return printed.PASSED_CHECK, printed.PASSED_TASK


def _test_failure(lines: list[str], is_alone: bool) -> Verdict | None:
    counts = printed.matching(lines, printed.FAILED_COUNT)
    if "0 fail" in lines:
        counts += printed.matching(lines[lines.index("0 fail") :], printed.ERROR_COUNT)
    names = printed.failing_tests(lines)
    tasks = [line for line in printed.matching(lines, printed.FAILED_TASK) if is_alone or "test" in line.lower()]
    signs = printed.matching(lines, printed.FAILED_TESTS) or tasks
    if not (counts or names or signs):
        return None
    # Of several counts, as from a loop or from each package, none is the run's. Jest and vitest count files too.
    totals = [line for line in dict.fromkeys(counts) if not line.startswith(("Test Files", "Test Suites"))] or counts
    summary = totals[0] if len(totals) == 1 else "" if names else printed.error_line(lines) or (signs or counts)[0]
    summary = "" if summary == "FAIL" else summary
    return Verdict(Outcome.FAILED, summary, [name[:_NAME_CHARACTERS] for name in names[:_MOST_NAMES]])


def _check_failure(lines: list[str], is_alone: bool) -> Verdict | None:
    signs = printed.matching(lines, printed.FAILED_CHECK)
    if not signs and is_alone and (tasks := printed.matching(lines, printed.FAILED_TASK)):
        signs = [printed.error_line(lines) or tasks[0]]
    return Verdict(Outcome.FAILED, signs[0]) if signs else None


def _is_their_status(checks: list[Command], commands: list[Command], status: int, lines: list[str]) -> bool:
    if status == 0:
        return all(check.is_proved_by_zero for check in checks)
    blamed = suspects(commands)
    never_began = any(re.search(r"\b(?:cd|source|pushd):", line) for line in lines[:2])
    return bool(blamed) and not never_began and all(command in checks for command in blamed)


def _echoed_status(checks: list[Command], commands: list[Command], lines: list[str]) -> int | None:
    """The status that `check; echo "exit $?"` printed."""
    if len(checks) != 1 or checks[0].is_background:
        return None
    check = checks[0]
    following = commands[commands.index(check) + 1 + len(check.piped_to) :]
    if not following or following[0].program != "echo":
        return None
    variable = f"${{PIPESTATUS[{check.position}]}}" if check.piped_to else "$?"
    before, is_echoed, after = " ".join(" ".join(following[0].arguments).split()).strip("= ").partition(variable)
    if not is_echoed or not before:
        return None
    numbers = [line.removeprefix(before).removesuffix(after) for line in lines if line.startswith(before)]
    return int(numbers[0]) if len(numbers) == 1 and re.fullmatch(r"[0-9]{1,3}", numbers[0]) else None


def _is_pass_shown(
    checks: list[Command], commands: list[Command], output: str, lines: list[str], passes: list[str]
) -> bool:
    """Whether the output reports success, and a failure would have been seen in it."""
    hidden = [check for check in checks if check.is_status_hidden]
    if not passes or len(passes) < len(hidden) or any(check.is_background for check in checks):
        return False
    if kind_of(checks[0]) is Kind.OTHER and len(hidden) > 1:
        return False
    after = commands[commands.index(checks[-1]) + 1 + len(checks[-1].piped_to) :]
    is_last = all(command.program in _SELDOM_FAIL for command in after)
    if is_last and any(map(_is_later_trouble, lines[_last_index(lines, passes[-1]) + 1 :])):
        return False
    return all(_lets_failure_through(step, check, output, lines) for check in checks for step in check.piped_to)


def _is_later_trouble(line: str) -> bool:
    """A script may go on to a linter or a coverage threshold. Tables and paths only name files."""
    return "|" not in line and not line.startswith("? ") and printed.mentions_trouble(line)


def _lets_failure_through(step: Command, check: Command, output: str, lines: list[str]) -> bool:
    """Whether a later step of a check's pipeline would have shown a failure."""
    is_whole = "0 fail" in lines or bool(printed.matching(lines, printed.PASSED_WHOLE, printed.PASSED_TASK))
    options = " ".join(step.arguments)
    if step.program in _KEEP_THE_END:
        # Playwright lists its failures just above its count of passes.
        return not (step.program == "tail" and len(lines) == 1 and re.match(r"\d+ passed \(", lines[0]))
    if step.program == "head":
        limit = re.search(r"\d{1,6}", options)
        is_short = len(output.splitlines()) + _TRIMMED_LINES < int(limit[0] if limit else 10)
        is_uncut = is_short and "-c" not in options and not any(line.startswith(("[…", "[...")) for line in lines)
        return is_uncut or (is_whole and (check.program in _TEST_RUNNERS or check.words[:2] == ["bun", "test"]))
    if step.program in _SEARCHES:
        is_inverted = any(re.fullmatch(r"-[a-zA-Z]{0,4}v[a-zA-Z]{0,4}", word) for word in step.arguments)
        return is_whole or bool(_FINDS_FAILURES.search(options)) != is_inverted
    return is_whole


def _pass_summary(lines: list[str], passes: list[str]) -> str:
    """The count of tests, where there is exactly one."""
    counts = [line for line in passes if re.search(r"[1-9]\d* (?:pass|test|example|run)", line)]
    counts = [line for line in counts if not line.startswith(("Test Files", "Test Suites"))]
    counts += [line for line in lines if re.fullmatch(r"\d+ pass", line)]
    return counts[0] if len(counts) == 1 and not printed.matching(passes, printed.PASSED_TASK) else ""


def _last_index(lines: list[str], line: str) -> int:
    return len(lines) - 1 - lines[::-1].index(line)
