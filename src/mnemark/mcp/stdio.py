"""Serving on standard input and output, with a bound on each request. The SDK's own reader has none."""

import asyncio
import json
import re
import sys
from collections.abc import AsyncIterator
from typing import Any, cast

from mcp.server import MCPServer
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import INVALID_REQUEST, ErrorData, JSONRPCError

from mnemark.limits import REQUEST_BYTES

_ID = re.compile(rb'"id" ?: ?(\d{1,18}|"[\w.:-]{1,100}")')
_END_BYTES = 200


def serve(server: MCPServer) -> None:
    asyncio.run(_serve(server))


async def _serve(server: MCPServer) -> None:
    async def lines() -> AsyncIterator[str]:
        while line := await asyncio.to_thread(sys.stdin.buffer.readline, REQUEST_BYTES):
            if len(line) < REQUEST_BYTES or line.endswith(b"\n"):
                yield line.decode(errors="replace")
            else:
                await replies.send(SessionMessage(await asyncio.to_thread(_refusal, line)))

    async with stdio_server(stdin=cast("Any", lines())) as (requests, replies):
        protocol = server._lowlevel_server
        await protocol.run(requests, replies, protocol.create_initialization_options())


def _refusal(start: bytes) -> JSONRPCError:
    """Pass over the rest of a request. Clients put its id at one end or the other."""
    end = start[-_END_BYTES:]
    while not end.endswith(b"\n") and (piece := sys.stdin.buffer.readline(1 << 20)):
        end = (end + piece)[-_END_BYTES:]
    found = _ID.search(start[:_END_BYTES].partition(b'"params"')[0]) or _ID.search(end)
    message = f"[too-large] A request may have {REQUEST_BYTES:,} bytes. Send less at a time."
    request_id = json.loads(found[1]) if found else None
    return JSONRPCError(jsonrpc="2.0", id=request_id, error=ErrorData(code=INVALID_REQUEST, message=message))
