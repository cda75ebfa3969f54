"""Steps, from the host's own list, an approved plan or `task_update`. None is ever lost unfinished."""

from __future__ import annotations

import re

from mnemark.task.model import OPEN_STATUSES
from mnemark.task.words import likeness, topic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from mnemark.journal.events import Event
    from mnemark.task.model import Step, Task

_REWORDED = 0.6
_STEPS_KEPT = 200
_UNACCOUNTED_KEPT = 15
_STEP_CHARACTERS = 400


def pair_up(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Which new text each old one goes on as: the same words, or failing that nearly. One covers one."""
    pairs: dict[int, int] = {}
    free = dict(enumerate(new))
    for index, text in enumerate(old):
        same = next((n for n, other in free.items() if other.casefold().strip() == text.casefold().strip()), None)
        if same is not None:
            pairs[index] = same
            del free[same]
    topics = {n: topic(text) for n, text in free.items()} if len(pairs) < len(old) else {}
    for index, text in enumerate(old):
        if index not in pairs and topics:
            about = topic(text)
            best = max(topics, key=lambda n: likeness(about, topics[n]))
            differing = about ^ topics[best]
            # "Migrate table 1" does not go on as "Migrate table 2", nor "staging" as "production".
            is_swap = bool(about - topics[best] and topics[best] - about) and len(differing) == 2
            if likeness(about, topics[best]) >= _REWORDED and not is_swap:
                pairs[index] = best
                del topics[best]
    return pairs


def on_host_list(task: Task, event: Event) -> None:
    listed = [_step(task, item["text"], item["status"], "host") for item in event.data["steps"][:_STEPS_KEPT]]
    pairs = pair_up([step["text"] for step in task.steps], [step["text"] for step in listed])
    done, dropped, ours = [], [], []
    for index, step in enumerate(task.steps):
        if index in pairs or (step["source"] == "approved" and listed):
            continue
        if step["source"] != "host":
            ours.append(step)
        elif step["status"] in OPEN_STATUSES:
            step["unaccounted"] = True
            dropped.append(step)
        elif pairs or not listed:
            done.append(step)  # the same plan goes on, so what it has achieved still counts
    _replace(task, [*done, *listed, *ours, *dropped[-_UNACCOUNTED_KEPT:]])


def on_host_step(task: Task, event: Event) -> None:
    # Each session numbers its steps from 1, and a task that was taken over holds another session's.
    number = f"{event.session}#{event.data['id']}"
    step = next((step for step in task.steps if step.get("id") == number), None)
    inherited = (step for step in task.open_steps if not step.get("id", number).startswith(f"{event.session}#"))
    if step is None and (step := next((step for step in inherited if step["text"] == event.text), None)):
        step["id"] = number
    if step is None:
        if not event.text:
            return
        step = _step(task, event.text, "pending", "host")
        step["id"] = number
        task.steps = [*(other for other in task.steps if other["source"] != "approved"), step][-_STEPS_KEPT:]
    step["text"], step["request"] = event.text[:_STEP_CHARACTERS] or step["text"], task.request_number
    if event.data["status"] == "dropped" and step["status"] in OPEN_STATUSES:
        step["unaccounted"] = True
    elif event.data["status"]:
        step["status"] = event.data["status"]
    _made_progress(task)


def on_goal(task: Task, event: Event) -> None:
    objective = event.text[:_STEP_CHARACTERS] or task.goal
    status = {"complete": "done", "completed": "done", "blocked": "blocked"}.get(event.data["status"], "in_progress")
    task.goal = "" if status == "done" else objective
    if objective:
        _set(task, objective, status, "")


def on_approved_plan(task: Task, event: Event) -> None:
    text = event.text[:50_000]
    patterns = (r"#{2,4} (?:Step|Phase|步骤)? ?\d+[.:)：]", r"\d{1,2}[.)、]", r"[-*] \[[ x]\]", r"[-*] ")
    found = (re.findall(rf"(?m)^{pattern} ?(\S.*)", text) for pattern in patterns)
    items: list[str] = next((items for items in found if items), [])
    steps = [_step(task, item.replace("**", "").strip(), "pending", "approved") for item in items[:30]]
    task.approved_plan = event.seq
    _replace(task, [*(step for step in task.steps if step["source"] != "approved"), *steps])


def on_plan(task: Task, event: Event) -> None:
    """The plan was checked before it was stored, so it accounts for every step that was open."""
    task.goal, task.criteria = event.data["goal"], event.data["criteria"]
    steps = []
    for item in (*event.data["closed"], *event.data["steps"]):
        steps.append(_step(task, item["text"], item["status"], "mnemark"))
        if item.get("reason"):
            steps[-1]["reason"] = item["reason"]
    _replace(task, steps)


def on_step(task: Task, event: Event) -> None:
    _set(task, event.text[:_STEP_CHARACTERS], event.data["status"], event.data.get("reason", ""))


def _set(task: Task, text: str, status: str, reason: str) -> None:
    step = next((step for step in task.steps if step["text"] == text), None)
    if step is None:
        step = _step(task, text, status, "mnemark")
        task.steps = [*task.steps, step][-_STEPS_KEPT:]
    step["status"], step["request"] = status, task.request_number
    if step["source"] == "approved" or step.pop("unaccounted", False):
        step["source"] = "mnemark"
    step.pop("reason", None)
    if reason:
        step["reason"] = reason
    _made_progress(task)


def _step(task: Task, text: str, status: str, source: str) -> Step:
    return {"text": text[:_STEP_CHARACTERS], "status": status, "source": source, "request": task.request_number}


def _replace(task: Task, steps: list[Step]) -> None:
    if [(s["text"], s["status"]) for s in steps] != [(s["text"], s["status"]) for s in task.steps]:
        _made_progress(task)
    task.steps = steps[-_STEPS_KEPT:]


def _made_progress(task: Task) -> None:
    task.progress += 1
    task.edits_since_progress = task.turns_since_progress = 0
