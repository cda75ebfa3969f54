"""Where a hook finds the running servers, and how the two talk.

Every hook pays for this module's imports, so it has only what the interpreter has built in or already loaded.
"""

import _socket
import marshal
import os
import stat
import sys
import zlib

from mnemark.core.version import VERSION

IS_SUPPORTED = sys.platform in ("linux", "darwin")  # these have Unix sockets, and can say who is at the other end

# What a server sends, each with a value.
READY, UNDO, ANSWER = range(3)

_FOLDER_BYTES = 80  # a socket's whole path may have 103 on macOS
_LENGTH_BYTES = 4


def socket_folder() -> str:
    """Outside the store, which may be moved, copied or on a file system that has no sockets."""
    name = f"mnemark-{os.getuid()}"
    folder = os.path.join(os.environ.get("TMPDIR", ""), name)
    return folder if os.path.isabs(folder) and len(os.fsencode(folder)) <= _FOLDER_BYTES else f"/tmp/{name}"


def is_private(folder: str) -> bool:
    found = os.lstat(folder)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077


def identity(store: str) -> str:
    """What a hook and a server must share: the store, the code, and what a thread cannot have its own of."""
    code, root = os.stat(__file__), os.stat("/")
    installation = (VERSION, sys.version, code.st_ino, code.st_mtime_ns)  # a reinstall may keep the version
    process = (root.st_dev, root.st_ino, os.environ.get("TZ"), sys.getfilesystemencoding())
    return ascii((os.path.realpath(store), installation, process))


def name_prefix(identity: str) -> str:
    """A socket's name is this and its server's process id."""
    return f"{zlib.crc32(identity.encode()):08x}-"


def is_same_user(connection: _socket.socket) -> bool:
    # The uid is the second field of both Linux's `ucred` and macOS's `xucred` (SOL_LOCAL, LOCAL_PEERCRED).
    if sys.platform == "linux":
        credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
    else:
        credentials = connection.getsockopt(0, 1, 76)
    return int.from_bytes(credentials[4:8], sys.byteorder) == os.getuid()


def remove_if_stale(path: str) -> None:
    """Remove the socket of a server that was killed."""
    try:
        os.kill(int(path.rpartition("-")[2]), 0)
    except ProcessLookupError:
        os.unlink(path)


def send(connection: _socket.socket, *message: object) -> None:
    data = marshal.dumps(message)  # type: ignore[arg-type]
    connection.sendall(len(data).to_bytes(_LENGTH_BYTES) + data)


def receive(connection: _socket.socket) -> tuple:  # type: ignore[type-arg]
    """Raises OSError if the other end has gone, or is silent for longer than the connection's timeout."""
    return tuple(marshal.loads(_read(connection, int.from_bytes(_read(connection, _LENGTH_BYTES)))))


def _read(connection: _socket.socket, count: int) -> bytearray:
    data = bytearray()
    while len(data) < count:
        if not (piece := connection.recv(min(count - len(data), 1 << 20))):
            raise ConnectionResetError
        data += piece
    return data
