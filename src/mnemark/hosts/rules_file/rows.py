"""Where each of these hosts keeps its MCP servers and the rules that it always loads."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Row:
    """Paths lie in the host's `folder`, which `variable` can move, unless they start with `~` or `./` (the project).

    Of several `rules` files the host loads the first that exists; if none does, `new_rules` is made.
    """

    name: str
    title: str
    folder: str
    servers: str
    rules: tuple[str, ...]
    new_rules: str = ""
    variable: str = ""
    servers_key: str = "mcpServers"
    entry: dict[str, Any] = field(default_factory=dict)  # besides `command` and `args`
    project_placeholder: str = ""  # what the host replaces with the open project's folder
    header: str | None = None  # for a rules file that is ours alone
    most_characters: int = 0
    workspace_key: str = ""  # the setting that moves the folder of the rules file


ROWS = (
    Row(
        "cursor",
        "Cursor",
        "~/.cursor",
        "mcp.json",
        ("./.cursor/rules/mnemark.mdc",),
        project_placeholder="${workspaceFolder}",
        header="---\ndescription: Long-term memory\nalwaysApply: true\n---\n",
    ),
    Row(
        "kiro",
        "Kiro",
        "~/.kiro",
        "settings/mcp.json",
        ("steering/mnemark.md",),
        header="---\ninclusion: always\n---\n",
    ),
    Row(
        "cline",
        "Cline",
        "~/.cline",
        "data/settings/cline_mcp_settings.json",
        ("~/Documents/Cline/Rules/mnemark.md",),
        header="",
    ),
    Row(
        "windsurf",
        "Windsurf",
        "~/.codeium/windsurf",
        "mcp_config.json",
        ("memories/global_rules.md",),
        most_characters=6000,
    ),
    Row(
        "openclaw",
        "OpenClaw",
        "~/.openclaw",
        "openclaw.json",
        ("workspace/AGENTS.md",),
        variable="OPENCLAW_STATE_DIR",
        servers_key="mcp.servers",
        workspace_key="agents.defaults.workspace",
    ),
    Row(
        "hermes",
        "Hermes",
        "~/.hermes",
        "config.yaml",
        ("./.hermes.md", "./AGENTS.override.md", "./AGENTS.md", "./CLAUDE.md", "./.cursorrules"),
        new_rules="./AGENTS.md",
        variable="HERMES_HOME",
        servers_key="mcp_servers",
    ),
    Row(
        "copilot",
        "Copilot CLI",
        "~/.copilot",
        "mcp-config.json",
        ("copilot-instructions.md",),
        variable="COPILOT_HOME",
        entry={"type": "local", "tools": ["*"]},
    ),
)
