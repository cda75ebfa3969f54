"""Transcripts that a host has compressed with zstd."""

import io
import os
import sys
import tempfile
import threading
from typing import BinaryIO, NamedTuple

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_IN_MEMORY_BYTES = 64_000_000
_FILES_REMEMBERED = 4
_PIECE_BYTES = 1 << 14
_SEAM_BYTES = 256


class _Prefix(NamedTuple):
    """The whole frames before `end`. `seam` is the compressed bytes just before it, which show a rewrite."""

    inode: int
    end: int
    seam: bytes
    plain: bytes


# dsh's bridge reads a growing log at every step, and should pay only for the new frames.
_remembered: dict[str, _Prefix] = {}
_lock = threading.Lock()


def decompressed(path: str) -> BinaryIO:
    """Every whole frame, as a file that can seek. The host may still be writing the last one."""
    with _lock, open(path, "rb") as file:
        inode = os.fstat(file.fileno()).st_ino
        known = _remembered.pop(path, None)
        if not known or known.inode != inode or known.seam != _seam(file, known.end):
            known = _Prefix(inode, 0, b"", b"")
        if known := _extended(file, known):
            _remembered[path] = known
            if len(_remembered) > _FILES_REMEMBERED:
                del _remembered[next(iter(_remembered))]
            return io.BytesIO(known.plain)
    return _on_disk(path)


def _extended(file: BinaryIO, known: _Prefix) -> _Prefix | None:
    """None if it is too much to hold in memory, or if a frame that is cut short has anything to give."""
    file.seek(end := known.end)
    pieces, room = [known.plain], _IN_MEMORY_BYTES - len(known.plain)
    frame, is_whole = zstd.ZstdDecompressor(), True
    while data := file.read(_PIECE_BYTES):
        try:
            piece = frame.decompress(data, room)
        except zstd.ZstdError:
            return None
        if (room := room - len(piece)) <= 0:
            return None
        if piece:
            pieces.append(piece)
            is_whole = False
        if frame.eof:
            end = file.seek(-len(frame.unused_data), os.SEEK_CUR)
            frame, is_whole = zstd.ZstdDecompressor(), True
    return _Prefix(known.inode, end, _seam(file, end), b"".join(pieces)) if is_whole else None


def _seam(file: BinaryIO, end: int) -> bytes:
    file.seek(max(0, end - _SEAM_BYTES))
    return file.read(min(end, _SEAM_BYTES))


def _on_disk(path: str) -> BinaryIO:
    plain = tempfile.SpooledTemporaryFile(2 * _IN_MEMORY_BYTES)  # noqa: SIM115
    with zstd.open(path, "rb") as file:
        try:
            while piece := file.read1(1 << 20):
                plain.write(piece)
        except (EOFError, zstd.ZstdError):
            pass
    return plain  # type: ignore[return-value]
