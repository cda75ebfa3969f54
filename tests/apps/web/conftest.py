import threading
from contextlib import contextmanager

import httpx
import pytest

from mnemark.apps.web.server import PageServer
from mnemark.apps.web.server_state import ServerState
from mnemark.store.home import Home


@contextmanager
def _serving(state):
    server = PageServer(state, 0)
    server.origin = f"http://127.0.0.1:{server.port}"
    (thread := threading.Thread(target=server.run)).start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


@pytest.fixture
def serving():
    return _serving


@pytest.fixture
def server(project):
    with _serving(ServerState(Home.locate(), str(project))) as running:
        yield running


@pytest.fixture
def stranger(server):
    """A client with no token. It makes no TLS connection, so it loads no certificates."""
    with httpx.Client(base_url=server.origin, follow_redirects=True, timeout=30, verify=False) as client:
        yield client


@pytest.fixture
def client(server, stranger):
    """Signed in, and sending its Origin as a browser does."""
    stranger.get("/static/icon.svg", params={"token": server.state.token})
    stranger.headers["Origin"] = server.origin
    return stranger
