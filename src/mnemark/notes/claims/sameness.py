"""Whether two claims are the same. A wrong yes loses a fact, so any doubt is a no."""

from collections import Counter
from itertools import pairwise

from mnemark.notes.claims.reading import EMPTY, LINK, NAME, NOUN, USING, VALUE, VERB, WORD, Claim, Term, lexicon
from mnemark.task.words import stem

_MOST_REORDERED = 16
_ORDER_WORDS = frozenset(map(stem, "before after than over if unless until then only except".split()))
_OBLIGING = ("must", "always", "必须", "务必", "一定", "一律")
_PREPOSITIONS = frozenset("in on at for with by via through under inside within to from".split())
_ARTICLES = ("the", "a", "an", "的")
# Little words that are mostly interchangeable or implied, unless each claim has its own from one of these rows.
_CONTRASTS = (
    ("to", "from"),
    ("to", "by"),
    ("for", "by"),
    ("for", "from"),
    ("on", "under"),
    ("at", "by"),
    ("at", "under"),
    ("上", "下"),
    ("i", "you", "they"),
    ("my", "your", "their"),
    ("我", "你"),
    ("all", "any"),
    ("every", "for", "within"),
)


def is_same(old: Claim, new: Claim) -> bool:
    if not old.core or not has_same_terms(old, new):
        return False
    if any(_differs_subtly(*sides) for sides in ((old, new), (new, old))):
        return False
    is_in_order = _said(old, new) == _said(new, old)
    if len(old.core) > _MOST_REORDERED:
        return is_in_order
    if is_reversed(old, new):
        # "A owns B" is "B is owned by A".
        return old.is_passive != new.is_passive and not _has_order_words(old)
    has_agent = any(term.meaning == "by" for term in (old if old.is_passive else new).terms)
    has_verb = any(term.written.endswith("s") for term in (new if old.is_passive else old).core[1:])
    return not (old.is_passive != new.is_passive and has_agent and has_verb and is_in_order)


def has_same_terms(old: Claim, new: Claim) -> bool:
    if old.meanings - new.meanings - _understood(old, new):
        return False  # the quick way out, which nearly every pair takes
    said = _said(old, new)
    if not said or Counter(said) != Counter(_said(new, old)):
        return False
    for role in (VERB, NOUN):
        first, second = ({term.meaning for term in claim.having(role)} for claim in (old, new))
        if first - second and second - first:
            return False
    first, second = ({term.meaning for term in claim.having(EMPTY, LINK)} for claim in (old, new))
    return not any((first - second) & set(row) and (second - first) & set(row) for row in _CONTRASTS)


def is_reversed(old: Claim, new: Claim) -> bool:
    """Whether two things have changed sides around a third: "lint before tests", "tests before lint".

    Moving a phrase to the front or the back never does that.
    """
    if _around_is(old)[::-1] == _around_is(new) != [] and not (_prepositions(old) | _prepositions(new)) - {"for"}:
        return False  # "A is B" is "B is A"
    places = {key: place for place, key in enumerate(_numbered(new))}
    order = [(places[key], key[0]) for key in _numbered(old) if key in places]
    said = old.meanings
    for at, (pivot, _) in enumerate(order):
        crossed_right = any(place > pivot and meaning in said for place, meaning in order[:at])
        if crossed_right and any(place < pivot and meaning in said for place, meaning in order[at + 1 :]):
            return True
    return _has_order_words(old) and _has_order_words(new) and _after_order_word(old) != _after_order_word(new)


def _differs_subtly(claim: Claim, other: Claim) -> bool:
    """Differences that the terms alone do not show."""
    spelled = {term.meaning: term.written for term in other.having(WORD, NAME)}
    is_naming = any(term.written in ("named", "called") for term in claim.terms)
    for term in claim.having(WORD, NAME):
        theirs = spelled.get(term.meaning, term.written)
        if theirs != term.written and (is_naming or (theirs.upper() == term.written and term.role == NAME)):
            return True  # `users` and `user`, `FOO` and `foo`
    if {(second, first) for first, second in _compounds(claim)} & _compounds(other):
        return True  # "test database" and "database test"
    # "Use Docker to build" and "build Docker".
    is_means = claim.having(USING) and any(term.meaning == "to" for term in claim.terms)
    return bool(is_means) and not other.having(USING, LINK) and not _prepositions(other)


def _compounds(claim: Claim) -> set[tuple[str, str]]:
    pairs = pairwise(claim.terms)
    return {(a.written, b.written) for a, b in pairs if a.role == b.role == WORD and a.written.isascii()}


def _prepositions(claim: Claim) -> set[str]:
    return {term.meaning for term in claim.terms} & _PREPOSITIONS


def _around_is(claim: Claim) -> list[list[Term]]:
    at = next((n for n, term in enumerate(claim.terms) if term.meaning == "is"), None)
    halves = [] if at is None else [claim.terms[:at], claim.terms[at:]]
    return [[Term(term.meaning) for term in half if term in claim.core] for half in halves]


def _has_order_words(claim: Claim) -> bool:
    return any(term.meaning in _ORDER_WORDS for term in claim.core)


def _after_order_word(claim: Claim) -> list[set[str]]:
    """What each such word governs: the term after it, or in Chinese the term before."""
    core = claim.core
    return [
        {t.meaning for t in (core[at + 1 : at + 2] if term.written.isascii() else core[max(0, at - 1) : at])}
        for at, term in enumerate(core)
        if term.meaning in _ORDER_WORDS
    ]


def _said(claim: Claim, other: Claim) -> list[Term]:
    """A claim's terms, less those that go without saying beside `other`.

    A word that the vocabulary lacks is a name or not by where it stands, so the role is left out.
    """
    unsaid = _understood(claim, other)
    said: list[Term] = []
    for term in claim.core:
        plain = Term(term.meaning, kind=term.kind, denied=term.denied)
        if said[-1:] != [plain] and term.meaning not in unsaid:
            said.append(plain)
    return said


def _understood(claim: Claim, other: Claim) -> set[str]:
    own, theirs = claim.meanings, other.meanings
    kinds = {term.kind for term in claim.having(VALUE)}
    # "The package manager is pnpm" adds nothing to "Use pnpm"; but linting with ruff is not formatting with it.
    implied = set().union(*(lexicon().implied.get(kind, ()) for kind in kinds))
    is_replaced = implied & theirs - own or _has_own_noun(other, claim)
    found = implied if "dependenc" in implied or not is_replaced else set()
    if kinds & {"duration", "size", "number", "percent"}:
        found |= {"allow"} if "limit" in own else set()
        found |= {"after"} if own & {"expir", "timeout"} else set()
        found |= {"only"} if any(term.written == "只" for term in claim.core) else set()
    if any(term.denied for term in (*claim.core, *other.core)):
        return found - theirs
    if any(term.written.lower() in _OBLIGING for term in other.terms) or "minimum" in own:
        found.add("requir")
    if "prefer" in own and "user" not in theirs and kinds and other.terms[0].role in (VERB, USING):
        found |= {"user", "prefer"}
    return found - theirs


def _has_own_noun(claim: Claim, other: Claim) -> bool:
    return bool({term.meaning for term in claim.having(NOUN)} - {term.meaning for term in other.terms})


def _numbered(claim: Claim) -> list[tuple[str, int]]:
    seen: Counter[str] = Counter()
    keys = []
    for term in claim.terms:
        if term.meaning not in _ARTICLES:
            seen[term.meaning] += 1
            keys.append((term.meaning, seen[term.meaning]))
    return keys
