"""A made-up dsh session: its log as dsh writes it, one zstd frame a record, and the plugin's questions about it."""

import json
import time
import uuid
from pathlib import Path

from mnemark.apps.dsh.bridge import Bridge
from mnemark.journal.compressed import zstd
from mnemark.store.home import Home

BROWSER = {"kind": "user", "rpcId": "r", "clientTimeZone": "UTC"}


def bridged(**speaker):
    return {"kind": "plugin:chat", "speaker": speaker}


class DshLog:
    def __init__(self, project, parent=None, read_only=False, **header):
        self.project, self.parent, self.session = project, parent, f"session-{uuid.uuid4()}"
        self.path = Path.home() / ".dsh/sessions/--project--" / self.session / "session.v4.jsonl.zstd"
        self.path.parent.mkdir(parents=True)
        self.bridge, self.prompts, self.held, self.seq = Bridge(Home.locate(), read_only), [], {}, 0
        header |= {"parentSession": parent.session, "delegationDepth": 1} if parent else {}
        self.write({"type": "session", "version": 4, "id": self.session, "cwd": str(project), **header})

    def write(self, record):
        with self.path.open("ab") as log:
            log.write(zstd.compress(json.dumps(record).encode() + b"\n"))

    def add(self, record_type, **data):
        self.seq += 1
        self.write({"type": record_type, "seq": self.seq, "time": time.time() * 1000, "data": data})

    def user(self, text, source=BROWSER):
        self.prompts.append(message := _message(text, source))
        self.add("user/message", **message)

    def assistant(self, text):
        self.add("assistant/message", message={"content": [{"type": "text", "text": text}]})

    def tool(self, name, output="", failed=False, **arguments):
        call = str(uuid.uuid4())
        self.add("tool/call", callId=call, name=name, arguments=json.dumps(arguments))
        content = [{"type": "text", "text": output}]
        self.add("tool/result", message={"toolCallId": call, "content": content, "isError": failed})

    def ask(self, operation, **data):
        where = {"session": (self.parent or self).session, "root": str(self.project), "log": str(self.path)}
        return self.bridge.answer(operation, {**where, "subagent": bool(self.parent), **data})

    def prompt(self, text, source=BROWSER):
        """Returns what is added to the request."""
        self.add("agent/inbox/spliced", inserted=[message := _message(text, source)])
        answer = self.ask("step", messages=[message], held=self.held, commands=[])
        assert "error" not in answer, answer
        self.held |= answer.get("digests", {})
        self.user(text, source)
        return answer.get("context", "")

    def call(self, tool, **arguments):
        answer = self.ask("call", tool=tool, arguments=arguments)
        return answer.get("text") or answer["error"]

    def summary(self, tokens=50_000, ours=False, trigger="auto"):
        return self.ask("summary", tokens=tokens, ours=ours, trigger=trigger, messages=self.prompts)


def _message(text, source):
    return {"id": str(uuid.uuid4()), "role": "user", "content": [{"type": "text", "text": text}], "source": source}
