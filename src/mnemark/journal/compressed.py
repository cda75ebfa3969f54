"""Transcripts that a host has compressed with zstd."""

import sys
import tempfile
from typing import BinaryIO

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_IN_MEMORY_BYTES = 128_000_000


def decompressed(path: str) -> BinaryIO:
    """Every whole frame, as a file that can seek. The host may still be writing the last one."""
    plain = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
    with zstd.open(path, "rb") as file:
        try:
            while piece := file.read1(1 << 20):
                plain.write(piece)
        except (EOFError, zstd.ZstdError):
            pass
    return plain  # type: ignore[return-value]
