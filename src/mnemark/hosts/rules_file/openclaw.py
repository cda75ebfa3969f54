"""Where OpenClaw keeps its settings and each agent's workspace."""

import os
from pathlib import Path
from typing import Any

from mnemark.hosts.settings.edits import Settings, settings_in


def state_folder() -> Path:
    profile = _variable("PROFILE")
    default = "~/.openclaw" if profile.lower() in ("", "default") else f"~/.openclaw-{profile}"
    return _expanded(_variable("STATE_DIR") or default)


def config_file() -> Path:
    return _expanded(path) if (path := _variable("CONFIG_PATH")) else state_folder() / "openclaw.json"


def workspaces() -> list[Path]:
    agents = _table(settings_in(config_file(), json5=True).get("agents"))
    entries, shared = _table(agents.get("entries")), _workspace_in(agents.get("defaults"))
    if len(entries) > 1:  # the shared folder is then only their parent
        return [
            _workspace_in(entry) or (shared / name if shared else state_folder() / f"workspace-{name}")
            for name, entry in entries.items()
        ]
    own = _workspace_in(next(iter(entries.values()), None))
    return [own or shared or Path(_variable("WORKSPACE_DIR") or state_folder() / "workspace").absolute()]


def _workspace_in(entry: object) -> Path | None:
    path = _table(entry).get("workspace")
    return state_folder() / _with_home(os.path.expandvars(path)) if path and isinstance(path, str) else None


def _variable(name: str) -> str:
    return os.environ.get(f"OPENCLAW_{name}", "").strip()


def _with_home(path: str) -> str:
    home = os.path.expanduser(_variable("HOME") or "~")
    return home + path[1:] if path[:2] in ("~", "~/", "~\\") else path


def _expanded(path: str) -> Path:
    return Path(_with_home(path)).absolute()


def _table(value: Any) -> Settings:
    return value if isinstance(value, dict) else {}
