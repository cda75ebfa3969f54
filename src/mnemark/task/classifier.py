"""Linear classifiers over hashed features, sharing one table of weights that `training/train.py` builds."""

from __future__ import annotations

import os
from zlib import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "weights.bin")
# Each classifier has its own stretch of the table, since training cannot allow for another's weights in its slots.
_REGIONS = {"span": 384, "act": 160, "outcome": 128, "message": 96, "reaction": 64, "relation": 64, "sentence": 16}
TABLE_SIZE = sum(_REGIONS.values()) << 10  # one signed byte each
COUNTS_SIZE = 1 << 16  # after the weights: how common each word is
STEP = 1 / 30  # what one unit of a stored weight is worth
_BIAS = 3.0  # a rare label needs more than the largest weight that a byte can hold
_E = 2.718281828459045
_table: list[memoryview] = []


class Features:
    """`words` are many and are scaled down by their number; `signals` count in full; `measures` count as they say."""

    __slots__ = ("measures", "signals", "words")

    def __init__(self, words: Iterable[str], signals: Iterable[str], measures: dict[str, float] | None = None) -> None:
        self.words = set(words)
        self.signals = set(signals)
        self.measures = {"bias": _BIAS, **(measures or {})}

    @property
    def word_scale(self) -> float:
        scale: float = 3 / (len(self.words) + 8) ** 0.5
        return scale


class Classifier:
    def __init__(self, name: str, labels: tuple[str, ...]) -> None:
        self.labels = labels
        self._start = sum(list(_REGIONS.values())[: list(_REGIONS).index(name)]) << 10
        self._rows = (_REGIONS[name] << 10) // len(labels) - 1

    def slots(self, features: Iterable[str]) -> list[int]:
        """Where each feature's weights start; there is one for each label."""
        start, rows, width = self._start, self._rows, len(self.labels)
        return [start + crc32(feature.encode()) % rows * width for feature in features]

    def scores(self, features: Features) -> list[float]:
        table, words, signals = weights(), self.slots(features.words), self.slots(features.signals)
        measured = list(zip(self.slots(features.measures), features.measures.values(), strict=True))
        scores = []
        for index in range(len(self.labels)):
            weight = table[index:].__getitem__
            score = sum(map(weight, words)) * features.word_scale + sum(map(weight, signals))
            scores.append((score + sum([weight(slot) * value for slot, value in measured])) * STEP)
        return scores

    def chances(self, features: Features) -> dict[str, float]:
        odds = [_E ** max(-30.0, min(score, 30.0)) for score in self.scores(features)]
        total = sum(odds)
        return {label: odd / total for label, odd in zip(self.labels, odds, strict=True)}


class Detector(Classifier):
    """For labels that do not exclude each other: any of them may hold, or none."""

    def chances(self, features: Features) -> dict[str, float]:
        scores = zip(self.labels, self.scores(features), strict=True)
        return {label: 1 / (1 + _E ** -max(-30.0, min(score, 30.0))) for label, score in scores}


def evidence(chance: float) -> float:
    """A chance on a scale from -2 to 2 on which evidence adds up, much as log odds do."""
    odds = min(max(chance, 0.003), 0.997) / min(max(1 - chance, 0.003), 0.997)
    scaled: float = 2.7 * (odds**0.125 - odds**-0.125) / 2
    return scaled


def count_slot(word: str) -> int:
    return TABLE_SIZE + crc32(word.encode()) % COUNTS_SIZE


def rarity(word: str) -> float:
    """From 1, for a word that no training message has, down towards 0."""
    return 1 - weights()[count_slot(word)] / 127


def weights() -> memoryview:
    if not _table:
        with open(WEIGHTS_FILE, "rb") as file:
            use_weights(file.read())
    return _table[0]


def use_weights(data: bytes) -> None:
    _table[:] = [memoryview(data).cast("b")]
