"""The commits that a command made, and those that git knows."""

from mnemark.core.clock import stamp
from mnemark.journal.events import Event, Kind
from mnemark.store.checkout import Checkout
from mnemark.task.git_record import Commit, GitRecord, may_hold_git_action
from mnemark.text import shell

_SECONDS = 10
_HASH_CHARACTERS = 7


def commits_made(event: Event) -> list[Commit]:
    """Those that git printed, and with no hash those that it may have made quietly."""
    if event.kind != Kind.COMMAND or event.data.background or not may_hold_git_action(event.data.command):
        return []
    record = GitRecord()
    record.add(shell.parse(event.data.command), event.data.exit, event.text, event.at)
    return [commit for commit in record.commits if not (commit.hash and commit.is_doubtful)]


def commits_in_git(checkout: Checkout, *arguments: str) -> list[Commit]:
    """On any branch, oldest first. The time is the author's, which a rebase keeps."""
    options = ("-z", "--branches", "--encoding=UTF-8", "--format=%H %at %s")
    output = checkout.git_dir and checkout.git("--literal-pathspecs", "log", *options, *arguments, seconds=_SECONDS)
    rows = (record.split(" ", 2) for record in reversed((output or "").split("\0")) if record)
    commits = [Commit(hash[:_HASH_CHARACTERS], subject, at=stamp(int(at or 0))) for hash, at, subject in rows]
    return sorted(commits, key=lambda commit: commit.at)
