"""What `mnemark setup claude-code` changes."""

import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from mnemark.core.programs import find_program
from mnemark.hosts.claude_code import HOST, config_folder
from mnemark.hosts.plugin import PLUGIN_ID
from mnemark.hosts.settings.edits import (
    JsonEdit,
    OptionalFile,
    Settings,
    owned_markdown,
    server_entry,
    set_hooks,
    settings_in,
    unless_provided,
)
from mnemark.hosts.settings.hook_groups import hook_groups
from mnemark.hosts.settings.model import Edit, Launcher, Offer, Wiring
from mnemark.hosts.settings.own_hooks import has_our_hook
from mnemark.hosts.tool_names import CORE_TOOLS
from mnemark.render.protocol import skill

_SUBAGENTS = ("plan-refiner", "plan-guardian")
BEFORE_TOOLS = "Edit|Write|MultiEdit|NotebookEdit|mcp__.*mnemark__.*"
_ALLOWED = [f"mcp__mnemark__{tool}" for tool in CORE_TOOLS]
_PLAN_AGENTS = Offer(
    "plan-agents",
    reason="Two optional subagents sharpen a plan and check the work against it, at some cost in tokens.",
    question="Add them?",
    is_advised=False,
)


def _subagent(folder: Path, name: str, is_wanted: bool) -> OptionalFile:
    text = files(__package__).joinpath("agents", f"{name}.md").read_text("utf-8")
    summary = f"add the {name} subagent" if is_wanted else f"remove {name}, which `--with {_PLAN_AGENTS.name}` keeps"
    file = owned_markdown(folder / f"agents/mnemark-{name}.md", summary, text)
    return OptionalFile(file.path, summary, file.content, is_wanted)


@dataclass(frozen=True)
class _HooksAndPermissions:
    """The memo lists the tools that the user had allowed before, which stay allowed."""

    path: Path
    summary: str
    groups: dict[str, list[Settings]]

    def apply(self, text: str | None, memo: dict[str, Any]) -> str:
        def add(settings: Settings) -> None:
            allowed = settings.setdefault("permissions", {}).setdefault("allow", [])
            was_wired = has_our_hook(settings)
            memo.setdefault("theirs", [] if was_wired else [tool for tool in _ALLOWED if tool in allowed])
            allowed.extend([tool for tool in _ALLOWED if tool not in allowed])
            set_hooks(settings, self.groups)

        return JsonEdit(self.path, self.summary, add, add).apply(text, memo)

    def undo(self, text: str, memo: dict[str, Any]) -> str | None:
        def remove(settings: Settings) -> None:
            theirs = memo.get("theirs", [] if has_our_hook(settings) else _ALLOWED)
            set_hooks(settings, {})
            allowed = settings.get("permissions", {}).get("allow", [])
            allowed[:] = [tool for tool in allowed if tool in theirs or tool not in _ALLOWED]

        return JsonEdit(self.path, self.summary, remove, remove).undo(text, memo)


def _edits(launcher: Launcher) -> list[Edit]:
    folder = Path(config_folder())
    servers = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    groups = hook_groups(launcher, HOST, BEFORE_TOOLS)
    command, *arguments = launcher.server(HOST)
    summary = f"add hooks for {len(groups)} events, and allow mnemark's {len(_ALLOWED)} core tools to run unasked"
    memory_skill = owned_markdown(folder / "skills/mnemark/SKILL.md", "add the memory skill", skill(launcher.config))
    wants_agents = bool(launcher.options.get(_PLAN_AGENTS.name))
    plugins = settings_in(folder / "settings.json").get("enabledPlugins")
    has_plugin = isinstance(plugins, dict) and bool(plugins.get(PLUGIN_ID))
    return [
        _HooksAndPermissions(folder / "settings.json", summary, groups),
        server_entry(servers, "mcpServers", {"type": "stdio", "command": command, "args": arguments}),
        unless_provided(has_plugin, memory_skill),
        *(_subagent(folder, name, wants_agents) for name in _SUBAGENTS),
    ]


def _hooks_off(project: Path) -> tuple[str, Path] | None:
    local = project / ".claude"
    for path in (local / "settings.local.json", local / "settings.json", Path(config_folder()) / "settings.json"):
        if (is_off := settings_in(path).get("disableAllHooks")) is not None:  # the nearest file decides
            return ("disableAllHooks", path) if is_off else None
    return None


WIRING = Wiring(
    HOST,
    "Claude Code",
    is_present=lambda: Path(config_folder()).is_dir() or bool(find_program("claude")),
    edits=_edits,
    advice="Start a new session to pick up the change.",
    events=("SessionStart", "UserPromptSubmit", "Stop"),
    hooks_off=_hooks_off,
    offers=(_PLAN_AGENTS,),
)
