"""Codex runs a hook only while `config.toml` holds the hash of its definition, under a key for its place."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnemark.hosts.codex import config_folder
from mnemark.hosts.settings.edits import Settings, settings_in
from mnemark.hosts.settings.own_hooks import is_our_hook

_DEFAULT_TIMEOUT = 600


@dataclass(frozen=True)
class _Hook:
    event: str
    matcher: str | None
    definition: Settings
    place: str
    place_without_ours: str  # empty for ours

    @property
    def hash(self) -> str:
        hook = {"async": False, "timeout": _DEFAULT_TIMEOUT, **self.definition}
        windows_command = hook.pop("commandWindows", None)
        if windows_command and os.name == "nt":
            hook["command"] = windows_command
        matcher = {} if self.matcher is None else {"matcher": self.matcher}
        identity = {"event_name": self.event, "hooks": [hook], **matcher}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def runs_ours(config: Settings) -> bool:
    """Whether each of our hooks is approved as it now stands, and not switched off."""
    # Codex follows links in CODEX_HOME, and not in its default folder.
    folder = os.path.realpath(config_folder()) if os.environ.get("CODEX_HOME") else config_folder()
    path, state = Path(folder, "hooks.json"), _state(config)
    for hook in _hooks(path):
        approval = _table(state.get(f"{path}:{hook.place}"))
        is_on = approval.get("trusted_hash") == hook.hash and approval.get("enabled", True)
        if not is_on and not hook.place_without_ours:
            return False
    return True


def forget_ours(config: Any, path: Path) -> None:
    """In a tomlkit document. The user's approval of hooks after ours must move up with them."""
    state = _state(config)
    names = {key.rsplit(":", 3)[0] for key in state}
    spellings = [name for name in names if os.path.realpath(name) == os.path.realpath(path)]
    for hook in _hooks(path):
        for name in sorted(spellings):
            if hook.place != hook.place_without_ours and (key := f"{name}:{hook.place}") in state:
                approval = state.pop(key).unwrap()
                if hook.place_without_ours:
                    state[f"{name}:{hook.place_without_ours}"] = approval


def _hooks(path: Path) -> Iterator[_Hook]:
    for name, groups in _table(settings_in(path).get("hooks")).items():
        event, kept_groups = re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower(), 0
        for group_index, group in enumerate(map(_table, _list(groups))):
            hooks, kept = _list(group.get("hooks")), 0
            for index, hook in enumerate(hooks):
                later = "" if is_our_hook(hook) else f"{event}:{kept_groups}:{kept}"
                yield _Hook(event, group.get("matcher"), _table(hook), f"{event}:{group_index}:{index}", later)
                kept += bool(later)
            kept_groups += bool(kept or not hooks)


def _state(config: Settings) -> Settings:
    return _table(_table(config.get("hooks")).get("state"))


def _table(value: object) -> Settings:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
