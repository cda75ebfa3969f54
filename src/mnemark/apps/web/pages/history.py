"""History: searching what was said and done, and reading around a hit."""

from typing import Any

from starlette.responses import Response

from mnemark.apps.web.page_request import Visit
from mnemark.apps.web.pages.tasks import sessions
from mnemark.core.errors import NotFound
from mnemark.core.limits import RESULTS

_PAGE_SIZE = 25
_EACH_SIDE = 20


def show(visit: Visit) -> Response:
    context: dict[str, Any] = {"found": None}
    if query := visit["q"].strip():
        role = visit["role"] if visit["role"] in ("user", "agent", "tool") else ""
        most = min(RESULTS, visit.number("page", 1) * _PAGE_SIZE or _PAGE_SIZE)
        found = visit.memory.search(query, "history", most, role=role, tools=visit["role"] == "all")
        paging = visit.paging(min(found.total, RESULTS), _PAGE_SIZE)
        context = {"found": found, "hits": paging.of(found.hits)}
    else:
        context["listed"], paging = sessions(visit)
    return visit.page("history.html", paging=paging, **context, **_conversation(visit))


def _conversation(visit: Visit) -> dict[str, Any]:
    journal = visit.memory.workspace.journal
    if visit["at"]:
        centre = journal.history.event(visit.number("at"))
    elif visit["session"]:
        centre = next(journal.history.of_session(visit.memory.tasks.session(visit["session"]).id), None)
    else:
        return {"session": None}
    if centre is None:
        raise NotFound("That part of the history is no longer kept. Search for it again.")
    events = journal.history.around(centre, _EACH_SIDE + 1)
    before = events.index(centre)
    return {
        "session": journal.session(centre.session),
        "events": events[max(0, before - _EACH_SIDE) : before + _EACH_SIDE + 1],
        "earlier": events[0] if before > _EACH_SIDE else None,
        "later": events[-1] if len(events) - before - 1 > _EACH_SIDE else None,
    }


ROUTES = (("GET", "/history", show),)
