"""Whether a new claim contradicts an old one: the same subject with another value, or with the opposite sign."""

from collections.abc import Iterable
from itertools import takewhile

from mnemark.search.claims.reading import LINK, NAME, NOUN, USING, VALUE, VERB, WORD, Claim, Term, lexicon
from mnemark.search.claims.sameness import counted, has_same_terms, in_words_of, is_reversed
from mnemark.search.claims.stems import stem

CLOSE = 0.55  # cosine
_ONE_SUBJECT = 0.68

# They say how a value holds, not what it is a value of.
_FRAMING = frozenset(map(stem, "allow only limit minimum require prefer default past future new after take".split()))
_HOLDING = frozenset(("own", "maintain"))
_ADDING = frozenset(("also", "too", "也", "还"))
_MEANS = frozenset(("with", "via", "through", "通过"))
_ORDERING = frozenset(map(stem, "before after above than".split()))


class Contrast:
    """Two claims side by side. `cosine` is how alike an embedding model finds them, or 0."""

    def __init__(self, old: Claim, new: Claim, cosine: float = 0) -> None:
        self.cosine, self.is_close = cosine, cosine >= CLOSE
        new = in_words_of(new, old) if self.is_close else new
        self.old, self.new = old, new
        self.known = lexicon()
        old_values, new_values = _values(old), _values(new)
        self.changed = {
            kind for kind in old_values.keys() & new_values.keys() if not old_values[kind] & new_values[kind]
        }
        kinds = {term.kind for claim in (old, new) for term in claim.having(VALUE)}
        implied = _FRAMING.union(*(self.known.implied.get(kind, ()) for kind in kinds))
        in_old, in_new = _meanings(old.core), _meanings(new.core)
        self.shared = [term for term in _unique(old.core) if term.meaning in in_new and term.meaning not in _FRAMING]
        self.only_old, self.only_new = (
            [t for t in _unique(claim.core) if t.meaning not in other | implied and t.kind not in self.changed]
            for claim, other in ((old, in_new), (new, in_old))
        )

    def clashes(self) -> bool:
        if not self.old.core or not self.new.core or self.differ_in_scope():
            return False
        if _ADDING & _meanings(self.new.terms) - _meanings(self.old.terms):
            return self._is_denied()
        if has_same_terms(self.old, self.new):
            is_ordered = bool(_ORDERING & _meanings(self.old.core)) or Term("from", LINK) in self.old.terms
            return is_ordered and self.old.is_passive == self.new.is_passive and is_reversed(self.old, self.new)
        return self._is_denied() or (self._has_other_value() if self.changed else self._has_other_name())

    def differ_in_scope(self) -> bool:
        old, new = _meanings(self.old.core), _meanings(self.new.core)
        return any(row & old - new and row & new - old for row in self.known.scopes)

    def _is_denied(self) -> bool:
        """What one affirms, the other denies."""
        signs = [_signs(claim) for claim in (self.old, self.new)]
        flipped = [t for t in _unique(self.old.core) if {signs[0][t.meaning], signs[1].get(t.meaning)} == {True, False}]
        if not flipped:
            return False
        for claim, other in ((self.old, self.new), (self.new, self.old)):
            denied = [t for t in claim.core if t.denied and t.meaning not in _FRAMING]
            if not any(term.meaning in _meanings(flipped) for term in denied):
                continue
            unmatched = [t for t in denied if t in (*self.only_old, *self.only_new) or t.kind in self.changed]
            theirs = self.only_new if other is self.new else self.only_old
            is_choice = any(term.role != WORD for term in flipped) and claim is self.new and claim.announces_change
            if not unmatched and (is_choice or not self._narrows(other, theirs) or self.new.announces_change):
                return _weight(theirs) <= _weight(self.shared) + 2 * is_choice
            if unmatched and not any(term.role == VALUE for term in unmatched) and self._is_one_subject(strict=True):
                return True
        return False

    def _has_other_value(self) -> bool:
        if self.new.announces_change:
            return self._is_one_subject()
        is_additive = self.known.many_valued & _meanings(self.old.core) & _meanings(self.new.core)
        is_amount = not any(kind.startswith("choice") for kind in self.changed)
        if (is_additive and not is_amount) or "support" in is_additive:
            return False
        if "number" in self.changed and _counts(self.old, self.only_old) and _counts(self.new, self.only_new):
            return False  # "12 lectures" and "4 assignments"
        # "Redis listens on 6379" and "Postgres listens on 5432": one of the two values is the subject.
        if len(self.changed) > 1 and not (is_amount and self.shared):
            return False
        if all(self._opens(claim) for claim in (self.old, self.new)) and not self._is_single_valued():
            return not self.shared and not self.only_old and not self.only_new and not is_amount
        return self._is_one_subject()

    def _has_other_name(self) -> bool:
        """The same frame around a value that the vocabulary does not know."""
        old, new = self.only_old, [term for term in self.only_new if not term.denied]
        if not old or not new or not self.shared or any(term.denied for term in old):
            return False
        if all(term.role == VALUE for term in (old[-1], new[-1])):
            return False  # values of different kinds: "in English", "in Markdown"
        if _meanings(self.shared) & _HOLDING:
            return _is_holder(self.old, old) and _is_holder(self.new, new)
        if self._has_other_agent(old, new):
            return True
        is_tail = self._is_tail(self.old, old) and self._is_tail(self.new, new)
        is_brief = max(_weight(old), _weight(new)) <= 2
        named = [any(t.role == NAME or t.kind.startswith("choice") for t in own) for own in (old, new)]
        leads = {_lead(self.old, old[0]), _lead(self.new, new[0])}
        if self.new.announces_change:
            has_one_frame = _meanings(self.old.core) & _FRAMING == _meanings(self.new.core) & _FRAMING
            is_value = all(named) or (is_brief and leads <= {USING, VERB, LINK})
            return has_one_frame and ((is_tail and is_value) or (all(named) and self.is_close))
        if self.known.many_valued & _meanings(self.shared):
            return False
        if all(_is_own_action(*side) for side in ((self.old, old), (self.new, new))):
            return False  # "tested with Detox" and "released with Fastlane"
        if (
            all(named)
            and self.is_close
            and self._has_one_topic()
            and _is_choice(self.old, old)
            and _is_choice(self.new, new)
        ):
            return True
        if not is_brief:
            return False
        if self._is_single_valued():
            return is_tail and not (self._narrows(self.old, old) and self._narrows(self.new, new))
        is_means = all(
            _before(*side).meaning in _MEANS or _before(*side).role == USING
            for side in ((self.old, old), (self.new, new))
        )
        if is_means or leads == {USING}:
            # "Use X for migrations" leaves room for one X; "the app uses X" for many.
            is_listing = any(term.written == "uses" for term in self.old.terms) and is_tail
            return not is_listing and (all(named) or (any(named) and is_tail and not is_means))
        is_place = all("stor" in _meanings(claim.having(VERB)) for claim in (self.old, self.new))
        is_command = any(claim.terms[0].meaning == "run" for claim in (self.old, self.new))
        return is_tail and leads <= {VERB, LINK} and not is_command and (all(named) or (any(named) and is_place))

    def _has_other_agent(self, old: list[Term], new: list[Term]) -> bool:
        """ "Ana reviews schema changes" and "Schema changes are now reviewed by Bo"."""
        sides = ((self.old, old), (self.new, new))
        follows_by = [_before(*side).meaning in ("by", "由") or _before(*side).written == "改由" for side in sides]
        opens = [own[0] == claim.core[0] and not claim.is_passive for claim, own in sides]
        is_role = self._is_single_valued() and all(_is_whole_subject(*side) for side in sides)
        is_brief = max(_weight(old), _weight(new)) <= 2 <= _weight(self.shared)
        is_agent = any(follows_by) and all(map(max, follows_by, opens))
        return is_brief and (is_role or is_agent) and not self.known.many_valued & _meanings(self.shared)

    def _has_one_topic(self) -> bool:
        """Whether what each claim opens with is in the other too: not "the lab freezer" and "the lab fridge"."""
        own = (*self.only_old, *self.only_new)
        return bool(self.shared) and not any(term in own for side in (self.old, self.new) for term in _topic(side))

    def _is_one_subject(self, *, strict: bool = False) -> bool:
        old, new = self.only_old, [term for term in self.only_new if strict or not term.denied]
        if not old and not new:
            return True
        narrowed = [self._narrows(self.old, old), self._narrows(self.new, new)]
        if self.new.announces_change:
            is_bare = not strict and not self.shared and not (old and new) and _weight([*old, *new]) <= 2
            has_overlap = _weight(self.shared) >= min(_weight(old), _weight(new), 2) and bool(self.shared)
            return not all(narrowed) and (
                is_bare or has_overlap or (self.is_close and not strict and bool(self.shared))
            )
        if any(narrowed):
            return False
        if strict:
            return not (old and new) and _weight(self.shared) >= 2 * _weight([*old, *new])
        if old and new:
            is_parallel = self._slot(self.old, old) == self._slot(self.new, new)
            is_mostly_shared = _weight(self.shared) >= max(_weight(old), _weight(new), 1)
            is_reworded = self.cosine >= _ONE_SUBJECT and self._has_one_topic() and _weight([*old, *new]) <= 4
            return is_reworded or ((is_mostly_shared or self.is_close) and not is_parallel)
        # "Stored in UTC" and "displayed in local time".
        verbs = _meanings((self.new if old else self.old).having(VERB)) - _meanings(
            (self.old if old else self.new).terms
        )
        if verbs and self.old.is_passive and self.new.is_passive and (old or new)[0].written.endswith("ed"):
            return not any(kind.startswith("choice") for kind in self.changed)
        return _weight(self.shared) >= 1 or self.is_close

    def _narrows(self, claim: Claim, own: list[Term]) -> bool:
        """Whether a claim's own words pick out a part of the subject: "avatar uploads", "in staging"."""
        scopes, shared = set().union(*self.known.scopes) - _FRAMING, _meanings(self.shared)
        if scopes & _meanings(own):
            return True
        pairs = zip(claim.terms, claim.terms[1:], strict=False)
        return any(
            first in own and first.kind != "number" and (second.meaning in shared or second.written == "的")
            for first, second in pairs
            if second.role != VALUE or second.meaning in shared
        )

    def _slot(self, claim: Claim, own: list[Term]) -> int:
        """How many shared or changed terms come before a claim's own words."""
        before = claim.core[: claim.core.index(own[0])]
        return sum(term.kind in self.changed or term.meaning in _meanings(self.shared) for term in before)

    def _is_tail(self, claim: Claim, own: list[Term]) -> bool:
        """Whether the subject comes first and a claim's own words after it, as a predicate does."""
        after = claim.core[claim.core.index(own[0]) :]
        shared_after = [t for t in after if t.meaning in _meanings(self.shared) - self.known.single_valued]
        return self._slot(claim, own) > 0 and _weight(shared_after) <= self._is_single_valued()

    def _opens(self, claim: Claim) -> bool:
        first = next(term for term in claim.terms if term.role in (WORD, NAME, VALUE, USING, VERB, NOUN))
        return first.kind in self.changed and first.kind.startswith("choice") and not _is_time(first)

    def _is_single_valued(self) -> bool:
        return bool(self.known.single_valued & _meanings(self.old.core) & _meanings(self.new.core))


def _is_holder(claim: Claim, own: list[Term]) -> bool:
    """Whether a claim's own words are who owns a thing, rather than the thing."""
    verb = next(term for term in claim.core if term.meaning in _HOLDING)
    is_active = not claim.is_passive and not verb.written.endswith(("er", "人", "归"))
    if is_active:
        return claim.terms.index(own[-1]) < claim.terms.index(verb)
    leads = [
        n for n, term in enumerate(claim.terms) if term.meaning in ("by", "由", "is", "改") or term.written == "归"
    ]
    return claim.terms.index(own[0]) > (leads[-1] if leads else 0)


def _topic(claim: Claim) -> list[Term]:
    """The words straight before an early "is"; failing that, the first."""
    start = claim.terms.index(claim.core[0])
    words = list(takewhile(lambda term: term in claim.core, claim.terms[start:]))
    is_subject = any(term.meaning == "is" for term in claim.terms[start + len(words) :][:1])
    return words[-2:] if is_subject else words[:1]


def _is_own_action(claim: Claim, own: list[Term]) -> bool:
    is_followed = own[0] != claim.core[-1]
    return claim.is_passive and is_followed and own[0].role == WORD and own[0].written.endswith("ed")


def _counts(claim: Claim, own: list[Term]) -> bool:
    return any(term.meaning in counted(claim).values() for term in own)


def _is_whole_subject(claim: Claim, own: list[Term]) -> bool:
    after = claim.terms[claim.terms.index(own[-1]) + 1 :]
    return claim.terms[0] == own[0] and bool(after) and after[0].meaning in ("is", "as", "the")


def _is_choice(claim: Claim, own: list[Term]) -> bool:
    """Whether a claim names a means or a place, rather than what it is about."""
    before = _before(claim, [next(term for term in own if term.role != WORD)])
    is_place = before.meaning in ("in", "on", "at", "as") and (claim.is_passive or bool(claim.having(VERB)))
    return before.role in (USING, VERB, LINK) or before.meaning in _MEANS or is_place


def _before(claim: Claim, own: list[Term]) -> Term:
    earlier = claim.terms[: claim.terms.index(own[0])]
    return next((term for term in reversed(earlier) if term.meaning not in ("the", "a", "an")), Term(""))


def _is_time(term: Term) -> bool:
    return term.meaning.endswith("da") or term.written.startswith("每")


def _lead(claim: Claim, term: Term) -> str:
    """The role of the nearest word before `term` that says anything."""
    before = claim.terms[: claim.terms.index(term)]
    return next((t.role for t in reversed(before) if t.role in (WORD, NAME, VALUE, USING, VERB, LINK)), "")


def _values(claim: Claim) -> dict[str, set[str]]:
    """Affirmed values by kind. Denied ones add up: no deploys on Fridays, and none on Sundays."""
    values: dict[str, set[str]] = {}
    for term in claim.having(VALUE):
        if not term.denied:
            values.setdefault(term.kind, set()).add(term.meaning)
    return values


def _signs(claim: Claim) -> dict[str, bool | None]:
    """Whether each meaning is denied; None if it is said both ways."""
    signs: dict[str, bool | None] = {}
    for term in claim.core:
        signs[term.meaning] = term.denied if signs.get(term.meaning, term.denied) == term.denied else None
    return signs


def _meanings(terms: Iterable[Term]) -> set[str]:
    return {term.meaning for term in terms}


def _unique(terms: Iterable[Term]) -> list[Term]:
    return list({term.meaning: term for term in terms}.values())


def _weight(terms: Iterable[Term]) -> float:
    return sum(term.weight for term in terms)
