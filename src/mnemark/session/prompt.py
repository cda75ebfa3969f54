"""What goes with a prompt: usually nothing. Few prompts need the task, so a cold hook imports it only for those."""

from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.journal.deliveries import Mark
from mnemark.session.recall import recall
from mnemark.session.rule_reminder import with_reminder
from mnemark.session.workspace import Workspace
from mnemark.text.continuing import subject_to_continue
from mnemark.text.errors import may_hold_error


def on_prompt(workspace: Workspace, hook: HookEvent) -> Reply:
    is_compacting = workspace.journal.deliveries.has(hook.session, Mark.COMPACTING)
    if is_compacting and not hook.subagent and (reply := _missed_handoff(workspace, hook)):
        return reply
    if not hook.from_user:
        return Reply()
    subject = subject_to_continue(hook.text) if hook.session and not hook.subagent else None
    if subject is not None:
        from mnemark.session.resume import on_continue

        if (reply := on_continue(workspace, hook, subject)) or not subject:
            return reply or Reply()
    workspace.catalog.refresh(deadline=hook.deadline)
    reply = recall(workspace, hook)
    if may_hold_error(hook.text):
        from mnemark.session.error_hints import for_prompt

        reply.context = "\n".join(filter(None, [for_prompt(workspace, hook), reply.context]))
    return with_reminder(workspace, hook, reply)


def _missed_handoff(workspace: Workspace, hook: HookEvent) -> Reply | None:
    """A compaction was announced, but no start of a window followed."""
    from mnemark.session.capture import capture, task_of
    from mnemark.session.handoff import compaction_to_serve, hand_over

    if session := capture(workspace, hook):
        task = task_of(workspace, hook, session)
        if number := compaction_to_serve(workspace, hook, session, task):
            return hand_over(workspace, hook, session, task, number)
    return None
