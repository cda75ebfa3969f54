"""From events to a task. Folding them in any chunks gives the same task as folding them at once."""

from collections.abc import Callable, Iterable

from mnemark.journal.events import WORK, Event, Kind
from mnemark.task import messages, rules, statements, steps, turns
from mnemark.task.carried import carried_task
from mnemark.task.model import Checkpoint, Task

CHECKPOINT_CHARACTERS = 3000
_FILES_KEPT = 300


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
    task.is_from_script = event.data.scripted
    task.commands.note_message()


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
    Kind.APPROVED_PLAN: steps.on_approved_plan,
    Kind.PLAN: steps.on_plan,
    Kind.STEP: steps.on_step,
    Kind.RULE: rules.on_judgement,
    Kind.REQUEST: messages.on_request,
    Kind.CHECKPOINT: _on_checkpoint,
    Kind.COMPACTION: _on_compaction,
    Kind.CLOSED: _on_closed,
    Kind.CARRIED: _on_carried,
    Kind.ADOPTED: _on_adopted,
}
