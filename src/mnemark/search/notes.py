"""Searching notes."""

from mnemark.notes.catalog import Catalog, Subset
from mnemark.notes.note_types import note_types, type_of
from mnemark.search import matching
from mnemark.search.matching import RELATED_WORD, WORD_PART, Matches, TextTable
from mnemark.search.options import is_semantic
from mnemark.search.query import Term, parse
from mnemark.search.relevance import HEAD, specificity
from mnemark.search.results import Filters, Found, Hit, tiered
from mnemark.search.semantic import fuse_notes
from mnemark.text import vocabulary
from mnemark.text.related_words import related

# A word in the head outweighs any number in the body, and a whole word in the body any part of one.
_HEAD_STRENGTH, _BODY_STRENGTH, _BY_FREQUENCY = 1.3, 0.6, 0.3
_LEAST_WEIGHT = 0.1
_RELATED_STRENGTH, _RELATED_IN_HEAD, _HALVING_PLACE, _EVERYDAY_SHARE = 0.7, 1.8, 30, 0.4
_MOST_EXPANDED, _MOST_RELATED_ROWS = 16, 500
_MOST_BY_RELATED = 3  # nearly every note has some related word, so only the best of those count as matches
_NAMED, _WHOLE_WORDS, _ALL_WORDS = 3, 2, 1


def search_notes(catalog: Catalog, query: str, filters: Filters, limit: int) -> Found:
    allowed = _allowed(catalog, filters)
    if not allowed:
        return Found(0, [])
    table = TextTable(catalog.text, catalog.count(), (1, 1, 1, 1))
    found = _look_up(table, parse(query))
    complete = matching.with_all_words(found)
    scores = dict.fromkeys((complete if filters.match_all else matching.candidates(found)) & allowed.keys(), 0.0)
    for matches in found:
        worth = matches.worth(table.size)
        for number in matches.strengths.keys() & scores.keys():
            scores[number] += worth * matches.strengths[number]
    only_related = scores.keys() - matching.candidates(found, by_related=False)
    for number in sorted(only_related, key=lambda number: (-scores[number], -number))[_MOST_BY_RELATED:]:
        del scores[number]
    codes: list[str] = []
    if is_semantic(catalog.store.config) and found and not filters.match_all:
        scores, codes = fuse_notes(catalog, query, scores, set(allowed))
    tiers = {number: _ALL_WORDS if matching.codes_of(number, found) else _WHOLE_WORDS for number in complete}
    named = {note.path for note in catalog.matching(query.strip())} if query.strip() else ()
    for number in [number for number, path in allowed.items() if path in named]:
        scores[number], tiers[number] = scores.get(number, 0), _NAMED
    scores = {number: tiered(tiers.get(number, 0), score) for number, score in scores.items()}
    best = sorted(scores, key=lambda number: (-scores[number], -number))[:limit]
    if best and tiers.get(best[0]) != _NAMED:
        codes += matching.codes_of(best[0], found)
    words = matching.words_to_show(found)
    hits = [Hit(scores[n], words, note=note) for n in best for note in catalog.numbered(n)]
    return Found(len(scores), hits, codes)


def _look_up(table: TextTable, terms: list[Term]) -> list[Matches]:
    # A few dozen notes cannot tell a rare word from one that they happen to lack.
    for term in terms:
        term.weight = max(specificity(term), _LEAST_WEIGHT)
    found = [table.look_up(term) for term in terms]
    for matches in found:
        in_head = set(table.rows(f"{HEAD}: {matches.term.expression}")) if matches.count else ()
        for number in matches.strengths.keys() - matches.weak.keys():
            place = _HEAD_STRENGTH if number in in_head else _BODY_STRENGTH
            matches.strengths[number] = place + _BY_FREQUENCY * matches.strengths[number]
    table.add_guesses(found)
    for matches in (matches for matches in found if matches.term.is_spelled):
        word = matches.term.text
        if len(word) >= 4 and not vocabulary.is_everyday(word):
            matches.add_weak(table.rows(f'"{word}"*'), WORD_PART, table.size)
    # Someone who asks for one word that the notes have wants that word.
    if len(terms) > 1:
        for matches in [matches for matches in found if matches.term.is_spelled][:_MOST_EXPANDED]:
            _add_related(table, matches)
    elif not any(matches.strengths for matches in found):
        table.add_related(found, table.size + 1)
    return found


def _add_related(table: TextTable, matches: Matches) -> None:
    """A note that lacks the term counts by the nearest word to it that it has."""
    best: dict[int, float] = {}
    for place, word in enumerate(related(matches.term.text)):
        if not (rows := table.rows(f'"{word}"', _MOST_RELATED_ROWS)) or len(rows) == _MOST_RELATED_ROWS:
            continue
        in_head = set(table.rows(f'{HEAD}: "{word}"'))
        strength = _RELATED_STRENGTH / (1 + place / _HALVING_PLACE) * matches.share(len(rows), table.size)
        strength *= _EVERYDAY_SHARE if vocabulary.is_everyday(word) else 1
        for number in rows:
            best[number] = max(best.get(number, 0), strength * (_RELATED_IN_HEAD if number in in_head else 1))
    for number in best.keys() - matches.strengths.keys():
        matches.strengths[number], matches.weak[number] = best[number], RELATED_WORD


def _allowed(catalog: Catalog, filters: Filters) -> dict[int, str]:
    """The path of each note that passes the filters, by number."""
    subset = Subset.ALL if filters.retired else Subset.SEARCHED
    rows = catalog.searchable(subset, filters.layer, filters.since, filters.until)
    known, wanted = note_types(catalog.store.config), {word.lower() for word in filters.types}
    return {
        number: path
        for number, path, word in rows
        if not wanted or word.lower() in wanted or type_of(word, known).name in wanted
    }
