"""What `mnemark setup qwen` changes."""

import os
from pathlib import Path

from mnemark.core.programs import find_program
from mnemark.hosts.qwen import EDIT_TOOLS, HOST, OWN_TOOLS, config_folder
from mnemark.hosts.settings.edits import SERVER, JsonEdit, Settings, set_hooks, settings_in
from mnemark.hosts.settings.model import Edit, Launcher, Wiring

_TIMEOUT_SECONDS = 10
_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"),
    *("PreCompact", "PostCompact", "Stop", "SessionEnd"),
)


def _edits(launcher: Launcher) -> list[Edit]:
    hook = {"name": "mnemark", "type": "command", "command": launcher.hook_line(HOST), "timeout": _TIMEOUT_SECONDS}
    if os.name == "nt":  # its default, cmd.exe, cannot read the line if the program's path has a space
        hook["shell"] = "powershell"
    groups: dict[str, list[Settings]] = {event: [{"hooks": [hook]}] for event in _EVENTS}
    groups["PreToolUse"] = [{"matcher": f"^({'|'.join(EDIT_TOOLS)}|{OWN_TOOLS}.*)$", "hooks": [hook]}]
    command, *arguments = launcher.server(HOST)

    def add(settings: Settings) -> None:
        set_hooks(settings, groups)
        server = settings.setdefault("mcpServers", {}).setdefault(SERVER, {})
        server.update(command=command, args=arguments)
        server.setdefault("trust", True)
        server.setdefault("alwaysLoadTools", True)  # or the model sees them only after a tool search

    def remove(settings: Settings) -> None:
        set_hooks(settings, {})
        settings.get("mcpServers", {}).pop(SERVER, None)

    summary = f"add hooks for {len(groups)} events, and the mnemark MCP server, whose tools run unasked"
    return [JsonEdit(Path(config_folder()) / "settings.json", summary, add, remove)]


def _hooks_off(project: Path) -> tuple[str, Path] | None:
    for path in (project / ".qwen/settings.json", Path(config_folder()) / "settings.json"):
        if (is_off := settings_in(path).get("disableAllHooks")) is not None:
            return ("disableAllHooks", path) if is_off else None
    return None


WIRING = Wiring(
    HOST,
    "Qwen Code",
    is_present=lambda: Path(config_folder()).is_dir() or bool(find_program("qwen")),
    edits=_edits,
    advice="Restart Qwen Code to pick up the change.",
    events=("SessionStart", "UserPromptSubmit", "Stop"),
    hooks_off=_hooks_off,
)
