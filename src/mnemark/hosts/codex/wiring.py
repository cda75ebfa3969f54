"""What `mnemark setup codex` changes."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.limits import SETTINGS_BYTES
from mnemark.core.programs import find_program
from mnemark.hosts.codex import HOST, config_folder, trust
from mnemark.hosts.plugin import PLUGIN_ID
from mnemark.hosts.settings.edits import (
    SERVER,
    JsonEdit,
    TomlEdit,
    owned_markdown,
    set_hooks,
    unless_provided,
)
from mnemark.hosts.settings.hook_groups import hook_groups
from mnemark.hosts.settings.model import Edit, Launcher, Wiring
from mnemark.render.protocol import skill

BEFORE_TOOLS = "Edit|Write"
_GRACE_KEY = "mcp_optional_startup_grace_ms"
_GRACE_LINE = f"{_GRACE_KEY} = 8000  # added by mnemark\n"
_TRUST = (
    "Codex skips hooks until you trust them, and again once they change: "
    "start `codex`, and approve mnemark's when it asks (or under /hooks)."
)


@dataclass(frozen=True)
class _StartupGrace:
    """Codex gives a server one second to start and then goes without its tools. The MCP SDK takes that to import."""

    path: Path
    summary: str = "wait up to 8 seconds, not 1, for MCP servers to start"

    def apply(self, text: str | None, memo: dict[str, Any]) -> str:
        return text if text and _GRACE_KEY in tomlkit.parse(text) else _GRACE_LINE + (text or "")

    def undo(self, text: str, memo: dict[str, Any]) -> str | None:
        return text.replace(_GRACE_LINE, "")


@dataclass(frozen=True)
class _Approvals:
    """The user's trust in our hooks, which setup never gives and uninstall removes."""

    path: Path
    summary: str = "trust mnemark's hooks"

    def apply(self, text: str | None, memo: dict[str, Any]) -> str | None:
        return text

    def undo(self, text: str, memo: dict[str, Any]) -> str | None:
        def forget(config: Any) -> None:
            trust.forget_ours(config, self.path.with_name("hooks.json"))

        return TomlEdit(self.path, self.summary, forget, forget).undo(text, memo)


def _edits(launcher: Launcher) -> list[Edit]:
    folder = Path(config_folder())
    groups = hook_groups(launcher, HOST, BEFORE_TOOLS)
    command, *arguments = launcher.server(HOST)

    # Without `omit_tools_from`, the model is not shown the tools until it looks for them.
    entry = {"command": command, "args": arguments, "omit_tools_from": ["deferred"]}

    def add_server(config: Any) -> None:
        present = config["mcp_servers"].get(SERVER)
        if present is None:
            config["mcp_servers"][SERVER] = entry
        else:
            present.update({key: value for key, value in entry.items() if present.get(key) != value})

    def remove_server(config: Any) -> None:
        config.get("mcp_servers", {}).pop(SERVER, None)

    return [
        JsonEdit(
            folder / "hooks.json",
            f"add hooks for {len(groups)} events",
            lambda settings: set_hooks(settings, groups),
            lambda settings: set_hooks(settings, {}),
        ),
        TomlEdit(
            folder / "config.toml",
            "add the mnemark MCP server, with its tools visible",
            add_server,
            remove_server,
            tomlkit.dumps({"mcp_servers": {SERVER: entry}}),
        ),
        _StartupGrace(folder / "config.toml"),
        _Approvals(folder / "config.toml"),
        unless_provided(
            _has_plugin(),
            owned_markdown(folder / "skills/mnemark/SKILL.md", "add the memory skill", skill(launcher.config)),
        ),
    ]


def _config() -> dict[str, Any]:
    """Empty if it cannot be read; editing it says why."""
    try:
        return tomllib.loads(files.read_text(Path(config_folder()) / "config.toml", SETTINGS_BYTES))
    except (OSError, ValueError, Refused):
        return {}


def _has_plugin() -> bool:
    plugins = _config().get("plugins")
    plugin = plugins.get(PLUGIN_ID) if isinstance(plugins, dict) else None
    return isinstance(plugin, dict) and bool(plugin.get("enabled", True))


def _problems() -> list[str]:
    return [] if trust.runs_ours(_config()) else [_TRUST]


def _hooks_off(_: Path) -> tuple[str, Path] | None:
    is_off = _config().get("features", {}).get("hooks") is False
    return ("features.hooks", Path(config_folder()) / "config.toml") if is_off else None


WIRING = Wiring(
    HOST,
    "Codex",
    is_present=lambda: Path(config_folder()).is_dir() or bool(find_program("codex")),
    edits=_edits,
    advice=_TRUST,
    events=("SessionStart", "UserPromptSubmit", "Stop"),
    problems=_problems,
    hooks_off=_hooks_off,
)
