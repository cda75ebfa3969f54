"""How fast a large transcript is read into the journal, against `json.loads` on its lines, and in how much memory."""

import argparse
import json
import random
import resource
import sys
import time
import uuid
from pathlib import Path

from common import DATA, repository, rows, throwaway_home, transcript

import mnemark
from mnemark import Memory


def write_session(project, megabytes):
    """Talk, commands, edits and reads of real source files, with the second copy of each result that the host keeps."""
    sources = sorted(Path(mnemark.__file__).parent.rglob("*.py"))
    prose = [row["body"] for row in rows(DATA / "notes.jsonl")]
    session, chance = transcript(project), random.Random(1)
    for _ in range(100):
        session.user(chance.choice(prose))
        for source in chance.sample(sources, 3):
            text, path = source.read_text("utf-8"), str(project / source.name)
            session.tool("Read", {"file_path": path}, text, detail={"file": {"filePath": path, "content": text}})
        change = {"file_path": path, "old_string": text[:300], "new_string": text[-400:]}
        session.tool("Edit", change, "Updated.", detail={**change, "originalFile": text})
        output = "".join(f"tests/test_{n}.py::test_case PASSED\n" for n in range(chance.randrange(200)))
        session.tool("Bash", {"command": "pytest -v"}, output, detail={"stdout": output, "stderr": ""})
        session.assistant(" ".join(chance.sample(prose, 5)))
    # The rest repeats those records under new ids.
    pieces = [line.partition(b'"uuid":"') for line in session.path.read_bytes().splitlines(keepends=True)]
    with session.path.open("ab") as file:
        while file.tell() < megabytes * 1e6:
            file.writelines(start + key + str(uuid.uuid4()).encode() + rest[36:] for start, key, rest in pieces)
    return session.path


def measure(megabytes, path):
    with throwaway_home() as home:
        project = repository(home)
        path = path or write_session(project, megabytes)
        started = time.process_time()
        with open(path, "rb") as file:
            for line in file:
                json.loads(line)
        parsed = time.process_time()
        with Memory.open(project) as memory:
            events = memory.ingest(path).added
        read, size = time.process_time(), path.stat().st_size / 1e6
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {
        "megabytes": round(size),
        "events": events,
        "json_mb_per_s": round(size / (parsed - started)),
        "mnemark_mb_per_s": round(size / (read - parsed)),
        "share_of_json_speed": round((parsed - started) / (read - parsed), 3),
        "peak_memory_mb": round(peak),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--transcript", dest="path", type=Path, help="read this Claude Code transcript instead")
    print(json.dumps(measure(**vars(parser.parse_args()))))
