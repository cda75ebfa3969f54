"""Where Claude Code keeps its files. Its own memory there is read as a layer of notes."""

import os

HOST = "claude-code"


def config_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(os.path.expanduser("~"), ".claude")
