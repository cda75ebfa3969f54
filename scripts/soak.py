"""Kill writers at random moments, and check that nothing they acknowledged is lost and no file is torn.
Then run sixteen sessions at once in one project, and check that no hook fails and every handoff has its rule.

    uv run python scripts/soak.py [KILLS=1000] [SEED=1] [COMPACTIONS=10]

It works in a temporary HOME. Linux and macOS only, since writers are forked.
"""

import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
import traceback
from collections import Counter
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from mnemark import Memory
from mnemark.apps.demo.transcript import ClaudeTranscript
from mnemark.apps.hook.handler import HookCall, answer
from mnemark.features.sync.run import sync
from mnemark.journal import storage as journal_store
from mnemark.store import faults
from mnemark.store.home import Home

KILLS_PER_STORE = 10  # then a new store, so that checking stays quick
SESSIONS = 16


class Trial:
    """One store. `write(tag)` runs in a child and returns what it acknowledges; `check` runs after each kill."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.project = folder, folder / "shop"
        self.home = folder / "store"
        self.project.mkdir(parents=True)
        self.git("init", "-q", self.project)
        self.git("-C", self.project, "remote", "add", "origin", "https://example.invalid/shop.git")
        self.prepare()

    def git(self, *arguments: object) -> None:
        subprocess.run(["git", *map(str, arguments)], check=True, capture_output=True)

    def open(self) -> Memory:
        return Memory.open(self.project, home=self.home)

    def prepare(self) -> None:
        pass

    def write(self, tag: str) -> str:
        with self.open() as memory:
            memory.save(body(tag), tag, force=True)
        return tag

    def check(self, memory: Memory, acknowledged: list[str]) -> None:
        kept = {note.name for note in memory.notes()}
        assert kept >= set(acknowledged), f"lost {set(acknowledged) - kept}"


class Save(Trial):
    pass


class Supersede(Trial):
    def prepare(self) -> None:
        super().write("first")

    def write(self, tag: str) -> str:
        with self.open() as memory:
            memory.save(body(tag), tag, supersedes=[note.id for note in memory.notes()])
        return tag

    def check(self, memory: Memory, acknowledged: list[str]) -> None:
        assert len(memory.notes()) == 1, f"in force: {memory.notes()}"
        assert {note.name for note in memory.notes(status="all")} >= {"first", *acknowledged}


class Ingest(Trial):
    def write(self, tag: str) -> str:
        transcript = ClaudeTranscript(self.folder, self.project, time.time())
        for number in range(40):
            transcript.user(f"{tag} {number}")
            transcript.bash("make", "output " * 200)
        with self.open() as memory:
            memory.ingest(transcript.path)
        return transcript.session

    def check(self, memory: Memory, acknowledged: list[str]) -> None:
        for path in self.folder.glob("*.jsonl"):
            added = memory.ingest(path).added
            assert not (added and path.stem in acknowledged), f"{path.stem} had lost {added} events"
            if path.read_bytes().count(b"\n") == 120:
                assert len(memory.tasks.events(path.stem)) == 80


class Import(Trial):
    def write(self, tag: str) -> str:
        (partial := self.folder / f"partial-{tag}").mkdir()
        (partial / "MEMORY.md").write_text("".join(f"- [{tag}-{n}]({tag}-{n}.md) — hook\n" for n in range(4)))
        for name in (f"{tag}-{n}" for n in range(4)):
            (partial / f"{name}.md").write_text(f"---\nname: {name}\ntype: reference\n---\n{body(name)}\n")
        with self.open() as memory:
            memory.imports.run("engramory", partial.rename(self.folder / f"source-{tag}"))
        return tag

    def check(self, memory: Memory, acknowledged: list[str]) -> None:
        super().check(memory, [f"{tag}-{n}" for tag in acknowledged for n in range(4)])
        sources = list(self.folder.glob("source-*"))
        for source in sources:
            memory.imports.run("engramory", source)
        assert len(memory.notes()) == 4 * len(sources), "a resumed import lost or repeated a note"


class Move(Trial):
    def write(self, tag: str) -> str:
        super().write(tag)
        self.open().transfer.move(self.folder / f"place-{tag}")
        return tag


class Sync(Trial):
    def prepare(self) -> None:
        self.git("init", "-q", "--bare", self.folder / "remote.git")

    def write(self, tag: str) -> str:
        super().write(tag)
        with self.open() as memory:
            sync(memory.workspace, str(self.folder / "remote.git"))
        return tag

    def check(self, memory: Memory, acknowledged: list[str]) -> None:
        # A killed git leaves locks in the remote, which a real one's own server would not.
        for lock in (self.folder / "remote.git").rglob("*.lock"):
            lock.unlink()
        with Memory.open(self.project, home=self.folder / "second-machine") as other:
            sync(other.workspace, str(self.folder / "remote.git"))
        with Memory.open(self.project, home=self.folder / "second-machine") as other:
            super().check(other, acknowledged)
        super().check(memory, acknowledged)
        sync(memory.workspace, str(self.folder / "remote.git"))


class Migration(Trial):
    """Each write is a release that adds one more migration."""

    def prepare(self) -> None:
        Ingest.write(self, "before")

    def migrations(self, more: int) -> tuple[str, ...]:
        db = sqlite3.connect(next(self.home.glob("journal/*.db")))
        version = db.execute("PRAGMA user_version").fetchone()[0] + more
        db.close()
        added = (f"CREATE TABLE copy{n} AS SELECT * FROM events;\nUPDATE events SET at=at" for n in count())
        return (*RELEASED, *(next(added) for _ in range(version - len(RELEASED))))

    def write(self, tag: str) -> str:
        journal_store.MIGRATIONS = self.migrations(1)
        with self.open() as memory:
            return str(memory.workspace.journal._db.execute("PRAGMA user_version").fetchone()[0])

    def check(self, memory: Memory, acknowledged: list[str]) -> None:
        journal_store.MIGRATIONS = self.migrations(0)
        try:
            db = memory.workspace.journal._db
            copies = db.execute("SELECT count(*) FROM sqlite_master WHERE name LIKE 'copy%'").fetchone()[0]
            assert copies + len(RELEASED) == len(journal_store.MIGRATIONS) >= max(map(int, acknowledged), default=0)
            assert len(memory.tasks.events()) == 80
        finally:
            journal_store.MIGRATIONS = RELEASED


RELEASED = journal_store.MIGRATIONS
TRIALS = (Save, Supersede, Ingest, Import, Move, Sync, Migration)


def body(tag: str) -> str:
    return f"{tag} begins. " + "filler " * 300 + f"{tag} ends."


def kill_a_writer(trial: Trial, label: str, chance: random.Random, usual_seconds: float) -> list[str]:
    """Let a child write, kill it within about two writes, and return what it had acknowledged."""
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            os.setsid()
            os.write(writing, b"\n")
            for number in count():
                os.write(writing, trial.write(f"{label}x{number}").encode() + b"\n")
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(writing)
    os.read(reading, 1)
    time.sleep(chance.uniform(0, 2.5 * usual_seconds))
    os.killpg(child, signal.SIGKILL)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1]), "the writer failed by itself"
    with os.fdopen(reading) as pipe:
        return pipe.read().split()


def check_nothing_is_torn(trial: Trial, memory: Memory) -> None:
    for note in memory.notes(status="all"):
        assert note.status != "broken", note.problem
        assert note.body == body(note.name), f"{note.path} is torn"
    store = Path(Home.locate(trial.home).path)
    for path in (*store.glob("journal/*.db"), *store.glob("state/*.db")):
        db = sqlite3.connect(path)
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",), path
        db.close()


def soak(folder: Path, kills: int, seed: int) -> dict[str, dict[str, int]]:
    chance, done, acknowledgements = random.Random(seed), Counter(), Counter()
    for number, kind in enumerate(TRIALS):
        share = (kills + number) // len(TRIALS)
        while done[kind.__name__] < share:
            trial = kind(folder / f"{kind.__name__}-{done[kind.__name__]}")
            acknowledged = [trial.write("warm")]  # so that the children do not spend their lives importing
            started = time.monotonic()
            acknowledged.append(trial.write("timed"))
            usual_seconds = time.monotonic() - started
            for _ in range(min(KILLS_PER_STORE, share - done[kind.__name__])):
                done[kind.__name__] += 1
                acknowledged += kill_a_writer(trial, f"k{done[kind.__name__]}", chance, usual_seconds)
                with trial.open() as memory:
                    trial.check(memory, acknowledged)
                    check_nothing_is_torn(trial, memory)
            acknowledgements[kind.__name__] += len(acknowledged) - 2
    return {name: {"kills": done[name], "acknowledged": acknowledgements[name]} for name in done}


def work_through_compactions(trial: Trial, number: int, compactions: int) -> int:
    """One session, with no pause between its hooks. Returns how many of its handoffs were whole."""
    transcript = ClaudeTranscript(trial.folder, trial.project, time.time() - 3600)

    def hook(event: str, **fields: object) -> str:
        payload = json.dumps(transcript.payload(event, **fields)).encode()
        return answer(HookCall(str(trial.home), ["claude-code"], payload, str(trial.project)))

    hook("SessionStart", source="startup")
    whole = 0
    for window in range(compactions):
        rule = f"Never touch anything under vendor{number}x{window}/."
        hook("UserPromptSubmit", prompt=rule)
        transcript.user(rule)
        for step in range(40):
            transcript.bash(f"make part{step}", "output " * 200)
        transcript.assistant("Understood.")
        hook("Stop")
        trial.write(f"s{number}x{window}")
        transcript.user(request := f"Now build module {number}x{window}.")
        hook("PreCompact", trigger="auto")
        transcript.compacted()
        handoff = hook("SessionStart", source="compact")
        whole += rule in handoff and request in handoff
    return whole


def parallel_sessions(folder: Path, compactions: int) -> dict[str, object]:
    trial = Trial(folder / "parallel")
    with get_context("fork").Pool(SESSIONS) as pool:
        whole = sum(pool.starmap(work_through_compactions, [(trial, n, compactions) for n in range(SESSIONS)], 1))
    logged = [f"{fault.count} times, {fault.where}: {fault.message}" for fault in faults.recent(Home(trial.home))]
    assert (whole, logged) == (SESSIONS * compactions, []), f"{whole} whole handoffs; faults: {logged}"
    with trial.open() as memory:
        check_nothing_is_torn(trial, memory)
    return {"sessions": SESSIONS, "handoffs": whole}


def main(kills: int = 1000, seed: int = 1, compactions: int = 10) -> None:
    with TemporaryDirectory(prefix="mnemark-soak-") as folder:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=folder, PATH=path, GIT_CONFIG_NOSYSTEM="1")
        root = Path(folder).resolve()
        print(json.dumps({**soak(root, kills, seed), "Parallel": parallel_sessions(root, compactions)}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
