"""Score what survives the last compaction of each session in a data set.

    uv run python benchmarks/handoff.py [FOLDER] [-v]

FOLDER holds sessions.jsonl and filler.jsonl; docs/development/benchmarks.md gives their format. The default set is
model-written and model-labelled, and is not used for training. -v lists the misses.
"""

import json
import random
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from mnemark import Caller, Memory, hosts
from mnemark.apps.demo.transcript import ClaudeTranscript
from mnemark.session.dispatch import handle
from mnemark.store.home import Home

OWN_DATA = Path(__file__).with_name("handoff_data")
LONGEST_RULE = 300

Row = dict[str, Any]


def rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def steps_of(session: Row, filler: list[Row]) -> Iterator[Row]:
    languages = {"zh": {"zh"}, "mixed": {"en", "zh"}}.get(session["lang"], {"en"})
    pool = [exchange for exchange in filler if exchange["lang"] in languages]
    random.Random(session["id"]).shuffle(pool)
    for step in session["steps"]:
        if "filler" not in step:
            yield step
        for _ in range(step.get("filler", 0)):
            pool.append(exchange := pool.pop(0))
            yield from ({"user": exchange["user"]}, {"assistant": exchange["assistant"]})


def replay(session: Row, filler: list[Row], folder: Path) -> tuple[str, Row]:
    """The last handoff, and the task."""
    home, project = Home(str(folder / "store")), folder / "project"
    project.mkdir()
    (project / ".mnemark-root").touch()
    transcript, handoff = ClaudeTranscript(folder, project, time.time() - 3600), ""
    for step in steps_of(session, filler):
        if "compact" in step and (
            signal := hosts.hooks("claude-code").parse(transcript.payload("SessionStart", source="compact"))
        ):
            handoff = handle(home, signal).context
        transcript.write(step)
    with Memory.open(project, home=home.path, caller=Caller()) as memory:
        return handoff, memory.tasks.get(transcript.session).as_dict()


def checks(expect: Row, handoff: str, task: Row) -> Iterator[tuple[str, str, bool]]:
    active = [rule["text"] for rule in task["rules"] if rule["status"] == "active"]
    short = [text for text in active if len(text) <= LONGEST_RULE]
    files = {file["path"] for file in task["files"]}
    yield "request_live", expect["request"], expect["request"] in (task["request"] or {}).get("text", "")
    for key in expect["rules"]:
        yield "rules_in_text", key, key in handoff
    for text in active:
        yield "rule_precision", text, text in short and any(key in text or text in key for key in expect["rules"])
    for key in expect.get("lifted", ()):
        yield "lifted_dropped", key, not any(key in text for text in active)
    for kind, statuses in (("open_steps", ("pending", "in_progress")), ("done_steps", ("done",))):
        for key in expect.get(kind, ()):
            yield "step_status", key, any(key in s["text"] and s["status"] in statuses for s in task["steps"])
    for kind, is_changed in (("files", True), ("not_files", False)):
        for path in expect.get(kind, ()):
            yield "file_status", path, (path in files) == is_changed
    for key in expect.get("details", ()):
        yield "details_in_text", key, key in handoff


def score(data: Path = OWN_DATA, verbose: bool = False) -> dict[str, float]:
    filler, results = rows(data / "filler.jsonl"), defaultdict(list)
    for session in rows(data / "sessions.jsonl"):
        with TemporaryDirectory() as folder:
            handoff, task = replay(session, filler, Path(folder).resolve())
        results["mean_bytes"].append(len(handoff.encode()))
        for name, key, held in checks(session["expect"], handoff, task):
            results[name].append(held)
            if verbose and not held:
                print(f"{session['id']}: {name}: {key!r}", file=sys.stderr)
    return {name: round(mean(values), 3) for name, values in sorted(results.items())}


if __name__ == "__main__":
    folders = [Path(word) for word in sys.argv[1:] if word != "-v"]
    print(json.dumps(score(*folders[:1], verbose="-v" in sys.argv)))
