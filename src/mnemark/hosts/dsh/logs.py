"""Finding dsh's session logs."""

from __future__ import annotations

import glob
import os
import re


def session_logs(root: str, session: str = "") -> list[str]:
    """The log of each session under `root`, or of one. dsh leaves older formats beside the newest."""
    newest: dict[str, str] = {}
    pattern = os.path.join(glob.escape(root), "*", glob.escape(session) or "*", "session*.jsonl*")
    for _, path in sorted((version, path) for path in glob.glob(pattern) if (version := _version(path))):
        newest[os.path.dirname(path)] = path
    return list(newest.values())


def _version(path: str) -> int:
    match = re.fullmatch(r"session(?:\.v([0-9]{1,6}))?\.jsonl(?:\.zstd)?", os.path.basename(path))
    return 1 + int(match[1] or 0) if match else 0
