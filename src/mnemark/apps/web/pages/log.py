"""The log: what each session did, by day, and how a file came to be as it is."""

from starlette.responses import Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import PageRequest

_PAGE_SIZE = 10


def show(request: PageRequest) -> Response:
    memory, offset, file = request.memory, request.number("from"), request["file"]
    found = memory.why(file, limit=_PAGE_SIZE, offset=offset) if file else memory.log(limit=_PAGE_SIZE, offset=offset)
    return request.page(
        "file_history.html" if file else "log.html",
        found=found,
        newer=max(offset - _PAGE_SIZE, 0) if offset else None,
        live=change_cache.journal_version(memory),
    )


ROUTES = (("GET", "/log", show),)
