"""What `mnemark setup opencode` changes."""

import json
from importlib.resources import files
from pathlib import Path

from mnemark.core.programs import find_program
from mnemark.hosts.opencode import HOST, config_folder
from mnemark.hosts.settings.edits import OWNED_MARK, OwnedFile, server_entry
from mnemark.hosts.settings.model import Edit, Launcher, Wiring

_DEFAULT_COMMAND = "['mnemark-hook', 'opencode']"
_SETTINGS_FILES = ("opencode.json", "opencode.jsonc")


def _plugin(launcher: Launcher) -> str:
    source = files(__package__).joinpath("plugin.js").read_text("utf-8")
    source = source.replace(_DEFAULT_COMMAND, json.dumps(launcher.hook(HOST)))
    return f"// {OWNED_MARK}; changes will be overwritten.\n{source}"


def _edits(launcher: Launcher) -> list[Edit]:
    folder = Path(config_folder())
    # OpenCode merges the two. The one that was edited before comes first, so that the entry is never in both.
    candidates = [folder / name for name in _SETTINGS_FILES]
    existing = sorted(filter(Path.exists, candidates), key=lambda path: path not in launcher.edited)
    return [
        OwnedFile(folder / "plugins/mnemark.js", "add the mnemark plugin", _plugin(launcher)),
        server_entry((existing or candidates)[0], "mcp", {"type": "local", "command": launcher.server(HOST)}),
    ]


WIRING = Wiring(
    HOST,
    "OpenCode",
    is_present=lambda: Path(config_folder()).is_dir() or bool(find_program("opencode")),
    edits=_edits,
    advice="Restart OpenCode to pick up the change.",
    events=("SessionStart", "UserPromptSubmit", "Stop"),
)
