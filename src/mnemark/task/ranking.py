"""Choosing which of the user's sentences to quote. Nothing here says that a sentence is a rule."""

import math
from array import array
from functools import cache
from itertools import pairwise
from pathlib import Path
from zlib import crc32

from mnemark.text.words import stem, words

WEIGHTS = Path(__file__).with_name("ranking.bin")  # a signed byte for each bucket
BUCKETS = 1 << 15
WEIGHT_STEP = 0.1
# Rules are half of the training data and rare in life. With this bias about a third of real messages reach 0.5.
_BIAS = -0.5


def rank(sentence: str) -> float:
    """How likely a typed sentence is to matter on later, different steps, from 0 to 1. From 0.5 it may be a rule."""
    found, weights = features(sentence), _weights()
    if not found:
        return 0.0
    score = sum([weights[bucket] for bucket in found]) * WEIGHT_STEP / math.sqrt(len(found)) + _BIAS
    return 0.5 + math.tanh(score / 2) / 2  # the logistic function, in a form that cannot overflow


def bears_on(earlier: set[str], later: set[str]) -> bool:
    """Whether a later sentence may change, end or make an exception to an earlier one, given the `topic` of each."""
    # Openings are compared, so that "protos" meets "protobufs" and "Datei" meets "Dateien".
    return not {word[:5] for word in earlier}.isdisjoint(word[:5] for word in later)


def features(sentence: str) -> set[int]:
    """The buckets of a sentence's stems and pairs of stems. Run training/train.py after any change here."""
    stems = [stem(word) for word in words(sentence)]
    if not stems:
        return set()
    end = "?" if sentence.rstrip().endswith(("?", "？")) else "$"
    names = [*stems, end, *map(" ".join, pairwise(["^", *stems, end]))]
    return {crc32(name.encode()) % BUCKETS for name in names}


@cache
def _weights() -> "array[int]":
    return array("b", WEIGHTS.read_bytes())
