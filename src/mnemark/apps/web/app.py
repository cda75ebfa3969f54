"""The routes, and their one error boundary."""

import asyncio
import sqlite3
from collections.abc import Callable
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from mnemark.apps.web.guard import BODY_BYTES, Guard
from mnemark.apps.web.page_request import Visit
from mnemark.apps.web.pages import editing, health, history, inbox, notes, session, settings, tasks
from mnemark.apps.web.site import Site
from mnemark.core.errors import Excluded, MnemarkError, NotFound, StoreError
from mnemark.session.recovery import recover
from mnemark.store import faults
from mnemark.text.redact import redact

Handler = Callable[[Visit], Response]
PAGES = (inbox, notes, editing, tasks, session, history, health, settings)
_BODY_SECONDS = 30
_MOST_FIELDS = 100
_STATUSES = {NotFound: 404, Excluded: 403, StoreError: 503}


def build_app(site: Site, port: int) -> ASGIApp:
    def route(method: str, path: str, handler: Handler) -> Route:
        async def endpoint(request: Request) -> Response:
            values = dict(request.query_params) | (await _form(request) if method == "POST" else {})
            return await run_in_threadpool(_answer, site, request, values, handler)

        return Route(path, endpoint, methods=[method])

    def refuse(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return _answer(site, request, {}, lambda visit: visit.failure(error.detail, error.status_code))

    routes = [route(*entry) for page in PAGES for entry in page.ROUTES]
    static = Mount("/static", StaticFiles(packages=[("mnemark.apps.web", "static")]))
    return Guard(Starlette(routes=[*routes, static], exception_handlers={HTTPException: refuse}), site, port)


async def _form(request: Request) -> dict[str, str]:
    too_large = HTTPException(413, f"A request may have {BODY_BYTES:,} bytes. Nothing was saved.")
    if int(request.headers.get("content-length", 0)) > BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > BODY_BYTES:
                    raise too_large
        fields = parse_qsl(body.decode(), keep_blank_values=True, max_num_fields=_MOST_FIELDS, errors="strict")
    except (TimeoutError, ClientDisconnect, ValueError):
        raise HTTPException(400, "The form did not arrive whole, as UTF-8. Nothing was saved.") from None
    return {key: value.replace("\r\n", "\n") for key, value in fields}


def _answer(site: Site, request: Request, values: dict[str, str], handler: Handler) -> Response:
    try:
        with Visit(site, request, values) as visit:
            return handler(visit)
    except MnemarkError as error:
        message, status = f"{error} [{error.code}]", _STATUSES.get(type(error), 400)
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        message, status = f"{error.strerror or error}{place}. Check its permissions and the free space.", 503
    except Exception as error:
        message, status = _unexpected(site, values.get("project") or site.project, error), 500
    with Visit(site, request, values) as visit:
        return visit.failure(redact(message), status)


def _unexpected(site: Site, project: str, error: Exception) -> str:
    try:
        if recover(site.home, site.folder, "", error, project):
            return "A damaged database was found and dealt with. Try again."
    except (MnemarkError, OSError, sqlite3.Error):
        pass  # the first error is the one to tell
    if isinstance(error, sqlite3.OperationalError):
        return f"The store cannot be used now: {error}. Check its permissions and free space, then try again."
    return f"{faults.log(site.home, 'page', error).message}. This is a bug; the details are in {site.home.log}."
