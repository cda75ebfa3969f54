"""History: searching what was said and done, and reading around a hit."""

from typing import Any

from starlette.responses import Response

from mnemark.apps.web.page_request import PageRequest
from mnemark.apps.web.pages.tasks import sessions
from mnemark.core.errors import NotFound
from mnemark.core.limits import RESULTS
from mnemark.task.current import current_task

_PAGE_SIZE = 25
_EACH_SIDE = 20


def show(request: PageRequest) -> Response:
    context: dict[str, Any] = {"found": None}
    if query := request["q"].strip():
        role = request["role"] if request["role"] in ("user", "agent", "tool") else ""
        most = min(RESULTS, request.number("page", 1) * _PAGE_SIZE or _PAGE_SIZE)
        found = request.memory.search(query, "history", most, role=role, tools=request["role"] == "all")
        paging = request.paging(min(found.total, RESULTS), _PAGE_SIZE)
        hits, journal = paging.of(found.hits), request.memory.workspace.journal
        named = filter(None, map(journal.session, {hit.session_id for hit in hits}))
        sources = {session.id: (session, current_task(journal, session).title) for session in named}
        context = {"found": found, "hits": hits, "sources": sources}
    else:
        context["listed"], paging = sessions(request)
    return request.page("history.html", paging=paging, **context, **_conversation(request))


def _conversation(request: PageRequest) -> dict[str, Any]:
    journal = request.memory.workspace.journal
    if request["at"]:
        centre = journal.history.event(request.number("at"))
    elif request["record"]:
        centre = journal.history.first_of_record(request["session"], request["record"])
    elif request["session"]:
        centre = next(journal.history.of_session(request.memory.tasks.session(request["session"]).id), None)
    else:
        return {"session": None}
    if centre is None:
        raise NotFound("That part of the history is no longer kept. Search for it again.")
    events = journal.history.around(centre, _EACH_SIDE + 1)
    before = events.index(centre)
    return {
        "session": journal.session(centre.session),
        "focus": centre.seq if request["at"] or request["record"] else 0,
        "events": events[max(0, before - _EACH_SIDE) : before + _EACH_SIDE + 1],
        "earlier": events[0] if before > _EACH_SIDE else None,
        "later": events[-1] if len(events) - before - 1 > _EACH_SIDE else None,
    }


ROUTES = (("GET", "/history", show),)
