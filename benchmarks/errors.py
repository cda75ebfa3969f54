"""Replay real commands in order, and print every hint about an error met before, to be read.

    uv run python benchmarks/errors.py COMMANDS.jsonl.gz [PROJECT...]

Each line of the file has `project`, `session`, `command`, `exit` and `output`. It has no times, edits or messages.
"""

import argparse
import gzip
import json
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from mnemark.core.clock import stamp
from mnemark.hosts.hook_event import HookEvent, Moment
from mnemark.journal.ingest import store_events
from mnemark.journal.reader import command_event
from mnemark.session import error_hints
from mnemark.session.workspace import Workspace
from mnemark.store.home import Home


def replay(rows, scratch):
    """Yields each row that is given a hint, with the hint."""
    (folder := scratch / "project").mkdir()
    with Workspace.open(folder, Home.locate(scratch / "store")) as workspace:
        for position, row in enumerate(rows):
            hook = HookEvent("claude-code", Moment.AFTER_TOOL, row["session"], str(folder))
            hook.command, hook.output, hook.has_failed = row["command"], row["output"], bool(row["exit"])
            if hint := error_hints.after_command(workspace, hook):
                yield row, hint
            event = command_event(row["command"], row["output"], row["exit"], str(position))
            event.position, event.at = position, stamp()
            store_events(workspace.journal, hook.host, hook.session, [event])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commands", type=Path)
    parser.add_argument("projects", nargs="*")
    options = parser.parse_args()
    projects, counts = defaultdict(list), {}
    with gzip.open(options.commands, "rt", encoding="utf-8") as file:
        for row in map(json.loads, file):
            projects[row["project"]].append(row)
    for name in options.projects or projects:
        counts[name] = Counter(commands=len(projects[name]), failed=sum(bool(row["exit"]) for row in projects[name]))
        with tempfile.TemporaryDirectory() as scratch:
            for row, hint in replay(projects[name], Path(scratch)):
                counts[name]["hints"] += 1
                print(f"{name} {row['session']} exit {row['exit']}: {row['command'][:300]}\n{hint}\n")
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
