"""Turning text into what FTS5 indexes, and a question into terms that cannot be a syntax error."""

from __future__ import annotations

import re

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
_STOP_WORDS = frozenset(
    """a about an and are as at be but by can could did do does for from had has have he her him his how i if in
    into is it its me my of on or our s she should so t that the their them then there these they this to us was
    we were what when where which who why will with would you your""".split()
)


def indexable(text: str) -> str:
    """Chinese, Japanese and Korean have no spaces to split on, so each character and each pair is a word."""
    if text.isascii():
        return text
    import unicodedata

    return re.sub(f"[{_CJK}]+", lambda run: f" {' '.join(_grams(run[0]))} ", unicodedata.normalize("NFKC", text))


def parts(text: str) -> str:
    """The words inside camelCase identifiers."""
    names = (word for word in re.findall(r"[A-Za-z0-9]+", text) if not word[1:].islower() and not word.isupper())
    return " ".join(part for name in names for part in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name))


def terms(query: str) -> list[str]:
    words = list(dict.fromkeys(re.findall(r"[^\W_]+", indexable(query).lower())))
    return [word for word in words if word not in _STOP_WORDS] or words


def any_of(words: list[str]) -> str:
    return " OR ".join(f'"{word}"' for word in words)


def _grams(run: str) -> list[str]:
    return [*run, *(run[index : index + 2] for index in range(len(run) - 1))]
