"""The marketplace's files, made from the same sources as what `mnemark setup` writes."""

import json
import re
from importlib.resources import files
from typing import Any

from mnemark.core.version import VERSION
from mnemark.hosts import PLUGIN_SUFFIX, claude_code, codex
from mnemark.hosts.claude_code.wiring import BEFORE_TOOLS
from mnemark.hosts.codex.wiring import BEFORE_TOOLS as CODEX_BEFORE_TOOLS
from mnemark.hosts.settings.hook_groups import hook_groups
from mnemark.hosts.settings.model import Launcher
from mnemark.render.protocol import skill
from mnemark.store.config import Config

FOLDER = "plugins/mnemark"
COMMANDS = ("remember", "recall", "handoff", "review", "learn")
_DESCRIPTION = "Long-term memory and task continuity. Needs the mnemark command on the PATH."
_MISSING = "The mnemark plugin is idle: mnemark-hook is not on the PATH. Install mnemark, then start a new session."
_IS_INSTALLED = "command -v mnemark-hook >/dev/null"


class _FromPath(Launcher):
    def hook_line(self, host: str) -> str:
        return f"{_IS_INSTALLED} || exit 0; exec mnemark-hook {host}{PLUGIN_SUFFIX}"


def marketplace_files() -> dict[str, str]:
    """Each file's text, by its path from the repository's root."""
    about = {"name": "mnemark", "version": VERSION, "description": _DESCRIPTION}
    manifest = {**about, "author": {"name": "mnemark"}, "license": "MIT"}
    marketplace = {
        "name": "mnemark",
        "description": "The mnemark plugin for Claude Code and Codex.",
        "owner": {"name": "mnemark"},
        "plugins": [{**about, "source": f"./{FOLDER}"}],
    }
    codex_parts = {"hooks": "./codex/hooks.json", "mcpServers": "./codex/mcp.json", "skills": "./skills/"}
    plugin = {
        "README.md": files(__package__).joinpath("README.md").read_text("utf-8"),
        ".claude-plugin/plugin.json": _json(manifest),
        ".mcp.json": _server(claude_code.HOST),
        "hooks/hooks.json": _hooks(claude_code.HOST, BEFORE_TOOLS),
        ".codex-plugin/plugin.json": _json({**manifest, **codex_parts}),
        "codex/mcp.json": _server(codex.HOST, omit_tools_from=["deferred"]),
        "codex/hooks.json": _hooks(codex.HOST, CODEX_BEFORE_TOOLS),
        "skills/mnemark/SKILL.md": skill(Config({})),
        **{f"commands/{name}.md": _with_plugin_tools(_command_text(name)) for name in COMMANDS},
    }
    return {".claude-plugin/marketplace.json": _json(marketplace)} | {f"{FOLDER}/{p}": t for p, t in plugin.items()}


def _command_text(name: str) -> str:
    return files(__package__).joinpath("commands", f"{name}.md").read_text("utf-8")


def _with_plugin_tools(text: str) -> str:
    """Claude Code gives a plugin's tools longer names. The short ones are in use when setup has run too."""
    return re.sub(r"mcp__mnemark__(\w+)", r"\g<0>, mcp__plugin_mnemark_mnemark__\1", text)


def _server(host: str, **options: Any) -> str:
    return _json({"mcpServers": {"mnemark": {"command": "mnemark", "args": ["plugin-mcp", host], **options}}})


def _hooks(host: str, before_tools: str) -> str:
    groups = hook_groups(_FromPath(Config({})), host, before_tools)
    start = groups["SessionStart"][0]["hooks"]
    complaint = f"{{ echo '{json.dumps({'systemMessage': _MISSING})}'; exit 0; }};"
    start[0] = {**start[0], "command": start[0]["command"].replace("exit 0;", complaint)}
    for event, entries in groups.items():
        for group in entries:
            group["hooks"] = [_for_windows_too(hook, host, event) for hook in group["hooks"]]
    return _json({"hooks": groups})


def _for_windows_too(hook: dict[str, Any], host: str, event: str) -> dict[str, Any]:
    powershell = _powershell_line(host, event)
    if host == codex.HOST:
        return {**hook, "commandWindows": powershell}
    # Claude Code has one line for both shells. sh reads `# <#` as an empty command, and all from #> as a comment.
    # PowerShell reads from <# to #> as a comment.
    return {**hook, "command": f"echo `# <#` >/dev/null; {hook['command']} #> >$null; {powershell}"}


def _powershell_line(host: str, event: str) -> str:
    """It has no double quotes, which Windows PowerShell loses from its command line."""
    is_installed = "Get-Command mnemark-hook -ErrorAction Ignore"
    line = f"if ({is_installed}) {{ mnemark-hook {host}{PLUGIN_SUFFIX} }}"
    complaint = f" else {{ ConvertTo-Json -Compress @{{ systemMessage = '{_MISSING}' }} }}"
    return f"{line}{complaint if event == 'SessionStart' else ''}; exit 0"


def _json(value: Any) -> str:
    return json.dumps(value, indent=2) + "\n"
