"""From events to a task. Folding them in any chunks gives the same task as folding them at once."""

from __future__ import annotations

import json

from mnemark.journal import events as kinds
from mnemark.task import commands, requests, rules, steps
from mnemark.task.model import Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from mnemark.journal.events import Event

_FILES_KEPT = 300
_ANSWERS_KEPT = 12
_ANSWER_CHARACTERS = 400
_SAID_SINCE_KEPT = 12
_SAID_SINCE_CHARACTERS = 400
_CHECKPOINT_CHARACTERS = 6000


def fold(task: Task, events: Iterable[Event]) -> Task:
    for event in events:
        if event.kind in kinds.WORK:
            task.work_in_window += 1
            if task.checkpoint:
                task.checkpoint["events"] += 1
            if event.kind != kinds.USER:
                requests.on_work(task, event)
        for handler in _HANDLERS.get(event.kind, ()):
            handler(task, event)
    return task


def settled(task: Task) -> Task:
    """The task as it should be shown, with a message that has no reply yet judged too. Fold nothing more into it."""
    rules.judge_waiting(task, "")
    return task


def _on_edit(task: Task, event: Event) -> None:
    path = event.data["path"]
    task.failed_edits.pop(path, None)
    record = task.files if event.data["ok"] else task.failed_edits
    record.pop(path, None)
    record[path] = task.request_number
    task.edits_since_progress += event.data["ok"]
    if len(record) > _FILES_KEPT:
        del record[next(iter(record))]
        task.files_forgotten += event.data["ok"]


def _on_answer(task: Task, event: Event) -> None:
    question, text = event.data["question"][:_ANSWER_CHARACTERS], event.text[:_ANSWER_CHARACTERS]
    if event.data["typed"]:
        rules.on_user(task, event)
        if task.answers and task.answers[-1]["question"] == question:  # a remark on the option just chosen
            text = f"{task.answers[-1]['text']}; {text}"[-2 * _ANSWER_CHARACTERS :]
    others = [answer for answer in task.answers if answer["question"] != question]
    task.answers = [*others, {"question": question, "text": text}][-_ANSWERS_KEPT:]


def _on_checkpoint(task: Task, event: Event) -> None:
    text, title = event.text[:_CHECKPOINT_CHARACTERS], event.data.get("title", "")
    task.checkpoint = {"text": text, "at": event.at, "seq": event.seq, "title": title, "events": 0, "said": []}


def _note_said_since(task: Task, event: Event) -> None:
    if task.checkpoint:
        task.checkpoint["said"].append({"role": event.role, "text": event.text[:_SAID_SINCE_CHARACTERS]})
        del task.checkpoint["said"][:-_SAID_SINCE_KEPT]


def _on_compaction(task: Task, event: Event) -> None:
    task.compactions += 1
    task.work_in_window = 0


def _on_closed(task: Task, event: Event) -> None:
    task.closed = event.text or "closed"


def _on_carried(task: Task, event: Event) -> None:
    """The `seq`s in a task from another machine are negative: they name no event here."""
    vars(task).update(vars(Task(json.loads(json.dumps(event.data["task"])))))


def _on_adopted(task: Task, event: Event) -> None:
    task.adopted_from, task.closed = event.data["session"], ""


_HANDLERS: dict[str, tuple[Callable[[Task, Event], None], ...]] = {
    kinds.USER: (rules.on_user, requests.on_user, _note_said_since),
    kinds.ANSWER: (_on_answer,),
    kinds.AGENT: (rules.on_agent, requests.on_agent, _note_said_since),
    kinds.COMMAND: (commands.on_command,),
    kinds.EDIT: (_on_edit,),
    kinds.TODOS: (steps.on_host_list,),
    kinds.TODO: (steps.on_host_step,),
    kinds.GOAL: (steps.on_goal,),
    kinds.APPROVED_PLAN: (steps.on_approved_plan, rules.on_approval),
    kinds.PLAN: (steps.on_plan,),
    kinds.STEP: (steps.on_step,),
    kinds.RULE: (rules.on_explicit,),
    kinds.REQUEST: (requests.on_explicit,),
    kinds.CHECKPOINT: (_on_checkpoint,),
    kinds.COMPACTION: (_on_compaction,),
    kinds.CLOSED: (_on_closed,),
    kinds.CARRIED: (_on_carried,),
    kinds.ADOPTED: (_on_adopted,),
}
