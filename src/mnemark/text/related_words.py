"""English words of like meaning, from a table that training/related_words.py makes."""

import struct
from bisect import bisect_left
from functools import cache

from mnemark.text import word_lists
from mnemark.text.words import stem

EACH = 48
WORDS = word_lists.FOLDER / "related.txt"
TABLE = word_lists.FOLDER / "related.bin"  # for each word, the line numbers of EACH others
_ROW = struct.Struct(f"<{EACH}H")


def related(word: str) -> list[str]:
    """The nearest first. Opposites are near too, so this can rank texts but never show that two agree."""
    words = _words()
    index = bisect_left(words, stem(word), key=stem)
    if index == len(words) or stem(words[index]) != stem(word):
        return []
    with TABLE.open("rb") as table:
        table.seek(index * _ROW.size)
        return [words[other] for other in _ROW.unpack(table.read(_ROW.size))]


@cache
def _words() -> list[str]:
    return WORDS.read_text("utf-8").splitlines()[1:]
