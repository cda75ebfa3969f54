"""Input past each stated limit under a 512 MB cap, and how cost grows at ten times the usual size.

    uv run python benchmarks/limits.py

Each case is a fresh process in a temporary HOME. Times are CPU, as multiples of `mnemark list` on an empty store.
"""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from mnemark.apps.demo.transcript import ClaudeTranscript
from mnemark.core import limits

MEMORY_CAP = 512 << 20
BIN = Path(sys.executable).parent


def measure(home: Path, *command: object, stdin: Path | None = None) -> tuple[float, int, str]:
    """CPU seconds, peak megabytes and what it printed."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))

    with open(stdin or os.devnull, "rb") as source, open(home / "output", "w+b") as output:
        words = [BIN / str(command[0]), *map(str, command[1:])]
        variables = {"HOME": str(home), "PATH": os.defpath}
        child = subprocess.Popen(
            words, cwd=home / "shop", env=variables, stdin=source, stdout=output, stderr=output, preexec_fn=cap
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        output.seek(0)
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10, output.read(4000).decode(errors="replace")


def new_home(folder: Path, name: str) -> Path:
    (folder / name / "shop").mkdir(parents=True)
    return folder / name


def filled(path: Path, size: int, piece: bytes = b"x", start: bytes = b"", end: bytes = b"") -> Path:
    with path.open("ab") as file:
        file.write(start)
        for _ in range(size // 100_000):
            file.write(piece * (100_000 // len(piece)))
        file.write(end)
    return path


def past_limits(folder: Path, unit: float) -> dict[str, dict[str, object]]:
    home = new_home(folder, "limits")
    transcript = ClaudeTranscript(home, home / "shop", time.time())
    transcript.user("before")
    filled(transcript.path, 10 * limits.TRANSCRIPT_LINE_BYTES, end=b"\n")
    transcript.user("after")
    notes = Path(json.loads(measure(home, "mnemark", "save", "x", "--json")[2])["path"]).parent
    (notes / "deep.md").write_text("---\na: " + "[" * 20_000 + "]" * 20_000 + "\n---\n")
    huge = filled(home / "huge", 10 * limits.PAYLOAD_BYTES)
    cases = {
        "note": (measure(home, "mnemark", "save", "-", stdin=huge), "too-large"),
        "query": (measure(home, "mnemark", "search", "word " * 20_000), "too-large"),
        "nesting": (measure(home, "mnemark", "show", "deep"), "too-deep"),
        "transcript line": (measure(home, "mnemark", "ingest", transcript.path), "2 new events, 1 unreadable"),
        "hook payload": (measure(home, "mnemark-hook", "claude-code", stdin=huge), ""),
        "MCP request": (measure(home, "mnemark", "mcp", stdin=huge), "too-large"),
    }
    logged = "payload-invalid" in measure(home, "mnemark", "status")[2]
    return {
        name: {"time": round(seconds / unit, 1), "megabytes": peak, "clear": expected in said if expected else logged}
        for name, ((seconds, peak, said), expected) in cases.items()
    }


def at_size(folder: Path, scale: int) -> dict[str, tuple[float, int, str]]:
    home = new_home(folder, f"size-{scale}")
    transcript = ClaudeTranscript(home, home / "shop", time.time())
    for number in range(300 * scale):
        transcript.user(f"fix report {number}, the totals are wrong for account {number * 7}")
        transcript.bash(f"pytest tests/test_{number}.py", f"case {number} ok\n" * 300)
        transcript.assistant(f"Fixed report {number}.")
    notes = Path(json.loads(measure(home, "mnemark", "save", "x", "--json")[2])["path"]).parent
    for number in range(300 * scale):
        (notes / f"n{number}.md").write_text(f"---\ntype: reference\n---\nReport {number} is run by job {number * 3}.")
    return {
        "read notes": measure(home, "mnemark", "list"),
        "save a long note": measure(
            home, "mnemark", "save", "-", stdin=filled(home / "n", 90_000 * scale + 10_000, b"a word ")
        ),
        "ingest": measure(home, "mnemark", "ingest", transcript.path),
        "fold": measure(home, "mnemark", "task", "show"),
        "first search": measure(home, "mnemark", "search", "totals account"),
        "doctor": measure(home, "mnemark", "doctor"),
    }


def main() -> None:
    with TemporaryDirectory(prefix="mnemark-limits-") as name:
        folder = Path(name).resolve()
        empty = new_home(folder, "empty")
        unit = min(measure(empty, "mnemark", "list")[0] for _ in range(3))
        usual, tenfold = at_size(folder, 1), at_size(folder, 10)
        growth = {
            case: {"time": round(tenfold[case][0] / cost[0], 1), "memory": round(tenfold[case][1] / cost[1], 1)}
            for case, cost in usual.items()
        }
        print(json.dumps({"past_limits": past_limits(folder, unit), "at_ten_times": growth}, indent=1))


if __name__ == "__main__":
    main()
