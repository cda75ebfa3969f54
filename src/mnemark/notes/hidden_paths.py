"""A file name that holds a key stays out of the catalog, which keeps a stand-in and finds the file again by it."""

import os
import zlib
from contextlib import suppress

_PREFIX = "redacted-"


def stand_in_name(name: str) -> str:
    """The same on every machine."""
    return f"{_PREFIX}{zlib.crc32(name.encode(errors='replace')) >> 8:06x}"


def stand_in_path(path: str) -> str:
    """No note's name starts with a dot, so this is never another note's path."""
    folder, separator, file = path.rpartition(os.sep)
    return f"{folder}{separator}.{stand_in_name(file[:-3])}{file[-3:]}"


def real_path(stored: str) -> str:
    if f"{os.sep}.{_PREFIX}" in stored:
        folder = os.path.dirname(stored)
        with suppress(OSError):
            paths = (os.path.join(folder, file) for file in os.listdir(folder))
            return next((path for path in paths if stand_in_path(path) == stored), stored)
    return stored
