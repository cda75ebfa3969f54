"""Serving tools on standard input and output, and hooks beside them.

The SDK's reader has no bound on a request and drops the calls that are under way when its input ends. So the SDK is
given pipes as its standard streams, and threads pass lines between those and the client.
"""

import json
import os
import re
import signal
import threading
import time
from contextlib import suppress
from typing import Any, BinaryIO

from mcp.server import MCPServer
from mcp.types import INVALID_REQUEST, PARSE_ERROR

from mnemark.apps.hook.server import HookServer
from mnemark.core.limits import REQUEST_BYTES
from mnemark.text.redact import storable

_ID = re.compile(rb'"id" ?: ?(\d{1,18}|"[\w.:-]{1,100}")')
_END_BYTES = 200
_SECONDS_FOR_FINISHING = 10
_PROBE, _NEVER_ANSWERED = "server/discover", "subscriptions/listen"


def serve(server: MCPServer, store: str | None) -> None:
    hooks = HookServer(store)

    def end(number: int, _: object) -> None:
        # Hosts stop a server with a signal, and Python would go on waiting for the thread that reads the input.
        hooks.stop()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), end)
    relay = _Relay(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    threading.Thread(target=relay.pass_replies, args=(_pipe_at(1),), daemon=True).start()
    hooks.start()
    try:
        while not relay.has_ended:
            threading.Thread(target=relay.pass_requests, args=(_pipe_at(0),), daemon=True).start()
            server.run()
    finally:
        hooks.stop()


def _pipe_at(descriptor: int) -> BinaryIO:
    """Make standard input (0) or output (1) a new pipe, and return its other end."""
    ends = os.pipe()
    os.dup2(ends[descriptor], descriptor)
    os.close(ends[descriptor])
    return os.fdopen(ends[0], "rb") if descriptor else os.fdopen(ends[1], "wb")


class _Relay:
    def __init__(self, from_client: BinaryIO, to_client: BinaryIO) -> None:
        self.has_ended = False
        self._input, self._output = from_client, to_client
        self._writing = threading.Lock()
        self._unanswered: set[str] = set()
        self._held: dict[str, Any] | None = None

    def pass_requests(self, to_sdk: BinaryIO) -> None:
        """Until the client's input ends or it starts again with a handshake.

        A client whose probe timed out on a slow start falls back to `initialize`, which the SDK refuses once it
        has answered the probe.
        """
        methods: set[str] = set()
        with to_sdk:
            while (message := self._next()) is not None:
                method, parameters = str(message.get("method", "")), message.get("params")
                if method == "initialize" and methods == {_PROBE}:
                    self._held = message
                    break
                if method == "notifications/cancelled" and isinstance(parameters, dict):
                    self._unanswered.discard(str(parameters.get("requestId")))
                elif method and "id" in message and method != _NEVER_ANSWERED:
                    self._unanswered.add(str(message["id"]))
                    methods.add(method)
                line = storable(json.dumps(message, ensure_ascii=False))  # half an emoji must not cost the call
                to_sdk.write(line.encode() + b"\n")
                to_sdk.flush()
            deadline = time.monotonic() + _SECONDS_FOR_FINISHING
            while self._unanswered and time.monotonic() < deadline:
                time.sleep(0.01)

    def pass_replies(self, from_sdk: BinaryIO) -> None:
        for line in from_sdk:
            with suppress(ValueError, AttributeError):  # what a library prints must not reach the client
                message = json.loads(line)
                is_reply = not message.get("method")  # our own requests are numbered apart from the client's
                self._write(line)
                if is_reply:
                    self._unanswered.discard(str(message.get("id")))

    def _write(self, line: bytes) -> None:
        with self._writing, suppress(OSError):  # a client that has gone closes our input too
            self._output.write(line)
            self._output.flush()

    def _read(self, limit: int) -> bytes:
        try:
            return self._input.readline(limit)
        except OSError:
            return b""

    def _next(self) -> dict[str, Any] | None:
        message, self._held = self._held, None
        while message is None:
            line = self._read(REQUEST_BYTES)
            if not line:
                self.has_ended = True
                break
            if len(line) == REQUEST_BYTES and not line.endswith(b"\n"):
                reason = f"[too-large] A request may have {REQUEST_BYTES:,} bytes. Send less at a time."
                self._refuse(line, self._rest_of(line), INVALID_REQUEST, reason)
            elif not line.isspace():
                message = self._parsed(line)
        return message

    def _parsed(self, line: bytes) -> dict[str, Any] | None:
        try:
            message = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            self._refuse(line, line[-_END_BYTES:], PARSE_ERROR, "The line is not JSON.")
            return None
        if isinstance(message, dict):
            return message
        self._refuse(b"", b"", INVALID_REQUEST, "Send one request object a line; batches are not served.")
        return None

    def _refuse(self, start: bytes, end: bytes, code: int, reason: str) -> None:
        """Clients put a request's id at one end or the other."""
        found = _ID.search(start[:_END_BYTES].partition(b'"params"')[0]) or _ID.search(end)
        request_id = (int(found[1]) if found[1].isdigit() else found[1][1:-1].decode()) if found else None
        reply = {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": reason}}
        self._write(json.dumps(reply).encode() + b"\n")

    def _rest_of(self, start: bytes) -> bytes:
        """Pass over the rest of a request, and return its last bytes."""
        end = start[-_END_BYTES:]
        while not end.endswith(b"\n") and (piece := self._read(1 << 20)):
            end = (end + piece)[-_END_BYTES:]
        return end
