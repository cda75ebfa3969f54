"""Recalling the notes that bear on a prompt: usually none."""

from mnemark.core.message import Message
from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.journal.deliveries import Delivery, DeliveryKind
from mnemark.search.relevance import weigh
from mnemark.session.note_offers import Offer, deliver, offerable
from mnemark.session.workspace import Workspace
from mnemark.text.private import PRIVATE, without_private

_NEAR_BEST = 0.75  # beside a strong match, a weak one is mostly noise


def recall(workspace: Workspace, hook: HookEvent) -> Reply:
    offers = matching_words(workspace, hook.text)
    if hook.may_use_model:
        from mnemark.session.recall_by_meaning import more_by_meaning  # a cold hook has no use for it

        offers += more_by_meaning(workspace, hook, offers)
    if not offers:
        return Reply()
    return Reply(deliver(workspace, hook, Delivery(DeliveryKind.RECALL), offers))


def matching_words(workspace: Workspace, prompt: str) -> list[Offer]:
    """The notes to show for a prompt, whether or not they have been shown already."""
    limit = workspace.config.recall.limit
    if "<" in prompt:  # the words that matched are recorded
        prompt = without_private(prompt).replace(PRIVATE, "")
    found = weigh(workspace.catalog, prompt) if limit else []
    if not found:
        return []
    reasons: dict[int, str] = {
        evidence.number: Message("the prompt has {words}", words=", ".join(evidence.words[:6])) for evidence in found
    }
    scores = {evidence.number: evidence.score for evidence in found}
    offers = offerable(workspace, reasons, limit)
    return [offer for offer in offers if scores[offer.number] >= _NEAR_BEST * scores[offers[0].number]]
