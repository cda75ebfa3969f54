"""Claude Code."""

from mnemark.store.claude_folder import HOST, config_folder

__all__ = ["HOST", "config_folder"]

SESSION_VARIABLE, SHELL_MARKER = "CLAUDE_CODE_SESSION_ID", "CLAUDECODE"
