"""The agents that mnemark works with.

Each host is a package of up to three modules, imported only when needed:

- `hooks`: `parse(payload) -> Signal | None` and `answer(signal, reply) -> str`
- `transcript`: `ingest(workspace, path, ...)`, `transcripts()` and `facts_of(path)`
- `wiring`: `WIRING`, which says what `mnemark setup` changes

`protocols.py` spells these out.
"""

from __future__ import annotations

import sys

from mnemark.errors import NotFound

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from mnemark.hosts.protocols import Hooks, Transcripts
    from mnemark.wiring.model import Wiring

PACKAGES = {"claude-code": "claude_code", "codex": "codex", "dsh": "dsh"}
ALIASES = {"claude": "claude-code"}


def hooks(host: str) -> Hooks:
    module: Hooks = _part(host, "hooks")
    return module


def transcripts(host: str) -> Transcripts:
    module: Transcripts = _part(host, "transcript")
    return module


def wirings() -> dict[str, Wiring]:
    return {host: _part(host, "wiring").WIRING for host in PACKAGES}


def chosen(names: Sequence[str]) -> list[Wiring]:
    """The wiring of the hosts named, or if none is, of those found on this machine."""
    found = [_part(name, "wiring").WIRING for name in names] or [w for w in wirings().values() if w.is_present()]
    if not found:
        raise NotFound(f"No agent was found on this machine. Name one: {', '.join(PACKAGES)}.", "no-host")
    return list({wiring.name: wiring for wiring in found}.values())


def _part(host: str, part: str) -> Any:
    package = PACKAGES.get(ALIASES.get(host, host))
    if package is None:
        raise NotFound(f"There is no host {host!r}. Choose from {', '.join(PACKAGES)}.", "unknown-host")
    name = f"mnemark.hosts.{package}.{part}"
    __import__(name)
    return sys.modules[name]
