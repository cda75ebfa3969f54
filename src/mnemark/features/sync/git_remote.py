"""A git remote as a set of files to read and replace. There is no working tree, so git never merges anything."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from mnemark.core import files
from mnemark.core.errors import MnemarkError, Refused, StoreError
from mnemark.core.limits import NOTE_BYTES
from mnemark.core.paths import is_windows_path
from mnemark.core.programs import executable
from mnemark.store.checkout import git_environment
from mnemark.text.redact import find_secrets, redact

# A branch of its own, so that a repository that holds something else is never disturbed.
BRANCH = "refs/heads/mnemark"
_FETCHED, _OUTGOING = "refs/mnemark/fetched", "refs/mnemark/outgoing"
_SECONDS = 120
# The user's settings say how to reach the remote. These others are meant for their own repositories.
_SETTINGS = ("gc.autoDetach=false", f"core.hooksPath={os.devnull}", "push.pushOption=", "push.recurseSubmodules=no")


class GitFailed(MnemarkError):
    def __init__(self, said: str) -> None:
        super().__init__("git-failed", said)


def checked_url(url: str) -> str:
    """A remote as it is stored: a local path is made absolute."""
    url = url.strip()
    if not url or url[0] == "-" or any(c < " " for c in url) or re.match(r"(?:ext|fd)::", url):
        raise Refused("bad-remote", f"{url[:100]!r} is not a git remote. Give its URL, or the path of a repository.")
    if find_secrets(url) or re.match(r"\w{1,20}://[^/@:]*:[^/@]+@", url):
        advice = "mnemark stores no secrets. Leave it out, and use an SSH key or git's credential helper."
        raise Refused("bad-remote", f"That URL holds a password or a token, and {advice}")
    is_local = ":" not in url.partition("/")[0] or is_windows_path(url)
    return os.path.abspath(os.path.expanduser(url)) if is_local else url


class GitRemote:
    """`folder` is a bare repository that caches the remote. Only one process may use it at a time."""

    def __init__(self, url: str, folder: Path) -> None:
        self.url = url
        self._folder = folder

    def discard_cache(self) -> None:
        files.remove_tree(self._folder)

    def fetch(self) -> str:
        """The remote's latest commit; empty if nothing was ever sent to it."""
        try:
            self._git("rev-parse", "--git-dir")
        except GitFailed:
            self.discard_cache()
            self._git("init", "--quiet", "--bare", "--template=")
        for lock in (self._folder / "refs").rglob("*.lock"):
            lock.unlink()  # left by a git that was killed
        try:
            listed = self._git("ls-remote", "--", self.url, BRANCH).decode(errors="replace")
        except GitFailed as error:
            raise self._unreachable(error) from None
        if BRANCH not in listed.split():
            return ""
        self._git("fetch", "--quiet", "--no-tags", "--", self.url, f"+{BRANCH}:{_FETCHED}")
        return self._git("rev-parse", _FETCHED).decode().strip()

    def descends(self, commit: str, ancestor: str) -> bool:
        return bool(commit and ancestor) and ancestor in self._git("rev-list", commit).decode().split()

    def versions(self, commit: str, after: str) -> set[tuple[str, str]]:
        """Each (path, blob) that was written up to `commit`, leaving out the commits up to `after`."""
        span = [commit, f"^{after}"] if after else [commit]
        commits = self._git("rev-list", "--ignore-missing", *span) if commit else b""
        options = ("--stdin", "-r", "-z", "-m", "--root", "--no-commit-id", "--no-renames")
        words = self._git("diff-tree", *options, given=commits).decode(errors="surrogateescape").split("\0")
        return {(path, facts.split()[3]) for facts, path in zip(words[::2], words[1::2], strict=False)}

    def files(self, commit: str) -> dict[str, str]:
        """The blob at each path. It is empty for a link or an oversized file, which is never read."""
        listing = self._git("ls-tree", "-r", "-l", "-z", commit) if commit else b""
        found = {}
        for entry in filter(None, listing.split(b"\0")):
            facts, _, path = entry.partition(b"\t")
            mode, _, blob, size = facts.decode().split()
            is_file = mode.startswith("100")
            if is_file and not size.isdecimal():
                raise GitFailed(f"object {blob} is damaged")
            found[path.decode(errors="surrogateescape")] = blob if is_file and int(size) <= NOTE_BYTES else ""
        return found

    def read(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """Those of `blobs` that exist."""
        wanted = sorted(set(filter(None, blobs)))
        output = self._git("cat-file", "--batch", given="".join(f"{blob}\n" for blob in wanted).encode())
        found, at = {}, 0
        for blob in wanted:
            end = output.index(b"\n", at)
            size = output[at:end].split()[-1]
            at = end + 1
            if size.isdigit():
                found[blob] = output[at : at + int(size)]
                at += int(size) + 1
        return found

    def commit(self, parent: str, changes: Mapping[str, bytes | None], message: str) -> str:
        """A commit on `parent` in which each path has the given bytes, or for None is gone."""
        script = [f"commit {_OUTGOING}\ncommitter mnemark <mnemark@localhost> {int(time.time())} +0000\n".encode()]
        script += [_data(message.encode()), f"from {parent}\n".encode() if parent else b""]
        for path, content in sorted(changes.items(), key=lambda change: change[1] is not None):
            if content is None:
                script.append(b"D %b\n" % _quoted(path))
            else:
                script += [b"M 100644 inline %b\n" % _quoted(path), _data(content)]
        self._git("fast-import", "--quiet", "--force", "--done", given=b"".join([*script, b"done\n"]))
        return self._git("rev-parse", _OUTGOING).decode().strip()

    def push(self, commit: str) -> str:
        """What git said against it; empty if the remote took it. Never forced."""
        try:
            self._git("push", "--quiet", "--no-verify", "--no-signed", "--", self.url, f"{commit}:{BRANCH}")
        except GitFailed as error:
            return str(error)
        return ""

    def _unreachable(self, reason: object) -> StoreError:
        advice = "Your notes are safe here; run `mnemark sync` again when it can be reached."
        return StoreError("sync-unreachable", f"{self.url} cannot be reached: {reason}. {advice}")

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        environment = git_environment(GIT_DEFAULT_HASH="sha1")
        if not (sys.stdin and sys.stdin.isatty()):
            environment["GIT_TERMINAL_PROMPT"] = "0"
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            command = [executable("git"), "--git-dir", str(self._folder), *settings, *arguments]
            done = subprocess.run(command, input=given, env=environment, capture_output=True, timeout=_SECONDS)
        except FileNotFoundError:
            raise StoreError("git-missing", "Sync needs git, which is not on the PATH. Install it.") from None
        except subprocess.TimeoutExpired:
            raise self._unreachable(f"git {arguments[0]} took more than {_SECONDS} s") from None
        if done.returncode:
            lines = [line.strip() for line in done.stderr.decode(errors="replace").splitlines() if line.strip()]
            raise GitFailed(redact("; ".join(lines[:3]))[:500].rstrip(".") or f"git {arguments[0]} failed")
        return done.stdout


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def _quoted(path: str) -> bytes:
    """Every byte as an escape, so that no file name can end its line of the script."""
    return b'"%b"' % b"".join(b"\\%03o" % byte for byte in path.encode(errors="surrogateescape"))
