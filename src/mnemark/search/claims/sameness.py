"""Whether two claims are the same. A wrong yes loses a fact, so any doubt is a no."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise, takewhile

from mnemark.search.claims.reading import EMPTY, LINK, NAME, NOUN, USING, VALUE, VERB, WORD, Claim, Term, lexicon
from mnemark.search.claims.stems import stem

_MOST_REORDERED = 16
_ORDER_WORDS = frozenset(map(stem, "before after than above below if unless until then only except".split()))
_OBLIGING = ("must", "always", "should", "必须", "得", "要", "务必", "一定", "一律")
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


def is_same(old: Claim, new: Claim, is_paraphrase: bool = False) -> bool:
    """`is_paraphrase` says that an embedding model can hardly tell the two apart."""
    old, new = _without_aside(old, new), _without_aside(new, old, if_implied=True)
    if _has_agent(old) and _has_agent(new) and _light_verbs(old) != _light_verbs(new):
        return False  # "written by Omar" and "used by Omar"
    if _change_verbs(old) - new.changes and _change_verbs(new) - old.changes:
        return False  # "was raised" and "was lowered"
    if is_paraphrase:
        new = in_words_of(new, old)
        old, new = _without_spare_word(old, new), _without_spare_word(new, old)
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
    has_agent = _has_agent(old if old.is_passive else new)
    active = (new if old.is_passive else old).having(WORD, NAME, VALUE, VERB, USING)
    has_verb = any(term.written.endswith("s") for term in active[1:])
    return not (old.is_passive != new.is_passive and has_agent and has_verb and is_in_order)


def in_words_of(claim: Claim, other: Claim) -> Claim:
    """`claim` with the near-synonyms that `other` has for its words."""
    own, theirs = ({term.meaning: term for term in side.having(WORD, VERB, USING)} for side in (claim, other))
    swaps = {
        meaning: theirs[min(matches)]
        for row in lexicon().near_synonyms
        if (matches := row & theirs.keys() - own.keys())
        for meaning in row & own.keys() - theirs.keys()
    }
    terms = [replace(swaps[t.meaning], denied=t.denied) if t.meaning in swaps else t for t in claim.terms]
    return replace(claim, terms=terms)


def has_same_terms(old: Claim, new: Claim) -> bool:
    if old.meanings - new.meanings - _understood(old, new):
        return False  # the quick way out, which nearly every pair takes
    said = _said(old, new)
    if not said or Counter(said) != Counter(_said(new, old)):
        return False
    # What is written to a place, is sent or saved to it.
    alike = lexicon().meanings("write go store") if all("to" in _prepositions(side) for side in (old, new)) else set()
    for role in (VERB, NOUN):
        first, second = ({term.meaning for term in claim.having(role)} for claim in (old, new))
        if first - second and second - first and not first ^ second <= alike:
            return False
    first, second = ({term.meaning for term in claim.having(EMPTY, LINK)} for claim in (old, new))
    return not any((first - second) & set(row) and (second - first) & set(row) for row in _CONTRASTS)


def is_reversed(old: Claim, new: Claim) -> bool:
    """Whether two things have changed sides around a third: "lint before tests", "tests before lint".

    Moving a phrase to the front or the back never does that.
    """
    halves = [_around_is(old)[::-1], _around_is(new)]
    if any(not {"of", *_PREPOSITIONS} & {term.meaning for term in claim.terms} for claim in (old, new)):
        halves = [[sorted(half) for half in both] for both in halves]  # "the lead of the team", "the team's lead"
    if halves[0] == halves[1] != []:
        return False  # "A is B" is "B is A"
    places = {key: place for place, key in enumerate(_numbered(new))}
    order = [(places[key], key[0]) for key in _numbered(old) if key in places]
    # An amount cannot take the place of a thing, only of another amount.
    amounts = [term for term in old.having(VALUE) if not term.kind.startswith("choice")]
    said = {term.meaning for term in old.core if [term] != amounts} - (_means(old) & _means(new))
    for at, (pivot, _) in enumerate(order):
        crossed_right = any(place > pivot and meaning in said for place, meaning in order[:at])
        if crossed_right and any(place < pivot and meaning in said for place, meaning in order[at + 1 :]):
            return True
    return _has_order_words(old) and _has_order_words(new) and _after_order_word(old) != _after_order_word(new)


def _without_aside(claim: Claim, other: Claim, *, if_implied: bool = False) -> Claim:
    """Drop a closing "not npm" or "because…" that `other` is silent on.

    The stored claim keeps it, so nothing is lost. A new claim's must go without saying, as "not npm" after pnpm does.
    """
    is_affirmed = not any(term.denied for term in other.terms)
    kept = list(takewhile(lambda term: term.meaning != "becaus" and not (term.denied and is_affirmed), claim.terms))
    aside = [term for term in claim.terms[len(kept) :] if term in claim.core]
    if not aside or not kept:
        return claim
    if aside[0].meaning == "becaus":
        is_spare = not if_implied and all(term.meaning != "becaus" for term in other.core)
    else:
        chosen = {term.kind for term in kept if term.kind.startswith("choice")}
        is_other = not {term.meaning for term in aside} & {term.meaning for term in other.core}
        is_spare = is_other and all(term.denied and term.kind in chosen for term in aside)
    return replace(claim, terms=kept) if is_spare else claim


def _without_spare_word(claim: Claim, other: Claim) -> Claim:
    """Drop the first noun of "the temperature of the freezer is 4". Two such words may name two things."""
    own, theirs = ({term.meaning for term in side.terms} for side in (claim, other))
    spare = lexicon().spare & own - theirs
    if len(spare) != 1 or lexicon().spare & theirs - own or all(term.role == WORD for term in other.core):
        return claim
    following = [after for term, after in pairwise(claim.terms) if term.meaning in spare]
    if any(term.role == WORD and not term.written.endswith(("s", "ed")) for term in following):
        return claim  # "the address book" is not the book
    return replace(claim, terms=[term for term in claim.terms if term.meaning not in spare])


def _differs_subtly(claim: Claim, other: Claim) -> bool:
    """Differences that the terms alone do not show."""
    spelled = {term.meaning: term.written for term in other.having(WORD, NAME)}
    is_naming = any(term.written in ("named", "called") for term in claim.terms)
    for term in claim.having(WORD, NAME):
        theirs = spelled.get(term.meaning, term.written)
        is_label = is_naming and term.meaning != "nam"
        if theirs != term.written and (is_label or (theirs.upper() == term.written and term.role == NAME)):
            return True  # `users` and `user`, `FOO` and `foo`
    if {(second, first) for first, second in _compounds(claim)} & _compounds(other):
        return True  # "test database" and "database test"
    if any(counted(other).get(number, thing) != thing for number, thing in counted(claim).items()):
        return True  # "4 queues for each worker" and "4 workers for each queue"
    # "Use Docker to build" and "build Docker".
    is_means = claim.having(USING) and any(term.meaning == "to" for term in claim.terms)
    return bool(is_means) and not other.having(USING, LINK) and not _prepositions(other)


def _compounds(claim: Claim) -> set[tuple[str, str]]:
    pairs = pairwise(claim.terms)
    return {(a.written, b.written) for a, b in pairs if a.role == b.role == WORD and a.written.isascii()}


def counted(claim: Claim) -> dict[str, str]:
    """What each number counts."""
    pairs = pairwise(claim.terms)
    return {a.meaning: b.meaning for a, b in pairs if a.kind == "number" and b.role == WORD and b.written.isascii()}


def _means(claim: Claim) -> set[str]:
    """The tool that a claim says is used, if there is just one. Where it stands does not matter."""
    terms = claim.terms
    found = {b.meaning for a, b in pairwise(terms) if a.role == USING or a.meaning in ("with", "via", "through", "by")}
    found |= {
        a.meaning for a, b, c in zip(terms, terms[1:], terms[2:], strict=False) if (b.role, c.role) == (LINK, USING)
    }
    found &= {term.meaning for term in claim.having(NAME, VALUE)}
    return found if len(found) == 1 else set()


def _has_agent(claim: Claim) -> bool:
    return any(term.meaning == "by" for term in claim.terms)


def _change_verbs(claim: Claim) -> set[str]:
    return {word for word in claim.changes if word.endswith("ed")}


def _light_verbs(claim: Claim) -> set[str]:
    return {term.meaning for term in claim.having(VERB, USING)}


def _prepositions(claim: Claim) -> set[str]:
    return {term.meaning for term in claim.terms} & _PREPOSITIONS


def _around_is(claim: Claim) -> list[list[str]]:
    """The two sides of "A is B". "A is in B" has none."""
    at = next((n for n, term in enumerate(claim.terms[:-1]) if term.meaning == "is"), None)
    if at is None or claim.terms[at + 1].meaning in _PREPOSITIONS or claim.is_passive:
        return []
    halves = (claim.terms[:at], claim.terms[at:])
    return [[term.meaning for term in half if term in claim.core] for half in halves]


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
        is_repeated = plain in (said if term.role == WORD and term.weight == 1 else said[-1:])
        if not is_repeated and term.meaning not in unsaid:
            said.append(plain)
    return said


def _understood(claim: Claim, other: Claim) -> set[str]:
    own, theirs = claim.meanings, other.meanings
    kinds = {term.kind for term in claim.having(VALUE)}
    # "The package manager is pnpm" adds nothing to "Use pnpm"; but linting with ruff is not formatting with it.
    implied = set().union(*(lexicon().implied.get(kind, ()) for kind in kinds))
    is_replaced = implied & theirs - own or _has_own_noun(other, claim)
    found = implied if "dependenc" in implied or not is_replaced else set()
    if other.is_passive and other.having(VERB):  # nor is "built on Jenkins" "run on Jenkins"
        found = found - {term.meaning for term in claim.core if term.written.endswith(("ed", "built"))}
    found |= {term.meaning for term in other.having(NOUN)}
    found |= lexicon().meanings("date") if "date" in kinds else set()
    found |= lexicon().meanings("url address") if any("://" in term.meaning for term in claim.core) else set()
    found |= {"if"} if any(term.meaning in ("when", "whenever") for term in other.terms) else set()
    found |= {term.meaning for term in claim.core if term.written in ("called", "叫")}
    if kinds & {"duration", "size", "number", "percent"}:
        found |= {"allow"} if "limit" in own else set()
        found |= {"after"} if own & {"expir", "timeout", "retr"} else set()
        found |= {"only"} if any(term.written == "只" for term in claim.core) else set()
    if any(term.denied for term in (*claim.core, *other.core)):
        return found - theirs
    if _obliges(other) or "minimum" in own:
        found.add("requir")
    if theirs & {"approv", "review"} and not {"has", "have", "past"} & {term.meaning for term in other.terms}:
        found.add("requir")  # "needs Ana's approval" and "Ana approves"
    if {"user", "prefer"} <= own and _is_instruction(other):
        found |= {"user", "prefer"}
    return found - theirs


def _is_instruction(claim: Claim) -> bool:
    first = claim.terms[0]
    is_imperative = first.role in (VERB, USING) or first.meaning in ("answer", "explain", "ask")
    return (is_imperative and not first.written.endswith("s")) or _obliges(claim)


def _obliges(claim: Claim) -> bool:
    return any(term.written.lower() in _OBLIGING for term in claim.terms)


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
