"""Whether a new sentence contradicts an old one: the same subject with another value, or with the opposite sign."""

import re
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from mnemark.text import tokens, vocabulary, word_lists
from mnemark.text.numbers import with_digits
from mnemark.text.related_words import related
from mnemark.text.words import stem

_NAME, _NUMBER, _CLOCK = "name", "number", "clock"  # kinds of value, besides those of the lists
_CUES = word_lists.groups("cues")
_DENIAL, _CHANGE, _ADDITION, _MANY, _FILLER, _MEANS, _ORDER = (
    frozenset(word for role, *words in _CUES if role == wanted for word in words)
    for wanted in ("denial", "change", "addition", "many", "filler", "means", "order")
)
_UNITS = {word: (kind, Decimal(size)) for kind, size, *words in word_lists.groups("units") for word in words}
_CHOICES = {stem(word): group[0] for group in word_lists.groups("choices") for word in group}
_NO_CONTENT = vocabulary.STOP_WORDS | vocabulary.PARTICLES | _DENIAL | _CHANGE | _ADDITION | _FILLER
_CHINESE_WORDS = {word for word in (*_NO_CONTENT, *_MANY, *_UNITS, *_CHOICES) if len(word) > 1 and not word.isascii()}
_A_PERIOD = re.compile(r"(?:(?<=after )|(?<=for )|(?<=is ))an? (?=minute|hour|day|week|month|year)")
_TURNED_OFF = re.compile(r"(?i)\b(?:turn(?:ed)?|is|are) off\b")
_HYPHENED_UNIT = re.compile(r"-(?=(?:second|minute|hour|day|week|month|year)\b)")
_COPULAS = frozenset(("is", "are", "是"))
_CLAUSE_ENDS = frozenset((",", ";", ":", "but", "because", "so"))


@dataclass(frozen=True)
class Term:
    """`kind` is empty for a plain word. Two values of one kind are alternatives."""

    key: str
    kind: str = ""
    is_denied: bool = False
    word: str = field(default="", compare=False)
    lead: str = field(default="", compare=False)  # the word before it, articles aside

    @property
    def weight(self) -> float:
        """A Chinese character is about half a word."""
        return 0.5 if tokens.is_unspaced(self.key[0]) else 1


@dataclass
class Claim:
    words: frozenset[str]
    terms: list[Term] = field(default_factory=list)

    @property
    def keys(self) -> set[str]:
        return {term.key for term in self.terms}


@lru_cache(1024)
def read(sentence: str) -> Claim:
    plain = tokens.normalised(sentence).replace("’", "'")
    plain = with_digits(_A_PERIOD.sub("1 ", _TURNED_OFF.sub("disabled", _HYPHENED_UNIT.sub(" ", plain))))
    written = [word for word in _joined(tokens.as_written(plain)) if word.lower() not in ("a", "an", "the")]
    words = [word.lower() for word in written]
    claim, is_denied = Claim(frozenset(words)), False
    for index, word in enumerate(words):
        before, after = words[index - 1] if index else "", "".join(words[index + 1 : index + 2])
        if word in _DENIAL or (word == "from" and before in _CHANGE):
            is_denied = True
        elif word in _CLAUSE_ENDS or (word == "to" and "from" in words[:index]):
            is_denied = False
        elif value := _amount(word, after):
            claim.terms.append(Term(*value, is_denied, word, before))
        elif word[-1].isalnum() and word not in _NO_CONTENT and not (before[-1:].isdigit() and _is_unit(word)):
            key = min(map(stem, [word, *vocabulary.other_forms(word)]))
            is_marked = (index > 0 and written[index] != word) or "`" in words[:index]
            kind = _CHOICES.get(stem(word), _NAME if is_marked or _is_name(word) else "")
            claim.terms.append(Term(key, kind, is_denied, word, before))
    if claim.terms and not any(term.is_denied for term in claim.terms) and is_denied:
        # "Logging is disabled": what is denied came first.
        claim.terms = [replace(term, is_denied=True) for term in claim.terms]
    return claim


def contradicts(old: Claim, new: Claim) -> bool:
    if _denies(old, new) or _denies(new, old) or _is_reversed(old, new):
        return True
    if new.words & _ADDITION or (old.words & new.words & _MANY and not _amounts(old) and not new.words & _CHANGE):
        return False
    return _has_other_value(old, new)


def _denies(claim: Claim, other: Claim) -> bool:
    """Whether `other` affirms what `claim` denies, of the same subject."""
    denied = {term.key for term in claim.terms if term.is_denied}
    if not denied or not denied <= {term.key for term in other.terms if not term.is_denied}:
        return False
    has_other_subject = claim.terms[0] in _own(claim, other) and _own(other, claim)
    return not has_other_subject or bool(claim.words & _CHANGE)


def _is_reversed(old: Claim, new: Claim) -> bool:
    """Whether one says "from a to b" and the other "from b to a"."""
    ours, theirs = ({(term.lead, term.key) for term in claim.terms if term.lead in _ORDER} for claim in (old, new))
    return old.words == new.words and bool(ours) and ours.isdisjoint(theirs)


def _has_other_value(old: Claim, new: Claim) -> bool:
    was, now = _own(old, new), _own(new, old)
    shared = _weight([term for term in old.terms if term.key in new.keys])
    if not was or not now or not shared:
        return False
    kinds = {term.kind for term in was} & {term.kind for term in now} - {""}
    rest_was, rest_now = ([term for term in own if term.kind not in kinds] for own in (was, now))
    fewer, more = sorted((_weight(rest_was), _weight(rest_now)))
    has_other_subject = _opens(old, was) and _opens(new, now)
    if new.words & _CHANGE:
        if kinds:
            return fewer <= min(shared, 2) and not (has_other_subject and fewer)
        return not has_other_subject and fewer <= shared and more <= 2
    if not kinds:
        return more <= 1 and _is_predicate(old, was) and _is_predicate(new, now)
    if has_other_subject:
        return not more and _is_role(old) and _is_role(new)
    if not fewer:
        return True
    if _narrows(old, rest_was, new) and _narrows(new, rest_now, old):
        return False
    # Two facts tend to be worded alike and to differ in one place. A correction is worded afresh.
    is_parallel = _place(old, rest_was[0], new) == _place(new, rest_now[0], old)
    if is_parallel:
        return shared >= 3 * fewer
    return fewer <= shared


def _opens(claim: Claim, own: list[Term]) -> bool:
    return claim.terms[0] in own and claim.terms[0].lead not in _MEANS


def _is_role(claim: Claim) -> bool:
    """Whether it is like "Ana is the release manager"."""
    return len(claim.terms) > 2 and claim.terms[1].lead in _COPULAS and not claim.terms[1].word.endswith("ed")


def _is_predicate(claim: Claim, own: list[Term]) -> bool:
    """Whether a claim's own words are all that follows "is". A participle says what is done, not what the value is."""
    return own[0].lead in _COPULAS and own[-1] == claim.terms[-1] and not own[0].word.endswith("ed")


def _narrows(claim: Claim, own: list[Term], other: Claim) -> bool:
    """Whether a claim's own words pick out a part of what both speak of: "avatar uploads"."""
    return any(
        first in own and second.lead == first.word and second.key in other.keys
        for first, second in pairwise(claim.terms)
    )


def _place(claim: Claim, term: Term, other: Claim) -> int:
    return sum(earlier.key in other.keys for earlier in claim.terms[: claim.terms.index(term)])


def _own(claim: Claim, other: Claim) -> list[Term]:
    """What only `claim` affirms. Denials add up: no deploys on Fridays, and none on Sundays."""
    return [term for term in claim.terms if term.key not in other.keys and not term.is_denied]


def _weight(terms: list[Term]) -> float:
    return sum(term.weight for term in terms)


def _amounts(claim: Claim) -> bool:
    return any(term.key[0].isdigit() for term in claim.terms)


def _is_name(word: str) -> bool:
    """Whether it is no English word that the lists know."""
    return word.isascii() and not vocabulary.is_ordinary(word) and not related(word)


def _is_unit(word: str) -> bool:
    return word in _UNITS or word in ("am", "pm")


def _amount(word: str, after: str) -> tuple[str, str] | None:
    """The value and kind of a number, such that 60 s and 1 minute are equal."""
    if (clock := re.fullmatch(r"(\d\d?)(?::(\d\d))?", word)) and (clock[2] or after in ("am", "pm")):
        hour = int(clock[1]) % 12 + 12 if after == "pm" else int(clock[1])
        return f"{hour}:{clock[2] or '00'}", _CLOCK
    if after in _UNITS and re.fullmatch(r"\d{1,15}(?:\.\d{1,6})?", word):
        kind, size = _UNITS[after]
        return f"{(Decimal(word) * size).normalize():f} {kind}", kind
    return (word.removeprefix("v"), _NUMBER) if re.fullmatch(r"v?\d[\d.-]*", word) else None


def _joined(words: list[str]) -> list[str]:
    """Put together the Chinese characters of each listed word."""
    joined, index = [], 0
    while index < len(words):
        length = next((n for n in (3, 2) if "".join(words[index : index + n]) in _CHINESE_WORDS), 1)
        joined.append("".join(words[index : index + length]))
        index += length
    return joined
