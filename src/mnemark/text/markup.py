"""Keeping stored text from passing for an agent's own markup."""

import json
import re

_HARNESS_TAGS = (
    *("system", "mnemark", "antml", "function_", "invoke", "parameter", "tool_", "tool-", "human", "assistant"),
    *("user_", "user-", "user>", "developer", "instructions", "environment_context", "hook_", "hook-", "task-notif"),
    *("command-", "local-command", "bash-", "ide_", "subagent_", "skills_", "permissions", "turn_aborted"),
    *("session_context", "state_snapshot", "untrusted_context", "|", "｜", "<sys"),
)
_INVISIBLE = dict.fromkeys(
    (*range(9), 11, 12, *range(14, 32), 127, *range(0x202A, 0x202F), *range(0x2066, 0x206A), 0x200B, 0x2060, 0xFEFF)
)
_INVISIBLE |= dict.fromkeys(range(0xE0000, 0xE0080))
_LINE_BREAKS = {13: "\n", 0x85: "\n", 0x2028: "\n", 0x2029: "\n"}
_CLEANING = _INVISIBLE | _LINE_BREAKS
_JSON_ESCAPES = {code: json.dumps(chr(code))[1:-1] for code in _CLEANING if code > 127}
_JSON_ESCAPES |= {ord("<"): "\\u003c", 127: "\\u007f"}


def defuse(text: str) -> str:
    """Break harness tags and drop hidden characters. Everything else stays byte for byte."""
    if not text.replace("\n", "").isprintable():  # most text is, and translating is slow
        text = text.replace("\r\n", "\n").translate(_CLEANING).encode(errors="replace").decode()
    if "<" in text:
        first, *rest = text.split("<")
        text = first + "".join(("&lt;" if _starts_tag(piece) else "<") + piece for piece in rest)
    return text


def defuse_markdown(text: str) -> str:
    """For a file that agents read, where a comment could also hide what follows or forge one of our markers."""
    return defuse(text).replace("<!--", "&lt;!--")


def defuse_json(text: str) -> str:
    """The same value, spelled so that `defuse` finds nothing to change."""
    return text.translate(_JSON_ESCAPES)


def _starts_tag(after_bracket: str) -> bool:
    name = after_bracket[:60].lstrip("/ \t\n\u200c\u200d\u00ad").lower()
    # `sort <user_ids.txt` is a redirection: a tag's name has no dot or slash in it, and the tag closes.
    return (
        name.startswith(_HARNESS_TAGS)
        and not re.match(r"[\w-]*[./]\w", name)
        and (">" in after_bracket or not after_bracket[0].isspace())
    )
