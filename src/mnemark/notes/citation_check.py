"""Checking what a note cites against the working tree. Results are cached by file version.

A note's `fingerprints` has one entry for each of its `cites`: `<fingerprint> <citation>`. A fingerprint is the
digests of the cited passages joined by `+`, or `exists` or `absent` for a path that was only looked for.
"""

import os
import re
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache

from mnemark.core import files
from mnemark.core.database import LOCK_TIMEOUT
from mnemark.core.errors import Refused
from mnemark.core.paths import canonical, is_windows_path, is_within
from mnemark.notes.excerpts import digest, locate, symbol_lines
from mnemark.notes.file_changes import version_of
from mnemark.notes.model import Note
from mnemark.store.project_store import ProjectStore

EXISTS, ABSENT = "exists", "absent"
MOST_CITED = 50
_FILE_BYTES = 2_000_000
_HOOK_SECONDS = 0.4
_MOST_RENAMES = 8
_SAME_TICK_NS = 20_000_000
_VERSION = 1
_SCHEMA = "CREATE TABLE checks (key TEXT PRIMARY KEY, version TEXT, answer TEXT) WITHOUT ROWID"


class CitationState(StrEnum):
    VALID = "valid"
    CHANGED = "changed"
    MISSING = "missing"
    UNCHECKED = "unchecked"


@dataclass
class Citation:
    """`cite` as written, taken apart. `path` follows renames."""

    cite: str
    state: CitationState = CitationState.UNCHECKED
    path: str = field(init=False)
    symbol: str = field(init=False, default="")
    first: int = field(init=False, default=0)
    last: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        cite = self.path = self.cite
        if cite[-1:].isdigit() and (span := re.search(r"(?::L?|#L)(\d{1,9})(?:[-–]L?(\d{1,9}))?$", cite)):
            self.path = cite[: span.start()]
            self.first, self.last = sorted((max(1, int(span[1])), max(1, int(span[2] or span[1]))))
        elif "#" in cite or "::" in cite:
            self.path, _, self.symbol = cite.partition("#" if "#" in cite else "::")

    @property
    def is_checkable(self) -> bool:
        """Only what lies in the working tree is ever read: a cloned repository's notes could name any file."""
        path = self.path.replace("\\", "/")
        is_outside = path.startswith(("/", "~")) or is_windows_path(path) or ".." in path.split("/")
        return bool(path) and not is_outside and "://" not in path and path.isprintable()

    def as_dict(self) -> dict[str, str]:
        return {"cite": self.cite, "state": self.state, "path": self.path}


def fingerprints_of(note: Note) -> dict[str, str]:
    entries = (entry.partition(" ") for entry in note.list_of("fingerprints"))
    return {cite: fingerprint for fingerprint, _, cite in entries}


def check(store: ProjectStore, note: Note) -> list[Citation]:
    """Each of a note's citations, with its state in this working tree now."""
    citations = [Citation(cite) for cite in note.list_of("cites")[:MOST_CITED]]
    if citations and store.root and os.path.isdir(store.root):
        fingerprints, checker = fingerprints_of(note), checker_for(store)
        for citation in citations:
            if citation.is_checkable:
                citation.state = checker.state(citation, fingerprints.get(citation.cite, EXISTS))
    return citations


def lines_of(store: ProjectStore, path: str) -> list[str] | None:
    """None for what cannot be read as a source file of this working tree."""
    absolute = canonical(os.path.join(store.root, path))
    try:
        data = files.read_bytes(absolute, _FILE_BYTES) if is_within(absolute, store.root) else None
    except (OSError, Refused):
        return None
    # Only equality matters here, so bytes in another encoding need not be understood.
    return None if data is None else data.decode("utf-8-sig", "replace").split("\n")


def symbol_of(citation: Citation, lines: list[str]) -> list[str]:
    return symbol_lines(lines, citation.symbol, is_prose=citation.path.lower().endswith((".md", ".mdx")))


class Checker:
    def __init__(self, store: ProjectStore) -> None:
        self.store = store
        # A hook leaves unchecked what it has no time for. What it did check is cached, so the next one gets further.
        self._seconds = _HOOK_SECONDS if store.lock_timeout < LOCK_TIMEOUT else float("inf")

    def state(self, citation: Citation, fingerprint: str) -> CitationState:
        facts = self._stat(citation.path)
        if facts is None and (wildcard := re.search(r"[*?\[]", citation.path)):
            return (
                CitationState.VALID
                if self._stat(os.path.dirname(citation.path[: wildcard.start()]))
                else CitationState.MISSING
            )
        if facts is None and fingerprint != ABSENT:
            if (renamed := self._renamed(citation.path)) is None:
                return CitationState.UNCHECKED
            citation.path, facts = renamed, self._stat(renamed)
        if facts is None:
            return CitationState.MISSING
        if fingerprint in (EXISTS, ABSENT) and not citation.symbol:
            return CitationState.VALID
        key, version = f"{fingerprint} {citation.path}#{citation.symbol}", str(version_of(facts))
        if known := self._cached(key, version):
            return CitationState(known)
        if self._seconds <= 0:
            return CitationState.UNCHECKED
        started = time.monotonic()
        state = self._compared(citation, fingerprint)
        self._seconds -= time.monotonic() - started
        if abs(time.time_ns() - facts.st_ctime_ns) > _SAME_TICK_NS:  # else a second edit could leave the same times
            self._remember(key, version, state)
        return state

    def _compared(self, citation: Citation, fingerprint: str) -> CitationState:
        if (lines := lines_of(self.store, citation.path)) is None:
            return CitationState.UNCHECKED
        if not citation.symbol:
            return (
                CitationState.VALID
                if all(locate(lines, part) for part in fingerprint.split("+")[:8])
                else CitationState.CHANGED
            )
        if not (definition := symbol_of(citation, lines)):
            return CitationState.MISSING
        return CitationState.VALID if fingerprint in (EXISTS, ABSENT, digest(definition)) else CitationState.CHANGED

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            return os.stat(os.path.join(self.store.root, path))
        except OSError:
            return None

    def _renamed(self, path: str) -> str | None:
        """Where git says that a file went: `path` itself if nowhere, None if there is no time to ask."""
        checkout = self.store.checkout
        if not checkout.git_dir:
            return path
        key = f"renamed {path}"
        last_seen = self._cached(key, None)
        if last_seen and last_seen != path and self._stat(last_seen):
            return last_seen
        index = self._stat(os.path.join(checkout.git_dir, "index"))
        version = f"{checkout.head()} {index and version_of(index)}"
        if known := self._cached(key, version):
            return known
        if self._seconds <= 0:
            return None
        started = time.monotonic()
        current = path
        for _ in range(_MOST_RENAMES):
            if (following := self._next_name(current)) is None:
                break
            if self._stat(current := following):
                break
        self._seconds -= time.monotonic() - started
        current = current if self._stat(current) else path
        self._remember(key, version, current)
        return current

    def _next_name(self, path: str) -> str | None:
        def git(*arguments: str) -> str:
            return self.store.checkout.git(*arguments, seconds=min(5.0, self._seconds + 0.2)) or ""

        listing = ("-M", "--diff-filter=R", "--name-status", "-z", "--relative", "--no-ext-diff")
        renames = git("diff", "--cached", *listing).split("\0")
        if path not in renames[1::3] and (commit := git("log", "-1", "--format=%H", "--", f":(literal){path}")):
            renames = git("diff", *listing, f"{commit}^", commit).split("\0")
        return dict(zip(renames[1::3], renames[2::3], strict=False)).get(path)

    def _cached(self, key: str, version: str | None) -> str:
        query = "SELECT answer FROM checks WHERE key=? AND version=coalesce(?, version)"
        row = self._db().execute(query, (f"{self.store.root} {key}", version)).fetchone()
        return str(row[0]) if row else ""

    def _remember(self, key: str, version: str, answer: str) -> None:
        # If the cache is busy or read-only, the answer is worked out again next time.
        with suppress(sqlite3.OperationalError):
            row = (f"{self.store.root} {key}", version, answer)
            self._db().execute("INSERT OR REPLACE INTO checks VALUES (?, ?, ?)", row)

    def _db(self) -> sqlite3.Connection:
        return self.store.cache("citations", _SCHEMA, _VERSION)


@lru_cache(maxsize=1)
def checker_for(store: ProjectStore) -> Checker:
    """One for all the notes that a hook shows, so that they share its time."""
    return Checker(store)
