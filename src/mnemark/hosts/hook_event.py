"""A host's event in our terms, and our reply in terms that any host can carry."""

import json
import zlib
from dataclasses import dataclass, field
from enum import Enum, Flag, auto
from typing import Any

# Where a host sends no call id to the MCP server, the before-tool hook adds one to the call as this argument.
CALL_ARGUMENT = "mnemark_call"


def call_digest(host: str, tool: str, arguments: object) -> str:
    """Where the hook cannot do that either, it and the server know a call by what it says."""
    call = json.dumps([host, tool, arguments], sort_keys=True).encode()
    return f"{zlib.crc32(call):08x}-{len(call)}"


class Gap(Flag):
    """What a host does not do, and the session makes up for."""

    NONE = 0
    EDIT_CONTEXT = auto()  # it drops the context that is given before a tool runs
    END_OF_COMPACTION = auto()  # it reports only that a compaction begins
    RESUMED_CONTEXT = auto()  # a resumed session has lost the context that was given at a start


class Moment(Enum):
    START = auto()
    SUBAGENT_START = auto()
    PROMPT = auto()
    BEFORE_TOOL = auto()
    AFTER_TOOL = auto()
    BEFORE_COMPACTION = auto()
    AFTER_COMPACTION = auto()
    STOP = auto()
    # For a host that does not say when a context window opens; see session/inferred_windows.py.
    REOPENED = auto()
    TURN = auto()
    TOOL_RESULT = auto()


@dataclass
class HookEvent:
    """A field that a host does not send keeps its default."""

    host: str
    moment: Moment
    session: str
    cwd: str
    name: str = ""  # the host's own for it
    transcript: str = ""
    subagent: bool = False
    read_only: bool = False
    gaps: Gap = Gap.NONE
    cause: str = ""  # of a start: startup, resume, fork, clear, compact; of a compaction: manual, auto
    text: str = ""  # the prompt, or the summary
    from_user: bool = True
    tool: str = ""
    call_id: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)  # files that the tool will change
    command: str = ""
    output: str = ""  # of the command, where the host sends it
    has_failed: bool = False  # or may have, where the host does not say
    commands_run: int = 0  # since the last event, where only the transcript has their output
    window: int = 0
    deadline: float | None = None  # on the monotonic clock; work that can wait stops here
    may_use_model: bool = False  # this process lives long enough to hold the embedding model
    is_unstored: bool = False  # the store could not take what the transcript has added
    faults: list[Exception] = field(default_factory=list)  # met on the way, without stopping the reply

    def __post_init__(self) -> None:
        self.name = self.name or self.moment.name.lower()


@dataclass
class Reply:
    """An empty one prints nothing."""

    context: str = ""  # for the model
    notice: str = ""  # for the user
    refusal: str = ""  # why a guard says no
    for_summariser: str = ""
