"""What `mnemark setup gemini` changes."""

from pathlib import Path

from mnemark.core.programs import find_program
from mnemark.hosts.gemini import EDIT_TOOLS, HOST, config_folder
from mnemark.hosts.gemini.hooks import OWN_TOOLS
from mnemark.hosts.settings.edits import SERVER, JsonEdit, Settings, set_hooks, settings_in
from mnemark.hosts.settings.model import Edit, Launcher, Wiring

_TIMEOUT_MILLISECONDS = 10_000


def _edits(launcher: Launcher) -> list[Edit]:
    line = launcher.hook_line(HOST)
    hook = {"name": "mnemark", "type": "command", "command": line, "timeout": _TIMEOUT_MILLISECONDS}
    groups: dict[str, list[Settings]] = {
        "SessionStart": [{"matcher": "resume", "hooks": [hook]}],
        "BeforeTool": [{"matcher": f"^({'|'.join(EDIT_TOOLS)}|{OWN_TOOLS}.*)$", "hooks": [hook]}],
        **{event: [{"hooks": [hook]}] for event in ("BeforeAgent", "AfterTool", "AfterAgent", "SessionEnd")},
    }
    command, *arguments = launcher.server(HOST)

    def add(settings: Settings) -> None:
        set_hooks(settings, groups)
        server = settings.setdefault("mcpServers", {}).setdefault(SERVER, {})
        server.update(command=command, args=arguments)
        server.setdefault("trust", True)

    def remove(settings: Settings) -> None:
        set_hooks(settings, {})
        settings.get("mcpServers", {}).pop(SERVER, None)

    summary = f"add hooks for {len(groups)} events, and the mnemark MCP server, whose tools run unasked"
    return [JsonEdit(Path(config_folder()) / "settings.json", summary, add, remove)]


def _hooks_off(project: Path) -> tuple[str, Path] | None:
    for path in (project / ".gemini/settings.json", Path(config_folder()) / "settings.json"):
        options = settings_in(path).get("hooksConfig")
        if isinstance(options, dict) and "mnemark" in str(options.get("disabled")):
            return "hooksConfig.disabled", path
        if isinstance(options, dict) and "enabled" in options:
            return None if options["enabled"] else ("hooksConfig.enabled", path)
    return None


WIRING = Wiring(
    HOST,
    "Gemini CLI",
    is_present=lambda: Path(config_folder()).is_dir() or bool(find_program("gemini")),
    edits=_edits,
    advice="Start a new session, in a folder that Gemini CLI trusts, to pick up the change.",
    events=("BeforeAgent", "AfterAgent"),
    hooks_off=_hooks_off,
)
