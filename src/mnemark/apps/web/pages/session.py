"""A session's dealings with memory: what it was given and why, and what its agent saved."""

from typing import Any

from starlette.responses import Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import PageRequest
from mnemark.apps.web.pages.tasks import sessions
from mnemark.features.notes.session_changes import SessionChanges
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


def revert(request: PageRequest) -> Response:
    snapshot = SessionChanges(request.memory.workspace, request["session"]).revert(request["note"])
    text = request.language("Took back the agent's change to {name}.", name=request.memory.get(request["note"]).name)
    return request.done(text, undo=("/session/redo", {"snapshot": snapshot}))


def redo(request: PageRequest) -> Response:
    request.memory.upkeep.snapshots.restore(request["snapshot"], whole=True)
    return request.done(request.language("The agent's change is back."))


def _opened(request: PageRequest, session_id: str) -> dict[str, Any]:
    workspace = request.memory.workspace
    session = request.memory.tasks.session(session_id)
    given = workspace.journal.deliveries.of(session.id, *KINDS)[::-1]
    changes = SessionChanges(workspace, session.id)
    saved = changes.all()
    start = min(request.number("from"), max(len(given), len(saved)))
    end = start + _SHOWN
    return {
        "session": session,
        "task": request.memory.tasks.get(session.id),
        "given": given[start:end],
        "saved": [(change, changes.can_revert(change)) for change in saved[start:end]],
        "older": end * (end < max(len(given), len(saved))),
        "totals": {
            "bytes": sum(delivery.bytes for delivery in given),
            "notes": len({entry.id for delivery in given for entry in delivery.notes}),
            "saved": len(saved),
        },
        "kinds": KINDS,
        "reasons": REASONS,
    }


ROUTES = (("GET", "/session", show), ("POST", "/session/revert", revert), ("POST", "/session/redo", redo))
