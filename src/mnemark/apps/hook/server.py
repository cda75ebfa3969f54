"""Answering hooks from inside a process that is running anyway, each on a thread of its own."""

import os
import socket
import threading
import time
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

from mnemark.apps.hook import channel
from mnemark.apps.hook.handler import HookCall, answer
from mnemark.journal import undo_log
from mnemark.store.home import Home

_SECONDS_FOR_CLIENT = 5.0
_SECONDS_BEFORE_RETRY = 0.1
_PATH_VARIABLES = ("HOME", "_CONFIG_DIR", "_DB")  # how the names of those that we and the hosts use end

_hook_environment: ContextVar[MutableMapping[str, str]] = ContextVar("hook_environment")


class HookServer:
    """Best effort: where it cannot listen, hooks run cold."""

    def __init__(self, store: str | None) -> None:
        self._store = Home.configured_path(store)
        self._path: Path | None = None

    def start(self) -> None:
        if not channel.IS_SUPPORTED:
            return
        with suppress(OSError):
            identity, folder = channel.identity(self._store), Path(channel.socket_folder())
            folder.mkdir(mode=0o700, exist_ok=True)
            if not channel.is_private(str(folder)):
                return
            for other in folder.iterdir():
                with suppress(OSError, ValueError):
                    channel.remove_if_stale(str(other))
            self._path = folder / f"{channel.name_prefix(identity)}{os.getpid()}"
            self._path.unlink(missing_ok=True)
            listener = socket.create_server(str(self._path), family=socket.AF_UNIX)
            os.environ = _Environment(os.environ)  # type: ignore[assignment]  # noqa: B003
            threading.Thread(target=_accept, args=(listener, identity), daemon=True).start()

    def stop(self) -> None:
        """A hook that is being answered when the process ends starts again by itself."""
        if self._path:
            with suppress(OSError):
                self._path.unlink()
                self._path.parent.rmdir()  # unless another server is using it


class _Environment(MutableMapping[str, str]):
    """`os.environ`: the hook's on a thread that is answering one, and the process's own elsewhere.

    Standing in for it reaches `expanduser`, git and every other reader, with no lock between hooks and tools.
    """

    def __init__(self, own: MutableMapping[str, str]) -> None:
        self._own = own

    def __getitem__(self, name: str) -> str:
        return _hook_environment.get(self._own)[name]

    def __setitem__(self, name: str, value: str) -> None:
        _hook_environment.get(self._own)[name] = value

    def __delitem__(self, name: str) -> None:
        del _hook_environment.get(self._own)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_hook_environment.get(self._own))

    def __len__(self) -> int:
        return len(_hook_environment.get(self._own))

    def copy(self) -> dict[str, str]:
        return dict(self)


class _HookGone(BaseException):
    """Not an Exception, so that the handler unwinds without logging a fault."""


def _accept(listener: socket.socket, identity: str) -> None:
    while True:
        try:
            threading.Thread(target=_serve, args=(listener.accept()[0], identity), daemon=True).start()
        except (OSError, RuntimeError):  # out of files or threads, for now
            time.sleep(_SECONDS_BEFORE_RETRY)


def _serve(connection: socket.socket, identity: str) -> None:
    """Hanging up at any point hands the event back to the hook, which then meets and logs any fault itself."""

    def send_undo(step: undo_log.Step) -> None:
        try:
            channel.send(connection, channel.UNDO, step)
        except OSError:
            raise _HookGone from None

    with connection, suppress(Exception, _HookGone):
        if not channel.is_same_user(connection):
            return
        connection.settimeout(_SECONDS_FOR_CLIENT)
        channel.send(connection, channel.READY, identity)
        fields, environment = channel.receive(connection)
        call = HookCall(*fields)
        if not call.folder or (_has_relative_path(environment) and call.folder != os.getcwd()):
            return
        _hook_environment.set(environment)
        undo_log.listener.set(send_undo)
        channel.send(connection, channel.ANSWER, answer(call, may_use_model=True))


def _has_relative_path(environment: dict[str, str]) -> bool:
    paths = (value for name, value in environment.items() if value and name.endswith(_PATH_VARIABLES))
    return not all(path.startswith(("/", "~")) for path in paths)
