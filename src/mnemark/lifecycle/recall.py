"""Recalling notes that bear on a prompt."""

from __future__ import annotations

from mnemark.lifecycle.signals import Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.lifecycle.signals import Signal
    from mnemark.workspace import Workspace

_FLOOR = 9.0


def recall(workspace: Workspace, signal: Signal, marks: set[str]) -> Reply:
    """`marks` has `note:<id>` for each note that this context window already holds in full."""
    from mnemark.brief.notes import entry, shown
    from mnemark.brief.page import Page
    from mnemark.search.notes import search_notes
    from mnemark.search.results import Filters

    page, notes = Page(), []
    for hit in search_notes(workspace, signal.text[:2000], Filters(), workspace.config["recall.limit"]).hits:
        if hit.note and hit.score >= _FLOOR and f"note:{hit.note.id}" not in marks:
            text = entry(workspace, hit.note, "full")
            if page.add("recalled", text):
                notes.append(shown(hit.note, "matches the prompt", text))
    if notes:
        workspace.journal.deliveries.add(signal.session, "recall", page.render(), {"notes": notes})
        workspace.journal.deliveries.mark(signal.session, [f"note:{note['id']}" for note in notes])
    return Reply(page.render())
