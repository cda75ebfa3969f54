"""How a fact that is being saved relates to those already kept."""

import re
from dataclasses import dataclass, field

from mnemark.notes.catalog import Catalog
from mnemark.notes.model import Note
from mnemark.search.claims.clashing import CLOSE, Contrast
from mnemark.search.claims.reading import Claim, read, sentences
from mnemark.search.claims.sameness import is_same
from mnemark.search.options import is_semantic
from mnemark.text import tokens

SAME, CLASH, NEAR, UNRELATED = "same", "clash", "near", "unrelated"

_READ_CHARACTERS = 1500
_MOST_SENTENCES = 6
_MOST_TERMS = 40
_MOST_CANDIDATES = 20
_MOST_CLASHES = 3
_MOST_NEIGHBOURS = 5
_NEAR_OVERLAP = 0.4
_PARAPHRASE = 0.8  # cosine
_EXPLANATION = re.compile(r"(?i)\*\*(?:why|how to apply|原因|为什么|如何应用)|^(?:why|how to apply):|```", re.MULTILINE)


@dataclass
class Comparison:
    restates: Note | None = None
    clashes: list[Note] = field(default_factory=list)
    neighbours: list[Note] = field(default_factory=list)


def compare(catalog: Catalog, text: str, itself: Note | None = None, *, by_meaning: bool = True) -> Comparison:
    """`itself` is left out. `by_meaning` also uses the embedding model, if one is on."""
    found = Comparison()
    nearest = _nearest(catalog, text) if by_meaning else []
    cosines = {note.path: cosine for note, cosine in nearest}
    notes = [*candidates(catalog, text), *(note for note, _ in nearest if not note.is_unapproved)]
    for note in {note.path: note for note in notes}.values():
        if itself and note.id == itself.id:
            continue
        related = relation(note.body, text, cosines.get(note.path, 0))
        if related == SAME and not found.restates:
            found.restates = note
        elif related == CLASH and len(found.clashes) < _MOST_CLASHES:
            found.clashes.append(note)
        elif related != UNRELATED and len(found.neighbours) < _MOST_NEIGHBOURS:
            found.neighbours.append(note)
    return found


def candidates(catalog: Catalog, text: str) -> list[Note]:
    """The notes in force that share most words with `text`, and the latest few, which may share only meanings."""
    notes = catalog.with_body(text.strip("\n").rstrip())
    if words := tokens.terms(text[:_READ_CHARACTERS])[:_MOST_TERMS]:
        notes += catalog.best_matches(tokens.any_of(words), _MOST_CANDIDATES)
    notes += catalog.last_indexed(10)
    unique = {note.path: note for note in notes if not note.is_unapproved}
    return sorted(unique.values(), key=lambda note: -overlap(note.body, text))


def relation(old: str, new: str, cosine: float = 0) -> str:
    """same, clash, near or unrelated.

    `cosine` is an embedding model's. Alone it never makes a duplicate: such models barely see a changed name or a
    "not". It only lets listed near-synonyms count as one word.
    """
    if old.split() == new.split() or _restates(old, new, cosine >= _PARAPHRASE):
        return SAME
    earlier, later = _claims(old), _claims(new)
    # A sentence that both notes hold cannot be what they disagree about.
    fresh = [claim for claim in later if not any(is_same(other, claim) for other in earlier)]
    dropped = [claim for claim in earlier if not any(is_same(claim, other) for other in later)]
    is_brief = len(earlier) == len(later) == 1
    for before in dropped:
        for after in fresh:
            contrast = Contrast(before, after, cosine if is_brief else 0)
            # In a longer note, a bare "It is 30 s" could be about anything.
            is_anchored = is_brief or len(contrast.shared) >= 2 or (before is earlier[0] and after is later[0])
            if is_anchored and contrast.clashes():
                return CLASH
    return NEAR if cosine >= CLOSE or overlap(old, new) >= _NEAR_OVERLAP else UNRELATED


def already_says(known: str, text: str) -> bool:
    """Whether `known` holds all that `text` says, and perhaps more. Too loose to drop a fact by."""
    wanted = {(term.meaning, term.denied) for term in read(text[:_READ_CHARACTERS]).core}
    held = {(term.meaning, term.denied) for term in read(known[:_READ_CHARACTERS]).core}
    return len(wanted & held) >= 0.75 * len(wanted) > 0 and relation(known, text) != CLASH


def overlap(old: str, new: str) -> float:
    """The share of their meanings that two texts have in common, from 0 to 1."""
    first, second = ({term.meaning for claim in _claims(text) for term in claim.core} for text in (old, new))
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 0.0


def _nearest(catalog: Catalog, text: str) -> list[tuple[Note, float]]:
    if not is_semantic(catalog.store.config):
        return []
    from mnemark.search.semantic import embedder, similar_notes

    nearest = similar_notes(catalog, text, _MOST_NEIGHBOURS + 1)
    # Some models give 0.7 to texts that have nothing in common.
    floor = model.baseline if nearest and (model := embedder(catalog.store.config)) else 0
    return [(note, (cosine - floor) / (1 - floor)) for note, cosine in nearest]


def _restates(old: str, new: str, is_paraphrase: bool) -> bool:
    if max(len(old), len(new)) > _READ_CHARACTERS or "```" in old or "```" in new:
        return False
    # The stored note keeps its reasons, so a restatement need not repeat them.
    earlier, later = sentences(old if _EXPLANATION.search(new) else _EXPLANATION.split(old)[0]), sentences(new)
    if len(earlier) != len(later) or not earlier:
        return False
    claims = [(read(a), read(b)) for a, b in zip(earlier, later, strict=True) if a != b]
    # The cosine of two long notes says little about one of their sentences.
    return all(is_same(a, b) or (is_paraphrase and len(later) == 1 and is_same(a, b, True)) for a, b in claims)


def _claims(text: str) -> list[Claim]:
    """What a note asserts, without its reasons and examples."""
    asserted = _EXPLANATION.split(text[:_READ_CHARACTERS], maxsplit=1)[0]
    return [read(sentence) for sentence in sentences(asserted)[:_MOST_SENTENCES]]
