"""From events to a task. Folding them in any chunks gives the same task as folding them at once."""

import zlib
from collections.abc import Callable, Iterable

from mnemark.journal.events import WORK, Event, Kind
from mnemark.task import messages, rules, statements, steps, turns
from mnemark.task.carried import carried_task
from mnemark.task.model import Checkpoint, Opening, Task
from mnemark.task.plan_text import plan_title

CHECKPOINT_CHARACTERS = 3000
_FILES_KEPT = 300
_TRAIL_KEPT = 100
_OPENING_CHARACTERS = 400


def fold(task: Task, events: Iterable[Event]) -> Task:
    for event in events:
        if event.kind in WORK and event.data.via != "compact":
            task.work_in_window += 1
            if task.checkpoint:
                task.checkpoint.events += 1
            if event.kind != Kind.USER and not event.data.user_ran:
                turns.on_call(task, event)
        if handler := _HANDLERS.get(event.kind):
            handler(task, event)
    return task


def _on_user(task: Task, event: Event) -> None:
    messages.on_user(task, event)
    task.is_from_script, task.is_only_imported = event.data.scripted, event.data.imported
    task.trail = [*task.trail, zlib.crc32(event.text.encode(errors="replace"))][-_TRAIL_KEPT:]
    if task.messages:
        _open(task, event, task.messages[-1].typed or task.messages[-1].text)
    task.commands.note_message()


def _on_approved_plan(task: Task, event: Event) -> None:
    steps.on_approved_plan(task, event)
    _open(task, event, plan_title(event.text) or event.text)


def _open(task: Task, event: Event, text: str) -> None:
    if not task.opening and task.message_count <= 1:  # a task from another machine comes with no opening
        record = "" if event.data.imported else f"{event.key} {event.at}"
        task.opening = Opening(text[:_OPENING_CHARACTERS], record, is_plan=event.kind == Kind.APPROVED_PLAN)


def _on_command(task: Task, event: Event) -> None:
    task.commands.add(event)


def _on_edit(task: Task, event: Event) -> None:
    path, ok = event.data.path, event.data.ok
    task.failed_edits.pop(path, None)
    record = task.files if ok else task.failed_edits
    record.pop(path, None)
    record[path] = task.message_count
    if ok:
        task.edits_since_progress += 1
        task.commands.note_edit(path)
    if len(record) > _FILES_KEPT:
        del record[next(iter(record))]
        task.files_forgotten += ok


def _on_checkpoint(task: Task, event: Event) -> None:
    """An addition comes back with what it was added to, as far as there is room."""
    text = ": ".join(filter(None, (event.data.title, event.text)))
    if len(event.text) > CHECKPOINT_CHARACTERS:
        text = f"{text[: CHECKPOINT_CHARACTERS // 2]} […] {text[-CHECKPOINT_CHARACTERS // 2 :]}"
    elif task.checkpoint and not event.data.replace:
        earlier, room = task.checkpoint.text, CHECKPOINT_CHARACTERS - len(text)
        if room > 0:
            text = f"{earlier if len(earlier) <= room else '[…] ' + earlier[-room:]}\n{text}"
    task.checkpoint = Checkpoint(text, event.at, event.seq, message=task.message_count)


def _on_compaction(task: Task, event: Event) -> None:
    task.compactions += 1
    task.work_in_window = 0


def _on_closed(task: Task, event: Event) -> None:
    task.closed = event.text or "closed"


def _on_reopened(task: Task, event: Event) -> None:
    task.closed = ""


def _on_carried(task: Task, event: Event) -> None:
    vars(task).update(vars(carried_task(event.data.task)))


def _on_adopted(task: Task, event: Event) -> None:
    task.adopted_from, task.closed = event.data.session, ""


_HANDLERS: dict[Kind, Callable[[Task, Event], None]] = {
    Kind.USER: _on_user,
    Kind.ANSWER: statements.on_answer,
    Kind.AGENT: turns.on_agent,
    Kind.INTERRUPTED: turns.on_interrupted,
    Kind.PROMPTED: turns.on_prompted,
    Kind.COMMAND: _on_command,
    Kind.EDIT: _on_edit,
    Kind.TODOS: steps.on_host_list,
    Kind.TODO: steps.on_host_step,
    Kind.GOAL: steps.on_goal,
    Kind.APPROVED_PLAN: _on_approved_plan,
    Kind.PLAN: steps.on_plan,
    Kind.STEP: steps.on_step,
    Kind.RULE: rules.on_judgement,
    Kind.REQUEST: messages.on_request,
    Kind.CHECKPOINT: _on_checkpoint,
    Kind.COMPACTION: _on_compaction,
    Kind.CLOSED: _on_closed,
    Kind.REOPENED: _on_reopened,
    Kind.CARRIED: _on_carried,
    Kind.ADOPTED: _on_adopted,
}
