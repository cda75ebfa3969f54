"""Deciding whether a note bears on a prompt. Search asks which notes are nearest; this asks if any is near enough.

Each term that a note shares with the prompt is evidence: more for a name or a technical word than for a common one,
more in the note's head than in its body, and less the more notes have it.
"""

from dataclasses import dataclass
from math import log

from mnemark.core.fulltext import FullText
from mnemark.notes.catalog import Catalog
from mnemark.search.query import Term, TermKind, parse
from mnemark.text import tokens, vocabulary

HEAD = "{name description tags}"
ENOUGH = 0.8
_IDENTIFIER, _UNCOMMON, _COMMON, _EVERYDAY, _NUMBER = 1.5, 0.73, 0.44, 0.12, 0.3
_TOGETHER = {TermKind.JOINED: 0.5, TermKind.PHRASE: 0.3}
_UNSPACED_PAIR, _RUNNING_TRIPLE, _PIECE = 0.55, 0.2, 0.05
_IN_BODY = 0.7
_OVERLAP = 0.5  # two pairs that share a character are mostly one word
_BASE, _BY_SHARE = 0.83, 0.5  # a note that has most of what the prompt says needs less
_USUAL_WORDS, _USUAL_BODY = 10, 500  # past these, a prompt and a note meet by chance more often
_PROMPT_CHARACTERS = 1500
_MOST_ROWS = 1000  # a word that more notes have is no evidence
_CONSIDERED = 12


@dataclass
class Evidence:
    """Why the note with this `number` matches. A `score` of ENOUGH is enough to show it."""

    number: int
    score: float
    words: list[str]


def weigh(catalog: Catalog, prompt: str, least: float = ENOUGH) -> list[Evidence]:
    """The notes of any status whose evidence reaches `least`, the strongest first."""
    if len(prompt) > _PROMPT_CHARACTERS:  # what is asked stands before or after what is pasted
        prompt = f"{prompt[-_PROMPT_CHARACTERS // 5 :]}\n{prompt[:_PROMPT_CHARACTERS]}"
    terms = parse(prompt)
    size = catalog.count()
    if not size or not _telling(terms):
        return []
    priors = {term: prior for term in terms if (prior := specificity(term))}
    asked = sum(prior for term, prior in priors.items() if term.kind == TermKind.WORD)
    dilution = max(1, sum(term.kind == TermKind.WORD and term.weight > 0.5 for term in priors) / _USUAL_WORDS) ** 0.3
    found = [lookup for term, prior in priors.items() if (lookup := _Lookup(catalog.text, term, prior, size)).rows]
    rough: dict[int, float] = {}
    for lookup in found:
        for number in lookup.rows:
            rough[number] = rough.get(number, 0) + lookup.worth * (1 if number in lookup.heads else _IN_BODY)
    weighed = []
    for number in sorted(rough, key=lambda number: (-rough[number], -number))[:_CONSIDERED]:
        length = catalog.body_length(number)
        in_body = _IN_BODY / max(1, length / _USUAL_BODY) ** 0.3
        shared = [lookup for lookup in found if number in lookup.rows]
        words = [lookup.term for lookup in shared if lookup.term.kind == TermKind.WORD]
        score = 0.0
        for before, lookup in zip([None, *shared], shared, strict=False):
            overlaps = (
                before and lookup.term.is_pair and before.term.is_pair and before.term.text[1] == lookup.term.text[0]
            )
            score += lookup.worth * (1 if number in lookup.heads else in_body) * (_OVERLAP if overlaps else 1)
        score *= (_BASE + _BY_SHARE * sum(priors[term] for term in words) / asked) / dilution
        if score >= least:
            weighed.append(Evidence(number, score, [term.text for term in words]))
    return sorted(weighed, key=lambda evidence: -evidence.score)


def is_substantive(prompt: str) -> bool:
    """Whether a prompt says enough to be about something, unlike a greeting or a go-ahead."""
    return sum(map(specificity, _telling(parse(prompt[:_PROMPT_CHARACTERS])))) >= ENOUGH


def _telling(terms: list[Term]) -> list[Term]:
    return [term for term in terms if term.kind == TermKind.WORD and specificity(term) > _EVERYDAY]


class _Lookup:
    """The notes that have a term, those that have it in the head, and what sharing it is worth."""

    def __init__(self, text: FullText, term: Term, prior: float, size: int) -> None:
        self.term = term
        self.rows = _rows(text, term.expression)
        if len(self.rows) == _MOST_ROWS:
            self.rows.clear()
        self.heads = _rows(text, f"{HEAD}: {term.expression}") if self.rows else set()
        self.worth = prior * (1 - log(len(self.rows) or 1) / log(size + 20))


def _rows(text: FullText, expression: str) -> set[int]:
    return set(text.rows(expression, _MOST_ROWS))


def specificity(term: Term) -> float:
    """How much it would mean for a prompt and a note to share this term, whatever else is stored."""
    word = term.text
    if term.kind in _TOGETHER:
        return _TOGETHER[term.kind] * (0.5 if all(map(vocabulary.is_everyday, word.split())) else 1)
    if term.kind == TermKind.PIECE:
        return 0 if word.isascii() else _PIECE
    if term.is_identifier:
        return _IDENTIFIER
    if tokens.is_unspaced(word[0]):
        return 0 if term.weight < 1 else _UNSPACED_PAIR * (0.45 if vocabulary.is_common(word) else 1)
    if tokens.is_running(word[0]):
        return _RUNNING_TRIPLE
    if word.isdigit():
        return _NUMBER * min(len(word) - 1, 3) / 2
    if len(word) == 1 or vocabulary.is_everyday(word):
        return _EVERYDAY
    return _COMMON if vocabulary.is_common(word) else _UNCOMMON
