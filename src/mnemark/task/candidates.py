"""The user's statements that may be meant to last, and that nobody has judged. They are only ever quoted."""

import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from mnemark.core import clock
from mnemark.journal.storage import Journal, Session
from mnemark.task import cache
from mnemark.task.current import current_task
from mnemark.task.model import MAY_BE_A_RULE, Candidate, RuleStatus, Said, Statement, Task, is_quoted_in, with_list
from mnemark.task.rules import MAY_CHANGE_A_RULE
from mnemark.text.clipping import size
from mnemark.text.words import topic, words

OFFERED_DAYS = 30
OFFERED_SESSIONS = 60
_MOST_IN_A_SESSION = 60
_LEAST_RANK = 0.15
_LONGEST_BYTES = 320
_LONG_MESSAGE_BYTES = 600  # a specification or a prompt template, more often than a correction
_PER_BYTE, _LONG_MESSAGE, _QUESTION, _PER_DAY = 0.001, 0.2, 0.2, 0.005  # taken from the score
_RULE_IN_ITS_TASK, _PER_REPEAT, _MOST_REPEATS = 1, 0.2, 3
_BEARS_ON_A_RULE = 0.5
_LATER_KEPT = 2
_TEXTS_REMEMBERED = 1000  # a server meets a session's statements again whenever that has gone on


def recent(journal: Journal, other_than: str = "", deadline: float | None = None) -> list[Candidate]:
    """Of the latest sessions, the likeliest first."""
    since = clock.stamp(time.time() - OFFERED_DAYS * clock.DAY)
    sessions = (each for each in journal.sessions(since, OFFERED_SESSIONS, tasks=True) if each.id != other_than)
    return [each for each in gathered(journal, sessions, deadline) if each.at >= since]


def gathered(journal: Journal, sessions: Iterable[Session], deadline: float | None = None) -> list[Candidate]:
    """`sessions` come latest first, so that running out of time never loses the words that took others back."""
    found: list[Candidate] = []
    for session in sessions:
        if session.root and journal.store.config.excludes(session.root):
            continue
        if (known := _of_session(journal, session, deadline)) is None:
            break
        found += known
    return sorted(_merged(found), key=lambda each: (each.score, each.at, each.seq), reverse=True)


def raised_by(rules: list[Said], found: list[Candidate]) -> list[Candidate]:
    """In order again, with a higher place for the words that may have ended one of `rules`."""
    later = Later(found)
    earlier = (Candidate(rule.text, rule.at, rule.seq, topic=" ".join(_about(rule.text))) for rule in rules)
    bearing = {each.id for rule in earlier for each in later.than(rule) if each.at > rule.at}
    return sorted(found, key=lambda each: each.score + _BEARS_ON_A_RULE * (each.id in bearing), reverse=True)


@lru_cache(maxsize=_TEXTS_REMEMBERED)
def _about(text: str) -> frozenset[str]:
    return frozenset(word[:5] for word in topic(text))  # as `bears_on` compares them


@lru_cache(maxsize=_TEXTS_REMEMBERED)
def _id_of(text: str) -> str:
    from hashlib import sha256  # it loads OpenSSL, and a handoff has no candidates

    return "c" + sha256(" ".join(words(text)).encode(errors="replace")).hexdigest()[:7]


class Later:
    """Finds the latest statements that may change, end or make an exception to an earlier one."""

    def __init__(self, candidates: Iterable[Candidate]) -> None:
        self._by_word: dict[str, list[Candidate]] = defaultdict(list)
        for candidate in sorted(candidates, key=lambda each: each.place):
            for word in candidate.topic.split() if candidate.may_change else ():
                self._by_word[word].append(candidate)

    def than(self, earlier: Candidate) -> list[Candidate]:
        shared = (each for word in earlier.topic.split() for each in self._by_word[word][-_LATER_KEPT:])
        later = {each.id: each for each in shared if (each.at, each.seq) > (earlier.at, earlier.seq)}
        return sorted(later.values(), key=lambda each: each.place)[-_LATER_KEPT:]


def _of_session(journal: Journal, session: Session, deadline: float | None) -> list[Candidate] | None:
    with suppress(sqlite3.OperationalError):  # a cache that is locked or has no room only costs time
        if (known := cache.load_candidates(journal, session)) is not None:
            return known
    if deadline is not None and time.monotonic() > deadline:
        return None
    task = current_task(journal, session, deadline)
    if task.is_partial or (deadline is not None and time.monotonic() > deadline):
        return None
    found = [] if task.is_scripted else of_task(task, session.id)
    with suppress(sqlite3.OperationalError):
        cache.save_candidates(journal, session, found)
    return found


def of_task(task: Task, session: str) -> list[Candidate]:
    lengths: Counter[int] = Counter()
    for statement in task.statements:
        lengths[statement.message] += size(statement.text)
    settled = [rule for rule in task.rules if rule.status is RuleStatus.LIFTED or rule.scope == "task"]
    holding = [rule for rule in task.active_rules if rule not in settled]
    found = []
    for index, statement in enumerate(task.statements):
        if statement.pasted or statement.is_choice:
            continue
        if any(is_quoted_in(statement, rule) and statement.at <= rule.at for rule in settled):
            continue
        is_rule = any(is_quoted_in(statement, rule) for rule in holding)
        text = with_list(task.statements, index)
        text = text if size(text) <= _LONGEST_BYTES else statement.text.strip()
        said = statement if text == statement.text else replace(statement, text=text)
        is_in_long_message = lengths[statement.message] > _LONG_MESSAGE_BYTES
        if candidate := _scored(said, session, is_rule, is_in_long_message):
            found.append(candidate)
    found.sort(key=lambda each: each.score, reverse=True)
    kept, later = found[:_MOST_IN_A_SESSION], Later(found)
    return list({each.place: each for first in kept for each in (first, *later.than(first))}.values())


def _scored(said: Statement, session: str, is_rule: bool, is_in_long_message: bool) -> Candidate | None:
    about = _about(said.text)
    is_terse = len(about) < (1 if said.rank >= MAY_BE_A_RULE else 2)
    is_offered = is_rule or not (is_terse or said.rank < _LEAST_RANK or size(said.text) > _LONGEST_BYTES)
    may_change = said.rank >= MAY_CHANGE_A_RULE
    if not (is_offered or may_change):
        return None
    score = said.rank + _RULE_IN_ITS_TASK * is_rule - _PER_BYTE * size(said.text)
    score -= _LONG_MESSAGE * is_in_long_message + _QUESTION * said.text.endswith(("?", "？"))
    candidate = Candidate(said.text, said.at, said.seq, _id_of(said.text), session, said.place, score)
    candidate.topic, candidate.is_offered, candidate.may_change = " ".join(sorted(about)), is_offered, may_change
    candidate.is_rule, candidate.is_in_long_message = is_rule, is_in_long_message
    return candidate


def _merged(found: list[Candidate]) -> Iterable[Candidate]:
    """The same words stand once, where they were said last. A fork's copy, or a template's, is no repeat."""
    same: dict[str, dict[str, Candidate]] = defaultdict(dict)
    for candidate in found:
        same[candidate.id][f"{candidate.at} {candidate.seq}"] = candidate
    now = time.time()
    for sayings in same.values():
        last = max(sayings.values(), key=lambda each: each.place)
        last.sessions = sorted({each.session for each in sayings.values() if not each.is_in_long_message})
        if last.score >= MAY_BE_A_RULE - _PER_BYTE * size(last.text):  # "commit and push" is repeated too
            last.score += _PER_REPEAT * min(len(last.sessions[1:]), _MOST_REPEATS)
        with suppress(ValueError):
            last.score -= _PER_DAY * min((now - clock.seconds_of(last.at)) // clock.DAY, OFFERED_DAYS)
        yield last
