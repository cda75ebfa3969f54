"""Turning text into what FTS5 indexes, and words into expressions that cannot be a syntax error."""

from __future__ import annotations

import re
from collections.abc import Iterable

from mnemark.text.vocabulary import STOP_WORDS

_UNSPACED = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"

# Thai, Lao, Burmese and Khmer have no spaces either, but are spelled with letters, of which two say little.
_RUNNING = "\u0e01-\u0ecf\u1000-\u103f\u1780-\u17b3"
_PLAIN_LETTERS = {"ß": "ss", "ẞ": "SS", "ـ": ""} | dict(zip("łŁđĐøØıς", "lLdDoOiσ", strict=True))
_LANGUAGES = {"c++": "cpp", "c#": "csharp", "f#": "fsharp"}


def is_running(character: str) -> bool:
    return "\u0e01" <= character <= "\u0ecf" or "\u1000" <= character <= "\u103f" or "\u1780" <= character <= "\u17b3"


def is_unspaced(character: str) -> bool:
    """Whether it is Chinese, Japanese or Korean. Compiling a pattern for these would cost a hook milliseconds."""
    return "\u3400" <= character <= "\u9fff" or "\u3040" <= character <= "\u30ff" or "\uac00" <= character <= "\ud7af"


def normalised(text: str) -> str:
    """Plain letters for full-width and accented ones, and a word for C++ and C#.

    FTS5 knows only Latin accents, and would split a Hindi, Thai or Arabic word at each of its vowel signs.
    """
    if ("#" in text or "++" in text) and any(name in text.lower() for name in _LANGUAGES):
        text = re.sub(r"(?ai)(?<![a-z0-9_/.-])(?:c\+\+|[cf]#)", lambda name: _LANGUAGES[name[0].lower()] + " ", text)
    if text.isascii():
        return text
    import unicodedata

    text, plain = unicodedata.normalize("NFKC", text), {}
    for letter in set(text):
        if "\x7f" < letter < "\u2000":
            parts = unicodedata.normalize("NFD", letter)
            bare = "".join(part for part in parts if unicodedata.category(part)[0] != "M")
            plain[ord(letter)] = _PLAIN_LETTERS.get(bare, bare)
    return text.translate(plain) if plain else text


def indexable(text: str) -> str:
    """Chinese, Japanese and Korean have no spaces to split on, so each character and each pair is a word."""
    if (text := normalised(text)).isascii():
        return text
    if any(map(is_running, set(text))):
        text = re.sub(f"[{_RUNNING}]+", lambda run: f" {' '.join(stretches(run[0], 2) + stretches(run[0], 3))} ", text)
    return re.sub(f"[{_UNSPACED}]+", lambda run: f" {' '.join([*run[0], *stretches(run[0], 2)])} ", text)


def stretches(run: str, length: int) -> list[str]:
    return [run[index : index + length] for index in range(len(run) - length + 1)]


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
