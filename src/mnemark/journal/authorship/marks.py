"""Pastes that the host or the person marked: paste tags and fences."""

from __future__ import annotations

import re
from collections.abc import Iterator

Span = tuple[int, int]

_OPENING_TAG = r"<pasted_content(?: [^<>\n]{0,200})?>"
_CLOSING_TAG = r"</pasted_content(?: [^<>\n]{0,200})?>"
_LANGUAGE = r"[\w+#-]{1,20}+[ \t\r]*+$"
_FENCE_ENDING_A_LINE = rf"(?<!`)(```++)(?:{_LANGUAGE}|[ \t\r]*+$)"
_FENCE_STARTING_A_LINE = r'^[ \t]*+(```++(?![^`\n]*+`)|~~~(?!~)|"""(?=\r?$))'
_OPENING = rf"(?m){_OPENING_TAG}|{_FENCE_ENDING_A_LINE}|{_FENCE_STARTING_A_LINE}"


def marked_spans(text: str) -> Iterator[Span]:
    """In order, with their marks. A fence that is never closed marks nothing, as typed words may follow it."""
    if not any(mark in text for mark in ("```", "~~~", '"""', "<pasted_content")):
        return
    start, unclosed = 0, set[str]()
    while opening := re.compile(_OPENING).search(text, start):
        start, fence = opening.end(), opening[1] or opening[2]
        if not fence:
            # The closing tag repeats the id, so that a paste cannot close itself.
            identified = "</" + opening[0][1:]
            end = -1 if "<" in unclosed else text.find(identified, start)
            if end >= 0:
                start = end + len(identified)
            else:
                unclosed.add("<")
                closing = re.compile(_CLOSING_TAG).search(text, start)
                start = closing.end() if closing else len(text)
        elif fence[0] not in unclosed and (end := _fence_end(text, fence, start)) >= 0:
            start = end
        else:
            unclosed.add(fence[0])
            continue
        yield opening.start(1) if opening[1] else opening.start(), start


def _fence_end(text: str, fence: str, start: int) -> int:
    """A fence that names a language opens another block inside this one, as in pasted Markdown."""
    depth = 1
    while depth and (found := text.find(fence, start)) >= 0:
        start = found + len(fence)
        depth += 1 if re.compile(_LANGUAGE, re.MULTILINE | re.ASCII).match(text, start) else -1
    return -1 if depth else start


def without_paste_tags(paste: str) -> str:
    """The tags are the host's, and say nothing to a reader."""
    if "pasted_content" in paste:
        paste = re.sub(f"{_OPENING_TAG}|{_CLOSING_TAG}", "\n", paste)
    return paste.strip()
