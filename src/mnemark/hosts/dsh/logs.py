"""Finding dsh's session logs."""

import glob
import re
from pathlib import Path


def session_logs(root: str | Path, session: str = "") -> list[str]:
    """The log of each session under `root`, or of one. dsh leaves older formats beside the newest."""
    newest: dict[Path, str] = {}
    logs = glob.glob(f"*/{glob.escape(session) or '*'}/session*.jsonl*", root_dir=root)
    for _, path in sorted((version, Path(root, log)) for log in logs if (version := _version(Path(log)))):
        newest[path.parent] = str(path)
    return list(newest.values())


def _version(path: Path) -> int:
    match = re.fullmatch(r"session(?:\.v([0-9]{1,6}))?\.jsonl(?:\.zstd)?", path.name)
    return 1 + int(match[1] or 0) if match else 0
