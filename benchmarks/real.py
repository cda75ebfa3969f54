"""Replay real sessions up to a compaction, and score the handoff and what the next session is told.

    uv run python benchmarks/real.py FOLDER [-v] [--save DIR]

docs/development/benchmarks.md describes FOLDER. -v lists the misses, and --save keeps each handoff to be read.
"""

import argparse
import gzip
import json
import re
import subprocess
import sys
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

from common import fire, program, repository, rows, throwaway_home, transcript

RECORDED_HOME, RECORDED_PROJECT = "/home/dev", "/home/dev/project"
LONGEST_RULE = 300


def holds(text, quote):
    return " ".join(quote.split()) in " ".join(text.replace("&lt;", "<").split())


def is_one_of(rule, spans):
    is_part = len(rule) >= 12 and any(holds(span["quote"], rule.rstrip(".")) for span in spans)
    return len(rule) <= LONGEST_RULE and (is_part or any(holds(rule, span["quote"]) for span in spans))


def ask(project, *words):
    done = subprocess.run([program("mnemark"), *words, "--json"], cwd=project, capture_output=True, check=True)
    return json.loads(done.stdout)


def lay_out(folder, label, home, project):
    """Write the transcript as it stood at the cut, ending ten minutes ago. Returns a payload that names it."""
    lines = gzip.decompress((folder / "sessions" / f"{label['id']}.jsonl.gz").read_bytes()).decode().split("\n")
    text = "\n".join(lines[: label["cut"]])
    text = text.replace(RECORDED_PROJECT, "\0").replace(RECORDED_HOME, str(home)).replace("\0", str(project))
    stamp = re.compile(r'(?<="timestamp":")\d{4}-[\d:.T-]+Z')
    shift = datetime.now(UTC) - timedelta(minutes=10) - datetime.fromisoformat(max(stamp.findall(text)))
    text = stamp.sub(lambda old: f"{datetime.fromisoformat(old[0]) + shift:%Y-%m-%dT%H:%M:%S}Z", text)
    (path := home / f"{label['id']}.jsonl").write_text(text + "\n", "utf-8")
    return {"session_id": label["id"], "transcript_path": str(path), "cwd": str(project)}


def handoff_checks(label, handoff, task):
    if label["request"]:
        key = label["request"][0]["quote"]
        yield "finished_right", key, label["finished"] == (task["request"] is None)
        if not label["finished"]:
            live = (task["request"] or {}).get("text", "")
            yield "request_live", key, any(holds(live, span["quote"]) for span in label["request"])
    active = [rule["text"] for rule in task["rules"] if rule["status"] == "active"]
    false = [rule for rule in active if not is_one_of(rule, label["rules"] + label["either"])]
    yield "no_false_rule", str(false), not false
    for kind in ("rules", "decisions"):
        for span in label[kind]:
            yield f"{kind}_in_text", span["quote"], holds(handoff, span["quote"])


def session_checks(folder, label, save):
    with throwaway_home() as home:
        project = repository(home)
        payload = lay_out(folder, label, home, project)
        handoff = fire({**payload, "hook_event_name": "SessionStart", "source": "compact"}, label["host"])
        yield from handoff_checks(label, handoff, ask(project, "task", "show", "--session", label["id"]))
        fire({**payload, "hook_event_name": "Stop"}, label["host"])
        brief = fire(transcript(project).payload("SessionStart", source="startup"))
    for span in (span for span in label["rules"] if span["lasting"]):
        yield "lasting_in_next_session", span["quote"], holds(brief, span["quote"])
    yield "mean_bytes", "", len(handoff.encode())
    yield "mean_start_bytes", "", len(brief.encode())
    if save:
        save.mkdir(parents=True, exist_ok=True)
        (save / f"{label['id']}.txt").write_text(handoff, "utf-8")


def run_checks(runs):
    """A verdict on a test run may be withheld, but never wrong."""
    with throwaway_home() as home:
        project = repository(home)
        for run in runs:
            session = transcript(project)
            session.user("run the tests")
            session.bash(run["command"], run["output"], code=run["exit"])
            fire(session.payload("Stop"))
            said = (ask(project, "task", "show", "--session", session.session)["last_test"] or {}).get("outcome")
            key = f"run {run['id']}: {said}, labelled {run['outcome']}"
            if said in ("passed", "failed"):
                yield "verdict_right", key, said == run["outcome"]
            if run["outcome"] in ("passed", "failed"):
                yield "verdict_given", key, said == run["outcome"]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("-v", action="store_true")
    parser.add_argument("--save", type=Path)
    options, results = parser.parse_args(), defaultdict(list)
    folder = options.folder
    checks = {label["id"]: session_checks(folder, label, options.save) for label in rows(folder / "labels.jsonl")}
    if (folder / "runs.jsonl").exists():
        checks["runs"] = run_checks(rows(folder / "runs.jsonl"))
    for where, found in checks.items():
        for name, key, value in found:
            results[name].append(value)
            if options.v and value is False:
                print(f"{where}: {name}: {key!r}", file=sys.stderr)
    print(json.dumps({name: round(mean(values), 3) for name, values in sorted(results.items())}))


if __name__ == "__main__":
    main()
