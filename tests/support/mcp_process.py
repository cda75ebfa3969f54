"""A real `mnemark mcp`, as a host keeps one running."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


@contextmanager
def running_server(*flags, env=None, cwd=None, patch=""):
    """`patch` is Python that runs in the server first."""
    program = f"import os, signal, time\n{patch}\nfrom mnemark.apps.cli.main import main\nmain()"
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    command = [sys.executable, "-c", program, "mcp", *flags]
    with subprocess.Popen(command, env={**os.environ, **(env or {})}, cwd=cwd, text=True, **pipes) as server:
        try:
            ask(server, "initialize", **HELLO)
            yield server
        finally:
            server.terminate()
            try:
                server.wait(5)
            except subprocess.TimeoutExpired:
                server.kill()


def ask(server, method, **parameters):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
    print(json.dumps(request), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())["result"]
