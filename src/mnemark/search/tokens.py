"""Turning text into what FTS5 indexes, and words into expressions that cannot be a syntax error."""

from __future__ import annotations

import re

from mnemark.search.vocabulary import STOP_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_UNSPACED = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"


def is_unspaced(character: str) -> bool:
    """Whether it is Chinese, Japanese or Korean. Compiling a pattern for these would cost a hook milliseconds."""
    return "\u3400" <= character <= "\u9fff" or "\u3040" <= character <= "\u30ff" or "\uac00" <= character <= "\ud7af"


def normalised(text: str) -> str:
    """Full-width letters as plain ones, and accents in one form."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFKC", text)


def indexable(text: str) -> str:
    """Chinese, Japanese and Korean have no spaces to split on, so each character and each pair is a word."""
    if text.isascii():
        return text
    return re.sub(f"[{_UNSPACED}]+", lambda run: f" {' '.join([*run[0], *pairs_in(run[0])])} ", normalised(text))


def pairs_in(run: str) -> list[str]:
    return [run[index : index + 2] for index in range(len(run) - 1)]


def parts(text: str) -> str:
    """The words inside camelCase identifiers."""
    return " ".join(
        part for name in re.findall(r"[A-Za-z0-9]+", text) if is_camel_case(name) for part in split_camel_case(name)
    )


def is_camel_case(word: str) -> bool:
    rest = word[1:]
    return rest != rest.lower() and not word.isupper()


def split_camel_case(word: str) -> list[str]:
    """`parseHTTPReply` is parse, HTTP, Reply."""
    starts = [
        index
        for index in range(1, len(word))
        if word[index].isupper() and (not word[index - 1].isupper() or word[index + 1 : index + 2].islower())
    ]
    return [word[start:end] for start, end in zip([0, *starts], [*starts, len(word)], strict=True)]


def terms(text: str) -> list[str]:
    """The distinct words of a text, without stop words unless it has no others."""
    words = list(dict.fromkeys(re.findall(r"[^\W_]+", indexable(text).lower())))
    return [word for word in words if word not in STOP_WORDS] or words


def any_of(words: Iterable[str]) -> str:
    """`words` hold only letters, digits and spaces."""
    return " OR ".join(f'"{word}"' for word in words)
