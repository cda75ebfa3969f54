"""The handoff's lines about the repository and about commands, without their headings."""

import re

from mnemark.core.clock import local
from mnemark.task.checks import Outcome
from mnemark.task.command_log import Check, CommandLog
from mnemark.task.git_record import Commit
from mnemark.task.repository import Repository
from mnemark.text.wording import counted

_COMMAND_CHARACTERS = 160
_NEEDED_CHARACTERS = 300
_RESULT_CHARACTERS = 120
_SUBJECT_CHARACTERS = 72
_FILES_CHARACTERS = 240
_NAMES_CHARACTERS = 160
_COMMITS = 3
_LINES = 2
_UNCHECKED = "some of the commits in the record (unchecked)"


def repository_line(repository: Repository) -> str:
    """Empty if nothing is known."""
    distances = ((repository.ahead, "ahead"), (repository.behind, "behind"))
    place = ["detached HEAD" if repository.is_detached else repository.branch]
    place += [f"{count} {direction}" for count, direction in distances if count]
    if repository.ahead == repository.behind == 0:
        place.append("level with upstream")
    if repository.conflicts:
        place.append(f"{counted(repository.conflicts, 'file')} in conflict")
    parts = [", ".join(filter(None, place)), _uncommitted(repository), _commits(repository)]
    done = [(push.at, f"pushed {push.branch}", push.repository) for push in repository.pushes[-_LINES:]]
    done += [(pr.at, f"{pr.action} PR #{pr.number}", pr.repository) for pr in repository.pull_requests[-_LINES:]]
    for at, action, name in sorted(done, key=lambda row: row[0]):
        parts.append(f"{local(at)} {action}" + ("" if name.lower() in ("", repository.name.lower()) else f" ({name})"))
    return " · ".join(filter(None, parts))


def check_lines(log: CommandLog) -> list[tuple[str, str]]:
    """A remark for the heading and a text, for the last test run and for a linter or build that adds to it."""
    test, other = log.last_test, log.last_other_check
    if other is None or other.outcome is Outcome.UNKNOWN:
        shown = [test]
    elif test and (test.command, test.at) == (other.command, other.at):
        is_alike = test.outcome is other.outcome is Outcome.PASSED
        both = _verdict(test) if is_alike else f"tests: {_verdict(test)}; lint or build: {_verdict(other)}"
        return [(_remark(test), f"{_check_code(test)} {both}")]
    elif log.is_test_latest:
        # Tests that ran since, after edits, leave an older result in doubt.
        is_current = test is not None and other.edits_since == test.edits_since and not other.is_outdated
        shown = [other, test] if is_current and other.outcome is Outcome.FAILED else [test]
    else:
        shown = [test, other]
    return [(_remark(check), f"{_check_code(check)} {_verdict(check)}") for check in shown if check]


def needed_lines(log: CommandLog) -> list[str]:
    return [
        f"{_code(needed.command, _NEEDED_CHARACTERS)} (without {_cut(' '.join(needed.change), _SUBJECT_CHARACTERS)}: "
        f"{_cut(needed.error, _RESULT_CHARACTERS)})"
        for needed in log.needed[-_LINES:]
    ]


def failure_lines(log: CommandLog) -> list[str]:
    return [
        f"{local(failure.at)} {_code(failure.command)}: {_cut(failure.error, _RESULT_CHARACTERS)}"
        for failure in log.failures[-_LINES:]
    ]


def user_command_lines(log: CommandLog) -> list[str]:
    told = {(check.command, check.at) for check in [log.last_test] if check}
    lines = []
    for ran in log.user_commands:
        status = f" (exit {ran.status})" if ran.status else ""
        result = "" if (ran.command, ran.at) in told else _cut(ran.result, _RESULT_CHARACTERS)
        lines.append(f"{local(ran.at)} {_code(ran.command)}{status}{': ' if result else ''}{result}")
    return lines


def _uncommitted(repository: Repository) -> str:
    if not repository.uncommitted:
        return "nothing uncommitted" if repository.uncommitted is not None and repository.are_commits_checked else ""
    names = [
        name if re.fullmatch(r"[^\s,·]+", name) and name.isprintable() else repr(name)
        for name in repository.uncommitted
    ]
    shown = _first_that_fit(names, _FILES_CHARACTERS)
    more = max(repository.uncommitted_count, len(names)) - len(shown)
    return f"uncommitted: {', '.join(shown)}" + (f" and {more:,} more" if more else "")


def _commits(repository: Repository) -> str:
    ours, others, parts = repository.commits, repository.other_commits, []
    if ours:
        label = "this session committed" if repository.are_commits_checked else _UNCHECKED
        earlier = "…, " if len(ours) > _COMMITS else ""
        branches = [commit.branch if commit.branch != repository.branch else "" for commit in ours[-_COMMITS:]]
        if len(set(branches)) == 1 and branches[0]:
            label, branches = f"{label} on {branches[0]}", [""] * _COMMITS
        parts.append(f"{label}: {earlier}{', '.join(map(_commit, ours[-_COMMITS:], branches))}")
    if others:
        count = counted(len(others), "other commit" if ours else "commit")
        parts.append(f"{count} here since the session began, the last {_commit(others[-1], '')}")
    return " · ".join(parts)


def _commit(commit: Commit, branch: str) -> str:
    text = f'{local(commit.at)} {commit.hash[:7]} "{_cut(commit.subject, _SUBJECT_CHARACTERS)}"'
    return f"{text} on {branch}" if branch else text


def _remark(check: Check) -> str:
    edits = f", {counted(check.edits_since, 'edit')} ago" if check.edits_since else ""
    changes = ", and a command has changed files since" if check.is_outdated else ""
    return (f" ({local(check.at)})" if check.at else "") + edits + changes


def _check_code(check: Check) -> str:
    is_short = len(check.command) <= _COMMAND_CHARACTERS and "\n" not in check.command
    return _code(check.command if is_short else check.excerpt)


def _verdict(check: Check) -> str:
    text = "result unknown" if check.outcome is Outcome.UNKNOWN else str(check.outcome)
    if check.summary:
        text += f" ({_cut(check.summary, _RESULT_CHARACTERS)})"
    if names := _first_that_fit(check.failing, _NAMES_CHARACTERS):
        text += f": {'; '.join(names)}" + ("; …" if len(names) < len(check.failing) else "")
    return f"{text} · {check.error}" if check.error else text


def _first_that_fit(texts: list[str], characters: int) -> list[str]:
    """At least one, cut if need be."""
    shown = [_cut(text, characters) for text in texts[:1]]
    for text in texts[1:]:
        if sum(map(len, shown)) + 2 * len(shown) + len(text) > characters:
            break
        shown.append(text)
    return shown


def _code(command: str, characters: int = _COMMAND_CHARACTERS) -> str:
    first, _, rest = command.partition("\n")
    return f"`{_cut(first, characters) if not rest or len(first) > characters else first + ' …'}`"


def _cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[:characters] + "…"
