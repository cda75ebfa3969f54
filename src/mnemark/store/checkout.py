"""What a folder is a checkout of, read from git's own files which is far quicker than running git."""

import os
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from mnemark.core.paths import canonical, is_windows_path
from mnemark.core.programs import executable

PIN_FILE = ".mnemark-root"
_OTHER_REPOSITORIES = (".hg", ".jj", ".sl", ".svn", ".bzr", ".pijul", "_darcs", ".fslckout")
# Not AGENTS.md, .claude or an editor's folder: one session in a folder of many projects can leave those there.
_MANIFESTS = (
    *("pyproject.toml", "setup.py", "requirements.txt", "Pipfile", "package.json", "deno.json", "Cargo.toml"),
    *("go.mod", "pom.xml", "build.gradle", "build.gradle.kts", "build.sbt", "Gemfile", "composer.json", "mix.exs"),
    *("pubspec.yaml", "Package.swift", "CMakeLists.txt", "meson.build", "Makefile", "build.zig", "stack.yaml"),
    *("deps.edn", "project.clj", "dune-project", "Project.toml", "MODULE.bazel", "flake.nix", "project.godot"),
)
_REFTABLE_HEAD = "ref: refs/heads/.invalid"  # the real one is in a binary table, which only git can read
# Git sets these for its hooks and aliases, which may run mnemark on another repository.
_OF_ANOTHER_REPOSITORY = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_QUARANTINE_PATH"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
)


class CheckoutKind(StrEnum):
    GIT = "git"
    PIN = "pin"  # a folder that has a PIN_FILE
    FOLDER = "folder"
    ELSEWHERE = "elsewhere"  # known only from another machine


@dataclass
class Checkout:
    """Its paths are text, since they may be another system's: a Windows folder seen from WSL, or an import's."""

    kind: CheckoutKind
    root: str  # this working tree
    git_dir: str = ""
    top: str = ""  # of the repository, which for a pin is above `root`

    def __post_init__(self) -> None:
        below_top = self.root[len(self.top) :]
        self.within = below_top.replace("\\", "/") if self.top else ""  # a pin's place in its repository
        self.main = self.root  # the same place in the repository's main working tree
        self.common_dir = git_dir = self.git_dir
        if git_dir and (common := _first_line(os.path.join(git_dir, "commondir")) or _usual_common_dir(git_dir)):
            self.common_dir = canonical(os.path.join(git_dir, common))
            parent, name = os.path.split(self.common_dir)
            self.main = (parent if name in (".git", ".bare") else self.common_dir) + below_top

    @classmethod
    def containing(cls, folder: str) -> Self:
        """`folder` is canonical. The nearest pin file or repository above it decides, or else a project marker."""
        pin = ""
        home = canonical("~")
        for place in ancestors(folder):
            if place == home != folder:
                break  # a dotfiles repository does not make one project of everything
            if not pin and os.path.exists(os.path.join(place, PIN_FILE)):
                pin = place
            if git_dir := _git_dir(place):
                return cls(CheckoutKind.PIN if pin and pin != place else CheckoutKind.GIT, pin or place, git_dir, place)
        return cls(CheckoutKind.PIN, pin) if pin else cls(CheckoutKind.FOLDER, _marked_root(folder))

    def birthmark(self) -> str:
        """Tells a repository from a later one at the same path, and follows it through a rename."""
        if not self.git_dir:
            return ""
        try:
            facts = os.stat(os.path.join(self.common_dir, "description"))  # written once, by git init
        except OSError:
            return ""
        return f"{facts.st_ino}:{facts.st_mtime_ns}{self.within}"

    def remote(self) -> str:
        """The origin (or the only remote) as `host/owner/name`, with no credentials."""
        urls, section = {}, ""
        for line in _lines(os.path.join(self.common_dir, "config")) if self.git_dir else ():
            key, _, value = line.strip().partition("=")
            if key.startswith("["):
                section = key
            elif section.startswith("[remote ") and key.strip().lower() == "url":
                urls[section] = value.strip().strip('"')
        url = urls.get('[remote "origin"]') or next(iter(urls.values()), "")
        return normal_remote(url, self.main) + self.within if url else ""

    def branch(self) -> str:
        head = _first_line(os.path.join(self.git_dir, "HEAD")) if self.git_dir else ""
        if head == _REFTABLE_HEAD:
            return (self.git("symbolic-ref", "-q", "HEAD") or "").removeprefix("refs/heads/")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else ""

    def head(self) -> str:
        """The commit that is checked out; empty before the first."""
        head = _first_line(os.path.join(self.git_dir, "HEAD")) if self.git_dir else ""
        if not head.startswith("ref: "):
            return head
        reference = head[5:]
        if head == _REFTABLE_HEAD:
            return self.git("rev-parse", "--verify", "-q", "HEAD") or ""
        packed = (line.split() for line in _lines(os.path.join(self.common_dir, "packed-refs")))
        loose = _first_line(os.path.join(self.common_dir, reference))
        return loose or next((row[0] for row in packed if row[1:] == [reference]), "")

    def root_commit(self) -> str:
        if not self.head():
            return ""
        roots = self.git("rev-list", "--max-parents=0", "--first-parent", "HEAD")
        return (roots.split()[-1] if roots else "unknown") + self.within

    def git(self, *arguments: str, seconds: float = 2.0) -> str | None:
        """What a read-only git command prints here, or None if it cannot run or fails."""
        import subprocess  # most hooks never run git

        environment = git_environment(GIT_NO_LAZY_FETCH="1")  # a partial clone would go to the network
        settings = ("-c", "core.fsmonitor=", "-c", "log.showSignature=false")
        try:
            command = [executable("git"), "--no-optional-locks", *settings, "-C", self.root, *arguments]
            done = subprocess.run(
                command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        return None if done.returncode else done.stdout.decode(errors="replace").rstrip("\n")


def git_environment(**variables: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY} | variables


def ancestors(folder: str) -> list[str]:
    """`folder` and every folder above it, nearest first."""
    places = [folder]
    while (parent := os.path.dirname(places[-1])) and parent != places[-1]:
        places.append(parent)
    return places


def shared_folders() -> list[str]:
    """The home and temporary folders and those above them, which hold many projects."""
    return ancestors(canonical("~")) + ancestors(canonical(os.environ.get("TMPDIR") or "/tmp"))


def _marked_root(folder: str) -> str:
    """With no marker nothing says that two folders belong together, so each is its own project."""
    shared = shared_folders()
    places = [place for place in ancestors(folder) if place not in shared]
    for markers in (_OTHER_REPOSITORIES, _MANIFESTS):
        for place in places:
            if any(os.path.exists(os.path.join(place, marker)) for marker in markers):
                return place
    return folder


def _git_dir(place: str) -> str:
    dot_git = os.path.join(place, ".git")
    if os.path.isfile(os.path.join(dot_git, "HEAD")):
        return dot_git
    pointer = _first_line(dot_git)
    return canonical(os.path.join(place, pointer[8:])) if pointer.startswith("gitdir: ") else ""


def _usual_common_dir(git_dir: str) -> str:
    """A worktree points at nothing once its main checkout has moved, or in a container that lacks it."""
    is_worktrees = os.path.basename(os.path.dirname(git_dir)) == "worktrees"
    return "../.." if is_worktrees and not os.path.isdir(git_dir) else ""


def _lines(path: str) -> list[str]:
    if not os.path.isfile(path):
        return []
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).splitlines()
    except OSError:
        return []


def _first_line(path: str) -> str:
    return next(iter(_lines(path)), "").strip()


def normal_remote(url: str, main: str) -> str:
    """One spelling for a remote, with no credentials. A relative path starts at the checkout `main`."""
    scheme, has_scheme, rest = url.partition("://")
    if scheme == "file" or (not has_scheme and (":" not in url or is_windows_path(url))):
        return canonical(os.path.join(main, rest or url)).removesuffix("/.git").removesuffix(".git")
    host, _, path = rest.partition("/") if has_scheme else url.partition(":")
    host = host.rpartition("@")[2].partition(":")[0]
    return f"{host}/{path.strip('/').removesuffix('.git')}".lower()
