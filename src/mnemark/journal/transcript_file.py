"""A file of JSON lines that a host may still be writing."""

import json
import os
import stat
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from mnemark.core.errors import Refused
from mnemark.core.limits import TRANSCRIPT_LINE_BYTES

MALFORMED = (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError)
_SEAM_BYTES = 512
_PIECE_BYTES = 1 << 16


def open_transcript(path: str) -> BinaryIO:
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise Refused("not-a-file", f"{path} is not a regular file.")
    if path.endswith((".zst", ".zstd")):
        from mnemark.journal.compressed import decompressed  # a cold hook on a plain file need not load zstd

        return decompressed(path)
    return open(path, "rb", buffering=1 << 18)


def parsed(line: bytes) -> Any:
    return json.loads(line.decode("utf-8-sig", "replace"))


class TranscriptFile:
    """Every method seeks for itself, so they can be used in any order."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = file.seek(0, os.SEEK_END)

    def lines_from(self, offset: int) -> Iterator[tuple[bytes, int]]:
        """Each whole line, with its length. One that is too long to hold comes as "?"."""
        while True:
            self._file.seek(offset)
            line = self._file.readline(TRANSCRIPT_LINE_BYTES)
            length = len(line)
            if not line.endswith(b"\n"):
                if length == TRANSCRIPT_LINE_BYTES:
                    line, length = b"?", (self.end_of_line(offset + length) or self.size) - offset
                elif not _is_whole(line):
                    return  # the host is still writing it
            yield line, length
            offset += length

    def lines_before(self, end: int) -> Iterator[bytes]:
        """The latest first."""
        pieces: list[bytes] = []
        while end > 0:
            start = self._file.seek(max(0, end - _PIECE_BYTES))
            first, *lines = self._file.read(end - start).split(b"\n")
            if lines:
                lines[-1] += b"".join(reversed(pieces))
                pieces = []
                yield from reversed(lines)
            pieces.append(first)
            end = start
        yield b"".join(reversed(pieces))

    def end_of_line(self, offset: int) -> int | None:
        """Where the next line starts, or None if this one has no end yet."""
        self._file.seek(offset)
        while piece := self._file.readline(_PIECE_BYTES):
            if piece.endswith(b"\n"):
                return self._file.tell()
        return None

    def record_at(self, offset: int) -> dict[str, Any]:
        self._file.seek(offset)
        return dict(parsed(self._file.readline(TRANSCRIPT_LINE_BYTES)))

    def seam(self, offset: int) -> int:
        """A checksum of the first bytes and of those just before `offset`, which shows a rewrite."""
        checksum = 0
        for start in (0, max(0, offset - _SEAM_BYTES)):
            self._file.seek(start)
            checksum = zlib.crc32(self._file.read(min(offset, _SEAM_BYTES)), checksum)
        return checksum


def _is_whole(last_line: bytes) -> bool:
    try:
        return isinstance(parsed(last_line), dict)
    except (ValueError, RecursionError):
        return False
