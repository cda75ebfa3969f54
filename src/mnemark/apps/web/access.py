"""Who may reach the page: this machine's browser, with the token, from the page's own origin.

A browser would send a cookie to every port of 127.0.0.1. So it gets none, and keeps the token in localStorage.
"""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mnemark.apps.web.server_state import ServerState
from mnemark.core.limits import NOTE_BYTES

BODY_BYTES = 3 * NOTE_BYTES + 65_536  # the largest note, with every byte percent-encoded
QUERY_BYTES = 16_384
_LOOPBACK = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = "This page needs its link. Open the one that `mnemark ui` printed.\n请打开 `mnemark ui` 输出的链接。"
_SIGN_IN = '<!doctype html><meta name="color-scheme" content="light dark"><script src="/static/sign-in.js"></script>'


class AccessControl:
    def __init__(self, app: ASGIApp, state: ServerState, port: int) -> None:
        self._app = app
        self._state = state
        # For scripts. Several pages may be running.
        self._cookie = f"mnemark-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = _refusal(request)
        has_link = not refusal and self._accepts_link(request.query_params.get("token", ""))
        is_browser = request.headers.get("user-agent", "").startswith("Mozilla/")
        kept = request.headers.get("x-mnemark-token") or request.cookies.get(self._cookie, "")
        is_static = scope["path"].startswith("/static/")
        scope["token_to_keep"] = self._state.token if has_link and is_browser else ""
        if not (refusal or has_link or is_static or _same(kept, self._state.token)):
            refusal = 401, _NO_TOKEN
        elif not refusal and request.method == "POST" and not (has_link or "origin" in request.headers):
            refusal = 403, "A change needs the page's Origin header, or the token."

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
                if has_link and not is_browser:
                    headers.append("Set-Cookie", f"{self._cookie}={self._state.token}; Path=/; HttpOnly; SameSite=Lax")
            await send(message)

        app = PlainTextResponse(refusal[1], refusal[0]) if refusal else self._app
        is_navigation = is_browser and request.method == "GET" and "x-mnemark-token" not in request.headers
        if refusal and refusal[0] == 401 and is_navigation:
            app = HTMLResponse(_SIGN_IN + f"<pre>{_NO_TOKEN}</pre>", 401)
        await app(scope, receive, send_with_headers)

    def _accepts_link(self, token: str) -> bool:
        if _same(token, self._state.launch_token):
            self._state.launch_token = ""
            return True
        return _same(token, self._state.token)


def _refusal(request: Request) -> tuple[int, str] | None:
    headers = request.headers
    host = headers.get("host", "")
    name, _, port = host.lower().partition(":")
    # Any port, since a tunnel may forward another. It is the name that a rebinding attack cannot forge.
    if name not in _LOOPBACK or (port and not port.isdecimal()):
        return 403, "This page answers only as 127.0.0.1 or localhost."
    is_embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and (
        headers.get("sec-fetch-dest") != "document"
    )
    if is_embedded or headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "Requests from other sites are refused."
    if len(request.scope["query_string"]) > QUERY_BYTES:
        return 414, f"An address may have {QUERY_BYTES:,} bytes."
    return None


def _same(given: str, wanted: str) -> bool:
    return bool(wanted) and secrets.compare_digest(given.encode(errors="replace"), wanted.encode())
