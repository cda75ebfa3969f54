"""GitHub Copilot CLI."""

import os

HOST = "copilot"
SESSION_VARIABLE, SHELL_MARKER = "COPILOT_AGENT_SESSION_ID", "COPILOT_CLI"
OWN_TOOLS = "mnemark-"


def config_folder() -> str:
    return os.path.expanduser(os.environ.get("COPILOT_HOME") or os.path.join("~", ".copilot"))


def transcript_of(session: str) -> str:
    return os.path.join(config_folder(), "session-state", os.path.basename(session), "events.jsonl")


def shell_result(text: str) -> tuple[str, int | None]:
    """What a command printed, and its exit code if it has ended. The last line gives that."""
    output, _, last = text.rstrip().rpartition("\n")
    code = last.removesuffix(">").partition(" with exit code ")[2]
    return (output, int(code)) if last.startswith("<") and code.removeprefix("-").isdecimal() else (text, None)
