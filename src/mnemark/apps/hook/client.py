"""`mnemark-hook HOST [--home FOLDER] [--read-only]`: a host's payload on stdin, its answer on stdout.

It asks a running `mnemark mcp` (warm), and if none answers runs the same handler itself (cold). Whatever happens, it
exits 0 in time and writes nothing to stderr. The rest of the package is imported only when it runs cold.
"""

import _socket
import _thread
import gc
import os
import select
import sys
import time

from mnemark.apps.hook import channel
from mnemark.core.limits import PAYLOAD_BYTES

DEADLINE_SECONDS = 8.0  # the hosts are told to wait a little longer than this
_SECONDS_BEFORE_NEXT_SERVER = 0.05
_SECONDS_FOR_GREETING = 0.25
_SECONDS_FOR_ANSWER = 5.5  # more than the handler allows itself, and leaves time to run cold
_MOST_SERVERS = 4


def main() -> None:
    gc.disable()  # the process is over before collecting would pay
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    try:
        arguments = sys.argv[1:]
        store = _store(arguments)
        _thread.start_new_thread(_give_up_at_deadline, (store, " ".join([*arguments[:1], "hook"])))
        sys.stdout.buffer.write(_answer(store, arguments).encode(errors="replace"))
        sys.stdout.flush()
    finally:
        os._exit(0)


def _store(arguments: list[str]) -> str:
    """The same as `Home.configured_path`, which costs too much to import."""
    named = arguments[arguments.index("--home") + 1] if "--home" in arguments[:-1] else ""
    return os.path.abspath(os.path.expanduser(named or os.environ.get("MNEMARK_HOME") or "~/.mnemark"))


def _answer(store: str, arguments: list[str]) -> str:
    started = time.monotonic()
    try:
        folder = os.getcwd()
    except OSError:  # deleted; the payload usually names one
        folder = ""
    call = (store, arguments, sys.stdin.buffer.read(PAYLOAD_BYTES), folder)
    undo_steps = []
    try:
        if channel.IS_SUPPORTED and (server := _ready_server(channel.identity(store))):
            try:
                server.settimeout(_SECONDS_FOR_ANSWER)
                channel.send(server, call, dict(os.environ))
                while (message := channel.receive(server))[0] == channel.UNDO:
                    undo_steps.append(message[1])
                return str(message[1])
            finally:
                server.close()  # from here on, the server can record no delivery for this event
    except OSError:
        pass
    from mnemark.apps.hook.handler import HookCall, answer

    return answer(HookCall(*call), undo_steps, seconds_left=started + DEADLINE_SECONDS - time.monotonic())


def _ready_server(identity: str) -> _socket.socket | None:
    """The first to greet us. The others never see the event, so one that wakes up later has nothing to do."""
    folder, prefix = channel.socket_folder(), channel.name_prefix(identity)
    if not channel.is_private(folder):
        return None
    waiting: list[_socket.socket] = []
    for name in os.listdir(folder):
        if name.startswith(prefix) and (connection := _connect(os.path.join(folder, name))):
            waiting.append(connection)
            if len(waiting) == _MOST_SERVERS or select.select(waiting, [], [], _SECONDS_BEFORE_NEXT_SERVER)[0]:
                break
    for server in select.select(waiting, [], [], _SECONDS_FOR_GREETING)[0] if waiting else ():
        server.settimeout(_SECONDS_FOR_GREETING)
        if channel.is_same_user(server) and channel.receive(server) == (channel.READY, identity):
            return server
    return None


def _connect(path: str) -> _socket.socket | None:
    connection = _socket.socket(_socket.AF_UNIX)
    connection.setblocking(False)  # a stopped server's queue fills up
    if not connection.connect_ex(path):
        return connection
    channel.remove_if_stale(path)
    return None


def _give_up_at_deadline(store: str, where: str) -> None:
    try:
        time.sleep(DEADLINE_SECONDS)
        from mnemark.store import faults
        from mnemark.store.home import Home

        faults.record(Home(store), where, "deadline", f"A hook gave up after {DEADLINE_SECONDS:.0f} seconds.")
    finally:
        os._exit(0)
