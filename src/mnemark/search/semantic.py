"""Search by meaning. Everything here also runs without the `semantic` extra, and then finds nothing."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import partial
from heapq import nlargest
from math import fsum, sqrt
from typing import TYPE_CHECKING

from mnemark.core.errors import StoreError
from mnemark.journal.storage import Journal
from mnemark.notes.catalog import Catalog, Subset
from mnemark.notes.model import Note
from mnemark.search.options import is_semantic, model_name
from mnemark.store import faults
from mnemark.store.config import Config

if TYPE_CHECKING:  # loaded only when needed
    from mnemark.search.embedding import Embedder

UNAVAILABLE, INCOMPLETE = "semantic-unavailable", "semantic-incomplete"
_SECONDS_FOR_EMBEDDING = 20  # in one search; `mnemark index` has no limit
_SECONDS_BEFORE_RETRY = 300
_NOTES_MEANING, _HISTORY_MEANING = 2.0, 1.0  # against 1 for the words
_ADDED_BY_MEANING = 30
_LEAST_SIMILARITY = 0.2

_loading = threading.Lock()
_models: dict[str, Embedder] = {}
_failures: dict[str, tuple[float, StoreError]] = {}


def load(config: Config) -> Embedder:
    """The configured model, downloaded if need be and loaded once a process. Raises StoreError."""
    name = model_name(config)
    with _loading:
        if name not in _models:
            if name in _failures and time.monotonic() < _failures[name][0]:
                raise _failures[name][1]
            try:
                from mnemark.search import embedding  # the optional extra

                _models[name] = embedding.Embedder(name)
            except ImportError as error:
                raise StoreError(
                    UNAVAILABLE, 'The extra is missing. In the clone: uv tool install --reinstall ".[semantic]"'
                ) from error
            except StoreError as error:
                _failures[name] = (time.monotonic() + _SECONDS_BEFORE_RETRY, error)
                raise
    return _models[name]


def embedder(config: Config) -> Embedder | None:
    """None when search by meaning is off, the extra is missing or the model cannot be had."""
    try:
        return load(config) if is_semantic(config) else None
    except StoreError:
        return None


def is_loaded(config: Config) -> bool:
    return model_name(config) in _models


def similar_notes(catalog: Catalog, text: str, limit: int) -> list[tuple[Note, float]]:
    """The notes in force that are nearest to `text`, with their cosine; empty when search by meaning is off."""
    cosines = note_similarities(catalog, text)[0]
    rows = catalog.searchable(Subset.IN_FORCE)
    nearest = nlargest(limit, (number for number, _, _ in rows if number in cosines), key=cosines.__getitem__)
    return [(note, cosines[n]) for n in nearest for note in catalog.numbered(n)]


def note_similarities(
    catalog: Catalog, text: str, *, as_query: bool = False, seconds: float = _SECONDS_FOR_EMBEDDING
) -> tuple[dict[int, float], list[str]]:
    """The cosine of `text` and each note by number, and a code if any is lacking.

    For a query, 0 is what the model gives unrelated texts, so that one threshold serves any model.
    """
    return _similarities(catalog, text, as_query, seconds)


def fuse_notes(
    catalog: Catalog, query: str, scores: dict[int, float], allowed: set[int]
) -> tuple[dict[int, float], list[str]]:
    cosines, codes = note_similarities(catalog, query, as_query=True)
    return _fused(scores, cosines, allowed.intersection, _NOTES_MEANING), codes


def fuse_history(
    journal: Journal, query: str, scores: dict[int, float], passing: Callable[[set[int]], set[int]]
) -> tuple[dict[int, float], list[str]]:
    cosines, codes = _similarities(journal, query, True, _SECONDS_FOR_EMBEDDING)
    return _fused(scores, cosines, passing, _HISTORY_MEANING), codes


def embed_everything(catalog: Catalog, journal: Journal, progress: Callable[[str, int, int], None]) -> dict[str, int]:
    """Make every vector that is lacking, and count those of notes and of history. Raises StoreError."""
    model = load(catalog.store.config)
    from mnemark.search import vectors

    return {
        "notes": len(vectors.of_notes(catalog, model, None, partial(progress, "notes")).rows),
        "history": len(vectors.of_history(journal, model, None, partial(progress, "history")).rows),
    }


def standard_scores(values: dict[int, float], count: int) -> dict[int, float]:
    """How many standard deviations each value lies above the mean of `count` values, those not given being 0."""
    mean = fsum(values.values()) / count
    spread = sqrt(max(fsum(value * value for value in values.values()) / count - mean * mean, 0)) or 1
    return {row: (value - mean) / spread for row, value in values.items()}


def _similarities(
    source: Catalog | Journal, text: str, as_query: bool, seconds: float
) -> tuple[dict[int, float], list[str]]:
    if not is_semantic(source.store.config):
        return {}, []
    try:
        model = load(source.store.config)
    except StoreError as error:
        faults.record(source.store.home, "search", error.code, str(error))
        return {}, [UNAVAILABLE]
    from mnemark.search import vectors

    deadline = time.monotonic() + seconds
    if isinstance(source, Catalog):
        embedded = vectors.of_notes(source, model, deadline)
    else:
        embedded = vectors.of_history(source, model, deadline)
    cosines = embedded.similarities(model.embed([text], as_query=as_query)[0])
    if as_query:
        cosines = {row: (cosine - model.baseline) / (1 - model.baseline) for row, cosine in cosines.items()}
    return cosines, ([INCOMPLETE] if embedded.missing else [])


def _fused(
    scores: dict[int, float], cosines: dict[int, float], passing: Callable[[set[int]], set[int]], weight: float
) -> dict[int, float]:
    """Add the two scores in standard deviations, since neither has a scale of its own."""
    if not cosines:
        return scores
    near = passing({row for row, cosine in cosines.items() if cosine >= _LEAST_SIMILARITY})
    scores = dict.fromkeys(nlargest(_ADDED_BY_MEANING, near, key=cosines.__getitem__), 0.0) | scores
    by_words = standard_scores(scores, max(len(cosines), len(scores)))
    by_meaning = standard_scores(cosines, len(cosines))
    fused = {row: by_words[row] + weight * by_meaning.get(row, 0) for row in scores}
    lowest = min([0, *fused.values()])
    return {row: score - lowest for row, score in fused.items()}
