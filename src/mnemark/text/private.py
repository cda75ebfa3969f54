"""`<private>` spans: text that the user wants kept out of memory."""

import re
from bisect import bisect_right
from typing import NamedTuple

from mnemark.core.errors import Refused

PRIVATE = "[private]"
_TAG = r"(?i)<(/?)private\s{0,8}>"
_COMPONENT = "Private"  # spelled so, it may be a component or a type


class Span(NamedTuple):
    """`unclosed` counts the closing tags that it lacks; with any, it runs to the end of the text."""

    start: int
    end: int
    unclosed: int


def without_private(text: str, *, may_be_code: bool = False) -> str:
    """With `may_be_code`, a `<Private>` that is never closed is a component's name, and hides nothing."""
    pieces, done = [], 0
    for span in _spans(text, may_be_code):
        pieces += [text[done : span.start], PRIVATE]
        done = span.end
    return "".join(pieces) + text[done:] if pieces else text


def doubt_about(text: str) -> str:
    """Why `without_private` may hide more than was meant, and what to do about it. Empty if it does not."""
    for span in _spans(text):
        tag = text[span.start : text.index(">", span.start)].rstrip()
        tag = f"`{tag}>`"  # messages are redacted too
        if span.unclosed:
            advice = "Add its closing tag, or put it in backticks if it is code."
            return f"{tag} is never closed, so all that follows it counts as private. {advice}"
        if _COMPONENT in tag:
            advice = "Write the tags in lower case if it is, or put them in backticks if it is code."
            return f"What stands between {tag} and its closing tag counts as private. {advice}"
    return ""


def require_no_doubt(text: str) -> None:
    """For text that someone asks to have saved, and can mend."""
    if doubt := doubt_about(text):
        raise Refused("private-unclear", f"Nothing was saved. {doubt}")


def with_spans_of(original: str, edited: str) -> str:
    """Give an edit that was made without sight of `original`'s spans those spans back.

    They take the places of its last `[private]` marks, or follow the text if it has too few.
    """
    kept = {edited[span.start : span.end].rstrip() for span in _spans(edited)}
    lost, tail = [], ""
    for span in _spans(original):
        hidden = original[span.start : span.end].rstrip()
        if hidden not in kept:
            lost.append(hidden + "</private>" * span.unclosed)
            tail = "\n" if span.unclosed and not edited.endswith("\n") else ""
    if not lost:
        return edited
    first, *rest = edited.rsplit(PRIVATE, len(lost))
    if len(rest) < len(lost):
        return "\n".join([edited.rstrip("\n"), *lost, ""])
    return first + "".join(hidden + after for hidden, after in zip(lost, rest, strict=True)) + tail


def _spans(text: str, may_be_code: bool = False) -> list[Span]:
    """The outermost ones, since they nest."""
    if "<" not in text or ("rivate" not in text and "RIVATE" not in text):
        return []
    spans, depth, start = [], 0, 0
    for tag in _without_unclosed_components(_tags(text)) if may_be_code else _tags(text):
        if not tag[1]:
            start = start if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                spans.append(Span(start, tag.end(), 0))
    return [*spans, Span(start, len(text), depth)] if depth else spans


def _tags(text: str) -> list[re.Match[str]]:
    """Leaving out `<Private>` in Markdown code, and, if nothing is ever closed, `Key<Private>` and a tag only named."""
    tags = list(re.finditer(_TAG, text))
    if any(_COMPONENT in tag[0] for tag in tags):
        edges = [edge for code in re.finditer(r"(?s)```.*?```|`[^`\n]+`", text) for edge in code.span()]
        tags = [tag for tag in tags if _COMPONENT not in tag[0] or not bisect_right(edges, tag.start()) % 2]
    if any(tag[1] for tag in tags):
        return tags
    return [tag for tag in tags if not _is_only_named(text, tag)]


def _without_unclosed_components(tags: list[re.Match[str]]) -> list[re.Match[str]]:
    unclosed = []
    for tag in tags:
        if not tag[1]:
            unclosed.append(tag)
        elif unclosed:
            unclosed.pop()
    components = {tag for tag in unclosed if _COMPONENT in tag[0]}
    return [tag for tag in tags if tag not in components]


def _is_only_named(text: str, tag: re.Match[str]) -> bool:
    before, after = text[tag.start() - 1 : tag.start()], text[tag.end() : tag.end() + 1]
    if _COMPONENT in tag[0] and before.isascii() and before.isalpha():
        return not after.isalnum()
    return before == after == "`"
