"""The state of one session's task. It is plain data, so that it can be cached as JSON."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NotRequired, TypedDict

    class Said(TypedDict):
        text: str
        at: str
        seq: int

    class Message(Said):
        answered: bool
        act: str
        work: int  # tool calls since
        offered: bool  # the agent answered with a proposal or a question

    class Request(Said):
        number: int  # counts the session's requests
        status: str  # open or finished
        added: list[Said]  # what the user went on to say about it
        proposal: str  # the agent's, if the user accepted one
        work: int  # tool calls made for it
        idle: int  # the user's messages about other things since the last of them
        outcome: str  # of the agent's last words: done, continuing, asking or acknowledged; empty before any

    class Rule(Said):
        status: str  # active, possible or lifted
        chance: float
        count: int  # times stated
        source: str  # classifier, summariser, agent or user
        pinned: NotRequired[bool]
        lifted_by: NotRequired[Said]
        reason: NotRequired[str]  # why it ended, where no words of the user's did it
        setting: NotRequired[str]  # what was said around it, which may name its subject
        core: NotRequired[str]  # the clauses of a rambling sentence that are the rule
        may_lift: NotRequired[bool]  # it reads like the end of a rule, but of which is not clear
        qualified_by: NotRequired[Said]  # a later statement that may end it or make an exception

    class Step(TypedDict):
        text: str
        status: str  # pending, in_progress, blocked, done or dropped
        source: str  # host, approved (a plan, whose progress nobody reports) or mnemark
        request: int
        id: NotRequired[str]
        reason: NotRequired[str]
        unaccounted: NotRequired[bool]

    class Run(TypedDict):
        command: str
        ok: bool
        result: str
        at: str
        request: int

    class Fix(TypedDict):
        worked: str
        failed: str
        error: str
        result: str

    class Checkpoint(Said):
        title: str
        events: int  # of work, since it was written
        said: list[dict[str, str]]


OPEN_STATUSES = ("pending", "in_progress", "blocked")
STEP_STATUSES = (*OPEN_STATUSES, "done", "dropped")


class Task:
    """Every list is bounded, so that loading and extending a task costs the same however long the session is."""

    is_partial = False  # a fold that ran out of time skipped the middle; never stored

    def __init__(self, state: dict[str, Any] | None = None) -> None:
        self.latest_request: Request | None = None
        self.interrupted: Request | None = None  # unfinished when another came
        self.finished: list[Said] = []
        self.requests = 0
        self.last_message: Message | None = None
        self.last_reply: Said | None = None
        self.offer = ""  # the agent's latest proposal or question, not yet taken up
        self.unjudged: Said | None = None  # its rules are judged once the agent's reply is known
        self.previous_message = 0  # the seq of the last one judged
        self.rules: list[Rule] = []
        self.answers: list[dict[str, str]] = []  # question and text, from the host's question tool
        self.goal = ""
        self.criteria: list[str] = []
        self.steps: list[Step] = []
        self.approved_plan = 0  # the seq of its text
        self.files: dict[str, int] = {}  # path: the request it was last changed for; most recent last
        self.files_forgotten = 0
        self.failed_edits: dict[str, int] = {}
        self.failures: list[Run] = []
        self.fixes: list[Fix] = []
        self.last_test: Run | None = None
        self.commits: list[Run] = []
        self.actions: list[Run] = []
        self.commands: list[Run] = []
        self.background: list[Run] = []  # left running; no host reliably says when they end
        self.pastes: list[dict[str, Any]] = []
        self.checkpoint: Checkpoint | None = None
        self.compactions = 0
        self.work_in_window = 0
        self.progress = 0  # counts changes to the steps
        self.edits_since_progress = 0
        self.turns_since_progress = 0
        self.closed = ""  # why, if someone closed it
        self.adopted_from = ""
        if state:
            vars(self).update(state)

    @property
    def request(self) -> Request | None:
        """The request that is being worked on."""
        latest = self.latest_request
        return latest if latest and latest["status"] == "open" and not self.closed else None

    @property
    def request_number(self) -> int:
        return self.latest_request["number"] if self.latest_request else 0

    @property
    def open_steps(self) -> list[Step]:
        return [step for step in self.steps if step["status"] in OPEN_STATUSES]

    @property
    def is_unfinished(self) -> bool:
        tracked = any(step["source"] != "approved" and "unaccounted" not in step for step in self.open_steps)
        return not self.closed and (self.request is not None or tracked)

    @property
    def title(self) -> str:
        request = self.latest_request
        return self.goal or (request["text"] if request else "") or next((s["text"] for s in self.open_steps), "")

    @property
    def freshness(self) -> str:
        """Of the agent's checkpoint: none, fresh or stale."""
        return "none" if not self.checkpoint else "stale" if self.checkpoint["events"] else "fresh"

    def rules_with(self, status: str) -> list[Rule]:
        return [rule for rule in self.rules if rule["status"] == status]

    def as_dict(self) -> dict[str, Any]:
        request = self.request
        whole = "\n".join(said["text"] for said in (request, *request["added"])) if request else ""
        return {
            "request": {**request, "text": whole} if request else None,
            "files": [{"path": path} for path in self.files],
            "failed_edits": [{"path": path} for path in self.failed_edits],
            "unfinished": self.is_unfinished,
            "freshness": self.freshness,
            **{key: getattr(self, key) for key in _SHOWN},
        }


_SHOWN = (
    *("rules", "steps", "goal", "criteria", "last_message", "finished", "interrupted", "failures", "fixes"),
    *("last_test", "commits", "actions", "pastes", "checkpoint", "compactions", "closed", "adopted_from"),
    *("answers", "background"),
)
