"""A made-up session, run through the real hooks in a store that is thrown away."""

import json
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mnemark import hosts
from mnemark.api.memory import Memory
from mnemark.apps.demo.transcript import ClaudeTranscript
from mnemark.core import clock
from mnemark.core.caller import Caller
from mnemark.features.setup.installer import Installer
from mnemark.hosts.hook_event import Reply
from mnemark.hosts.settings.model import Launcher
from mnemark.notes.rules import Scope
from mnemark.session.dispatch import handle
from mnemark.store.config import Config
from mnemark.store.home import Home

QUESTION = "why is the retry wrapper still there"


@dataclass
class Demo:
    home: Home
    project: Path
    session: str
    handoff: str
    notice: str
    correction: str = ""
    next_brief: str = ""  # of a session that starts after the correction

    def open(self) -> Memory:
        return Memory.open(self.project, home=self.home.path, caller=Caller())


@contextmanager
def demo(*, tour: bool = False) -> Iterator[Demo]:
    """`tour` adds enough for every part of the memory page to have something to show."""
    script, more = _script("session.json"), _script("tour.json")
    if tour:
        first, second = script["sessions"]
        script["sessions"] = [first, *more["sessions"], {**second, "days_ago": 1}, more["last_session"]]
        script["files"] |= more["files"]
        script["notes"] += more["notes"]
    with TemporaryDirectory(prefix="mnemark-demo-") as folder:
        root = Path(folder).resolve()
        result = Demo(Home(str(root / ".mnemark")), root / "payments", "", "", "")
        _write(result.project, {".mnemark-root": "", **script["files"]})
        # Nothing of the real machine's agents is read.
        config = f"[notes]\nattach_claude_memory = false\n\n[modes]\ncompanion = {json.dumps(tour)}\n"
        Path(result.home.ensure(result.home.path), "config.toml").write_text(config, "utf-8")
        with result.open() as memory:
            for note in script["notes"]:
                memory.save(**note)
        for session in script["sessions"]:
            result.session, replies = _play(result, root, session)
            result.handoff = next((reply.context for reply in reversed(replies) if reply.context), "")
            result.notice = next((reply.notice for reply in reversed(replies) if reply.notice), "")
        if tour:
            _let_time_pass(result, more["afterwards"])
        else:
            _correct(result, root, script["correction"])
        yield result


@contextmanager
def as_only_user(result: Demo) -> Iterator[None]:
    """Make the demo's folder this process's HOME, with one agent wired in it, so that no real agent is looked at."""
    real = dict(os.environ)
    kept: dict[str, str] = {
        name: real[name] for name in ("PATH", "LANG", "TZ", "SYSTEMROOT", "DISPLAY") if name in real
    }
    os.environ.clear()
    os.environ.update(kept, HOME=str(result.project.parent), USERPROFILE=str(result.project.parent))
    try:
        installer, launcher = Installer(result.home), Launcher(Config.load(result.home))
        installer.carry_out(installer.plan_setup([hosts.wirings()["claude-code"]], launcher))
        yield
    finally:
        os.environ.clear()
        os.environ.update(real)


def _script(name: str) -> dict[str, Any]:
    text = files(__package__).joinpath(name).read_text("utf-8")
    text = text.replace("{in_four_days}", str(date.today() + timedelta(days=4)))
    return dict(json.loads(text.replace("{made_up_password}", secrets.token_hex(8))))


def _write(folder: Path, texts: dict[str, str]) -> None:
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")


def _let_time_pass(result: Demo, changes: dict[str, dict[str, str]]) -> None:
    _write(result.project, changes["files"])
    with result.open() as memory:
        for name, text in changes["updated"].items():
            memory.update(name, text)
        for name, reason in changes["forgotten"].items():
            memory.forget(name, reason)
        _write(Path(memory.workspace.notes_folder), changes["by_hand"])


def _correct(result: Demo, root: Path, session: dict[str, Any]) -> None:
    _play(result, root, session)
    _, replies = _play(result, root, {"days_ago": 0, "steps": []})
    result.correction = [step["user"] for step in session["steps"] if "user" in step][-1]
    result.next_brief = replies[0].context


def _judge(memory: Memory, words: str, scope: str = "project", pinned: bool = False, lifted: str = "") -> None:
    """The user accepts something that they said as a lasting rule."""
    candidate = next(each for each in memory.rules.candidates() if words in each.text)
    (rule,) = memory.rules.accept(candidate.id, scope=Scope(scope))
    if pinned:
        memory.rules.pin(rule.id)
    if lifted:
        memory.rules.lift(rule.id, lifted)


def _play(result: Demo, root: Path, session: dict[str, Any]) -> tuple[str, list[Reply]]:
    """The session's id, and what its hooks answered."""
    start = time.time() - session["days_ago"] * clock.DAY - 45 * len(session["steps"])
    transcript = ClaudeTranscript(root, result.project, start, seconds_apart=20)
    agent = Caller(is_agent=True, host="claude-code", session=transcript.session)
    replies: list[Reply] = []

    def hook(event: str, **fields: Any) -> None:
        if parsed := hosts.hooks("claude-code").parse(transcript.payload(event, **fields)):
            replies.append(handle(result.home, parsed))

    hook("SessionStart", source="startup")
    for step in session["steps"]:
        if step.keys() & {"save", "rule", "plan"}:
            with Memory.open(result.project, home=result.home.path, caller=agent) as memory:
                if "save" in step:
                    memory.save(**step["save"])
                elif "rule" in step:
                    memory.rules.add(step["rule"])
                else:
                    memory.tasks.set_plan(None, **step["plan"])
            continue
        if "compact" in step:
            hook("PreCompact", trigger="auto")
            hook("SessionStart", source="compact")
        elif "user" in step:
            hook("UserPromptSubmit", prompt=step["user"])
        transcript.write(step)
    hook("Stop")
    for judgement in session.get("accepted", ()):
        with result.open() as memory:
            _judge(memory, **judgement)
    return transcript.session, replies
