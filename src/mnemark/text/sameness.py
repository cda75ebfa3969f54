"""Whether two texts say the same words. Similar is not the same: no synonym, other order or extra word passes."""

import re

from mnemark.text import tokens, word_lists
from mnemark.text.numbers import with_digits
from mnemark.text.words import shared_start, stem

_CODE = r'(```.*?```|`[^`\n]+`|"[^"\n]+")'
_PLAIN_WORD = r"(?![KMG]b$)[^\W_](?:[^\W_]|['-])*"  # Mb is bits, and MB bytes
_UNITS = {spelling: group[2] for group in word_lists.groups("units") for spelling in group[2:]}
# What is left of two forms of a word after the start that they share: stop(ped), mak(ing), tr(y), tr(ies).
_INFLECTION = r"e?[sd]?|.?ed|.?ing|ng|y|i?e[sd]"


def is_same(first: str, second: str) -> bool:
    """The same words in the same order, apart from case, spacing, inflection, number spelling and the last full stop.

    Signs and punctuation count. Code, quotations, identifiers, paths and flags must match as written.
    """
    ours, theirs = spelling(first), spelling(second)
    return len(ours) == len(theirs) and all(map(_is_one_word, ours, theirs))


def spelling(text: str) -> list[str]:
    """Words in lower case, numbers in digits, and names and signs as written."""
    found: list[str] = []
    for index, piece in enumerate(re.split(_CODE, text.strip().removesuffix(".").removesuffix("。"), flags=re.DOTALL)):
        if index % 2:
            found.append(piece)
            continue
        for word in tokens.as_written(with_digits(piece.replace("’", "'"))):
            plain = word.lower() if re.fullmatch(_PLAIN_WORD, word) else word
            found.append(_UNITS.get(plain, plain) if found and found[-1][-1].isdigit() else plain)
    return found


def _is_one_word(first: str, second: str) -> bool:
    if first == second:
        return True
    # A stem alone would also join "import" and "important".
    shared = len(shared_start(first, second))
    is_inflected = all(word.isalpha() and re.fullmatch(_INFLECTION, word[shared:]) for word in (first, second))
    return is_inflected and stem(first) == stem(second)
