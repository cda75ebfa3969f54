"""OpenCode."""

import os

HOST = "opencode"
SESSION_VARIABLE, SHELL_MARKER = "OPENCODE_SESSION_ID", "OPENCODE"


def config_folder() -> str:
    return os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "opencode")


def data_folder() -> str:
    return os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "opencode")


def unquoted(prompt: str) -> str:
    """`opencode run` puts quotation marks around a prompt that has spaces, and escapes those inside."""
    inner = prompt[1:-1]
    is_wrapped = " " in inner and prompt[0] == prompt[-1] == '"' and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_wrapped else prompt
