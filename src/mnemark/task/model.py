"""The state of one session's task. Every list is bounded, so it is as cheap to extend late as early."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from mnemark.core.records import as_data
from mnemark.task.checks import Outcome
from mnemark.task.command_log import CommandLog

MAY_BE_A_RULE = 0.5  # of a statement's rank
_CALLS_OF_A_LOOK = 3
_LIST_ITEM = r"[-*•] |\d\d?[.)、]"


class TurnState(StrEnum):
    """What the record shows of the agent's turn. None of these says that the work is complete."""

    WAITING = "not answered yet"
    WORKING = "in progress"
    INTERRUPTED = "interrupted"
    ANSWERED = "answered"


class RuleStatus(StrEnum):
    ACTIVE = "active"
    POSSIBLE = "possible"
    LIFTED = "lifted"


class RuleSource(StrEnum):
    """Who said that it is a rule. `wording` is an instruction that is explicit beyond doubt."""

    USER = "user"
    AGENT = "agent"
    SUMMARISER = "summariser"
    WORDING = "wording"
    RANK = "rank"


class StepStatus(StrEnum):
    PENDING = "pending"
    IN_PROGRESS = "in_progress"
    BLOCKED = "blocked"
    DONE = "done"
    DROPPED = "dropped"

    @property
    def is_open(self) -> bool:
        return self not in (StepStatus.DONE, StepStatus.DROPPED)


class StepSource(StrEnum):
    HOST = "host"
    APPROVED = "approved"  # a plan's, whose progress nobody reports
    MNEMARK = "mnemark"


@dataclass
class Said:
    """A `seq` below 1 names no event in this journal, as in a task from another machine."""

    text: str
    at: str
    seq: int


@dataclass
class Passage:
    text: str
    pasted: int = 0  # the size in bytes of the paste that `text` is taken from; 0 if it was typed


@dataclass
class Message:
    """One of the user's latest messages, nearly whole."""

    passages: list[Passage]
    at: str
    seq: int
    number: int = 0  # counts the session's messages
    occasion: str = ""  # if it was no ordinary prompt: "refusing a plan"
    context: str = ""  # the agent's words that it refers to, or that came just before it
    follows_on: bool = False  # it seems to be part of the same work as the message before
    is_terse: bool = False  # it leans on the message before
    stands_alone: bool = True  # it says enough to be read without that
    is_aside: bool = False  # answered with no work, while other work was open
    calls: int = 0
    edits: int = 0
    reported_done: bool = False  # by the agent's own closing words

    @property
    def text(self) -> str:
        return "\n".join(passage.text for passage in self.passages)

    @property
    def typed(self) -> str:
        return "\n".join(passage.text for passage in self.passages if not passage.pasted)


@dataclass
class Statement(Said):
    """A sentence that the user typed, an option that they chose, or the excerpt of a paste."""

    message: int = 0  # the number of its message
    place: int = 0
    is_last: bool = True
    rank: float = 0  # how much it reads like something that lasts
    weight: float = 0  # its claim to be quoted
    topic: str = ""  # kept only where a later statement may have to be tied to it
    pasted: int = 0
    occasion: str = ""
    context: str = ""
    is_answer: bool = False  # to the host's question tool; `context` is the question
    is_choice: bool = False  # an option, in the agent's words


@dataclass
class Ran(Said):
    """`text` is the command."""

    result: str = ""
    edits_since: int = 0


@dataclass
class Turn:
    """The agent's work since the user's last prompt."""

    state: TurnState = TurnState.WAITING
    words: list[Said] = field(default_factory=list)  # its last findings, then the last thing that it said
    calls_since: int = 0  # since those words
    edits_since: int = 0
    last_command: Ran | None = None
    is_end_unsure: bool = False  # some hosts do not record whether the agent's words ended its turn
    cause: str = ""  # of an interruption
    prompted_at: str = ""  # when a program set the agent going again, after its answer


@dataclass
class Rule(Said):
    status: RuleStatus = RuleStatus.ACTIVE
    source: RuleSource = RuleSource.WORDING
    count: int = 1  # times stated
    pinned: bool = False
    later: list[Said] = field(default_factory=list)  # statements since that may change it
    lifted_by: Said | None = None
    lifted_by_user: bool = False
    scope: str = ""  # task, project or everywhere, if its judge said
    explanation: str = ""  # the agent's, of a terse lasting rule


@dataclass
class Candidate(Said):
    """A statement that may be meant to last. Its `id` follows from its words."""

    id: str = ""
    session: str = ""
    sentence: int = 0  # its place in the message
    score: float = 0
    topic: str = ""
    is_offered: bool = True  # if not, it is shown only after an earlier one that it bears on
    may_change: bool = False  # it could be what ends an earlier one
    is_rule: bool = False  # in its own task
    is_in_long_message: bool = False
    sessions: list[str] = field(default_factory=list)  # in which it was typed afresh

    @property
    def place(self) -> tuple[str, int, int]:
        return self.at, self.seq, self.sentence

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("id", "text", "at", "seq", "session", "sessions")}


@dataclass
class Step:
    text: str
    status: StepStatus = StepStatus.PENDING
    source: StepSource = StepSource.HOST
    at: str = ""  # when it last changed
    message: int = 0  # the number of the user's last message then
    id: str = ""  # in the host's list
    plan: str = ""  # the title of the approved plan that it is from
    reason: str = ""
    unaccounted: bool = False  # the host's list dropped it unfinished
    may_be_reworded: bool = False  # the list that dropped it gained other steps


@dataclass
class ApprovedPlan(Said):
    """`text` is its title."""

    steps: int = 0


@dataclass
class Checkpoint(Said):
    events: int = 0  # of work, since it was written
    message: int = 0
    replies: list[Said] = field(default_factory=list)  # the agent's answers since


@dataclass
class Opening:
    """The first words of a conversation, which its forks and copies share."""

    text: str
    record: str  # its key and time; empty if another host imported it, which keeps neither
    is_plan: bool = False


@dataclass
class Task:
    messages: list[Message] = field(default_factory=list)  # the last, after the run of messages that came before it
    message_count: int = 0
    turn: Turn = field(default_factory=Turn)
    statements: list[Statement] = field(default_factory=list)
    statements_forgotten: int = 0
    rules: list[Rule] = field(default_factory=list)
    goal: str = ""
    criteria: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    approved_plans: list[ApprovedPlan] = field(default_factory=list)
    files: dict[str, int] = field(default_factory=dict)  # path: the number of the message then; most recent last
    files_forgotten: int = 0
    failed_edits: dict[str, int] = field(default_factory=dict)
    commands: CommandLog = field(default_factory=CommandLog)
    checkpoint: Checkpoint | None = None
    compactions: int = 0
    work_in_window: int = 0
    progress: int = 0  # counts changes to the steps
    edits_since_progress: int = 0
    turns_since_progress: int = 0
    closed: str = ""  # why, if someone closed it
    adopted_from: str = ""
    opening: Opening | None = None
    trail: list[int] = field(default_factory=list)  # checksums of the user's latest messages
    is_only_imported: bool = False  # nothing has been said since its host imported it from another
    is_from_script: bool = False  # a program gave the host its last prompt
    is_partial: bool = False  # a fold that ran out of time skipped the middle

    @property
    def thread(self) -> list[Message]:
        """The user's last message, after those that it follows on from."""
        return self.messages if self.messages and self.messages[-1].follows_on else self.messages[-1:]

    @property
    def is_reported_done(self) -> bool:
        """Whether the agent said that it had finished, and nothing in the record says otherwise."""
        main = [message for message in self.thread if not message.is_aside]
        if not main or not main[-1].reported_done:
            return False
        test = self.commands.last_test
        is_failing = bool(test and test.outcome is Outcome.FAILED and test.at >= main[-1].at and not test.edits_since)
        return not is_failing and not any(step.message >= main[0].number for step in self.tracked_steps)

    @property
    def request(self) -> list[Message]:
        """The messages of the work under way; none once it is closed or reported done."""
        return [] if self.closed or self.is_reported_done else self.thread

    @property
    def open_steps(self) -> list[Step]:
        return [step for step in self.steps if step.status.is_open]

    @property
    def tracked_steps(self) -> list[Step]:
        """The open steps that are on a list that someone keeps up."""
        return [step for step in self.open_steps if step.source is not StepSource.APPROVED and not step.unaccounted]

    @property
    def is_scripted(self) -> bool:
        """A one-shot run by a program, such as a git hook's, that at most took a quick look and answered."""
        if not self.is_from_script or self.message_count != 1 or self.adopted_from:
            return False
        left_a_mark = self.files or self.commands.git.commits or self.steps or self.checkpoint or self.compactions
        return not left_a_mark and sum(message.calls for message in self.messages) <= _CALLS_OF_A_LOOK

    def goes_on_from(self, other: "Task") -> bool:
        """Whether both are one conversation, and this has all that the user said in the other."""
        ours, theirs = self.opening, other.opening
        if not ours or not theirs or ours.text != theirs.text or self.closed:
            return False
        is_same_start = ours.record == theirs.record or not (ours.record and theirs.record)
        return is_same_start and set(other.trail[-3:]) <= set(self.trail)

    @property
    def is_unfinished(self) -> bool:
        is_only_a_plan = not self.messages and self.open_steps and self.turn.state is not TurnState.ANSWERED
        return not self.closed and bool(self.request or self.tracked_steps or is_only_a_plan)

    @property
    def title(self) -> str:
        titles = (
            self.goal,
            *(message.typed or message.text for message in self.thread),
            *(plan.text for plan in reversed(self.approved_plans)),
            *(step.text for step in self.open_steps),
        )
        return next(filter(None, titles), "")

    @property
    def freshness(self) -> str:
        """Of the agent's checkpoint: none, fresh or stale."""
        return "none" if not self.checkpoint else "stale" if self.checkpoint.events else "fresh"

    @property
    def active_rules(self) -> list[Rule]:
        """Pinned ones first."""
        return sorted((rule for rule in self.rules if rule.status is RuleStatus.ACTIVE), key=lambda r: not r.pinned)

    @property
    def lifted_rules(self) -> list[Rule]:
        return [rule for rule in self.rules if rule.status is RuleStatus.LIFTED]

    @property
    def possible_rules(self) -> list[Rule]:
        """What nobody has judged. It is offered to the user, and to a model only as a quotation."""
        ranked = [
            Rule(with_list(self.statements, index), statement.at, statement.seq, RuleStatus.POSSIBLE, RuleSource.RANK)
            for index, statement in enumerate(self.statements)
            if statement.rank >= MAY_BE_A_RULE and not any(is_quoted_in(statement, rule) for rule in self.rules)
        ]
        return [*(rule for rule in self.rules if rule.status is RuleStatus.POSSIBLE), *ranked]

    def as_dict(self) -> dict[str, Any]:
        said = [{"text": message.text, "at": message.at, "seq": message.seq} for message in self.thread]
        whole = "\n".join(message.text for message in self.thread)
        shown = {
            "request": {**said[0], "text": whole, "added": said[1:]} if self.request else None,
            "last_message": {**said[-1], "state": self.turn.state} if said else None,
            "rules": [*self.active_rules, *self.possible_rules, *self.lifted_rules],
            "files": [{"path": path} for path in self.files],
            "failed_edits": [{"path": path} for path in self.failed_edits],
            "answers": [{"question": each.context, "text": each.text} for each in self.statements if each.is_answer],
            "last_test": self.commands.last_test,
            "unfinished": self.is_unfinished,
            "freshness": self.freshness,
            **{key: getattr(self, key) for key in _SHOWN},
        }
        data: dict[str, Any] = as_data(shown)
        return data


_SHOWN = ("steps", "goal", "criteria", "turn", "commands", "checkpoint", "compactions", "closed", "adopted_from")


def with_list(statements: list[Statement], index: int) -> str:
    """A sentence that ends in a colon means nothing without the items under it."""
    first = statements[index]
    text = first.text
    if text.rstrip().endswith((":", "：")):
        for place, item in enumerate(statements[index + 1 :], first.place + 1):
            is_next = (item.message, item.place) == (first.message, place) and not item.pasted
            if not is_next or (text.rstrip(" \t").endswith("\n") and not re.match(_LIST_ITEM, item.text)):
                break
            text += item.text
    return text.strip()


def is_quoted_in(statement: Said, rule: Said) -> bool:
    """Whether a rule holds all of a statement but an opening word or two."""
    text = statement.text.strip()
    return text in rule.text or (rule.text in text and len(text) - len(rule.text) <= 12)
