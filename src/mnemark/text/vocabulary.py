"""What ranking knows about language without a model. The lists are general: none belongs to one project or field."""

from functools import cache

from mnemark.text import word_lists
from mnemark.text.words import stem

STOP_WORDS = word_lists.members("stop")
# With hiragana. A pair with one of them in it is seldom a word.
PARTICLES = word_lists.members("particles") | frozenset(map(chr, range(0x3041, 0x3097)))


def is_everyday(word: str) -> bool:
    return word in STOP_WORDS or stem(word) in _stems("everyday")


def is_common(word: str) -> bool:
    return stem(word) in _stems("common")


def is_ordinary(word: str) -> bool:
    return is_everyday(word) or is_common(word)


def other_forms(word: str) -> list[str]:
    """Irregular forms and usual abbreviations."""
    return [other.replace("_", " ") for other in _forms().get(stem(word), ()) if stem(other) != stem(word)]


@cache
def _stems(name: str) -> frozenset[str]:
    return frozenset(map(stem, word_lists.members(name)))


@cache
def _forms() -> dict[str, list[str]]:
    return {stem(word): group for group in word_lists.groups("forms") for word in group}
