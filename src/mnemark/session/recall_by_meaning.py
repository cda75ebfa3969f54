"""Recall by meaning. It runs in a process that lives long enough to hold the model: the MCP server, or dsh's bridge."""

import threading
import time
from contextvars import copy_context

from mnemark.hosts.hook_event import HookEvent
from mnemark.search import semantic
from mnemark.search.options import is_semantic
from mnemark.search.relevance import is_substantive, weigh
from mnemark.session.note_offers import Offer, offerable
from mnemark.session.workspace import Workspace
from mnemark.store import faults
from mnemark.store.config import Config
from mnemark.store.home import Home

_SECONDS_FOR_EMBEDDING = 2
# A note must be near the prompt, and where there are enough notes to tell, much nearer than the rest.
_NEAR, _NEAR_AMONG_FEW = 0.5, 0.55
_STANDS_OUT, _FEW = 3.0, 20
_BY_WORDS = 0.15  # shared words that were not enough alone add this much
_MARGIN = 0.04


def more_by_meaning(workspace: Workspace, event: HookEvent, by_words: list[Offer]) -> list[Offer]:
    """`matching_meaning`, if the model has loaded by the event's deadline. A fault does not cost `by_words`."""
    config = workspace.config
    if not is_semantic(config) or not is_substantive(event.text):
        return []
    try:
        if not semantic.is_loaded(config):
            load_in_background(workspace.home, config).join(max(0, (event.deadline or 0) - time.monotonic()))
        return matching_meaning(workspace, event.text, by_words) if semantic.is_loaded(config) else []
    except Exception as error:
        faults.log(workspace.home, f"{event.host} recall by meaning", error)
        return []


def matching_meaning(workspace: Workspace, prompt: str, by_words: list[Offer]) -> list[Offer]:
    """What to show besides the notes that the prompt's words recall."""
    if not is_semantic(workspace.config) or not is_substantive(prompt):
        return []
    room = workspace.config.recall.limit - len(by_words)
    if room <= 0:
        return []
    cosines, _ = semantic.note_similarities(workspace.catalog, prompt, as_query=True, seconds=_SECONDS_FOR_EMBEDDING)
    if not cosines:
        return []
    for evidence in weigh(workspace.catalog, prompt, least=0.3):
        cosines[evidence.number] = cosines.get(evidence.number, 0) + _BY_WORDS * min(evidence.score, 1)
    deviations, best = semantic.standard_scores(cosines, len(cosines)), max(cosines.values())
    is_few = len(cosines) < _FEW
    least = max(best - _MARGIN, _NEAR_AMONG_FEW if is_few else _NEAR)
    near = [n for n, cosine in cosines.items() if cosine >= least and (is_few or deviations[n] >= _STANDS_OUT)]
    reasons = dict.fromkeys(sorted(near, key=lambda n: -cosines[n]), "near the prompt in meaning")
    taken = {offer.note.id for offer in by_words}
    return [offer for offer in offerable(workspace, reasons, len(reasons)) if offer.note.id not in taken][:room]


def load_in_background(home: Home, config: Config) -> threading.Thread:
    """The first use of a model may be a download, which no prompt should wait for."""

    def load() -> None:
        try:
            semantic.load(config)
        except Exception as error:
            faults.log(home, "search", error)

    # The context carries a hook's environment, which may name the model.
    thread = threading.Thread(target=copy_context().run, args=(load,), daemon=True)
    thread.start()
    return thread
