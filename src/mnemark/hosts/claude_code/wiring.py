"""What `mnemark setup claude-code` changes."""

import os
import shutil
from importlib.resources import files
from pathlib import Path

from mnemark.brief.protocol import skill
from mnemark.hosts.claude_code import HOST, config_folder
from mnemark.mcp import CORE_TOOLS
from mnemark.wiring.edits import JsonEdit, Settings, owned_markdown, server_entry, set_hooks
from mnemark.wiring.hook_groups import hook_groups
from mnemark.wiring.model import Edit, Launcher, Wiring

SUBAGENTS = ("plan-refiner", "plan-guardian")
BEFORE_TOOLS = "Edit|Write|MultiEdit|NotebookEdit|mcp__.*mnemark__.*"
_ALLOWED = [f"mcp__mnemark__{tool}" for tool in CORE_TOOLS]


def subagent_text(name: str) -> str:
    return files(__package__).joinpath("agents", f"{name}.md").read_text("utf-8")


def _edits(launcher: Launcher) -> list[Edit]:
    folder = Path(config_folder())
    servers = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    groups = hook_groups(launcher, HOST, BEFORE_TOOLS)
    command, *arguments = launcher.server(HOST)

    def add(settings: Settings) -> None:
        set_hooks(settings, groups)
        allowed = settings.setdefault("permissions", {}).setdefault("allow", [])
        allowed.extend([tool for tool in _ALLOWED if tool not in allowed])

    def remove(settings: Settings) -> None:
        set_hooks(settings, {})
        allowed = settings.get("permissions", {}).get("allow", [])
        allowed[:] = [tool for tool in allowed if tool not in _ALLOWED]

    summary = f"add hooks for {len(groups)} events, and allow mnemark's {len(_ALLOWED)} core tools to run unasked"
    return [
        JsonEdit(folder / "settings.json", summary, add, remove),
        server_entry(servers, "mcpServers", {"type": "stdio", "command": command, "args": arguments}),
        owned_markdown(folder / "skills/mnemark/SKILL.md", "add the memory skill", skill(launcher.config)),
        *(
            owned_markdown(folder / f"agents/mnemark-{name}.md", f"add the {name} subagent", subagent_text(name))
            for name in SUBAGENTS
        ),
    ]


WIRING = Wiring(
    HOST,
    "Claude Code",
    is_present=lambda: os.path.isdir(config_folder()) or bool(shutil.which("claude")),
    edits=_edits,
    advice="Start a new session to pick up the change.",
    events=("SessionStart", "UserPromptSubmit", "Stop"),
)
