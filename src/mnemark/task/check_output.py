"""What test runners, linters and build tools print about how a run went."""

import re

from mnemark.core.patterns import lazy_pattern

_LONGEST_OUTPUT = 12_000
_LONGEST_LINE = 400
_COLOUR = lazy_pattern(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")
# Monorepo tools and containers put the task's name before each line.
_TASK_PREFIX = lazy_pattern(
    r"(?:[@\w./-]{1,60}:[a-z][\w:-]{0,40}:|[@\w./-]{1,60} test[\w:-]{0,30}:|[\w-]{1,40}-\d +\|)(?: |$)"
)
_SOME = r"[1-9]\d{0,6}"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return lazy_pattern("|".join(f"(?:{pattern})" for pattern in patterns))


# Each pattern is matched at the start of a line, so that a test's name or a log line does not pass for a summary.
_LABEL = r"(?:(?:Tests?|Test Files|Test Suites|Suites|Specs?|Results?|Summary):? (?:\[ ?[\d.]+s\] )?)?"
_COUNTS = r"(?:\d+ [a-z ]{2,20}[,|;:] ){0,6}"
FAILED_COUNT = _any_of(
    # pytest, jest, vitest, bun, mocha, playwright, nextest, pest
    rf"{_LABEL}{_COUNTS}{_SOME} (?:tests? )?(?:failed|failing|fail)(?:$|[,;.]| [|(]| in \d)",
    rf"{_COUNTS}{_SOME} errors? in \d[\d.]*s",  # pytest
    r"test result: FAILED",  # cargo
    r"FAILED (?:\((?:failures|errors|unexpected)|\| \d)",  # unittest, deno
    rf"[#ℹ] fail {_SOME}$",  # node:test, TAP
    # rspec, minitest, mix, jasmine, bats
    rf"(?:\d+ \w+, ){{1,4}}(?:{_SOME} failures?|0 failures, (?:\d+ pending, )?{_SOME} (?:errors?|invalid))\b",
    rf"(?:\[\w+\] )?Tests(?: run)?: \d+,.*\b(?:Failures|Errors): {_SOME}",  # maven, phpunit
    rf"\d+ tests? completed, {_SOME} failed",  # gradle
    rf"(?:Failed! - |Test summary: total: \d+, )?[Ff]ailed: {_SOME}\b",  # dotnet
    rf"Executed \d+ tests?, with (?:\d+ tests? skipped and )?{_SOME} failures?",  # XCTest
    r"\S Test run with .* failed after",  # Swift Testing
    rf"\d+% tests passed, {_SOME} tests? failed",  # ctest
    r"[\d:]+ \+\d+(?: ~\d+)? -\d+: Some tests failed",  # dart, flutter
    rf"Executed \d+ out of \d+ tests?: .*\b{_SOME} fails?\b",  # bazel
    rf"DONE \d+ tests?, (?:\d+ skipped, )?{_SOME} (?:failure|error)",  # gotestsum
    rf"\[ FAILED \] {_SOME} tests?",  # googletest
)
FAILED_TESTS = _any_of(
    r"FAIL(?:$| \S)|panic: test timed out",  # go, jest, vitest
    r"# Unhandled error between tests",  # bun
    rf"Errors {_SOME} errors?$",  # vitest
    r"(?:FAILURES|ERRORS)!$|\*\* TEST FAILED \*\*|Test Run Failed|Result: FAIL|Failing tests:",
    r"error: (?:test failed|test run failed|\d+ targets? failed|could not compile)",  # cargo
    r"!* ?Interrupted: \d+ errors? during collection|ImportError while loading conftest",  # pytest
    r"No test(?: file)?s found, exiting with code 1",
)
ERROR_COUNT = lazy_pattern(rf"{_SOME} errors?$")  # bun's, under `0 fail`
FAILED_TASK = _any_of(
    r"ELIFECYCLE|ERR_PNPM_\w*FAIL|npm (?:ERR!|error) (?:Test failed|Lifecycle script|code|Missing script)",
    r"error Command failed with exit code|error: script \S+ exited with code",
    r"(?:\[\S+\] |mise )ERROR task failed|g?make(?:\[\d+\])?: \*\*\*|error: Recipe \S+ failed|task: Failed to run",
    r"ERROR run failed|Failed: \S+#|NX .*\bfailed\b|Failed tasks:",
    r"(?:\[\w+\] |\*\* )?BUILD FAIL(?:ED|URE)|Build FAILED|rake aborted!|evaluation failed :\(",
)
FAILED_CHECK = _any_of(
    r"(?:\S+(?: -)? )?error (?:TS|CS)\d+:",
    rf"Found {_SOME} errors?(?!.* 0 remaining)|✖ \d+ problems? \({_SOME} error",
    rf"{_SOME} issues?:$|{_SOME} errors?, \d+ warn",
    rf"error(?:\[E\d+\]:|: could not compile)|\S+\.go:\d+:\d+: |Summary: {_SOME} error",
    r"\[warn\] Code style issues|Would reformat|Failed to compile|error during build",
)

# These speak for a whole run, and would have named a failure on the same line.
PASSED_WHOLE = _any_of(
    rf"{_SOME} passed(?:, \d+ (?:skipped|deselected|xfailed|xpassed|warnings?|subtests passed|rerun))* in \d",
    rf"(?:Tests|Test Files|Test Suites):? (?:\d+ (?:skipped|todo), )*{_SOME} passed",
    rf"Summary \[ ?[\d.]+s\] \d+ tests? run: {_SOME} passed",
    rf"OK(?:$| \((?:skipped|expected|{_SOME} tests?))|OK, but |ok \| {_SOME} passed",
    rf"(?:\d+ \w+, ){{0,2}}{_SOME} (?:examples?|tests?|specs?|runs?), (?:\d+ assertions, )?0 failures",
    rf"100% tests passed|[\d:]+ \+{_SOME}(?: ~\d+)?: All tests passed|DONE {_SOME} tests?",
    r"\*\* TEST SUCCEEDED \*\*|\S Test run with .* passed after|Result: PASS",
)
# These speak for one package or one count: a failure would be on another line.
PASSED_PART = _any_of(
    r"ok \S+ (?:\(cached\)|[\d.]+s)(?! \[no tests to run)|PASS$",
    rf"test result: ok\. {_SOME} passed",
    r"0 fail$|[#ℹ] fail 0$|Failed: 0$",
    rf"{_SOME} (?:passing|passed)(?:$| \(\d|, 0 failed)",
    rf"(?:\[\w+\] )?Tests run: {_SOME}, Failures: 0, Errors: 0, Skipped: \d+$",
    r"Passed! - Failed: 0|Test summary: total: \d+, failed: 0|Test Run Successful",
    rf"Executed {_SOME} tests?, with (?:\d+ tests? skipped and )?0 failures|\[ PASSED \] {_SOME} tests?",
    r"Executed \d+ out of \d+ tests?: \d+ tests? pass(?:es)?\.",
    r"\W{0,4}All (?:[\w-]+ ){0,3}(?:tests|specs) passed",
)
PASSED_TASK = _any_of(
    r"Tasks: (\d+) successful, \1 total|NX Successfully ran target|(?:\[INFO\] )?BUILD SUCCESS|congratulations :\)",
)
PASSED_CHECK = _any_of(
    r"All checks passed!|Success: no issues found|0 issues\.$|0 errors, \d+ warn|All matched files use Prettier",
    r"Finished \S+ (?:profile )?\[|Build succeeded|Build complete!|\*\* BUILD SUCCEEDED",
)
NOTHING_RAN = _any_of(
    r"No tests? (?:files )?(?:were )?found|no tests ran|Ran 0 tests|0 (?:passing|examples|tests)\b|[#ℹ] tests 0$",
    r"\d+ (?:skipped|deselected)(?:, \d+ \w+)* in \d|No tests executed|Tests are skipped",
    r"ok \S+ \S+ \[no tests to run|testing: warning: no tests to run|\? \S+ \[no test files|test result: ok\. 0 passed",
)
_FAILING_TEST = _any_of(
    r"(?:FAILED|ERROR) ([^\s:]+::\S+|\S+\.py)(?: |$)",  # pytest
    r"([^\s:]+::\S+) FAILED",
    r"(?:FAIL|ERROR): (\w+) \([\w.]+\)",  # unittest
    r"--- FAIL: (\S+)",  # go
    r"(?:test )?(.+) \.\.\. FAILED",  # cargo, deno
    r"---- (\S+) stdout ----",
    r"FAIL \[ ?[\d.]+s\] (.+)",  # nextest
    r"\(fail\) (.+)",  # bun
    r"● (?!Console$|Validation Warning|Deprecation Warning)(.+ › .+|Test suite failed to run)",  # jest
    r"FAIL (?:\S+ )?\S+ > (.+)",  # vitest
    r"not ok \d+ (?:- )?(?!.*# TODO)(.+)",  # TAP
    r"\d+\) (?:\[[\w -]+\] › )?(\S+:\d+:\d+ › [^─]+)",  # playwright
    r"rspec (\./\S+)",
    r"(\w[\w:]*#test_\w+)(?: \[|:$)",  # minitest
    r"\d+\) ([\w\\]+::\w+|test .+(?= \([\w.]+\)$))",  # phpunit, mix
    r"\[ERROR\] ([\w.]+)(?:\(\S*\))? (?:-- )?Time elapsed",  # maven
    r"(\S+ > .+) FAILED$",  # gradle
    r"Failed (\S+) \[[<\d]",  # dotnet
    r"Test Case '(.+)' failed",  # swift
    r"\d+ - (\S+) \((?:Failed|SEGFAULT|Timeout)\)",  # ctest
    r"[\d:]+ \+\d+(?: ~\d+)? -\d+: (.+) \[E\]$",  # dart, flutter
)
_DURATION = lazy_pattern(r" [\[(][\d.]+ ?m?s[\])]$")
_NAMED_ERROR = lazy_pattern(r"(?i)(?:error|exception|fatal|panic)[^ :]{0,12}(?: TS\d+)?: \S|^CONFLICT |^! \[")
_TROUBLE = lazy_pattern(
    r"(?i)\b(?:errors?|fail(?:ed|ure)|denied|refused|not found|no such|cannot|could not|unable|invalid|unknown"
    r"|missing|killed|segmentation fault|timed out)\b"
)


def lines_of(output: str) -> list[str]:
    """The lines that say something, without colours, rules, task prefixes or runs of spaces."""
    if len(output) > _LONGEST_OUTPUT:
        output = f"{output[: _LONGEST_OUTPUT // 2]}\n{output[-_LONGEST_OUTPUT // 2 :]}"
    lines = (" ".join(line[:_LONGEST_LINE].split()) for line in _COLOUR.sub("", output).splitlines())
    bare = (line[prefix.end() :] if (prefix := _TASK_PREFIX.match(line)) else line for line in lines)
    return [text for line in bare if (text := line.strip("= "))]


def matching(lines: list[str], *patterns: re.Pattern[str]) -> list[str]:
    return [line for line in lines if any(pattern.match(line) for pattern in patterns)]


def failing_tests(lines: list[str]) -> list[str]:
    found = (match[match.lastindex or 0] for line in lines if (match := _FAILING_TEST.match(line)))
    return list(dict.fromkeys(_DURATION.sub("", name).strip() for name in found))


def error_line(lines: list[str]) -> str:
    """The line most likely to say what went wrong; empty if none looks like an error."""
    own = [line for line in lines if not FAILED_TASK.match(line)]
    named = [line for line in own if _NAMED_ERROR.search(line)]
    if named:
        return named[-1] if "Traceback (most recent call last):" in lines else named[0]
    return next(filter(_TROUBLE.search, own), "") if len(own) <= 12 else ""


def mentions_trouble(line: str) -> bool:
    return bool(_TROUBLE.search(re.sub(r"(?i)\b(?:0|no) (?:errors?|fail\w*)|(?:errors|failed): 0", "", line)))
