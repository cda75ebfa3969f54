"""Finding what a person pasted or quoted into a message."""

from __future__ import annotations

import re

_MARKED = r"(?ms)<pasted_content\b.*?(?:</pasted_content[^<>]*>|\Z)|^```.*?(?:^```|\Z)|^>[^\n]*"


def paste_spans(text: str) -> list[tuple[int, int]]:
    """Where each paste starts and ends, in order."""
    return [found.span() for found in re.finditer(_MARKED, text)] if "\n" in text else []


def without_markers(paste: str) -> str:
    return re.sub(r"</?pasted_content[^<>]*>", "", paste).strip()
