"""Listening on loopback, and serving until stopped."""

import signal
import socket
import threading

import uvicorn

from mnemark.apps.web.app import build_app
from mnemark.apps.web.server_state import ServerState
from mnemark.core.errors import Refused

ADDRESS = "127.0.0.1"
USUAL_PORT = 7717


class PageServer:
    """The port is open once this is made, so its link can be handed out before `run`.

    `port` 0 is any free one; None is the usual one if that is free.
    """

    def __init__(self, state: ServerState, port: int | None = None) -> None:
        self.state = state
        self._socket = _listen(port)
        self.port: int = self._socket.getsockname()[1]
        config = uvicorn.Config(
            build_app(state, self.port),
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)

    def link(self, token: str = "") -> str:
        return f"http://{ADDRESS}:{self.port}/?token={token or self.state.token}"

    def run(self) -> None:
        """Return on Ctrl-C, SIGTERM, a closed terminal or `stop`, so that the caller can clean up."""
        if threading.current_thread() is threading.main_thread():
            # uvicorn raises a signal again once it has shut down, which would otherwise end the process there.
            for name in ("SIGINT", "SIGTERM", "SIGHUP"):
                if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
                    signal.signal(getattr(signal, name), lambda *_: self.stop())
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((ADDRESS, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        advice = "Choose another, or --port 0 for any free one."
        raise Refused("port-unavailable", f"Port {port} cannot be used: {error.strerror}. {advice}") from None
    # Without this, a reply's body waits 40 ms for the browser to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
