"""Searching the journal. A message is scored with the messages around it and with its session."""

import json
import re
import sqlite3
from collections.abc import Iterable
from heapq import nlargest
from math import log

from mnemark.core.fulltext import FullText
from mnemark.journal.events import Kind
from mnemark.journal.storage import Journal
from mnemark.search import matching, threads
from mnemark.search.history_index import SESSION_SPAN, updated_index
from mnemark.search.matching import Matches, TextTable
from mnemark.search.options import is_semantic
from mnemark.search.query import Term, TermKind, parse
from mnemark.search.results import Filters, Found, Hit, tiered
from mnemark.search.semantic import fuse_history
from mnemark.text.errors import may_hold_error

_SCORED_ROWS = 12_000  # the rarest terms are read in full, up to this many rows in all
_RELATED_ROWS = 500
_FINALISTS = 400
_REPLIES = 10
_SPARE_HITS = 20  # to replace those that give way, and to hold corrections
_OUTPUTS_READ, _OUTPUTS_SHOWN = 50, 2
# What a word counts for when it is this many turns away. Only short messages lean on each other like this.
_NEIGHBOURS = {-1: 0.6, 1: 0.4, -2: 0.4, 2: 0.3}
_SHORT_WORDS = 100
_LONG_ANSWER = 0.25  # the same for the user's message, of a word in the long answer to it
_OWN_AND_NEAR = 0.2  # of the weaker, when a word is both in a message and near it
_SESSION_SHARE = 0.6
_ROLE_WEIGHTS = {"user": 1.4, "agent": 1.0, "tool": 0.8}
_OPENING = 1.15  # the first exchange says what a session is about
_BY_LENGTH = 0.1  # BM25's b among short messages. FTS5's fixed 0.75 would put "ok, the cache" above an explanation.
_KEY_WORDS = 3  # a longer query is a question, whose every word only a long text has


def update_index(journal: Journal) -> sqlite3.Connection:
    """Index everything now, so that no search has to. Returns the index of what was said."""
    updated_index(journal, tools=True)
    return updated_index(journal)


def search_history(journal: Journal, query: str, filters: Filters, limit: int) -> Found:
    terms = parse(query)
    if not terms:
        return Found(0, [])
    sides = [False, True] if filters.tools and not filters.role else [filters.role == "tool"]
    results = [_Search(journal, filters, tools).run(query, terms, limit + _SPARE_HITS) for tools in sides]
    results.sort(key=lambda found: -found.hits[0].score if found.hits else 0)
    ranked = sorted((hit for found in results for hit in found.hits), key=lambda hit: -hit.score)
    hits, codes = threads.without_imported_copies(ranked), results[0].codes
    if not filters.role and not filters.match_all:
        hits = threads.answer_first(journal.history, query, hits, filters.until)
    if not filters.role and not filters.tools and (outputs := _outputs_holding(journal, query, terms, filters)):
        for output in outputs:
            output.score = max(output.score, hits[0].score if hits else 0, tiered(2, 0))
        hits, codes = [*outputs, *hits], []
    threads.add_corrections(journal.history, hits[:limit], hits)
    return Found(sum(found.total for found in results) + len(hits) - len(ranked), hits[:limit], codes)


def _outputs_holding(journal: Journal, query: str, terms: list[Term], filters: Filters) -> list[Hit]:
    """An error's text is looked for in what commands and failed calls printed, whatever its numbers were then."""
    wanted = _without_numbers(query)
    is_code = re.search(r"\bE[A-Z]{4,}\b|[a-z](?:Error|Exception)\b", query)
    if not is_code and not (may_hold_error(query) and len(wanted.split()) >= _KEY_WORDS):
        return []
    hits = _Search(journal, filters, tools=True).run(query, terms, _OUTPUTS_READ).hits
    holding = (
        hit
        for hit in hits
        if (event := hit.event)
        and (event.kind == Kind.COMMAND or not event.data.ok)
        and wanted in _without_numbers(event.text)
    )
    return sorted(holding, key=lambda hit: bool(hit.event and hit.event.data.ok))[:_OUTPUTS_SHOWN]


def _without_numbers(text: str) -> str:
    return " ".join(re.sub(r"\d+", "0", text.lower()).split()).strip("\"'`")


class _Search:
    def __init__(self, journal: Journal, filters: Filters, tools: bool) -> None:
        self.journal, self.filters, self.tools = journal, filters, tools
        self.db = updated_index(journal, tools=tools)
        size, self.all_words = self.db.execute("SELECT entries, words FROM progress").fetchone()
        self.table = TextTable(FullText(self.db, "history"), size, (1,))
        self.condition, self.values = _condition(filters)

    def run(self, query: str, terms: list[Term], limit: int) -> Found:
        found, places, total = self._look_up(terms)
        is_key_words = len(query.split()) <= _KEY_WORDS and sum(term.required for term in terms) <= 2 * _KEY_WORDS
        complete = matching.with_all_words(found) & places if is_key_words else set()
        scores = self._scores(found, places, complete, is_question=not is_key_words and not self.filters.match_all)
        codes: list[str] = []
        if is_semantic(self.journal.store.config) and not self.tools and not self.filters.match_all:
            scores, codes = fuse_history(self.journal, query, scores, self._passing)
        total += sum(not any(place in matches.strengths for matches in found) for place in scores)
        entries = self._entries(scores)
        for place, score in scores.items():
            is_whole = place in complete and not matching.codes_of(place, found)
            scores[place] = tiered((place in complete) + is_whole, score * _ROLE_WEIGHTS[entries[place][1]])
        best = nlargest(limit, scores, key=lambda place: (scores[place], entries[place][0]))
        words = matching.words_to_show(found)
        events = ((place, self.journal.history.event(entries[place][0])) for place in best)
        hits = [Hit(scores[place], words, event=event) for place, event in events if event]
        return Found(total, hits, codes + (matching.codes_of(best[0], found) if best else []))

    def _look_up(self, terms: list[Term]) -> tuple[list[Matches], set[int], int]:
        """Each term's matches, the places worth scoring, and how many match in all."""
        frequent: list[Matches] = []
        if self.table.size * len(terms) <= _SCORED_ROWS:
            found = [self.table.look_up(term) for term in terms]
        else:
            found, frequent = self._split_by_rarity(terms)
        self.table.add_guesses(found, _SCORED_ROWS)
        if len(terms) > 1:
            self.table.add_related(found, _RELATED_ROWS)
        if frequent:
            return self._among_rare(found, frequent)
        if self.filters.match_all:
            places = self._passing(matching.with_all_words(found))
        else:
            places = self._passing(matching.candidates(found, by_related=False) or matching.candidates(found))
        return found, places, len(places)

    def _split_by_rarity(self, terms: list[Term]) -> tuple[list[Matches], list[Matches]]:
        """The matches of the rarest terms, and only the counts of the rest."""
        counted = [Matches(term, self.table.count(term.expression)) for term in terms if " " not in term.text]
        rare, frequent, room = [], [], _SCORED_ROWS
        for matches in sorted(counted, key=lambda matches: (matches.term.kind != TermKind.WORD, matches.count)):
            if matches.count <= room:
                room -= matches.count
                rare.append(self.table.look_up(matches.term) if matches.count else matches)
            else:
                frequent.append(matches)
        # A phrase costs as much to find as its rarer word.
        cheap = {matches.term.text for matches in rare}
        phrases = [
            term for term in terms if " " in term.text and not (frequent and cheap.isdisjoint(term.text.split()))
        ]
        return rare + [self.table.look_up(term) for term in phrases], frequent

    def _among_rare(self, rare: list[Matches], frequent: list[Matches]) -> tuple[list[Matches], set[int], int]:
        """A frequent term is noted only where it meets a rare word, or enough other frequent ones."""
        found = rare + frequent
        words = [m.term.expression for m in found if m.term.kind == TermKind.WORD and m.count]
        words = words or [matches.term.expression for matches in frequent]
        scope = [m.term.expression for m in rare if m.term.kind == TermKind.WORD and m.count]
        if self.filters.match_all:
            scope = words = [" AND ".join(m.term.expression for m in found if m.term.required)]
        elif not scope or len(self._passing(matching.candidates(rare, by_related=False))) < _FINALISTS:
            scope.append(self._narrowed(frequent))
        within = " OR ".join(f"({expression})" for expression in scope)
        places = set(self._newest(within, 2 * _SCORED_ROWS))
        for matches in frequent:
            rows = self._newest(f"{matches.term.expression} AND ({within})", 2 * _SCORED_ROWS)
            matches.strengths = dict.fromkeys(rows, 1.0)
        if not self.filters.match_all:
            places |= self._passing(matching.candidates([m for m in rare if not m.count], by_related=False))
        return found, places, max(len(places), self._count(" OR ".join(words)))

    def _narrowed(self, frequent: list[Matches]) -> str:
        """As many of the frequent terms together, rarest first, as still leave enough rows to choose from."""
        expression = frequent[0].term.expression
        for matches in frequent[1:]:
            narrower = f"{expression} AND {matches.term.expression}"
            if len(self._newest(narrower, _FINALISTS)) == _FINALISTS:
                expression = narrower
        return expression

    def _newest(self, expression: str, limit: int) -> list[int]:
        query = f"SELECT history.rowid {self._matching()} ORDER BY history.rowid DESC LIMIT ?"
        return [place for (place,) in self.db.execute(query, (expression, *self.values, limit))]

    def _count(self, expression: str) -> int:
        count: int = self.db.execute(f"SELECT count(*) {self._matching()}", (expression, *self.values)).fetchone()[0]
        return count

    def _matching(self) -> str:
        if not self.condition:
            return "FROM history WHERE history MATCH ?"
        return f"FROM history CROSS JOIN entries ON place=history.rowid WHERE history MATCH ? AND {self.condition}"

    def _scores(
        self, found: list[Matches], places: set[int], complete: set[int], *, is_question: bool
    ) -> dict[int, float]:
        weighted = [(m.worth(self.table.size), m.strengths) for m in found if m.strengths]
        own = dict.fromkeys(places, 0.0)
        for worth, strengths in weighted:
            for place in strengths.keys() & places:
                own[place] += worth * strengths[place]
        finalists = nlargest(_FINALISTS, own, key=lambda place: (place in complete, own[place], place))
        entries = self._entries({place + step for place in finalists for step in (0, *_NEIGHBOURS)})
        short = {place for place, entry in entries.items() if entry[2] <= _SHORT_WORDS}
        long_answers = {place for place, entry in entries.items() if entry[1] == "agent"} - short
        answered = {place for place, entry in entries.items() if entry[1] == "user" and place + 1 in long_answers}
        if is_question:  # a reply such as "27036, over UDP" has none of the words that it answers
            replies = {place + 1 for place in finalists[:_REPLIES] if {place, place + 1} <= short}
            # And "the disk was full" lacks the "outage" of the long answer that it got.
            prompts = {place - 1 for place in finalists[:_REPLIES] if place - 1 in answered}
            finalists += self._passing((replies | prompts).difference(finalists))
        scores = {}
        for place in finalists:
            near = [(place + step, share) for step, share in _NEIGHBOURS.items() if {place, place + step} <= short]
            if place in answered:
                near.append((place + 1, _LONG_ANSWER))
            score = 0.0
            for worth, strengths in weighted:
                here = strengths.get(place, 0)
                around = max([share * strengths[other] for other, share in near if other in strengths], default=0)
                score += worth * (max(here, around) + _OWN_AND_NEAR * min(here, around))
            length = min(entries[place][2], _SHORT_WORDS) * self.table.size / self.all_words
            scores[place] = score * (1.3 + 0.9 * length) / (2.2 + 1.2 * _BY_LENGTH * (length - 1))
            scores[place] *= _OPENING if place % SESSION_SPAN < 2 else 1
        sessions = self._session_scores(found, {place // SESSION_SPAN for place in finalists})
        bonus = _SESSION_SHARE * max(scores.values(), default=0) / (max(sessions.values(), default=0) or 1)
        return {place: score + bonus * sessions[place // SESSION_SPAN] for place, score in scores.items()}

    def _session_scores(self, found: list[Matches], numbers: set[int]) -> dict[int, float]:
        """BM25 with each session as one text."""
        count = self.db.execute("SELECT count(*) FROM sessions").fetchone()[0]
        query = "SELECT number, words FROM json_each(?) CROSS JOIN sessions ON number=value"
        lengths = dict(self.db.execute(query, (json.dumps(list(numbers)),)))
        scores = dict.fromkeys(numbers, 0.0)
        for matches in found:
            mentions: dict[int, float] = {}
            for place, strength in matches.strengths.items():
                mentions[place // SESSION_SPAN] = mentions.get(place // SESSION_SPAN, 0) + strength
            having = len(mentions) if matches.count <= len(matches.strengths) else min(count, matches.count)
            worth = matches.term.weight * log(1 + (count - having + 0.5) / (having + 0.5))
            for number in mentions.keys() & numbers:
                damping = 1.2 * (0.25 + 0.75 * lengths[number] * count / self.all_words)
                scores[number] += worth * mentions[number] / (mentions[number] + damping)
        return scores

    def _entries(self, places: Iterable[int]) -> dict[int, tuple[int, str, int]]:
        """The seq, role and number of words at each place that exists."""
        query = "SELECT place, seq, role, words FROM json_each(?) CROSS JOIN entries ON place=value"
        return {row[0]: row[1:] for row in self.db.execute(query, (json.dumps(list(places)),))}

    def _passing(self, places: set[int]) -> set[int]:
        if not self.condition:
            return places
        query = f"SELECT place FROM json_each(?) CROSS JOIN entries ON place=value WHERE {self.condition}"
        return {place for (place,) in self.db.execute(query, (json.dumps(list(places)), *self.values))}


def _condition(filters: Filters) -> tuple[str, list[str]]:
    """The filters as SQL over `entries`; empty if there are none."""
    of_session = f"place / {SESSION_SPAN} IN (SELECT number FROM sessions WHERE"
    tests = {
        "role=?": filters.role,
        "at >= ?": filters.since,
        "at <= ?": filters.until,
        f"{of_session} host=?)": filters.host,
        f"{of_session} instr(sessions.id, ?)=1)": filters.session,
    }
    return " AND ".join(test for test, value in tests.items() if value), [value for value in tests.values() if value]
