"""Linear classifiers over hashed features, sharing one table of weights that `training/train.py` builds."""

from __future__ import annotations

import os
from zlib import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "weights.bin")
TABLE_SIZE = 1 << 19  # one signed byte each
STEP = 1 / 40  # what one unit of a stored weight is worth
_E = 2.718281828459045
_table: list[memoryview] = []


class Features:
    """`words` are many and are scaled down by their number; `signals` are few and count in full."""

    __slots__ = ("signals", "words")

    def __init__(self, words: Iterable[str], signals: Iterable[str]) -> None:
        self.words = set(words)
        self.signals = {"bias", *signals}

    @property
    def word_scale(self) -> float:
        scale: float = 3 / (len(self.words) + 8) ** 0.5
        return scale


class Classifier:
    def __init__(self, name: str, labels: tuple[str, ...]) -> None:
        self.name = name
        self.labels = labels

    def slots(self, features: Iterable[str]) -> list[int]:
        """Where each feature's weights start; there is one for each label."""
        seed, last = crc32(self.name.encode()), TABLE_SIZE - len(self.labels)
        return [crc32(feature.encode(), seed) % last for feature in features]

    def chances(self, features: Features) -> dict[str, float]:
        table, words, signals = weights(), self.slots(features.words), self.slots(features.signals)
        odds = []
        for index in range(len(self.labels)):
            weight = table[index:].__getitem__
            score = (sum(map(weight, words)) * features.word_scale + sum(map(weight, signals))) * STEP
            odds.append(_E ** max(-30.0, min(score, 30.0)))
        total = sum(odds)
        return {label: odd / total for label, odd in zip(self.labels, odds, strict=True)}


def weights() -> memoryview:
    if not _table:
        with open(WEIGHTS_FILE, "rb") as file:
            use_weights(file.read())
    return _table[0]


def use_weights(data: bytes) -> None:
    _table[:] = [memoryview(data).cast("b")]
