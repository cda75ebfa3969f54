"""The one shape that every host's records are turned into."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NotRequired, Self, TypedDict, dataclass_transform

EXPLICIT_KEY = "mnemark-"  # how the key of an explicit update begins
TO_THE_END = 1 << 60  # the `position` up to which a whole session is adopted

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Kind(StrEnum):
    # From transcripts.                text                   data
    USER = "user"  #                   the user's own words   via, refused, scripted, imported
    ANSWER = "answer"  #               the user's answer      question, typed, detail
    INTERRUPTED = "interrupted"  #     the host's error       refused, error
    PROMPTED = "prompted"  #           how a program's prompt begins; never the user's words
    AGENT = "agent"  #                 the agent's words      final, unsure, imported
    THINKING = "thinking"  #           the agent's reasoning
    COMMAND = "command"  #             output                 command, ok, exit, background, user_ran
    EDIT = "edit"  #                   error, if any          path, ok
    TOOL = "tool"  #                   output                 tool, input, ok; path, if it named one
    TODOS = "todos"  #                                        steps: the host's whole list
    TODO = "todo"  #                   the step, if given     id, status: one step of the host's list
    GOAL = "goal"  #                   the objective          status
    APPROVED_PLAN = "approved_plan"  # the plan
    COMPACTION = "compaction"  #                              trigger, tokens
    SUMMARY = "summary"  #             the host's summary
    REWOUND = "rewound"  #                                    record or turns
    USAGE = "usage"  #                                        tokens, window; kept apart, never an event row

    # From mnemark's own tools and commands.
    RULE = "rule"  #                   the user's quote       by, action, rule, scope, said, said_at
    PLAN = "plan"  #                                          by, goal, criteria, steps, closed
    STEP = "step"  #                   the step               by, status, reason
    REQUEST = "request"  #             the user's quote       by, said_at
    CHECKPOINT = "checkpoint"  #       the agent's notes      title, replace
    CLOSED = "closed"  #               why                    by
    REOPENED = "reopened"  #                                  by
    ADOPTED = "adopted"  #                                    session, position, after, fork: that task goes on here
    CARRIED = "carried"  #             the task's title       task, revision
    DOCUMENT = "document"  #           an import, or a report title, source

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        """A kind from a later version's export is kept under its own name."""
        if not isinstance(value, str):
            return None
        unknown = str.__new__(cls, value)
        unknown._name_ = unknown._value_ = value
        return unknown


SPOKEN = (Kind.USER, Kind.ANSWER, Kind.AGENT)
CALLS = (Kind.COMMAND, Kind.EDIT, Kind.TOOL)
WORK = (Kind.USER, Kind.ANSWER, *CALLS, Kind.TODOS, Kind.TODO, Kind.APPROVED_PLAN)


class ListedStep(TypedDict):
    text: str
    status: str
    reason: NotRequired[str]


@dataclass_transform(kw_only_default=True)
class _Sparse:
    """Like a dataclass, but `vars()` holds only the fields that were given. The others read as their defaults."""

    def __init__(self, /, **given: object) -> None:
        self.__dict__ = given

    def __bool__(self) -> bool:
        return bool(self.__dict__)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Sparse) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(**{vars(self)})"


class EventData(_Sparse):
    """What is stored is `vars(data)`, which also keeps the keys that this version does not know."""

    # What was said
    via: str = ""  # mid_turn, approval, refusal or compact
    scripted: bool = False  # the host was run by a program, as `claude -p` and `codex exec` are
    imported: bool = False  # the host copied it from another host's session
    refused: str = ""  # which call the user refused
    error: bool = False  # the host, not the user, stopped the turn
    question: str = ""
    typed: bool = False  # the answer is none of the options offered
    detail: str = ""  # how the chosen option was described
    final: bool = False  # the agent ended its turn with these words
    unsure: bool = False  # or so it seems

    # Calls
    ok: bool = True
    command: str = ""
    exit: int | None = None
    background: bool = False  # it had not ended yet
    user_ran: bool = False
    tool: str = ""
    input: str = ""
    path: str = ""

    # Plans
    id: str = ""
    status: str = ""
    reason: str = ""
    goal: str = ""
    criteria: Sequence[str] = ()
    steps: Sequence[ListedStep] = ()
    closed: Sequence[ListedStep] = ()

    # The context window
    trigger: str = ""
    tokens: int = 0
    window: int = 0
    record: str = ""  # the user took back this message and all since
    turns: int | None = None  # or this many of the last messages

    # Explicit updates
    by: str = ""  # user, agent or summariser
    action: str = ""  # add, lift, pin or withdraw
    rule: str = ""
    scope: str = ""  # task, project or everywhere, if the judge said
    said: int | None = None  # the seq of the message that is quoted
    said_at: str = ""
    title: str = ""
    replace: bool = False
    source: str = ""

    # Tasks from elsewhere
    session: str = ""  # empty for the one that proposed the plan which follows
    after: int = -1  # what is adopted lies after this position
    position: int = 0  # and up to this one
    fork: bool = False
    task: Any = None  # its state as another machine folded it
    revision: str = ""


@dataclass(slots=True, eq=False)
class Event:
    """`key` is unique within a session; up to any `#`, it is the host's own id for the record.

    Events are ordered by `position`, then `seq`. A reader may give `cwd`, which is checked and not stored.
    """

    kind: Kind
    text: str = ""
    data: EventData = field(default_factory=EventData)
    key: str = ""
    at: str = ""
    cwd: str = ""
    session: str = ""
    position: int = 0
    seq: int = 0

    @property
    def record_id(self) -> str:
        return self.key.partition("#")[0]

    @property
    def is_empty(self) -> bool:
        return not self.text and not self.data and self.kind != Kind.INTERRUPTED

    @property
    def role(self) -> str:
        """On whose authority: user, agent or tool."""
        if self.kind in (Kind.USER, Kind.ANSWER):
            return "user"
        return "tool" if self.kind in (*CALLS, Kind.PROMPTED, Kind.INTERRUPTED) else "agent"

    @property
    def readable(self) -> str:
        """The event as one text, for searching and replaying."""
        data = self.data
        match self.kind:
            case Kind.COMMAND:
                return f"$ {data.command}\n{self.text}".rstrip()
            case Kind.EDIT:
                return f"{'edited' if data.ok else 'failed to edit'} {data.path}\n{self.text}".rstrip()
            case Kind.TOOL:
                return f"{data.tool} {data.input}\n{self.text}".rstrip()
            case Kind.TODOS | Kind.PLAN:
                return "\n".join((data.goal, *(f"[{step['status']}] {step['text']}" for step in data.steps))).strip()
            case Kind.COMPACTION:
                return f"context compacted ({data.trigger or 'trigger unknown'})"
            case Kind.ANSWER:
                return f"(asked: {data.question})\n{self.text}"
            case Kind.REWOUND:
                return "the user rewound the conversation"
            case Kind.INTERRUPTED if data.refused:
                return f"the user refused {data.refused}"
            case Kind.INTERRUPTED:
                return f"the turn was cut short\n{self.text}".rstrip()
        return f"{data.title}\n{self.text}" if data.title else self.text

    def as_dict(self) -> dict[str, Any]:
        return {
            "seq": self.seq,
            "session": self.session,
            "record_id": self.record_id,
            "at": self.at,
            "kind": str(self.kind),
            "role": self.role,
            "text": self.text,
            "data": vars(self.data),
        }


def encode_data(event: Event) -> str:
    return _encode(vars(event.data)) if event.data else ""
