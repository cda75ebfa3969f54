"""What a host says about how it is wired."""

import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from mnemark.store.config import Config
from mnemark.store.home import Home

_LIVE_IN_DOUBLE_QUOTES = "$`“”„"


@dataclass(frozen=True)
class Launcher:
    """How a host starts mnemark. Hosts may scrub the environment, so everything goes in the arguments."""

    config: Config
    home: str = ""  # empty for the default
    read_only: bool = False
    options: dict[str, Any] = field(default_factory=dict)  # answers to a host's own questions
    edited: tuple[Path, ...] = ()  # the files that earlier setups of this host changed

    @classmethod
    def here(cls, config: Config, home: str, *, read_only: bool = False, **options: Any) -> "Launcher":
        return cls(config, "" if home == Home.default_path() else home, read_only, options)

    def hook(self, host: str) -> list[str]:
        return [_script("mnemark-hook"), host, *self._home_option(), *self._read_only_flag()]

    def hook_line(self, host: str) -> str:
        words = self.hook(host)
        return windows_line(words) if os.name == "nt" else shlex.join(words)

    def command(self, *words: str) -> list[str]:
        return [_script("mnemark"), *self._home_option(), *words, *self._read_only_flag()]

    def server(self, host: str) -> list[str]:
        return self.command("mcp", "--host", host)

    def _home_option(self) -> list[str]:
        return ["--home", self.home] if self.home else []

    def _read_only_flag(self) -> list[str]:
        return ["--read-only"] if self.read_only else []


def windows_line(words: Sequence[str]) -> str:
    """A line that PowerShell and Git Bash read alike, since a host may use either.

    PowerShell takes a line that opens with a quote for a string, and Bash refuses its `&`. So a path is quoted
    from after its drive: `C:/"Program Files/x.exe"`. cmd.exe reads it too, unless the program's path has a space.
    """
    return " ".join(_windows_word(word.replace("\\", "/")) for word in words)


def _windows_word(word: str) -> str:
    if re.fullmatch(r"[\w:/.-]+", word, re.ASCII):
        return word
    start = word.find("/") + 1
    pieces = re.findall(f"([{_LIVE_IN_DOUBLE_QUOTES}]+)|([^{_LIVE_IN_DOUBLE_QUOTES}]+)", word[start:])
    return word[:start] + "".join(f"'{live}'" if live else f'"{text}"' for live, text in pieces)


def _script(name: str) -> str:
    name = f"{name}.exe" if os.name == "nt" else name
    folders = (
        Path(sys.executable).parent,
        Path(sysconfig.get_path("scripts")),
        Path(os.path.abspath(sys.argv[0])).parent,
    )
    return next((str(folder / name) for folder in folders if (folder / name).is_file()), name)


class Edit(Protocol):
    """A change to one file, as text with LF line ends; None is no file. Both directions are safe to repeat.

    Either raises Refused if the file cannot be changed safely. `memo` is kept between `apply` and `undo`.
    """

    @property
    def path(self) -> Path: ...

    @property
    def summary(self) -> str: ...

    def apply(self, text: str | None, memo: dict[str, Any]) -> str | None: ...

    def undo(self, text: str, memo: dict[str, Any]) -> str | None: ...


@dataclass(frozen=True)
class Offer:
    """A change that setup makes only if the user agrees. The answer is `Launcher.options[name]`."""

    name: str
    reason: str
    question: str
    is_advised: bool = True  # the default answer; until it is accepted, every setup brings it up


@dataclass(frozen=True)
class Wiring:
    """`advice` is shown after setup. `events` are the hooks that `status` expects to see firing.

    `hooks_off` gives the setting, and its file, that stops every hook in a project's folder; None if there is none.
    """

    name: str
    title: str
    is_present: Callable[[], bool]
    edits: Callable[[Launcher], Sequence[Edit]]
    advice: str = ""
    events: Sequence[str] = ()
    has_transcripts: bool = True
    problems: Callable[[], list[str]] = list
    hooks_off: Callable[[Path], tuple[str, Path] | None] = lambda _: None
    offers: Sequence[Offer] = ()
