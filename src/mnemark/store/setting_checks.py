"""What is refused when a setting is changed. Reading config.toml never asks this, so no old value stops capture."""

import os
import re
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from mnemark.core.errors import Refused
from mnemark.core.message import Message

_SEMANTIC_EXTRA = ("numpy", "onnxruntime", "tokenizers")


def require_usable(key: str, value: Any) -> None:
    """Raises Refused for a value of the right type that cannot do what was meant."""
    if reasons := mistakes(key, value):
        raise Refused("invalid-setting", f"{key} was not changed. {' '.join(reasons)}")


def doubts(key: str, value: Any) -> list[str]:
    """All that looks wrong with a value that is already in the file."""
    return [*mistakes(key, value), *missing_folders(key, value)]


def mistakes(key: str, value: Any) -> list[str]:
    if isinstance(value, list):
        return [reason for path in value if (reason := _path_mistake(path))]
    if key == "llm.base_url" and value and not _is_web_address(value):
        return [Message("Give an address that starts with http:// or https://, such as http://localhost:11434/v1.")]
    if key == "llm.key_variable" and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", value) and value not in os.environ:
        return [Message("Give the name of the variable, such as MY_API_KEY, never the key itself.")]
    if key == "search.semantic" and value and not all(map(find_spec, _SEMANTIC_EXTRA)):
        return [Message('The extra is missing. In the clone: `uv tool install --reinstall ".[semantic]"`')]
    return []


def missing_folders(key: str, value: Any) -> list[str]:
    """Most likely mistyped, but one may be on a drive that is not mounted, or be about to be cloned."""
    paths = value if key.startswith("projects.") else ()
    return [
        Message("{path} does not exist now. Check its spelling.", path=path)
        for path in paths
        if not _exists(path) and not _path_mistake(path)
    ]


def _path_mistake(path: str) -> str:
    if _exists(path):
        return ""
    if "*" in path or "?" in path:
        return Message("{path} is a pattern, and matches nothing. Name the folder; its children count too.", path=path)
    if re.search(r"[,;，]|\s[~/]", path):
        return Message("{path} is read as one path, which does not exist. Give each path separately.", path=path)
    return ""


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and " " not in text
    except ValueError:
        return False
