"""Codex CLI."""

import os

HOST = "codex"
SESSION_VARIABLE = "CODEX_THREAD_ID"


def config_folder() -> str:
    return os.environ.get("CODEX_HOME") or os.path.join(os.path.expanduser("~"), ".codex")
