"""The tokeniser: text into words, into what FTS5 indexes, and into expressions that cannot be a syntax error."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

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


def split(text: str) -> list[str]:
    """Words and what lies between them. A stretch of a script without spaces is one item."""
    if text.isascii():
        return re.findall(r"[A-Za-z0-9]+|[^A-Za-z0-9]+", text)
    return ["".join(run) for _, run in groupby(text, _script_of)]


def as_written(text: str) -> list[str]:
    """Words and single signs. A path, a flag or a version stays whole, and a number is parted from its unit."""
    letter = r"\w" if text.isascii() else rf"[^\W{_UNSPACED}]"
    amount = r"\d++(?:[.:]\d+)?(?=[A-Za-z]{1,3}(?![A-Za-z0-9_/-]))"
    return re.findall(rf"{amount}|[-./~]{{0,2}}{letter}+(?:[-./:'@]{{1,3}}{letter}+)*|\S", text)


@lru_cache(maxsize=4096)
def _script_of(character: str) -> tuple[bool, ...]:
    return (is_unspaced(character), is_running(character)) if character.isalnum() else ()


def normalised(text: str) -> str:
    """Plain letters for full-width and accented ones, and a word for C++ and C#.

    FTS5 knows only Latin accents, and would split a Hindi, Thai or Arabic word at each of its vowel signs.
    """
    if ("#" in text or "++" in text) and any(name in text.lower() for name in _LANGUAGES):
        text = re.sub(r"(?ai)(?<![a-z0-9_/.-])(?:c\+\+|[cf]#)", lambda name: _LANGUAGES[name[0].lower()] + " ", text)
    if text.isascii():
        return text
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


def any_of(words: Iterable[str]) -> str:
    """`words` hold only letters, digits and spaces."""
    return " OR ".join(f'"{word}"' for word in words)
