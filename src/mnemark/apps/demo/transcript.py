"""Writing a made-up conversation the way Claude Code records one."""

import json
import uuid
from pathlib import Path
from typing import Any

from mnemark.core import clock


class ClaudeTranscript:
    def __init__(self, folder: Path, project: Path, start: float, seconds_apart: float = 1) -> None:
        self.project = project
        self.session = str(uuid.uuid4())
        self.path = folder / f"{self.session}.jsonl"
        self.tokens = 20_000
        self._time, self._seconds_apart = start, seconds_apart

    def write(self, step: dict[str, Any]) -> None:
        """A step is one of user, assistant, bash (exit, output), edit (ok), read (output), todos or compact."""
        self.tokens = step.get("tokens", self.tokens)
        if "user" in step:
            self.user(step["user"])
        elif "assistant" in step:
            self.assistant(step["assistant"])
        elif "bash" in step:
            self.bash(step["bash"], step.get("output", ""), step.get("exit", 0))
        elif "edit" in step:
            self.edit(step["edit"], step.get("ok", True))
        elif "read" in step:
            self.tool("Read", {"file_path": str(self.project / step["read"])}, step["output"])
        elif "todos" in step:
            self.todos(*((todo["text"], todo["status"]) for todo in step["todos"]))
        else:
            self.compacted()

    def user(self, text: str) -> str:
        return self.append(type="user", promptSource="typed", message={"role": "user", "content": text})

    def assistant(self, text: str) -> str:
        return self._assistant({"type": "text", "text": text}, "end_turn")

    def bash(self, command: str, output: str = "", code: int = 0) -> None:
        self.tool("Bash", {"command": command}, f"Exit code {code}\n{output}" if code else output, failed=bool(code))

    def edit(self, path: str, ok: bool = True) -> None:
        output = "Updated." if ok else "<tool_use_error>String to replace not found.</tool_use_error>"
        self.tool("Edit", {"file_path": str(self.project / path)}, output, failed=not ok)

    def todos(self, *steps: tuple[str, str]) -> None:
        self.tool("TodoWrite", {"todos": [{"content": text, "status": status} for text, status in steps]}, "Updated.")

    def tool(
        self, name: str, arguments: dict[str, Any], output: str, *, failed: bool = False, detail: Any = None
    ) -> None:
        call = f"toolu_{uuid.uuid4().hex[:20]}"
        self._assistant({"type": "tool_use", "id": call, "name": name, "input": arguments}, "tool_use")
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        self.append(type="user", message={"role": "user", "content": [result]}, toolUseResult=detail)

    def compacted(self, trigger: str = "auto") -> None:
        facts = {"trigger": trigger, "preTokens": self.tokens, "postTokens": 20_000}
        self.tokens = 20_000
        self.append(type="system", subtype="compact_boundary", compactMetadata=facts)
        self.append(type="user", isCompactSummary=True, message={"role": "user", "content": "Work was under way."})

    def append(self, **fields: Any) -> str:
        """Write one record, and return its id."""
        self._time += self._seconds_apart
        record = {
            "uuid": str(uuid.uuid4()),
            "timestamp": clock.stamp(self._time),
            "cwd": str(self.project),
            "sessionId": self.session,
            "gitBranch": "main",
            **fields,
        }
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record, separators=(",", ":")) + "\n")
        return str(record["uuid"])

    def payload(self, event: str, **fields: Any) -> dict[str, Any]:
        """What the host would give a hook."""
        place = {"session_id": self.session, "transcript_path": str(self.path), "cwd": str(self.project)}
        return {**place, "hook_event_name": event, **fields}

    def _assistant(self, block: dict[str, Any], stop_reason: str) -> str:
        message = {"content": [block], "stop_reason": stop_reason, "usage": {"input_tokens": self.tokens}}
        return self.append(type="assistant", message={"role": "assistant", **message})
