"""The commits, pushes and pull requests that a session's commands show."""

import re
from dataclasses import dataclass, field

from mnemark.core.patterns import lazy_pattern
from mnemark.text.shell import Command

_MOST_COMMITS = 30
_MOST_KEPT = 4
_TEXT_CHARACTERS = 200
_WORTH_PARSING = lazy_pattern(r"\b(?:commit|cherry-pick|revert|reset|rebase|push|pr (?:create|merge|close))\b")
_COMMITTED = lazy_pattern(r"^\[([^\]\n]{1,200}) ([0-9a-f]{7,40})\] (.*)", re.MULTILINE)
_PUSHED = lazy_pattern(r"(?:[0-9a-f]+\.\.[0-9a-f]+|\+ [0-9a-f]+\.\.\.[0-9a-f]+|\* \[new \w+\]) \S+ -> (\S+)")
_PULL_REQUEST = lazy_pattern(r"https?://\S+/([^/\s]+)/pull/([0-9]{1,9})")


@dataclass
class Commit:
    hash: str = ""  # empty if git did not print it
    subject: str = ""
    branch: str = ""
    at: str = ""
    is_doubtful: bool = False  # it may have been rewritten since, or be in another repository


@dataclass
class Push:
    branch: str = ""  # or a tag
    at: str = ""
    repository: str = ""  # its name, if git printed it


@dataclass
class PullRequest:
    number: int = 0
    action: str = "opened"  # the last thing that this session did to it: opened, merged or closed
    at: str = ""
    repository: str = ""  # its name, if gh printed it


@dataclass
class GitRecord:
    commits: list[Commit] = field(default_factory=list)
    pushes: list[Push] = field(default_factory=list)
    pull_requests: list[PullRequest] = field(default_factory=list)

    def add(self, commands: list[Command], status: int | None, output: str, at: str) -> None:
        git = [command for command in commands if command.program == "git" and "--dry-run" not in command.arguments]
        actions = {command.arguments[0] for command in git if command.arguments}
        if any(map(_rewrites_history, git)):
            for commit in self.commits:
                commit.is_doubtful = True
        if not actions.isdisjoint(("commit", "cherry-pick", "revert")):
            self._add_commits(git, status, output, at, is_doubtful=_is_elsewhere(commands))
        lines = [" ".join(line[:400].split()) for line in output.splitlines()]
        if "push" in actions and not _is_elsewhere(commands):
            self._add_pushes(lines, at, may_fetch=not actions.isdisjoint(("fetch", "pull")))
        for command in commands:
            if command.words[:2] == ["gh", "pr"]:
                self._add_pull_request(command, status, lines, at)

    def _add_commits(self, git: list[Command], status: int | None, output: str, at: str, is_doubtful: bool) -> None:
        made = [command for command in git if command.arguments[:1] == ["commit"]]
        commits = [
            Commit(hash, subject.strip()[:_TEXT_CHARACTERS], branch.partition(" (")[0], at, is_doubtful)
            for branch, hash, subject in _COMMITTED.findall(output)
        ]
        if not commits and status == 0:  # a quiet commit, which git may yet confirm by its subject
            commits = [Commit("", subject, "", at, True) for subject in map(_subject, made) if subject]
        if self.commits and any("--amend" in command.arguments for command in made):
            self.commits[-1].is_doubtful = True
        if git and _rewrites_history(git[-1]):
            for commit in commits:
                commit.is_doubtful = True
        self.commits = [*self.commits, *commits][-_MOST_COMMITS:]

    def _add_pushes(self, lines: list[str], at: str, may_fetch: bool) -> None:
        is_push = not may_fetch  # a fetch prints the same table, under `From`
        repository = ""
        for line in lines:
            if line.startswith(("To ", "From ")):
                is_push = line.startswith("To ")
                repository = re.split("[/: ]", line.rstrip("/"))[-1].removesuffix(".git")
            elif is_push and (pushed := _PUSHED.match(line)):
                others = [push for push in self.pushes if push.branch != pushed[1]]
                self.pushes = [*others, Push(pushed[1], at, repository)][-_MOST_KEPT:]
            elif is_push and line.startswith("- [deleted] "):
                self.pushes = [push for push in self.pushes if push.branch != line.split()[-1]]

    def _add_pull_request(self, command: Command, status: int | None, lines: list[str], at: str) -> None:
        action, *arguments = command.arguments[1:] or [""]
        if action == "create" and not any("already exists" in line for line in lines):
            numbers = [(found[1], found[2]) for line in lines if (found := _PULL_REQUEST.fullmatch(line))]
            done = "opened"
        elif action in ("merge", "close") and status == 0 and command.is_proved_by_zero:
            is_put_off = any("-auto" in word for word in arguments) or any("queue" in line for line in lines)
            numbers = [] if is_put_off else [("", word) for word in arguments[:1] if re.fullmatch(r"[0-9]{1,9}", word)]
            done = f"{action}d"
        else:
            return
        for repository, number in numbers:
            same = [request for request in self.pull_requests if request.number == int(number)]
            others = [request for request in self.pull_requests if request not in same]
            repository = repository or next((request.repository for request in same), "")
            self.pull_requests = [*others, PullRequest(int(number), done, at, repository)][-_MOST_KEPT:]


def may_hold_git_action(line: str) -> bool:
    return ("git " in line or "gh " in line) and bool(_WORTH_PARSING.search(line))


def _rewrites_history(git: Command) -> bool:
    action, *arguments = git.arguments or [""]
    if action == "reset":
        return "--" not in arguments and next((word for word in arguments if word[:1] != "-"), "HEAD") != "HEAD"
    return action == "rebase" or (action == "pull" and "--rebase" in arguments)


def _is_elsewhere(commands: list[Command]) -> bool:
    """Whether the line works in a scratch repository, as an experiment does."""
    folders = (
        word for command in commands for word in (command.words if command.program == "cd" else command.wrappers)
    )
    is_new = any(command.words[:2] == ["git", "init"] or command.program == "mktemp" for command in commands)
    return is_new or any(folder.startswith(("/tmp", "/private/tmp", "/var/folders")) for folder in folders)


def _subject(commit: Command) -> str:
    pairs = zip(commit.arguments, commit.arguments[1:], strict=False)
    message = next((word for option, word in pairs if re.fullmatch(r"-[a-z]{0,3}m|--message", option)), "")
    lines = message.splitlines()[1:] if message.startswith("$(cat <<") else message.splitlines()
    return lines[0].strip()[:_TEXT_CHARACTERS] if lines else ""
