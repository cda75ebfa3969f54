"""Gemini CLI."""

import os

HOST = "gemini"
SESSION_VARIABLE, SHELL_MARKER = "GEMINI_SESSION_ID", "GEMINI_CLI"
SHELL_TOOL = "run_shell_command"
EDIT_TOOLS = {"write_file": "Write", "replace": "Edit"}  # with Claude Code's names for them


def config_folder() -> str:
    return os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini")


def without_hook_context(text: str) -> str:
    """Gemini CLI escapes the angle brackets inside these blocks, so they cannot nest."""
    first, *rest = text.split("<hook_context>")
    tails = (
        piece.partition("</hook_context>")[2] if "</hook_context>" in piece else f"<hook_context>{piece}"
        for piece in rest
    )
    return (first + "".join(tails)).strip()
