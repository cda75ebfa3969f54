"""Showing stored text as text: hidden characters made visible, differences and search words marked."""

import os
import re
from difflib import SequenceMatcher

from markupsafe import Markup, escape

# Controls, bidirectional overrides, zero-width fillers, tag characters and lone surrogates.
_HIDDEN = (
    "\x01-\x08\x0b\x0c\x0e-\x1f\x7f\xad\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\u3164\ud800-\udfff\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e0fff"
)
_IN_PROSE = re.compile(f"[{_HIDDEN}]")
# Emoji and some scripts need joiners and selectors, so prose keeps them. In a name they only make two look alike.
_IN_NAMES = re.compile(f"[{_HIDDEN}\x00\t\n\r\x80-\xa0\u034f\u2000-\u200d\u202f\u205f\u2800\ufe00-\ufe0f]")
_WORDS = re.compile(r"[A-Za-z0-9_\u00c0-\u052f]+\s*|\S\s*|\s+")
_MOST_COMPARED = 250  # the matcher is worse than linear


def visible(text: str) -> str:
    return _IN_PROSE.sub(_code_point, text)


def visible_name(text: str) -> str:
    return _IN_NAMES.sub(_code_point, text)


def exact(text: object) -> Markup:
    """For a form's value, which must come back as it was sent."""
    return Markup(_IN_PROSE.sub(lambda match: f"&#{ord(match[0])};", str(escape(text))))


def short_path(path: str) -> str:
    home = os.path.expanduser("~")
    return "~" + path[len(home) :] if path.startswith(home + os.sep) else path


def message(text: str) -> Markup:
    """One of mnemark's own sentences: `code` set as code, and the home folder as ~."""
    shortened = " ".join(map(short_path, text.split(" ")))
    return _alternating(re.split(r"`([^`]{1,200})`", shortened), Markup("<code>{}</code>"))


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rstrip() + "…"


def differences(left: str, right: str) -> tuple[Markup, Markup]:
    """Both texts, each with what the other lacks marked: by word, or by line where much differs."""
    for old, new in ((_WORDS.findall(left), _WORDS.findall(right)), (left.splitlines(True), right.splitlines(True))):
        keys = [part.strip() for part in old], [part.strip() for part in new]
        start = _shared(*keys)
        end = _shared(keys[0][start:][::-1], keys[1][start:][::-1])
        middles = keys[0][start : len(old) - end], keys[1][start : len(new) - end]
        blocks = [(0, 0, start)]
        if is_comparable := max(map(len, middles)) <= _MOST_COMPARED:
            matcher = SequenceMatcher(None, *middles, autojunk=False)
            blocks += [(start + a, start + b, size) for a, b, size in matcher.get_matching_blocks() if size]
        blocks.append((len(old) - end, len(new) - end, end))
        if is_comparable:
            break
    return (
        _marked(old, [(a, size) for a, _, size in blocks], Markup("<del>{}</del>{}")),
        _marked(new, [(b, size) for _, b, size in blocks], Markup("<ins>{}</ins>{}")),
    )


def highlighted(text: str, query: str) -> Markup:
    words = sorted({word[:50] for word in re.findall(r"\w+", query) if len(word) > 1 or not word.isascii()}, key=len)
    if not words:
        return escape(text)
    parts = re.split(f"({'|'.join(map(re.escape, reversed(words[-20:])))})", text, flags=re.IGNORECASE)
    return _alternating(parts, Markup("<mark>{}</mark>"))


def _alternating(parts: list[str], mark: Markup) -> Markup:
    return Markup().join(mark.format(part) if n % 2 else part for n, part in enumerate(parts))


def _code_point(match: re.Match[str]) -> str:
    return f"‹U+{ord(match[0]):04X}›"


def _shared(first: list[str], second: list[str]) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


def _marked(parts: list[str], shared: list[tuple[int, int]], mark: Markup) -> Markup:
    pieces: list[str] = []
    done = 0
    for start, size in shared:
        if changed := "".join(parts[done:start]):
            pieces.append(mark.format(changed.rstrip(), changed[len(changed.rstrip()) :]))
        pieces.append("".join(parts[start : start + size]))
        done = start + size
    return Markup().join(pieces)
