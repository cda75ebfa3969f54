"""Replacing a plan without losing a step."""

from collections.abc import Sequence
from dataclasses import dataclass

from mnemark.core.errors import NotFound, Refused
from mnemark.journal.events import EventData
from mnemark.task.model import Step, StepStatus, Task
from mnemark.task.steps import is_same, pair_up

CLOSING_ACTIONS = ("done", "dropped", "merged")
_MOST_STEPS = 100


@dataclass
class Closure:
    """Why one unfinished step is not in the new plan. `step` is its text, part of it, or its number."""

    step: str
    action: str
    reason: str


def find_step(steps: Sequence[Step], reference: str) -> Step:
    wanted = reference.strip().casefold()
    matches = [step for step in steps if step.text.casefold() == wanted][:1]
    if not matches and wanted.isdecimal() and 0 < int(wanted) <= len(steps):
        return steps[int(wanted) - 1]
    matches = matches or [step for step in steps if wanted and wanted in step.text.casefold()]
    if len(matches) > 1:
        raise Refused("ambiguous", f"{reference!r} fits {len(matches)} steps. Give one step's whole text.")
    if not matches:
        raise NotFound(f"No step is called {reference!r}. Show the task to see its steps.")
    return matches[0]


def replacement(
    task: Task,
    texts: Sequence[str] | None,
    closures: Sequence[Closure],
    goal: str | None,
    criteria: Sequence[str] | None,
) -> tuple[EventData, list[str]]:
    """The data of a plan event, and the success criteria that it drops.

    Raises Refused unless each unfinished step is carried over or closed with a reason of its own.
    """
    closed = _closed(task, closures)
    remaining = [step for step in task.steps if not any(step is other for other, _ in closed)]
    is_cleared = texts is not None and not texts
    if texts is None:
        texts = [step.text for step in remaining if step.status is not StepStatus.DROPPED]
    texts = [text.strip() for text in texts if text.strip()]
    if len(texts) > _MOST_STEPS:
        raise Refused("too-large", f"A plan may have {_MOST_STEPS} steps.")
    remaining.sort(key=lambda step: not step.status.is_open)
    pairs = pair_up([step.text for step in remaining], texts)
    if lost := [s.text for n, s in enumerate(remaining) if n not in pairs and s.status.is_open]:
        raise Refused(
            "steps-unaccounted",
            "The plan was not changed. Carry each of these steps over, or close it as done, dropped or merged "
            f"with a reason: {'; '.join(lost)}",
        )
    statuses = {
        new: remaining[old].status
        for old, new in pairs.items()
        if remaining[old].status is not StepStatus.DROPPED and is_same(remaining[old].text, texts[new])
    }
    kept_criteria = list(task.criteria if criteria is None and not is_cleared else criteria or ())
    carried = pair_up(task.criteria, kept_criteria)
    data = EventData(
        goal=("" if is_cleared else task.goal) if goal is None else goal,
        criteria=kept_criteria,
        steps=[{"text": text, "status": statuses.get(n, "pending")} for n, text in enumerate(texts)],
        closed=[
            {
                "text": step.text,
                "status": "done" if closure.action == "done" else "dropped",
                "reason": f"merged: {closure.reason}" if closure.action == "merged" else closure.reason,
            }
            for step, closure in closed
        ],
    )
    return data, [text for n, text in enumerate(task.criteria) if n not in carried]


def _closed(task: Task, closures: Sequence[Closure]) -> list[tuple[Step, Closure]]:
    closed: list[tuple[Step, Closure]] = []
    for closure in closures:
        if closure.action not in CLOSING_ACTIONS:
            raise Refused(
                "schema-invalid", f"A step is closed as {', '.join(CLOSING_ACTIONS)}, not {closure.action!r}."
            )
        if not closure.reason.strip():
            raise Refused("reason-required", f"Say why {closure.step!r} is {closure.action}.")
        step = find_step(task.steps, closure.step)
        if any(step is other for other, _ in closed):
            raise Refused("schema-invalid", f"{step.text!r} is closed twice. One reason covers one step.")
        closed.append((step, closure))
    return closed
