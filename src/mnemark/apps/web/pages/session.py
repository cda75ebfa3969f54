"""A session's dealings with memory: what it was given and why, and what its agent saved."""

from typing import Any

from starlette.responses import Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import PageRequest
from mnemark.apps.web.pages.tasks import sessions
from mnemark.core.limits import CONTEXT_BYTES
from mnemark.journal.deliveries import DeliveryKind

_SHOWN = 25
KINDS = {
    DeliveryKind.BRIEF: "At the start",
    DeliveryKind.HANDOFF: "Handoff",
    DeliveryKind.RECALL: "Recalled for a prompt",
    DeliveryKind.EDIT: "Before an edit",
    DeliveryKind.ERROR: "An error met before",
    DeliveryKind.NUDGE: "Reminder of the plan",
    DeliveryKind.REMINDER: "Reminder to checkpoint",
    DeliveryKind.OPENED: "Opened by the agent",
}
REASONS = {"full": "its type is always given in full", "line": "one line in the index", "name": "named in the index"}


def show(request: PageRequest) -> Response:
    memory = request.memory
    change_cache.catch_up(memory)
    listed, paging = sessions(request)
    chosen = request["session"] or (listed[0][0].id if listed else "")
    opened = _opened(request, chosen) if chosen else {"session": None}
    live = change_cache.notes_version(memory) + change_cache.journal_version(memory)
    return request.page("session.html", listed=listed, paging=paging, live=live, **opened)


def _opened(request: PageRequest, session_id: str) -> dict[str, Any]:
    workspace = request.memory.workspace
    session = request.memory.tasks.session(session_id)
    deliveries, config = workspace.journal.deliveries, workspace.config
    given = deliveries.of(session.id, *KINDS)[::-1]
    saved_ids = {entry.id: None for d in reversed(deliveries.of(session.id, DeliveryKind.SAVED)) for entry in d.notes}
    start = min(request.number("from"), max(len(given), len(saved_ids)))
    end = start + _SHOWN

    handoff_budget = min(CONTEXT_BYTES, config.handoff.budget + config.brief.budget)
    return {
        "session": session,
        "task": request.memory.tasks.get(session.id),
        "given": given[start:end],
        "saved": [note for note_id in list(saved_ids)[start:end] for note in workspace.catalog.matching(note_id)[:1]],
        "older": end * (end < max(len(given), len(saved_ids))),
        "totals": {
            "bytes": sum(delivery.bytes for delivery in given),
            "notes": len({entry.id for delivery in given for entry in delivery.notes}),
            "saved": len(saved_ids),
        },
        "budgets": dict.fromkeys(KINDS, config.brief.budget) | {DeliveryKind.HANDOFF: handoff_budget},
        "kinds": KINDS,
        "reasons": REASONS,
    }


ROUTES = (("GET", "/session", show),)
