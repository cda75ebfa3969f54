"""Looking terms up in an FTS5 table, one at a time, so that ranking can see which text has which."""

from dataclasses import dataclass, field
from math import log

from mnemark.core.fulltext import FullText
from mnemark.search.query import Term, TermKind, may_be_typo, misspellings
from mnemark.text import tokens
from mnemark.text.related_words import related

# The codes of a search whose best result is a weaker kind of match.
SOME_WORDS, WORD_PART, SPELLING, RELATED_WORD = "some-words", "word-part", "spelling", "related-word"
NO_WORDS = "no-words"  # found by meaning, or as the reply to a match
_WEAK_STRENGTH = {WORD_PART: 0.35, SPELLING: 0.6, RELATED_WORD: 0.65}
_MOST_TYPOS = 3
_NEAREST = 8  # of the related words, those that may stand for a word on their own


@dataclass
class Matches:
    """The rows that have one term. A strength is about 1 for one mention in a text of average length.

    `weak` gives the code of each row that has only something like the term. `count` is of the whole table.
    """

    term: Term
    count: int = 0
    strengths: dict[int, float] = field(default_factory=dict)
    weak: dict[int, str] = field(default_factory=dict)

    def add_weak(self, rows: list[int], code: str, size: int) -> None:
        """A stand-in for the term is worth less, and less again if it is more frequent than the term."""
        share = self.share(len(rows), size)
        for row in rows:
            if row not in self.strengths:
                self.strengths[row], self.weak[row] = _WEAK_STRENGTH[code] * share, code

    def share(self, count: int, size: int) -> float:
        return min(1, _rarity(count, size) / _rarity(self.count, size))

    def worth(self, size: int) -> float:
        """The term's weight times its rarity among `size` texts."""
        return self.term.weight * _rarity(self.count, size)


def _rarity(count: int, size: int) -> float:
    count = max(1, min(count, size))
    return log(1 + (max(size, 1) - count + 0.5) / (count + 0.5))


class TextTable:
    """An FTS5 table of `size` rows, whose last column holds the parts of identifiers. `weights` are of the others."""

    def __init__(self, text: FullText, size: int, weights: tuple[float, ...]) -> None:
        self._text = text
        self.size = size
        self.count, self.rows = text.count, text.rows
        self._weights = (*weights, 0)

    def look_up(self, term: Term) -> Matches:
        matches, in_parts = Matches(term), []
        for form in reversed(term.forms):
            rows = self._text.scored(f'"{form}"', self._weights)
            # FTS5's own rarity is nil for a word that half the texts have, as in any small store. Divide it out.
            rarity = max(log((max(self.size - len(rows), 0) + 0.5) / (len(rows) + 0.5)), 0) or 1e-6
            scale = (-1 if form == term.text else -0.8) / rarity
            matches.strengths.update({row: score * scale for row, score in rows if score})
            in_parts += [row for row, score in rows if not score]
        matches.count = len(matches.strengths.keys() | in_parts)
        matches.add_weak(in_parts, WORD_PART, self.size)
        return matches

    def add_guesses(self, found: list[Matches], limit: int = -1) -> None:
        """For words that no text has: the words that begin so, or else those one slip away."""
        unknown = [matches for matches in found if not matches.count and matches.term.root]
        for matches in unknown:
            matches.add_weak(self.rows(f'"{matches.term.root}"*', limit), WORD_PART, self.size)
        for matches in [m for m in unknown if not m.strengths and may_be_typo(m.term)][:_MOST_TYPOS]:
            matches.add_weak(self.rows(tokens.any_of(misspellings(matches.term.text)), limit), SPELLING, self.size)

    def add_related(self, found: list[Matches], most_rows: int) -> None:
        """Words of like meaning, unless they are too frequent to tell texts apart."""
        for matches in found:
            nearest = related(matches.term.text)[:_NEAREST] if matches.term.is_spelled else []
            if nearest and len(rows := self.rows(tokens.any_of(nearest), most_rows)) < most_rows:
                matches.add_weak(rows, RELATED_WORD, self.size)


def candidates(found: list[Matches], *, by_related: bool = True) -> set[int]:
    """The rows with a word of the query, or if there are none, with a piece of one."""
    for of_kind in ([matches for matches in found if matches.term.kind == TermKind.WORD], found):
        if any(matches.strengths for matches in of_kind):
            return {row for m in of_kind for row in m.strengths if by_related or m.weak.get(row) != RELATED_WORD}
    return set()


def with_all_words(found: list[Matches]) -> set[int]:
    required = sorted((matches for matches in found if matches.term.required), key=lambda m: len(m.strengths))
    rows = set(required[0].strengths) if required else set()
    for matches in required:
        rows = {row for row in rows if row in matches.strengths and matches.weak.get(row) != RELATED_WORD}
    return rows


def codes_of(row: int, found: list[Matches]) -> list[str]:
    """How a row falls short of having every word, whole and as written."""
    required = [matches for matches in found if matches.term.required]
    if not any(row in matches.strengths for matches in found):
        return [NO_WORDS]
    return sorted({m.weak.get(row, "" if row in m.strengths else SOME_WORDS) for m in required} - {""})


def words_to_show(found: list[Matches]) -> list[str]:
    """What a snippet should be cut around."""
    words = [form for matches in found if matches.strengths for form in matches.term.forms]
    return words + [word for m in found if SPELLING in m.weak.values() for word in misspellings(m.term.text)]
