"""What `mnemark setup codex` changes."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from mnemark.core import files
from mnemark.core.limits import SETTINGS_BYTES
from mnemark.core.programs import find_program
from mnemark.hosts.codex import HOST, config_folder
from mnemark.hosts.plugin import PLUGIN_ID
from mnemark.hosts.settings import jsonc
from mnemark.hosts.settings.edits import (
    SERVER,
    JsonEdit,
    TomlEdit,
    is_our_hook,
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
_TRUST = "Codex skips hooks until you trust them: start `codex`, and approve mnemark's when it asks (or under /hooks)."


@dataclass(frozen=True)
class _StartupGrace:
    """Codex gives a server one second to start and then goes without its tools. The MCP SDK takes that to import."""

    path: Path
    summary: str = "wait up to 8 seconds, not 1, for MCP servers to start"

    def apply(self, text: str | None, memo: dict[str, Any]) -> str:
        return text if text and _GRACE_KEY in text else _GRACE_LINE + (text or "")

    def undo(self, text: str, memo: dict[str, Any]) -> str | None:
        return text.replace(_GRACE_LINE, "")


def _edits(launcher: Launcher) -> list[Edit]:
    folder = Path(config_folder())
    groups = hook_groups(launcher, HOST, BEFORE_TOOLS)
    command, *arguments = launcher.server(HOST)

    def add_server(config: Any) -> None:
        if "mcp_servers" not in config:
            config["mcp_servers"] = tomlkit.table(is_super_table=True)
        # Without `omit_tools_from`, the model is not shown the tools until it looks for them.
        entry = {"command": command, "args": arguments, "omit_tools_from": ["deferred"]}
        present = config["mcp_servers"].get(SERVER)
        if present is None:
            config["mcp_servers"][SERVER] = entry
        else:
            present.update({key: value for key, value in entry.items() if present.get(key) != value})

    def remove_server(config: Any) -> None:
        config.get("mcp_servers", {}).pop(SERVER, None)
        _drop_trust(config.get("hooks", {}).get("state", {}))

    return [
        JsonEdit(
            folder / "hooks.json",
            f"add hooks for {len(groups)} events",
            lambda settings: set_hooks(settings, groups),
            lambda settings: set_hooks(settings, {}),
        ),
        TomlEdit(
            folder / "config.toml", "add the mnemark MCP server, with its tools visible", add_server, remove_server
        ),
        _StartupGrace(folder / "config.toml"),
        unless_provided(
            _has_plugin(),
            owned_markdown(folder / "skills/mnemark/SKILL.md", "add the memory skill", skill(launcher.config)),
        ),
    ]


def _config() -> dict[str, Any]:
    """Empty if it cannot be read; editing it says why."""
    try:
        return tomllib.loads(files.read_text(Path(config_folder()) / "config.toml", SETTINGS_BYTES))
    except (OSError, ValueError):
        return {}


def _has_plugin() -> bool:
    plugins = _config().get("plugins")
    plugin = plugins.get(PLUGIN_ID) if isinstance(plugins, dict) else None
    return isinstance(plugin, dict) and bool(plugin.get("enabled", True))


def _trust_keys() -> dict[str, str | None]:
    """The key under which Codex trusts each hook: None for ours, and for another's its key once ours are gone."""
    path = Path(config_folder()) / "hooks.json"
    text = files.read_text(path, SETTINGS_BYTES) if path.exists() else ""
    keys: dict[str, str | None] = {}
    for event, groups in (jsonc.loads(text) if text.strip() else {}).get("hooks", {}).items():
        prefix, kept_groups = f"{path}:{re.sub(r'(?<!^)(?=[A-Z])', '_', event).lower()}", 0
        for group_index, group in enumerate(groups):
            hooks, kept = group.get("hooks", []), 0
            for index, hook in enumerate(hooks):
                keys[f"{prefix}:{group_index}:{index}"] = (
                    None if is_our_hook(hook) else f"{prefix}:{kept_groups}:{kept}"
                )
                kept += not is_our_hook(hook)
            kept_groups += bool(kept or not hooks)
    return keys


def _drop_trust(state: Any) -> None:
    """Trust goes by a hook's place, so the user's approval of hooks after ours must move up with them."""
    for key, new_key in _trust_keys().items() if state else ():
        if key != new_key and key in state:
            approval = state.pop(key).unwrap()
            if new_key:
                state[new_key] = approval


def _problems() -> list[str]:
    trusted = _config().get("hooks", {}).get("state", {})
    return [_TRUST] if any(new is None and key not in trusted for key, new in _trust_keys().items()) else []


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
