"""What the benchmarks share: a throwaway HOME, transcripts, and the hook program."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from mnemark.apps.demo.transcript import ClaudeTranscript

DATA = Path(__file__).with_name("data")
_KEPT = ("PATH", "HF_", "SSL_", "REQUESTS_CA", "HTTPS_PROXY", "https_proxy", "MNEMARK_SEARCH_", "TMPDIR", "SYSTEMROOT")


def rows(path):
    with open(path, encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


@contextmanager
def throwaway_home(keep=None):
    """An empty HOME for this process and its children, in the folder `keep` if given. Downloaded models are shared."""
    outside = dict(os.environ)
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(keep or temporary).resolve()
        home.mkdir(exist_ok=True)
        inside = {name: value for name, value in outside.items() if name.startswith(_KEPT)}
        inside.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
        os.environ.clear()
        os.environ.update(inside, HOME=str(home), USERPROFILE=str(home), LANG="C.UTF-8")
        try:
            yield home
        finally:
            os.environ.clear()
            os.environ.update(outside)


def repository(home):
    folder = home / "project"
    subprocess.run(["git", "init", "-q", str(folder)], check=True)
    return folder


def transcript(project):
    return ClaudeTranscript(project.parent, project, time.time() - 86_400)


def program(name):
    return str(Path(sys.executable).with_name(name))


def fire(payload, host="claude-code"):
    """Run the hook program, and return what the model would be given."""
    done = subprocess.run(
        [program("mnemark-hook"), host], input=json.dumps(payload).encode(), capture_output=True, check=True
    )
    return json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")


def cpu_seconds(function, argument):
    """The CPU time of the processes that a call runs."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    function(argument)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def share(outcomes):
    outcomes = list(outcomes)
    return round(sum(outcomes) / len(outcomes), 3) if outcomes else None


def evidence_found(questions, rankings):
    """The mean share of a question's evidence among its first 1, 5 and 10 distinct results."""
    pairs = [(q["evidence"], list(dict.fromkeys(ranking))) for q, ranking in zip(questions, rankings, strict=True)]
    return {
        f"R@{k}": share(len(set(evidence) & set(ranking[:k])) / len(set(evidence)) for evidence, ranking in pairs)
        for k in (1, 5, 10)
    }
