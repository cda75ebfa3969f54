import runpy
import subprocess
import sys

import pytest

from mnemark import Memory
from support.sandbox import ROOT


@pytest.mark.posix
@pytest.mark.git
def test_killed_writers_and_parallel_sessions_lose_nothing():
    done = subprocess.run([sys.executable, ROOT / "scripts/soak.py", "28", "3", "3"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count('"kills": 4')) == (0, 7), done.stderr
    assert '"handoffs": 48' in done.stdout


def test_the_parsers_survive_fuzzing():
    script = runpy.run_path(str(ROOT / "scripts/fuzz.py"))
    for target in script["TARGETS"]:
        script["fuzz"](target, 80, 1)


WRITER = """
import sys
from mnemark import Memory
from mnemark.apps.demo.transcript import ClaudeTranscript
from pathlib import Path
sys.stdin.read()
with Memory.open(".") as memory:
    transcript = ClaudeTranscript(Path.home(), Path.cwd(), 1_790_000_000)
    for number in range(5):
        memory.save(f"Fact {number} of writer {sys.argv[1]}", "fact", force=True)
        transcript.user(f"pelican {number} {sys.argv[1]}")
        memory.ingest(transcript.path)
        memory.search("pelican")
"""


def test_sixteen_processes_write_at_once(project):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, str(n)], stdin=subprocess.PIPE) for n in range(16)]
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait(timeout=120) for writer in writers] == [0] * 16
    with Memory.open(project) as memory:
        assert len({note.body for note in memory.notes()}) == memory.search("pelican").total == 80
        assert len(memory.workspace.projects.all()) == 1
