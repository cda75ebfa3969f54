"""The agents that mnemark works with.

Each host is a package of up to three modules, imported only when needed:

- `hooks`: `parse(payload) -> HookEvent | None` and `answer(hook, reply) -> str`
- `transcript`: `ingest(workspace, path, ...)`, `transcripts()` and `facts_of(path)`
- `wiring`: `WIRING`, which says what `mnemark setup` changes

Its `__init__` may name the variables that the host sets in its agent's shell: `SESSION_VARIABLE` and `SHELL_MARKER`.
`protocols.py` spells these out. A host that has only MCP and a rules file is a row in `rules_file/rows.py`.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mnemark.core.caller import Caller
from mnemark.core.errors import NotFound

if TYPE_CHECKING:  # a cold hook has no use for them
    from mnemark.hosts.protocols import Hooks, Transcripts
    from mnemark.hosts.settings.model import Wiring

PACKAGES = {
    "claude-code": "claude_code",
    "codex": "codex",
    "dsh": "dsh",
    "gemini": "gemini",
    "opencode": "opencode",
    "copilot": "copilot",
    "qwen": "qwen",
}
ALIASES = {
    "claude": "claude-code",
    "gemini-cli": "gemini",
    "copilot-cli": "copilot",
    "qwen-code": "qwen",
    "windsurf": "devin",
}
PLUGIN_SUFFIX = "-plugin"  # `mnemark-hook codex-plugin` is Codex, calling from the marketplace's plugin


def hooks(host: str) -> Hooks:
    if host.endswith(PLUGIN_SUFFIX):
        from mnemark.hosts.plugin import PluginHooks

        return PluginHooks(host.removesuffix(PLUGIN_SUFFIX))
    module: Hooks = _part(host, "hooks")
    return module


def transcripts(host: str) -> Transcripts:
    module: Transcripts = _part(host, "transcript")
    return module


def wirings(project: str = "") -> dict[str, Wiring]:
    """With a `project` folder, the hosts that keep their rules in a project get them there."""
    from mnemark.hosts.rules_file.rows import ROWS
    from mnemark.hosts.rules_file.wiring import wiring_of

    found = {host: _part(host, "wiring").WIRING for host in PACKAGES}
    return found | {row.name: wiring_of(row, project) for row in ROWS}


def chosen(names: Sequence[str], folder: str = ".") -> list[Wiring]:
    """The wiring of the hosts named, or if none is, of those found on this machine.

    Only a host that was asked for by name may get a file in the project at `folder`.
    """
    known = wirings(folder if names else "")
    wanted = [ALIASES.get(name.lower(), name.lower()) for name in names]
    if unknown := [name for name in wanted if name not in known]:
        raise NotFound(f"There is no host {unknown[0]!r}. Choose from {', '.join(known)}.", "unknown-host")
    if not (found := [known[name] for name in dict.fromkeys(wanted)] or [w for w in known.values() if w.is_present()]):
        raise NotFound(f"No agent was found on this machine. Name one: {', '.join(known)}.", "no-host")
    return found


def shell_caller() -> Caller:
    """A command run from an agent's shell is the agent's."""
    # Of two hosts, the one that started the other is more often Claude Code.
    packages = {host: _part(host) for host in sorted(PACKAGES, key=lambda host: host == "claude-code")}
    for host, package in packages.items():
        if session := os.environ.get(getattr(package, "SESSION_VARIABLE", "")):
            return Caller(is_agent=True, host=host, session=session)
    for host, package in packages.items():
        if os.environ.get(getattr(package, "SHELL_MARKER", "")):
            return Caller(is_agent=True, host=host)
    return Caller()


def _part(host: str, part: str = "") -> Any:
    package = PACKAGES.get(ALIASES.get(host, host))
    if package is None:
        raise NotFound(
            f"There is no host {host!r} with hooks and transcripts. Choose from {', '.join(PACKAGES)}.", "unknown-host"
        )
    name = f"mnemark.hosts.{package}.{part}".rstrip(".")
    __import__(name)
    return sys.modules[name]
