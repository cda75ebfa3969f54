"""What `mnemark setup copilot` changes."""

import json
import os
from pathlib import Path

from mnemark.core.programs import find_program
from mnemark.hosts.copilot import HOST, OWN_TOOLS, config_folder
from mnemark.hosts.rules_file.wiring import rules_block
from mnemark.hosts.settings.edits import OWNED_MARK, OwnedFile, Settings, server_entry
from mnemark.hosts.settings.model import Edit, Launcher, Wiring

_TIMEOUT_SECONDS = 10
_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"),
    *("PreCompact", "SubagentStart", "Stop", "SessionEnd"),
)
# Copilot CLI denies a call whose hook cannot be run, so a mnemark that was deleted would stop every edit.
_NEVER_FAILING = ["/bin/sh", "-c", '"$@" || true', "sh"]


def _edits(launcher: Launcher) -> list[Edit]:
    folder, words = Path(config_folder()), launcher.hook(HOST)
    before_tool = _hook(words if os.name == "nt" else [*_NEVER_FAILING, *words])
    hooks = {event: [_hook(words)] for event in _EVENTS}
    hooks["PreToolUse"] = [{**before_tool, "matcher": f"Edit|Write|{OWN_TOOLS}.*"}]
    content = {"version": 1, "description": f"{OWNED_MARK}; changes will be overwritten.", "hooks": hooks}
    command, *arguments = launcher.server(HOST)
    server = {"type": "local", "tools": ["*"], "command": command, "args": arguments}
    return [
        server_entry(folder / "mcp-config.json", "mcpServers", server),
        # Copilot CLI does not show the model a server's own instructions.
        rules_block(folder / "copilot-instructions.md", launcher),
        OwnedFile(
            folder / "hooks/mnemark.json", f"add hooks for {len(hooks)} events", json.dumps(content, indent=2) + "\n"
        ),
    ]


def _hook(words: list[str]) -> Settings:
    return {"type": "command", "exec": words[0], "args": words[1:], "timeoutSec": _TIMEOUT_SECONDS}


WIRING = Wiring(
    HOST,
    "Copilot CLI",
    is_present=lambda: Path(config_folder()).is_dir() or bool(find_program("copilot")),
    edits=_edits,
    advice="Restart Copilot CLI to pick up the change. With `--allow-tool mnemark` it uses the tools unasked.",
    events=("SessionStart", "UserPromptSubmit", "Stop"),
)
