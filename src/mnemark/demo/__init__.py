"""A made-up session, run through the real hooks in a store that is thrown away."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mnemark import clock, hosts
from mnemark.caller import Caller
from mnemark.demo.transcript import ClaudeTranscript
from mnemark.home import Home
from mnemark.lifecycle.dispatch import handle
from mnemark.memory import Memory

QUESTION = "why is the retry wrapper still there"


@dataclass
class Demo:
    home: Home
    project: Path
    session: str
    handoff: str
    notice: str

    def open(self) -> Memory:
        return Memory.open(self.project, home=self.home.path, caller=Caller())


@contextmanager
def demo() -> Iterator[Demo]:
    script = json.loads(files(__package__).joinpath("session.json").read_text("utf-8"))
    with TemporaryDirectory(prefix="mnemark-demo-") as folder:
        root = Path(folder).resolve()
        result = Demo(Home(str(root / "store")), root / "payments", "", "", "")
        for path, text in {".mnemark-root": "", **script["files"]}.items():
            (result.project / path).parent.mkdir(parents=True, exist_ok=True)
            (result.project / path).write_text(text, "utf-8")
        # Nothing of the real machine's agents is read.
        Path(result.home.ensure(result.home.path), "config.toml").write_text("[notes]\nattach_claude_memory = false\n")
        with result.open() as memory:
            for note in script["notes"]:
                memory.save(**note)
        for session in script["sessions"]:
            _play(result, root, session)
        yield result


def _play(result: Demo, root: Path, session: dict[str, Any]) -> None:
    start = time.time() - session["days_ago"] * clock.DAY - 45 * len(session["steps"])
    transcript = ClaudeTranscript(root, result.project, start, seconds_apart=20)
    result.session = transcript.session

    def hook(event: str, **fields: Any) -> None:
        if signal := hosts.hooks("claude-code").parse(transcript.payload(event, **fields)):
            reply = handle(result.home, signal)
            result.handoff, result.notice = reply.context or result.handoff, reply.notice or result.notice

    hook("SessionStart", source="startup")
    for step in session["steps"]:
        if "compact" in step:
            hook("PreCompact", trigger="auto")
            hook("SessionStart", source="compact")
        elif "user" in step:
            hook("UserPromptSubmit", prompt=step["user"])
        transcript.write(step)
    hook("Stop")
