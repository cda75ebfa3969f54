"""Qwen Code."""

import os

HOST = "qwen"
SESSION_VARIABLE, SHELL_MARKER = "QWEN_CODE_SESSION_ID", "QWEN_CODE"
OWN_TOOLS = "mcp__mnemark__"
SHELL_TOOL = "run_shell_command"
EDIT_TOOLS = {"write_file": "Write", "edit": "Edit", "notebook_edit": "NotebookEdit"}  # with Claude Code's names


def config_folder() -> str:
    return os.path.expanduser(os.environ.get("QWEN_HOME") or os.path.join("~", ".qwen"))


def shell_result(text: str) -> tuple[str, int | None]:
    """What a command printed, and its exit code if it has one, from the report that the model is given."""
    report, _, ending = text.rpartition("\nExit Code: ")
    if not (code := ending.partition("\n")[0]).isdecimal():
        return text, None
    output = report.partition("\nOutput: ")[2].removesuffix("\nError: (none)")
    return "" if output == "(empty)" else output, int(code)
