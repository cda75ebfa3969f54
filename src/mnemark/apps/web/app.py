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

from mnemark.apps.web.access import BODY_BYTES, AccessControl
from mnemark.apps.web.page_request import PageRequest
from mnemark.apps.web.pages import editing, health, history, inbox, log, notes, rules, session, settings, tasks
from mnemark.apps.web.server_state import ServerState
from mnemark.core.errors import Excluded, MnemarkError, NotFound, StoreError
from mnemark.session.recovery import recover
from mnemark.store import faults
from mnemark.text.redact import redact

Handler = Callable[[PageRequest], Response]
PAGES = (inbox, rules, log, notes, editing, tasks, session, history, health, settings)
_BODY_SECONDS = 30
_MOST_FIELDS = 100
_STATUSES = {NotFound: 404, Excluded: 403, StoreError: 503}


def build_app(state: ServerState, port: int) -> ASGIApp:
    def route(method: str, path: str, handler: Handler) -> Route:
        async def endpoint(http: Request) -> Response:
            values = dict(http.query_params) | (await _form(http) if method == "POST" else {})
            return await run_in_threadpool(_answer, state, http, values, handler)

        return Route(path, endpoint, methods=[method])

    def refuse(http: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return _answer(state, http, {}, lambda request: request.failure(error.detail, error.status_code))

    routes = [route(*entry) for page in PAGES for entry in page.ROUTES]
    static = Mount("/static", StaticFiles(packages=[("mnemark.apps.web", "static")]))
    return AccessControl(Starlette(routes=[*routes, static], exception_handlers={HTTPException: refuse}), state, port)


async def _form(http: Request) -> dict[str, str]:
    too_large = HTTPException(413, f"A request may have {BODY_BYTES:,} bytes. Nothing was saved.")
    if int(http.headers.get("content-length", 0)) > BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in http.stream():
                body += chunk
                if len(body) > BODY_BYTES:
                    raise too_large
        fields = parse_qsl(body.decode(), keep_blank_values=True, max_num_fields=_MOST_FIELDS, errors="strict")
    except (TimeoutError, ClientDisconnect, ValueError):
        raise HTTPException(400, "The form did not arrive whole, as UTF-8. Nothing was saved.") from None
    return {key: value.replace("\r\n", "\n") for key, value in fields}


def _answer(state: ServerState, http: Request, values: dict[str, str], handler: Handler) -> Response:
    try:
        with PageRequest(state, http, values) as request:
            return handler(request)
    except MnemarkError as error:
        message, status = f"{error} [{error.code}]", _STATUSES.get(type(error), 400)
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        message, status = f"{error.strerror or error}{place}. Check its permissions and the free space.", 503
    except Exception as error:
        message, status = _unexpected(state, values.get("project") or state.project, error), 500
    with PageRequest(state, http, values) as request:
        return request.failure(redact(message), status)


def _unexpected(state: ServerState, project: str, error: Exception) -> str:
    try:
        if mended := recover(state.home, state.folder, "", error, project):
            return f"{mended} Try again."
    except (MnemarkError, OSError, sqlite3.Error):
        pass  # the first error is the one to tell
    if isinstance(error, sqlite3.OperationalError):
        return f"The store cannot be used now: {error}. Check its permissions and free space, then try again."
    return f"{faults.log(state.home, 'page', error).message}. This is a bug; the details are in {state.home.log}."
