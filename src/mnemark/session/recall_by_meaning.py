"""Recall by meaning. It runs in a process that lives long enough to hold the model: the MCP server, or dsh's bridge."""

import threading

from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.search import semantic
from mnemark.search.options import is_semantic
from mnemark.search.relevance import is_substantive, weigh
from mnemark.session.note_offers import Offer, deliver, offerable
from mnemark.session.recall import matching_words
from mnemark.session.workspace import Workspace
from mnemark.store import faults
from mnemark.store.config import Config
from mnemark.store.home import Home

_SECONDS_FOR_LOADING = 4
_SECONDS_FOR_EMBEDDING = 2
# A note must be near the prompt, and where there are enough notes to tell, much nearer than the rest.
_NEAR, _NEAR_AMONG_FEW = 0.5, 0.55
_STANDS_OUT, _FEW = 3.0, 20
_BY_WORDS = 0.15  # shared words that were not enough alone add this much
_MARGIN = 0.04


def recall_by_meaning(workspace: Workspace, signal: HookEvent) -> Reply:
    if not signal.from_user:
        return Reply()
    workspace.catalog.refresh(deadline=signal.deadline)
    offers = matching_meaning(workspace, signal.text)
    return Reply(deliver(workspace, signal, "recall", offers) if offers else "")


def matching_meaning(workspace: Workspace, prompt: str) -> list[Offer]:
    """What to show besides `matching_words`. The two hooks run at once, so this one works out the other's choice."""
    if not is_semantic(workspace.config) or not is_substantive(prompt):
        return []
    by_words = matching_words(workspace, prompt)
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

    thread = threading.Thread(target=load, daemon=True)
    thread.start()
    return thread


def await_model(home: Home, config: Config) -> bool:
    """Whether the model is loaded, or has loaded in the time that a prompt can wait."""
    if not semantic.is_loaded(config):
        load_in_background(home, config).join(_SECONDS_FOR_LOADING)
    return semantic.is_loaded(config)
