"""The one shape that every host's records are turned into."""

from __future__ import annotations

import json
from typing import Any

# From transcripts.                text                   data
USER = "user"  #                   the user's own words   via: mid_turn, approval, refusal or compact; refused
ANSWER = "answer"  #               the user's answer      question, typed: it is none of the options offered; detail
INTERRUPTED = "interrupted"  #     the host's error       refused: which call; error: the host, not the user, stopped
PROMPTED = "prompted"  #           how a program's prompt begins; never the user's words
AGENT = "agent"  #                 the agent's words      final: it ended its turn with this; unsure: or so it seems
THINKING = "thinking"  #           the agent's reasoning
COMMAND = "command"  #             output                 command, ok, exit; background: it had not ended yet; user_ran
EDIT = "edit"  #                   error, if any          path, ok
TOOL = "tool"  #                   output                 tool, input, ok; path, if it named one
TODOS = "todos"  #                                        steps: the host's whole list, [{text, status}]
TODO = "todo"  #                   the step, if given     id, status: one step of the host's list
GOAL = "goal"  #                   the objective          status
APPROVED_PLAN = "approved_plan"  # the plan
COMPACTION = "compaction"  #                              trigger, tokens
SUMMARY = "summary"  #             the host's summary
REWOUND = "rewound"  #                                    record or turns: the user took back that message and all since
USAGE = "usage"  #                                        tokens, window; kept apart, never an event row

# From mnemark's own tools and commands; `by` is user, agent or summariser.
RULE = "rule"  #                   the user's quote       action (add, lift, pin), by, rule
PLAN = "plan"  #                                          by, goal, criteria, steps, closed
STEP = "step"  #                   the step               by, status, reason
REQUEST = "request"  #             the user's quote       by
CHECKPOINT = "checkpoint"  #       the agent's notes      title, replace
CLOSED = "closed"  #               why                    by
ADOPTED = "adopted"  #                                    session, position, after: that task goes on here
CARRIED = "carried"  #             the task's title       task: its state as another machine folded it
DOCUMENT = "document"  #           an import, or a report title, source

EXPLICIT_KEY = "mnemark-"  # how the key of an explicit update begins
TO_THE_END = 1 << 60  # the `position` up to which a whole session is adopted

SPOKEN = (USER, ANSWER, AGENT)
WORK = (USER, ANSWER, COMMAND, EDIT, TOOL, TODOS, TODO, APPROVED_PLAN)

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Event:
    """`key` is unique within a session; up to any `#`, it is the host's own id for the record.

    Events are ordered by `position`, then `seq`. A reader may give `cwd`, which is checked and not stored.
    """

    __slots__ = ("at", "cwd", "data", "key", "kind", "position", "seq", "session", "text")

    def __init__(
        self, kind: str, text: str = "", data: dict[str, Any] | None = None, key: str = "", at: str = "", cwd: str = ""
    ) -> None:
        self.kind = kind
        self.text = text
        self.data = data or {}
        self.key = key
        self.at = at
        self.cwd = cwd
        self.session = ""
        self.position = 0
        self.seq = 0

    @property
    def record_id(self) -> str:
        return self.key.partition("#")[0]

    @property
    def is_empty(self) -> bool:
        return not self.text and not self.data and self.kind != INTERRUPTED

    @property
    def role(self) -> str:
        """On whose authority: user, agent or tool."""
        if self.kind in (USER, ANSWER):
            return "user"
        return "tool" if self.kind in (COMMAND, EDIT, TOOL, PROMPTED, INTERRUPTED) else "agent"

    @property
    def readable(self) -> str:
        """The event as one text, for searching and replaying."""
        data = self.data
        if self.kind == COMMAND:
            return f"$ {data['command']}\n{self.text}".rstrip()
        if self.kind == EDIT:
            return f"{'edited' if data['ok'] else 'failed to edit'} {data['path']}\n{self.text}".rstrip()
        if self.kind == TOOL:
            return f"{data['tool']} {data['input']}\n{self.text}".rstrip()
        if self.kind in (TODOS, PLAN):
            steps = (f"[{step['status']}] {step['text']}" for step in data["steps"])
            return "\n".join((data.get("goal", ""), *steps)).strip()
        if self.kind == COMPACTION:
            return f"context compacted ({data.get('trigger') or 'trigger unknown'})"
        if self.kind == ANSWER:
            return f"(asked: {data.get('question')})\n{self.text}"
        if self.kind == REWOUND:
            return "the user rewound the conversation"
        if self.kind == INTERRUPTED:
            if data.get("refused"):
                return f"the user refused {data['refused']}"
            return f"the turn was cut short\n{self.text}".rstrip()
        return f"{data['title']}\n{self.text}" if data.get("title") else self.text

    def as_dict(self) -> dict[str, Any]:
        fields = ("seq", "session", "record_id", "at", "kind", "role", "text", "data")
        return {field: getattr(self, field) for field in fields}


def encode_data(event: Event) -> str:
    return _encode(event.data) if event.data else ""
