"""How a fact that is being saved relates to those already kept."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from mnemark.notes.catalog import Catalog
from mnemark.notes.model import Note
from mnemark.search.claims import Claim, contradicts, read
from mnemark.search.options import is_semantic
from mnemark.search.query import TermKind, parse
from mnemark.search.semantic import embedder, similar_notes
from mnemark.text import tokens
from mnemark.text.sameness import is_same
from mnemark.text.sentences import sentences

_READ_CHARACTERS = 1500
_MOST_SENTENCES = 6
_MOST_TERMS = 40
_MOST_CANDIDATES = 20
_MOST_CLASHES = 3
_MOST_NEIGHBOURS = 5
_NEAR_OVERLAP, _NEAR_COSINE = 0.4, 0.55
_EXPLANATION = re.compile(r"(?i)\*\*(?:why|how to apply|原因|为什么|如何应用)|^(?:why|how to apply):|```", re.MULTILINE)


class Relation(StrEnum):
    SAME = "same"
    CLASH = "clash"
    NEAR = "near"
    UNRELATED = "unrelated"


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
        if related == Relation.SAME and not found.restates:
            found.restates = note
        elif related == Relation.CLASH and len(found.clashes) < _MOST_CLASHES:
            found.clashes.append(note)
        elif related != Relation.UNRELATED and len(found.neighbours) < _MOST_NEIGHBOURS:
            found.neighbours.append(note)
    return found


def candidates(catalog: Catalog, text: str) -> list[Note]:
    """The notes in force that share most words with `text`, and the latest few, which may share only meanings."""
    notes = catalog.with_body(text.strip("\n").rstrip())
    if words := [term.text for term in parse(text[:_READ_CHARACTERS]) if term.kind == TermKind.WORD][:_MOST_TERMS]:
        notes += catalog.best_matches(tokens.any_of(words), _MOST_CANDIDATES)
    notes += catalog.last_indexed(10)
    unique = {note.path: note for note in notes if not note.is_unapproved}
    return sorted(unique.values(), key=lambda note: -overlap(note.body, text))


def relation(old: str, new: str, cosine: float = 0) -> Relation:
    """`cosine` can only make two texts near: embedding models barely see a changed name or a "not"."""
    if is_same(old, new):
        return Relation.SAME
    earlier, later = _claims(old), _claims(new)
    # A sentence that both notes hold cannot be what they disagree about.
    for before in (claim for claim in earlier if claim not in later):
        for after in (claim for claim in later if claim not in earlier):
            # In a longer note, a bare "It is 30 s" could be about anything.
            is_anchored = len(before.keys & after.keys) >= 2 or (before is earlier[0] and after is later[0])
            if is_anchored and contradicts(before, after):
                return Relation.CLASH
    return Relation.NEAR if cosine >= _NEAR_COSINE or overlap(old, new) >= _NEAR_OVERLAP else Relation.UNRELATED


def already_says(known: str, text: str) -> bool:
    """Whether `known` holds all that `text` says, and perhaps more. Too loose to drop a fact by."""
    wanted = {(term.key, term.is_denied) for term in read(text[:_READ_CHARACTERS]).terms}
    held = {(term.key, term.is_denied) for term in read(known[:_READ_CHARACTERS]).terms}
    return len(wanted & held) >= 0.75 * len(wanted) > 0 and relation(known, text) != Relation.CLASH


def overlap(old: str, new: str) -> float:
    """The share of their terms that two texts have in common, from 0 to 1."""
    first, second = ({term.key for claim in _claims(text) for term in claim.terms} for text in (old, new))
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 0.0


def _nearest(catalog: Catalog, text: str) -> list[tuple[Note, float]]:
    if not is_semantic(catalog.store.config):
        return []
    nearest = similar_notes(catalog, text, _MOST_NEIGHBOURS + 1)
    # Some models give 0.7 to texts that have nothing in common.
    floor = model.baseline if nearest and (model := embedder(catalog.store.config)) else 0
    return [(note, (cosine - floor) / (1 - floor)) for note, cosine in nearest]


def _claims(text: str) -> list[Claim]:
    """What a note asserts, without its reasons and examples."""
    asserted = _EXPLANATION.split(text[:_READ_CHARACTERS], maxsplit=1)[0]
    return [read(sentence) for sentence in sentences(asserted.strip())[:_MOST_SENTENCES]]
