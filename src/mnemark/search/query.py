"""Reading a query or a prompt as terms to look up."""

from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise

from mnemark.text import tokens, vocabulary
from mnemark.text.words import stem

_EVERYDAY_WORD = 0.6
_JOINED_WORD = 0.25  # `order-api` names one thing, and must not outweigh two other words
_JOINED_PAIR = 0.3
_PHRASE = 0.3
_MOST_WORDS = 64
_LONGEST_WORD = 100
_JOINERS = ("_", ".", "/", "-", "::", "#", "\\")
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class TermKind(Enum):
    WORD = auto()
    PHRASE = auto()  # two words side by side in prose
    JOINED = auto()  # two words joined as in a path
    PIECE = auto()  # of a longer word


@dataclass(eq=False)
class Term:
    """`other_forms` count as the term itself, and `weight` is its share of a score.

    Only a word makes a text a match; the other kinds reorder matches. `required` terms make up "all words".
    """

    text: str
    kind: TermKind
    weight: float
    other_forms: list[str] = field(default_factory=list)
    required: bool = False
    is_identifier: bool = False

    @property
    def forms(self) -> list[str]:
        return [self.text, *self.other_forms]

    @property
    def expression(self) -> str:
        return f"({tokens.any_of(self.forms)})"

    @property
    def is_pair(self) -> bool:
        """Whether it is two characters of a script without spaces."""
        return len(self.text) == 2 and tokens.is_unspaced(self.text[0])

    @property
    def root(self) -> str:
        """How its other forms would begin; empty if that cannot be told. FTS5 knows only English endings."""
        word = self.text
        if self.kind != TermKind.WORD or len(word) < 3 or not word.isalpha() or tokens.is_running(word[0]):
            return ""
        return word if word.isascii() else word[: max(4, len(word) - 2)]

    @property
    def is_spelled(self) -> bool:
        """Whether it is a word of Latin letters, which can be mistyped or cut short."""
        return self.kind == TermKind.WORD and self.text.isascii() and self.text.isalpha()


def parse(query: str) -> list[Term]:
    """Stop words are left out unless there is nothing else."""
    runs = tokens.split(tokens.normalised(query))
    has_content = any(run.isalnum() and run.lower() not in vocabulary.STOP_WORDS for run in runs)
    found: dict[str, Term] = {}
    stems: set[str] = set()
    count = 0
    for index, run in enumerate(runs):
        word = run.lower()
        if count >= _MOST_WORDS:
            break
        if not run.isalnum():
            continue
        if tokens.is_unspaced(run[0]):
            new = _unspaced_terms(run[: _MOST_WORDS - count + 1])
        elif tokens.is_running(run[0]):
            triples = tokens.stretches(run[:_MOST_WORDS], 3) or [run]
            new = [Term(triple, TermKind.WORD, 1, required=True) for triple in triples]
        else:
            new = _two_words(*runs[index : index + 3]) if index + 2 < len(runs) else []
            if not (has_content and word in vocabulary.STOP_WORDS) and stem(word) not in stems:
                stems.add(stem(word))
                is_joined = any(0 < at < len(runs) - 1 and runs[at] in ("-", "_") for at in (index - 1, index + 1))
                new += _word_terms(run, _JOINED_WORD if is_joined else 1)
        for term in new:
            if term.text not in found or (term.kind == TermKind.WORD and found[term.text].kind != TermKind.WORD):
                found[term.text] = term
                count += term.kind == TermKind.WORD
    return list(found.values())


def misspellings(word: str) -> list[str]:
    """What `word` may be with one slip undone: a letter dropped, added, changed or swapped with the next."""
    cuts = [(word[:index], word[index:]) for index in range(len(word) + 1)]
    found = [start + end[1:] for start, end in cuts[:-1]]
    found += [start + end[1] + end[0] + end[2:] for start, end in cuts[:-2]]
    found += [start + letter + end[skip:] for start, end in cuts for skip in (0, 1) for letter in _LETTERS]
    return [other for other in dict.fromkeys(found) if other != word and other not in vocabulary.STOP_WORDS]


def may_be_typo(term: Term) -> bool:
    return term.is_spelled and 4 <= len(term.text) <= 24 and not vocabulary.is_ordinary(term.text)


def _word_terms(written: str, weight: float) -> list[Term]:
    word = written.lower()[:_LONGEST_WORD]
    weight *= _EVERYDAY_WORD if vocabulary.is_everyday(word) else 1
    term = Term(word, TermKind.WORD, weight, vocabulary.other_forms(word), required=True)
    if not tokens.is_camel_case(written):
        return [term]
    pieces = [piece.lower() for piece in tokens.split_camel_case(written[:_LONGEST_WORD])]
    term.other_forms.append(" ".join(pieces))
    term.is_identifier = min(map(len, pieces)) > 2 or len(pieces) > 2  # not iOS or PRs
    return [term, *(Term(piece, TermKind.PIECE, 0.3) for piece in pieces[:6] if piece not in vocabulary.STOP_WORDS)]


def _two_words(first: str, between: str, second: str) -> list[Term]:
    first, second = first.lower()[:_LONGEST_WORD], second.lower()[:_LONGEST_WORD]
    if not second.isalnum() or tokens.is_unspaced(second[0]):
        return []
    if between in _JOINERS:
        return [Term(f"{first} {second}", TermKind.JOINED, _JOINED_PAIR, [first + second])]
    if between == " " and first not in vocabulary.STOP_WORDS and second not in vocabulary.STOP_WORDS:
        return [Term(f"{first} {second}", TermKind.PHRASE, _PHRASE, [first + second])]
    return []


def _unspaced_terms(run: str) -> list[Term]:
    """Where words end is unknown, so each pair may be one. Of a long run, "all words" asks only the characters."""
    if len(run) == 1:
        return [Term(run, TermKind.PIECE if run in vocabulary.PARTICLES else TermKind.WORD, 0.5, required=True)]
    is_short = len(run) <= 3
    pairs = [
        Term(a + b, TermKind.WORD, 1 if vocabulary.PARTICLES.isdisjoint(a + b) else 0.4, required=is_short)
        for a, b in pairwise(run)
    ]
    return pairs + [Term(c, TermKind.PIECE, 0.5, required=not is_short) for c in run if c not in vocabulary.PARTICLES]
