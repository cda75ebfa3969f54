"""What the hooks would inject, without a session."""

from typing import Any

from mnemark.brief.notes import add_notes, entry, shown
from mnemark.brief.page import Page
from mnemark.brief.report import described
from mnemark.lifecycle.recall import matching_words
from mnemark.lifecycle.recall_by_meaning import matching_meaning
from mnemark.workspace import Workspace


def preview(workspace: Workspace, prompt: str | None = None) -> dict[str, Any]:
    """The notes that a new session would start with, or that a prompt would recall. Nothing is recorded."""
    workspace.catalog.refresh()
    page = Page()
    if prompt is None:
        notes = add_notes(page, workspace, workspace.config["brief.budget"])
    else:
        offers = matching_words(workspace, prompt) + matching_meaning(workspace, prompt)
        texts = [(offer, entry(workspace, offer.note, "full")) for offer in offers]
        notes = [shown(offer.note, offer.why, text) for offer, text in texts if page.add("recalled", text)]
    kind = "brief" if prompt is None else "recall"
    return described({"kind": kind, "at": "", "text": page.render(), "notes": notes}, set())
