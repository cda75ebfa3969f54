"""Taking over another session's task at the start of a new one."""

from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.journal.storage import Session
from mnemark.render.block import Block
from mnemark.render.recent import add_sessions
from mnemark.session.capture import capture, capture_others, task_of
from mnemark.session.catch_up import catch_up
from mnemark.session.handoff import hand_over
from mnemark.session.workspace import Workspace
from mnemark.task import resuming
from mnemark.task.model import Task
from mnemark.text.clipping import one_line
from mnemark.text.wording import short_id

_OTHERS_LISTED = 3


def on_continue(workspace: Workspace, hook: HookEvent, subject: str) -> Reply | None:
    """As a session's first prompt, "continue" resumes the latest task, or the one that it names."""
    if session := capture(workspace, hook):
        task = task_of(workspace, hook, session)
        has_only_this = task.message_count == 1 and task.messages[-1].text == hook.text.strip()
        if (task.messages and not has_only_this) or task.turn.words or task.adopted_from:
            return None
    capture_others(workspace, hook)
    recent = list(resuming.recent(workspace.journal, hook.session, hook.deadline))
    if not (chosen := resuming.meant(workspace.journal, recent, subject)):
        return None
    others = [pair for pair in recent if pair is not chosen and pair[1].is_unfinished]
    return resume(workspace, hook, chosen[0], with_notes=False, others=others[:_OTHERS_LISTED])


def resume(
    workspace: Workspace,
    hook: HookEvent,
    source: Session,
    *,
    with_notes: bool,
    others: list[tuple[Session, Task]] | None = None,
) -> Reply:
    catch_up(workspace, source.id, hook.deadline)
    warning = resuming.repository_change(workspace.journal, source)
    session = workspace.journal.ensure_session(hook.session, hook.host, workspace.root)
    task = task_of(workspace, hook, source)
    title = one_line(task.title, 80)
    if not hook.read_only:
        resuming.adopt(workspace.journal, source, session)
        task = task_of(workspace, hook, session)
    block = Block()
    block.add("resumed", f"the task of {source.host} session {short_id(source.id)}. Tell the user which task it is.")
    add_sessions(block, workspace, "tasks", others or [], hook.host)
    reply = hand_over(workspace, hook, session, task, 0, warning=warning, with_notes=with_notes, block=block)
    listed = "; ".join(f'"{one_line(other.title, 50)}"' for _, other in others or ())
    reply.notice = f'Continuing "{title}". {reply.notice}' + (f" Other recent tasks: {listed}." if listed else "")
    return reply
