"""Deciding whether a note bears on a prompt. Search asks which notes are nearest; this asks if any is near enough.

Each term that a note shares with the prompt is evidence: more for a name or a technical word than for a common one,
more in the note's head than in its body, and less the more notes have it.
"""

from __future__ import annotations

from math import log

from mnemark.search import vocabulary
from mnemark.search.query import JOINED, PHRASE, PIECE, WORD, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mnemark.search.query import Term

HEAD = "{name description tags}"
ENOUGH = 0.8
_IDENTIFIER, _UNCOMMON, _COMMON, _EVERYDAY, _NUMBER = 1.5, 0.75, 0.4, 0.12, 0.3
_TOGETHER = {JOINED: 0.5, PHRASE: 0.3}
_UNSPACED_PAIR, _PIECE = 0.55, 0.05
_IN_BODY = 0.7
_USUAL_WORDS, _USUAL_BODY = 10, 500  # past these, a prompt and a note meet by chance more often
_PROMPT_CHARACTERS = 1500
_MOST_ROWS = 1000  # a word that more notes have is no evidence
_CONSIDERED = 12


class Evidence:
    """Why the note with this `number` matches. A `score` of ENOUGH is enough to show it."""

    __slots__ = ("number", "score", "words")

    def __init__(self, number: int, score: float, words: list[str]) -> None:
        self.number = number
        self.score = score
        self.words = words


def weigh(db: sqlite3.Connection, prompt: str, least: float = ENOUGH) -> list[Evidence]:
    """The notes of any status whose evidence reaches `least`, the strongest first."""
    if len(prompt) > _PROMPT_CHARACTERS:  # what is asked stands before or after what is pasted
        prompt = f"{prompt[-_PROMPT_CHARACTERS // 5 :]}\n{prompt[:_PROMPT_CHARACTERS]}"
    terms = parse(prompt)
    size = db.execute("SELECT count(*) FROM notes").fetchone()[0]
    if not size or all(_specificity(term) <= _EVERYDAY or term.kind != WORD for term in terms):
        return []
    dilution = max(1, sum(term.kind == WORD and term.weight > 0.5 for term in terms) / _USUAL_WORDS) ** 0.3
    in_head: dict[int, float] = {}
    in_body: dict[int, float] = {}
    having: dict[str, set[int]] = {}
    for term in terms:
        specificity = _specificity(term)
        rows = _rows(db, term.expression) if specificity else set()
        if not 0 < len(rows) < _MOST_ROWS:
            continue
        worth = specificity * (1 - log(len(rows)) / log(size + 20)) / dilution
        heads = _rows(db, f"{HEAD}: {term.expression}")
        for numbers, sums in ((heads, in_head), (rows - heads, in_body)):
            for number in numbers:
                sums[number] = sums.get(number, 0) + worth
        if term.kind == WORD:
            having[term.text] = rows
    totals = {n: in_head.get(n, 0) + _IN_BODY * in_body.get(n, 0) for n in in_head.keys() | in_body.keys()}
    found = []
    for number in sorted((n for n in totals if totals[n] >= least), key=lambda n: (-totals[n], -n))[:_CONSIDERED]:
        (length,) = db.execute("SELECT length(body) FROM notes WHERE number=?", (number,)).fetchone() or (0,)
        score = in_head.get(number, 0) + _IN_BODY * in_body.get(number, 0) / max(1, length / _USUAL_BODY) ** 0.3
        if score >= least:
            found.append(Evidence(number, score, [word for word, rows in having.items() if number in rows]))
    return sorted(found, key=lambda evidence: -evidence.score)


def _rows(db: sqlite3.Connection, expression: str) -> set[int]:
    query = "SELECT rowid FROM note_text WHERE note_text MATCH ? LIMIT ?"
    return {row for (row,) in db.execute(query, (expression, _MOST_ROWS))}


def _specificity(term: Term) -> float:
    """How much it would mean for a prompt and a note to share this term, whatever else is stored."""
    word = term.text
    if term.kind in _TOGETHER:
        return _TOGETHER[term.kind] * (0.5 if all(map(vocabulary.is_everyday, word.split())) else 1)
    if term.kind == PIECE:
        return 0 if word.isascii() else _PIECE
    if term.is_identifier:
        return _IDENTIFIER
    if word >= "\u3040":
        return 0 if term.weight < 1 else _UNSPACED_PAIR * (0.45 if vocabulary.is_common(word) else 1)
    if word.isdigit():
        return _NUMBER * min(len(word) - 1, 3) / 2
    if len(word) == 1 or vocabulary.is_everyday(word):
        return _EVERYDAY
    return _COMMON if vocabulary.is_common(word) else _UNCOMMON
