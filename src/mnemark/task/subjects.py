"""How much two pieces of text are about the same thing. Change this, and the weights must be rebuilt."""

from __future__ import annotations

from mnemark.task.classifier import rarity
from mnemark.task.families import ALTERNATIVES, FIELDS
from mnemark.task.features import kinds_in
from mnemark.task.words import is_unspaced, topic, words

_NUMBER_WORDS = frozenset("two three four five six eight ten twelve twenty 两 二 三 四 五 六 八 十".split())
_SHARED_START = 5  # letters, by which "anonymise" meets "anonymous"
_PAIR_WEIGHT = 0.7  # pairs of characters overlap, so each says less than a word
_families: dict[str, list[str]] = {}


class Subject:
    """A text's telling words, and the families that they are of, so that "use yarn" meets "we moved to pnpm"."""

    __slots__ = ("families", "kinds", "numbers", "weight", "words")

    def __init__(self, text: str) -> None:
        tokens = words(text)[:120]
        self.words = topic(text)
        self.weight = _weight(self.words)
        self.kinds = set(kinds_in(text, tokens))
        self.numbers = {token for token in tokens if token[0].isdigit() or token in _NUMBER_WORDS}
        self.families: dict[str, set[str]] = {}
        for word in self.words:
            for family in _families_of(word):
                self.families.setdefault(family, set()).add(word)

    def shared(self, other: Subject) -> float:
        """The words in common, each counting for more the rarer it is."""
        return _weight(self.words & other.words)

    def kinship(self, other: Subject) -> float:
        """How much the two have in common through different words of one family."""
        return sum(0.2 if family[0] == "字" else 0.7 for family in self._kin(other))

    def has_alternative_in(self, other: Subject) -> bool:
        return any(family.startswith("or ") for family in self._kin(other))

    def _kin(self, other: Subject) -> list[str]:
        met = self.families.keys() & other.families.keys()
        return sorted(
            family
            for family in met
            if other.families[family] - self.words and (family[:3] == "or " or self.families[family] - other.words)
        )


def _weight(found: set[str]) -> float:
    return sum([rarity(word) * (_PAIR_WEIGHT if is_unspaced(word[0]) else 1) for word in sorted(found)])


def _families_of(word: str) -> list[str]:
    if not _families:
        for name, table in (("or", ALTERNATIVES), ("of", FIELDS)):
            for number, line in enumerate(table.split("\n")):
                for member in topic(line):
                    _families.setdefault(member, []).append(f"{name} {number}")
    known = _families.get(word, [])
    if is_unspaced(word[0]):
        return [*known, *(f"字{character}" for character in word)]
    start = word.rstrip("0123456789")[:_SHARED_START]
    return [*known, f"like {start}"] if len(start) > 2 else known
