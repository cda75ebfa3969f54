"""A host's event in our terms, and our reply in terms that any host can carry."""

from __future__ import annotations

from typing import Any

START = "start"
SUBAGENT_START = "subagent_start"
PROMPT = "prompt"
BEFORE_TOOL = "before_tool"
AFTER_TOOL = "after_tool"
BEFORE_COMPACTION = "before_compaction"
AFTER_COMPACTION = "after_compaction"
STOP = "stop"
# For a host that does not say when a context window opens; see unannounced.py.
REOPENED = "reopened"
TURN = "turn"
TOOL_RESULT = "tool_result"

# Where a host sends no call id to the MCP server, the before-tool hook adds one to the call as this argument.
CALL_ARGUMENT = "mnemark_call"


class HookEvent:
    def __init__(self, host: str, kind: str, session: str, cwd: str) -> None:
        self.host = host
        self.kind = kind
        self.session = session
        self.cwd = cwd
        self.event = kind  # the host's own name for it
        self.transcript = ""
        self.subagent = False
        self.read_only = False
        self.may_use_model = False  # the process lives long enough to hold the embedding model
        self.cause = ""  # of a start: startup, resume, fork, clear, compact; of a compaction: manual, auto
        self.text = ""  # the prompt, or the summary
        self.from_user = True
        self.tool = ""
        self.call_id = ""
        self.arguments: dict[str, Any] = {}
        self.paths: list[str] = []  # files that the tool will change
        self.command = ""
        self.window = 0
        self.deadline: float | None = None  # on the monotonic clock; work that can wait stops here
        self.is_unstored = False  # the store could not take what the transcript has added
        self.faults: list[Exception] = []  # met on the way, without stopping the reply


class Reply:
    """`context` is for the model, `notice` for the user. `refusal` is the reason that a guard says no."""

    def __init__(self, context: str = "", notice: str = "", refusal: str = "", for_summariser: str = "") -> None:
        self.context = context
        self.notice = notice
        self.refusal = refusal
        self.for_summariser = for_summariser
