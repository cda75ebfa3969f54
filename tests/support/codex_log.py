"""A Codex rollout, written by hand."""

import json

from mnemark.core import clock
from support.sandbox import hook, run_json


class Rollout:
    """A Codex session."""

    def __init__(self, home, project, session="thread-1", **header):
        self.path, self.project, self.session, self.calls = home / f"rollout-{session}.jsonl", project, session, 0
        self.write("session_meta", id=session, cwd=str(project), git={"branch": "main"}, **header)

    def write(self, kind, **payload):
        with self.path.open("a") as file:
            file.write(json.dumps({"timestamp": clock.stamp(), "type": kind, "payload": payload}) + "\n")

    def item(self, kind, **fields):
        self.calls += 1
        self.write("event_msg", type="item_completed", item={"type": kind, "id": f"i{self.calls}", **fields})

    def task(self, event="Stop"):
        place = {"session_id": self.session, "transcript_path": str(self.path), "cwd": str(self.project)}
        hook({**place, "hook_event_name": event}, "codex")
        return run_json("task", "show", "--session", self.session)
