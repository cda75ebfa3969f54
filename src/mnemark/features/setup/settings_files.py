"""Writing a host's settings file, which may be a link, a container's mount or another user's."""

import errno
import os
from pathlib import Path

from mnemark.core import files

# The file is a mount point, or its folder is closed to us.
_CANNOT_REPLACE = (errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM, errno.EROFS)


def put(path: Path, content: bytes | None) -> None:
    """None deletes the file, or empties one that cannot be deleted. Raises OSError."""
    try:
        if content is None:
            files.remove(os.path.realpath(path))
            return
        if not _is_shared(path):
            files.write_atomically(path, content)
            return
    except OSError as error:
        if error.errno not in _CANNOT_REPLACE or not path.is_file():
            raise
    if content is None:
        content = b"{}\n" if path.suffix == ".json" else b""
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())


def _is_shared(path: Path) -> bool:
    """Whether replacing it would part it from its hard links, or take it from its owner."""
    if not path.exists() or not os.access(path, os.W_OK):
        return False
    facts = path.stat()
    return facts.st_nlink > 1 or (hasattr(os, "geteuid") and facts.st_uid != os.geteuid())
