"""Claude Code."""

from mnemark.store.claude_folder import HOST, config_folder

__all__ = ["HOST", "config_folder"]
