"""The state of the checkout, asked of git."""

import time
from dataclasses import dataclass, field, replace

from mnemark.core.clock import normalised
from mnemark.store.checkout import Checkout
from mnemark.task.command_log import CommandLog
from mnemark.task.git_record import Commit, PullRequest, Push

_SECONDS = 2.0
_MOST_FILES = 200
_MOST_COMMITS = 200
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


@dataclass
class Repository:
    branch: str = ""  # empty when HEAD is detached
    is_detached: bool = False
    name: str = ""  # at its remote
    ahead: int | None = None  # of its upstream as last fetched; None if it has none
    behind: int | None = None
    uncommitted: list[str] | None = None  # None if git did not answer; a folder of new files ends in a slash
    uncommitted_count: int = 0  # the list is bounded
    conflicts: int = 0
    commits: list[Commit] = field(default_factory=list)  # this session's, oldest first
    are_commits_checked: bool = False  # otherwise they are only what the record shows
    other_commits: list[Commit] = field(default_factory=list)  # on this branch since the session began, by anyone
    pushes: list[Push] = field(default_factory=list)
    pull_requests: list[PullRequest] = field(default_factory=list)


def read_repository(checkout: Checkout, log: CommandLog, since: str, deadline: float | None) -> Repository | None:
    """What git says by the monotonic `deadline`; None outside a repository. `since` is when the session began."""
    if not checkout.git_dir:
        return None
    git = _Git(checkout, time.monotonic() + _SECONDS if deadline is None else deadline)
    repository = Repository(pushes=list(log.git.pushes), pull_requests=list(log.git.pull_requests))
    repository.name = checkout.remote().removesuffix(checkout.within).rpartition("/")[2]
    _read_commits(repository, git, log.git.commits, since)  # first, since it is quick in a tree of any size
    _read_status(repository, git)
    return repository


@dataclass
class _Git:
    checkout: Checkout
    deadline: float

    def records(self, *arguments: str) -> list[str] | None:
        seconds = min(self.deadline - time.monotonic(), _SECONDS)
        output = self.checkout.git(*arguments, seconds=seconds) if seconds > 0 else None
        return None if output is None else [record for record in output.split("\0") if record]

    def commits(self, since: str, *revisions: str) -> list[Commit] | None:
        """Oldest first, with whole hashes."""
        options = ("-z", f"-{_MOST_COMMITS}", f"--since={since}", "--encoding=UTF-8", "--format=%H %cI %S %s")
        records = self.records("log", *options, *revisions, "--")
        if records is None:
            return None
        rows = (record.split(" ", 3) for record in reversed(records))
        return [Commit(hash, subject[:200], branch, normalised(at)) for hash, at, branch, subject in rows]


def _read_status(repository: Repository, git: _Git) -> None:
    settings = _without_filters(git)
    # Looking inside a submodule would run the filters that it configures.
    options = (
        "--porcelain=v2",
        "-z",
        "--branch",
        "--no-renames",
        "--untracked-files=normal",
        "--ignore-submodules=dirty",
    )
    records = None if settings is None else git.records(*settings, "status", *options, "--", ".")
    if records is None:
        repository.branch = git.checkout.branch()
        return
    folder = f"{git.checkout.within.strip('/')}/"
    paths: dict[str, None] = {}
    for record in records:
        if record.startswith("# branch.head "):
            repository.is_detached = record.endswith(" (detached)")
            repository.branch = "" if repository.is_detached else record.split(" ", 2)[2]
        elif record.startswith("# branch.ab "):
            repository.ahead, repository.behind = (abs(int(count)) for count in record.split()[2:])
        elif fields := _FIELDS_BEFORE_PATH.get(record[0]):
            paths[record.split(" ", fields)[fields].removeprefix(folder) or "./"] = None
            repository.conflicts += record[0] == "u"
    repository.uncommitted, repository.uncommitted_count = list(paths)[:_MOST_FILES], len(paths)


def _without_filters(git: _Git) -> list[str] | None:
    """`git status` runs a file's clean filter, which may be any program. None if they cannot all be switched off."""
    names = git.records("config", "--list", "--name-only", "-z")
    filters = {name.rpartition(".")[0] for name in names or () if name.startswith("filter.")}
    if names is None or any("=" in name or "\ufffd" in name for name in filters):
        return None
    settings = (f"{name}.{setting}" for name in sorted(filters) for setting in ("clean=", "process=", "required=false"))
    return [word for setting in settings for word in ("-c", setting)]


def _read_commits(repository: Repository, git: _Git, recorded: list[Commit], since: str) -> None:
    since = since or next((commit.at for commit in recorded), "")
    here = git.commits(since, "HEAD") if since else None
    if here is None:
        repository.commits = [commit for commit in recorded if not commit.is_doubtful]
        return
    here = [replace(commit, branch="") for commit in here]
    ours = _confirmed(recorded, here)
    repository.other_commits = [commit for commit in here if commit not in ours]
    if len(ours) < len(recorded):
        elsewhere = git.commits(since, "--branches", "--not", "HEAD") or []
        subjects = {commit.subject for commit in ours}  # a backup branch keeps what was amended here
        ours = [commit for commit in _confirmed(recorded, elsewhere) if commit.subject not in subjects] + ours
    repository.commits, repository.are_commits_checked = sorted(ours, key=lambda commit: commit.at), True


def _confirmed(recorded: list[Commit], known: list[Commit]) -> list[Commit]:
    hashes = tuple(commit.hash for commit in recorded if commit.hash)
    quiet = {commit.subject for commit in recorded if not commit.hash}
    return [commit for commit in known if commit.hash.startswith(hashes) or commit.subject in quiet]
