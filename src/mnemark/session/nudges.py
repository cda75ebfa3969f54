"""After a tool call: an error met before, or a reminder of the plan or to checkpoint. Each is said once."""

from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.journal.deliveries import Delivery, DeliveryKind, Mark
from mnemark.journal.storage import Session
from mnemark.render.block import Block
from mnemark.session import error_hints, gaps
from mnemark.session.capture import capture, capture_delegated_edit, task_of
from mnemark.session.context_budget import Budget
from mnemark.session.workspace import Workspace
from mnemark.task.model import StepStatus, Task
from mnemark.text.shell import is_risky

_EDITS_WITHOUT_PROGRESS = 12
_TURNS_WITHOUT_PROGRESS = 8


def on_after_tool(workspace: Workspace, hook: HookEvent) -> Reply:
    if hook.subagent:
        capture_delegated_edit(workspace, hook)
        return Reply()
    if handoff := gaps.announced_handoff(workspace, hook):
        return handoff
    nudges = workspace.config.task.nudges
    session = capture(workspace, hook) if nudges or hook.commands_run else None
    texts = (error_hints.after_command(workspace, hook), _nudge(workspace, hook, session) if nudges and session else "")
    return Reply("\n".join(filter(None, (gaps.about_edit(workspace, hook), *texts))))


def _nudge(workspace: Workspace, hook: HookEvent, session: Session) -> str:
    task, deliveries = task_of(workspace, hook, session), workspace.journal.deliveries
    budget = Budget(workspace, session)
    # Past the compaction point a reminder would only arrive in the next window, where it is wrong.
    if (
        budget.is_near
        and budget.remaining
        and task.freshness != "fresh"
        and deliveries.claim(session.id, Mark.REMINDER)
    ):
        kind = DeliveryKind.REMINDER
        text = (
            f"About {budget.remaining:,} tokens remain before this context is compacted. Write what you have "
            "worked out, and the next step, to ctx_notes. The user's request and rules are kept for you."
        )
    elif (cause := _drift(task, hook.command)) and deliveries.claim(session.id, Mark.NUDGE, cause[0], task.progress):
        kind = DeliveryKind.NUDGE
        step = next((s for s in task.tracked_steps if s.status is StepStatus.IN_PROGRESS), task.tracked_steps[0])
        text = f"{cause[1]} Check the work against the plan, and update its steps. Current step: {step.text}"
    else:
        return ""
    block = Block()
    block.add("reminder", text)
    deliveries.add(session.id, Delivery(kind, block.render(), seq=session.last_seq))
    return block.render()


def _drift(task: Task, command: str) -> tuple[str, str] | None:
    if not task.tracked_steps or task.closed:
        return None
    if command and is_risky(command):
        return "risk", "That command is hard to undo."
    if task.edits_since_progress >= _EDITS_WITHOUT_PROGRESS:
        return "drift", f"{task.edits_since_progress} edits were made and no step has moved."
    if task.turns_since_progress >= _TURNS_WITHOUT_PROGRESS:
        return "drift", f"{task.turns_since_progress} turns have passed and no step has moved."
    return None
