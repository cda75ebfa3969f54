"""Recalling the notes that bear on a prompt: usually none."""

from __future__ import annotations

from mnemark.core.message import Message
from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.search.relevance import weigh
from mnemark.session.note_offers import Offer
from mnemark.session.workspace import Workspace

_NEAR_BEST = 0.75  # beside a strong match, a weak one is mostly noise


def recall(workspace: Workspace, signal: HookEvent, marks: set[str]) -> Reply:
    """`marks` has `note:<id>` for each note that this context window already holds in full."""
    offers = matching_words(workspace, signal.text)
    if signal.may_use_model:
        from mnemark.session.recall_by_meaning import more_by_meaning  # a cold hook has no use for it

        offers += more_by_meaning(workspace, signal, offers)
    if not offers:
        return Reply()
    from mnemark.session.note_offers import deliver

    return Reply(deliver(workspace, signal, "recall", offers, marks))


def matching_words(workspace: Workspace, prompt: str) -> list[Offer]:
    """The notes to show for a prompt, whether or not they have been shown already."""
    limit = workspace.config.recall.limit
    if "<" in prompt:  # the words that matched are recorded
        from mnemark.text.redact import PRIVATE, without_private

        prompt = without_private(prompt).replace(PRIVATE, "")
    found = weigh(workspace.catalog, prompt) if limit else []
    if not found:
        return []
    from mnemark.session.note_offers import offerable

    reasons: dict[int, str] = {
        evidence.number: Message("the prompt has {words}", words=", ".join(evidence.words[:6])) for evidence in found
    }
    scores = {evidence.number: evidence.score for evidence in found}
    offers = offerable(workspace, reasons, limit)
    return [offer for offer in offers if scores[offer.number] >= _NEAR_BEST * scores[offers[0].number]]
