"""What the hooks would inject, without a session."""

from typing import Any

from mnemark.features.reports.deliveries import described
from mnemark.journal.deliveries import Delivery, DeliveryKind
from mnemark.render.block import Block
from mnemark.render.notes import add_notes, entry, shown
from mnemark.render.quotes import add_rules
from mnemark.render.rules import in_force
from mnemark.session.recall import matching_words
from mnemark.session.recall_by_meaning import matching_meaning
from mnemark.session.workspace import Workspace


def preview(workspace: Workspace, prompt: str | None = None) -> dict[str, Any]:
    """The notes that a new session would start with, or that a prompt would recall. Nothing is recorded."""
    workspace.catalog.refresh()
    block = Block()
    if prompt is None:
        add_rules(block, in_force(workspace.catalog)[0])
        notes = add_notes(
            block, workspace.catalog, workspace.config.brief.budget, workspace.journal.deliveries.note_uses()
        )
    else:
        offers = matching_words(workspace, prompt)
        offers += matching_meaning(workspace, prompt, offers)
        texts = [(offer, entry(workspace.catalog, offer.note, "full")) for offer in offers]
        notes = [shown(offer.note, offer.why, text) for offer, text in texts if block.add("recalled", text)]
    kind = DeliveryKind.BRIEF if prompt is None else DeliveryKind.RECALL
    return described(Delivery(kind, block.render(), notes), set())
