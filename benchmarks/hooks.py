"""The CPU time of each hook, as a multiple of that of `python -c pass`. `stats` is one stat of each note.

With --warm a server answers the hooks, and its CPU time is counted too (Linux only).
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from itertools import cycle
from statistics import median

from common import DATA, cpu_seconds, fire, program, repository, rows, throwaway_home, transcript

from mnemark import Memory

STAT_EACH = "import os, sys\nfor entry in os.scandir(sys.argv[1]): entry.stat()"


@contextmanager
def running_server(project):
    """Gives a function that reads the server's CPU clock."""
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([program("mnemark"), "mcp"], cwd=project, text=True, **pipes) as server:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), file=server.stdin, flush=True)
        server.stdout.readline()
        yield lambda: time.clock_gettime(~server.pid << 3 | 2)  # what clock_getcpuclockid(3) returns


def hook_seconds(payload, server_clock):
    before = server_clock()
    return cpu_seconds(fire, payload) + server_clock() - before


def measure(notes, megabytes, rounds, keep, warm):
    facts, prompts = rows(DATA / "notes.jsonl"), cycle(row["prompt"] for row in rows(DATA / "prompts.jsonl")[::5])
    with throwaway_home(keep) as home, ExitStack() as stack:
        project = repository(home)
        session = transcript(project)

        def work():
            session.user(next(prompts))
            session.bash("make test", "".join(f"test_{n} passed\n" for n in range(1200)))
            session.assistant("That is done, and the tests pass.")

        work()
        while session.path.stat().st_size < megabytes * 1e6:
            work()
        with Memory.open(project) as memory:
            for number, fact in zip(range(notes), cycle(facts)):
                memory.save(fact["body"], f"{fact['name']}-{number}", fact["type"], fact["description"], force=True)
            memory.ingest(session.path)
            stat_each_note = [sys.executable, "-c", STAT_EACH, memory.workspace.notes_folder]
        server_clock = stack.enter_context(running_server(project)) if warm else lambda: 0
        samples = []
        for _ in range(rounds):
            work()
            edit = {"tool_name": "Edit", "tool_input": {"file_path": str(project / "src/game.cs")}}
            payloads = {
                "prompt": session.payload("UserPromptSubmit", prompt=next(prompts)),
                "edit": session.payload("PreToolUse", **edit),
                "stop": session.payload("Stop"),
                "compact": session.payload("SessionStart", source="compact"),
                "startup": transcript(project).payload("SessionStart", source="startup"),
            }
            bare = cpu_seconds(subprocess.run, [sys.executable, "-c", "pass"])
            hooks = {name: hook_seconds(sent, server_clock) for name, sent in payloads.items()}
            samples.append({"bare": bare, **hooks, "stats": cpu_seconds(subprocess.run, stat_each_note) - bare})
        (home / "payloads.json").write_text(json.dumps(payloads))
    medians = {name: median(sample[name] for sample in samples) for name in samples[0]}
    bare = medians.pop("bare")
    return {"bare_ms": round(bare * 1000, 1)} | {name: round(seconds / bare, 2) for name, seconds in medians.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=1000)
    parser.add_argument("--megabytes", type=int, default=20, help="of transcript already read")
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--warm", action="store_true")
    parser.add_argument("--keep", metavar="FOLDER", help="leave the store and the payloads here, for profiling")
    print(json.dumps(measure(**vars(parser.parse_args()))))
