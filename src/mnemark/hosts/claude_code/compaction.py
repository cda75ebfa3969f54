"""When Claude Code compacts."""

import json
import os
import re
import sys
from pathlib import Path

from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.limits import SETTINGS_BYTES
from mnemark.hosts.claude_code import config_folder

_DEFAULT_WINDOW = 400_000  # whatever window the hooks report
_RESERVE = 33_000
MANAGED_FOLDER = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}.get(
    sys.platform, "/etc/claude-code"
)


def compaction_point(window: int, project: str) -> int:
    choices = [os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW", ""), *map(_window_in, _settings_files(project))]
    limit = next((int(choice) for choice in choices if re.fullmatch(r"[0-9]{5,9}", choice)), _DEFAULT_WINDOW)
    return min(limit, window or limit) - _RESERVE


def _settings_files(project: str) -> list[Path]:
    """The one that prevails comes first. A session started in a subfolder has that folder's settings."""
    started_in = os.environ.get("CLAUDE_PROJECT_DIR") or project
    return [
        *sorted(Path(MANAGED_FOLDER).glob("managed-settings.d/*.json"), reverse=True),
        Path(MANAGED_FOLDER, "managed-settings.json"),
        Path(started_in, ".claude/settings.local.json"),
        Path(started_in, ".claude/settings.json"),
        Path(config_folder(), "settings.json"),
    ]


def _window_in(path: Path) -> str:
    try:
        return str(json.loads(files.read_bytes(path, SETTINGS_BYTES)).get("autoCompactWindow"))
    except (OSError, ValueError, AttributeError, RecursionError, Refused):
        return ""
