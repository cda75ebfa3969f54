"""Telling our hooks from the user's, by the program that each runs."""

import re
import shlex
from typing import Any

SERVER = "mnemark"
_PROGRAMS = ("mnemark-hook", "mnemark-hook.exe")
_CHAINS = {";", "&&", "||", "|"}


def is_our_hook(hook: object) -> bool:
    if not isinstance(hook, dict):
        return False
    if hook.get("type") == "mcp_tool":
        return hook.get("server") == SERVER
    command = str(hook.get("command", ""))
    program = command if "args" in hook else _program_of(command)  # with `args`, no shell reads it
    return re.split(r"[/\\]", program)[-1].lower() in _PROGRAMS


def has_our_hook(settings: Any) -> bool:
    """Of any shape, since people edit these files."""
    events = settings.get("hooks") if isinstance(settings, dict) else None
    lists = [groups for groups in events.values() if isinstance(groups, list)] if isinstance(events, dict) else []
    members = (group.get("hooks") for groups in lists for group in groups if isinstance(group, dict))
    return any(is_our_hook(hook) for hooks in members if isinstance(hooks, list) for hook in hooks)


def _program_of(line: str) -> str:
    """In sh, cmd.exe or PowerShell. Empty if the line runs more than one, for then the user wrote it."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|")
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
    try:
        words = list(lexer)
    except ValueError:
        return ""
    if _CHAINS.intersection(words) or "\n" in line.strip():
        return ""
    return next((word for word in words if word != "&" and not re.match(r"\w+=", word)), "")
