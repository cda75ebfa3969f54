"""What the hooks would inject, without a session."""

from typing import Any

from mnemark.features.reports.deliveries import described
from mnemark.hosts.hook_event import HookEvent, Moment
from mnemark.journal.deliveries import Delivery, DeliveryKind
from mnemark.render.block import Block
from mnemark.render.notes import entry, shown
from mnemark.session.recall import matching_words
from mnemark.session.recall_by_meaning import matching_meaning
from mnemark.session.start import compose_brief
from mnemark.session.workspace import Workspace


def preview(workspace: Workspace, prompt: str | None = None) -> dict[str, Any]:
    """What a new session would start with, or a prompt would recall. Nothing is recorded."""
    workspace.catalog.refresh()
    if prompt is None:
        return described(compose_brief(workspace, HookEvent("", Moment.START, "", workspace.root))[0], set())
    block = Block()
    offers = matching_words(workspace, prompt)
    offers += matching_meaning(workspace, prompt, offers)
    texts = [(offer, entry(workspace.catalog, offer.note, "full")) for offer in offers]
    notes = [shown(offer.note, offer.why, text) for offer, text in texts if block.add("recalled", text)]
    return described(Delivery(DeliveryKind.RECALL, block.render(), notes), set())
