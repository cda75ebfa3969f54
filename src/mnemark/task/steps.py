"""Steps, from the host's own list, an approved plan or `task_update`. None is ever lost unfinished."""

from collections.abc import Sequence

from mnemark.journal.events import Event
from mnemark.task.model import ApprovedPlan, Step, StepSource, StepStatus, Task
from mnemark.task.plan_text import plan_steps, plan_title
from mnemark.text.words import stem, topic, words

_STEPS_KEPT = 200
_UNACCOUNTED_KEPT = 15
_PLANS_KEPT = 3
_STEP_CHARACTERS = 400


def is_same(first: str, second: str) -> bool:
    return _spelling(first) == _spelling(second)


def pair_up(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Which new text each old one goes on as: the same words, or the same with some added or left out.

    One covers one. "Deploy to staging" does not go on as "Deploy to production".
    """
    pairs: dict[int, int] = {}
    free = {n: _spelling(text) for n, text in enumerate(new)}
    for index, spelled in enumerate(map(_spelling, old)):
        if (same := next((n for n, other in free.items() if other == spelled), None)) is not None:
            pairs[index] = same
            del free[same]
    topics = {n: topic(new[n]) for n in free} if len(pairs) < len(old) else {}
    for index, text in enumerate(old):
        if index not in pairs and topics:
            about = topic(text)
            alike = (n for n, other in topics.items() if _is_nested(about, other) and _is_in_order(text, new[n]))
            if (reworded := next(alike, None)) is not None:
                pairs[index] = reworded
                del topics[reworded]
    return pairs


def on_host_list(task: Task, event: Event) -> None:
    items = event.data.steps[:_STEPS_KEPT]
    listed = [_step(task, event, item["text"], item["status"], StepSource.HOST) for item in items]
    pairs = pair_up([step.text for step in task.steps], [step.text for step in listed])
    done, dropped, others = [], [], []
    for index, step in enumerate(task.steps):
        if index in pairs:
            continue
        if step.source is not StepSource.HOST:
            others.append(step)
        elif step.status.is_open:
            step.may_be_reworded |= not step.unaccounted and len(pairs) < len(listed)
            step.unaccounted = True
            dropped.append(step)
        elif pairs or not listed:
            done.append(step)  # the same plan goes on, so what it has achieved still counts
    _replace(task, [*done, *listed, *others, *dropped[-_UNACCOUNTED_KEPT:]])


def on_host_step(task: Task, event: Event) -> None:
    # Each session numbers its steps from 1, and a task that was taken over holds another session's.
    number, text = f"{event.session}#{event.data.id}", event.text[:_STEP_CHARACTERS]
    inherited = (s for s in task.open_steps if not s.id.startswith(f"{event.session}#") and is_same(s.text, text))
    step = next((step for step in task.steps if step.id == number), None) or next(inherited, None)
    if step is None:
        if not text:
            return
        step = Step(text)
        task.steps = [*task.steps, step][-_STEPS_KEPT:]
    elif not text and step.status == event.data.status:
        return  # a listing that shows nothing new
    step.id, step.text, step.source = number, text or step.text, StepSource.HOST
    if event.data.status == StepStatus.DROPPED and step.status.is_open:
        step.unaccounted = True
    elif event.data.status:
        step.status = StepStatus(event.data.status)
    _touch(task, step, event)


def on_goal(task: Task, event: Event) -> None:
    objective = event.text[:_STEP_CHARACTERS] or task.goal
    status = {"complete": "done", "completed": "done", "blocked": "blocked"}.get(event.data.status, "in_progress")
    task.goal = "" if status == "done" else objective
    if objective:
        _set(task, event, objective, status)


def on_approved_plan(task: Task, event: Event) -> None:
    """A plan with the title of an earlier one is its revision. Any other adds to what is planned."""
    plan = ApprovedPlan(plan_title(event.text), event.at, event.seq)
    task.approved_plans = [*(p for p in task.approved_plans if not (plan.text and p.text == plan.text)), plan][
        -_PLANS_KEPT:
    ]
    planned = [_step(task, event, text, "pending", StepSource.APPROVED) for text in plan_steps(event.text)]
    plan.steps = len(planned)
    for step in planned:
        step.plan = plan.text
    standing = {earlier.text for earlier in task.approved_plans} - {plan.text} | {""}
    pairs = pair_up([step.text for step in task.steps], [step.text for step in planned])
    kept = [
        step
        for index, step in enumerate(task.steps)
        if step.source is not StepSource.APPROVED or (step.plan in standing and index not in pairs)
    ]
    _replace(task, [*kept, *planned])


def retire_approved(task: Task) -> None:
    """The agent reported the work done and the user has turned to something else."""
    task.steps = [step for step in task.steps if step.source is not StepSource.APPROVED]


def on_plan(task: Task, event: Event) -> None:
    """The plan was checked before it was stored, so it accounts for every step that was open."""
    task.goal, task.criteria = event.data.goal, list(event.data.criteria)
    steps = []
    for item in (*event.data.closed, *event.data.steps):
        steps.append(_step(task, event, item["text"], item["status"], StepSource.MNEMARK))
        steps[-1].reason = item.get("reason") or ""
    _replace(task, steps)


def on_step(task: Task, event: Event) -> None:
    _set(task, event, event.text[:_STEP_CHARACTERS], event.data.status)


def _spelling(text: str) -> list[str]:
    return [word for word in words(text) if word != "the"]


def _is_in_order(first: str, second: str) -> bool:
    """A topic has no small words and no order, and those tell "turn on" from "turn off", and "a to b" from "b to a"."""
    stems = ([stem(word) for word in _spelling(text) if word not in ("a", "an")] for text in (first, second))
    fewer, more = sorted(stems, key=len)
    rest = iter(more)
    return all(word in rest for word in fewer)


def _is_nested(first: set[str], second: set[str]) -> bool:
    fewer, more = sorted((first, second), key=len)
    return bool(fewer) and fewer <= more and 2 * len(fewer) >= len(more)


def _set(task: Task, event: Event, text: str, status: str) -> None:
    step = next((step for step in task.steps if step.text == text), None)
    if step is None:
        step = Step(text, source=StepSource.MNEMARK)
        task.steps = [*task.steps, step][-_STEPS_KEPT:]
    if step.source is StepSource.APPROVED or step.unaccounted:
        step.source, step.unaccounted = StepSource.MNEMARK, False
    step.status, step.reason = StepStatus(status), event.data.reason
    _touch(task, step, event)


def _step(task: Task, event: Event, text: str, status: str, source: StepSource) -> Step:
    return Step(text[:_STEP_CHARACTERS], StepStatus(status), source, event.at, task.message_count)


def _touch(task: Task, step: Step, event: Event) -> None:
    step.at, step.message = event.at, task.message_count
    _made_progress(task)


def _replace(task: Task, steps: list[Step]) -> None:
    if [(step.text, step.status) for step in steps] != [(step.text, step.status) for step in task.steps]:
        _made_progress(task)
    task.steps = steps[-_STEPS_KEPT:]


def _made_progress(task: Task) -> None:
    task.progress += 1
    task.edits_since_progress = task.turns_since_progress = 0
