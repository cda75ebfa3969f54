"""The hooks that Claude Code and Codex share. Codex withdraws its trust when one changes, so add rather than alter."""

from typing import Any

from mnemark.hosts import claude_code
from mnemark.hosts.settings.model import Launcher

_TIMEOUT_SECONDS = 10


def hook_groups(launcher: Launcher, host: str, before_tools: str) -> dict[str, list[dict[str, Any]]]:
    """`before_tools` matches the tools that are worth holding up; all others only get an asynchronous hook."""
    hook = {"type": "command", "command": launcher.hook_line(host), "timeout": _TIMEOUT_SECONDS}
    plain = ("SessionStart", "UserPromptSubmit", "PreCompact", "PostCompact", "SubagentStart", "Stop")
    groups: dict[str, list[dict[str, Any]]] = {event: [{"hooks": [hook]}] for event in plain}
    groups["PreToolUse"] = [{"matcher": before_tools, "hooks": [hook]}]
    groups["PostToolUse"] = [{"hooks": [{**hook, "async": True}]}]
    if host == claude_code.HOST:  # fired instead of PostToolUse; waited for, so that a hint comes with the error
        groups["PostToolUseFailure"] = [{"matcher": "Bash", "hooks": [hook]}]
    groups["SessionEnd"] = [{"hooks": [{**hook, "timeout": 3}]}]
    return groups
