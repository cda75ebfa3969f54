"""Serving on standard input and output.

The SDK's own reader has no bound on a request, ignores a line that it cannot parse, and drops the calls that are
under way when its input ends.
"""

import asyncio
import json
import os
import re
import signal
import sys
import time
from collections.abc import AsyncIterator
from typing import Any, cast

from mcp.server import MCPServer
from mcp.server.stdio import stdio_server
from mcp.types import INVALID_REQUEST, PARSE_ERROR

from mnemark.core.limits import REQUEST_BYTES
from mnemark.text.redact import storable

_ID = re.compile(rb'"id" ?: ?(\d{1,18}|"[\w.:-]{1,100}")')
_END_BYTES = 200
_SECONDS_FOR_FINISHING = 10
_PROBE, _NEVER_ANSWERED = "server/discover", "subscriptions/listen"


def serve(server: MCPServer) -> None:
    # Hosts stop a server with this signal, and Python would go on waiting for the thread that reads the input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(_serve(server, _Wire()))


async def _serve(server: MCPServer, wire: "_Wire") -> None:
    protocol = server._lowlevel_server
    while not wire.has_ended:
        async with stdio_server(cast("Any", wire.connection()), cast("Any", wire)) as (requests, replies):
            await protocol.run(requests, replies, protocol.create_initialization_options())


class _Wire:
    """To the SDK, `connection()` is the input and this object the output."""

    def __init__(self) -> None:
        self.has_ended = False
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # what a library prints must not reach the client
        self._unanswered: set[str] = set()
        self._held: dict[str, Any] | None = None

    async def connection(self) -> AsyncIterator[str]:
        """The client's messages, until its input ends or it starts again with a handshake.

        A client whose probe timed out on a slow start falls back to `initialize`, which the SDK refuses once it
        has answered the probe.
        """
        methods: set[str] = set()
        while (message := await self._next()) is not None:
            method, parameters = str(message.get("method", "")), message.get("params")
            if method == "initialize" and methods == {_PROBE}:
                self._held = message
                break
            if method == "notifications/cancelled" and isinstance(parameters, dict):
                self._unanswered.discard(str(parameters.get("requestId")))
            elif method and "id" in message and method != _NEVER_ANSWERED:
                self._unanswered.add(str(message["id"]))
                methods.add(method)
            yield storable(json.dumps(message, ensure_ascii=False))  # half an emoji must not cost the call
        deadline = time.monotonic() + _SECONDS_FOR_FINISHING
        while self._unanswered and time.monotonic() < deadline:
            await asyncio.sleep(0.01)

    async def write(self, line: str) -> None:
        self._output.write(line.encode())
        self._unanswered.discard(str(json.loads(line).get("id")))

    async def flush(self) -> None:
        await asyncio.to_thread(self._output.flush)

    async def _next(self) -> dict[str, Any] | None:
        message, self._held = self._held, None
        while message is None:
            line = await asyncio.to_thread(sys.stdin.buffer.readline, REQUEST_BYTES)
            if not line:
                self.has_ended = True
                break
            if len(line) == REQUEST_BYTES and not line.endswith(b"\n"):
                reason = f"[too-large] A request may have {REQUEST_BYTES:,} bytes. Send less at a time."
                await self._refuse(line, await asyncio.to_thread(_rest_of, line), INVALID_REQUEST, reason)
            elif not line.isspace():
                message = await self._parsed(line)
        return message

    async def _parsed(self, line: bytes) -> dict[str, Any] | None:
        try:
            message = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            await self._refuse(line, line[-_END_BYTES:], PARSE_ERROR, "The line is not JSON.")
            return None
        if isinstance(message, dict):
            return message
        await self._refuse(b"", b"", INVALID_REQUEST, "Send one request object a line; batches are not served.")
        return None

    async def _refuse(self, start: bytes, end: bytes, code: int, reason: str) -> None:
        """Clients put a request's id at one end or the other."""
        found = _ID.search(start[:_END_BYTES].partition(b'"params"')[0]) or _ID.search(end)
        request_id = (int(found[1]) if found[1].isdigit() else found[1][1:-1].decode()) if found else None
        reply = {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": reason}}
        await self.write(json.dumps(reply) + "\n")
        await self.flush()


def _rest_of(start: bytes) -> bytes:
    """Pass over the rest of a request, and return its last bytes."""
    end = start[-_END_BYTES:]
    while not end.endswith(b"\n") and (piece := sys.stdin.buffer.readline(1 << 20)):
        end = (end + piece)[-_END_BYTES:]
    return end
