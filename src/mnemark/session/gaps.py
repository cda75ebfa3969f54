"""What a tool's result carries for a host that could not take it at the usual moment."""

from mnemark.hosts.hook_event import Gap, HookEvent, Reply
from mnemark.journal.deliveries import DeliveryKind, Mark
from mnemark.session.capture import capture, task_of
from mnemark.session.workspace import Workspace

_ANNOUNCED = "announced"


def announced_handoff(workspace: Workspace, hook: HookEvent) -> Reply | None:
    """The host keeps whatever is said once a compaction has begun, so there is no need to wait for its end."""
    deliveries = workspace.journal.deliveries
    if Gap.END_OF_COMPACTION not in hook.gaps or not deliveries.has(hook.session, Mark.COMPACTING):
        return None
    number = deliveries.last(hook.session, DeliveryKind.COMPACTION).compaction
    # The hooks of parallel tool calls race for it.
    if not (session := capture(workspace, hook)) or not deliveries.claim(session.id, Mark.HANDOFF, number):
        return None
    from mnemark.session.handoff import hand_over  # which a cold hook seldom needs

    hook.cause = _ANNOUNCED
    return hand_over(workspace, hook, session, task_of(workspace, hook, session), number)


def about_edit(workspace: Workspace, hook: HookEvent) -> str:
    """What the before-tool hook had to say of this file."""
    if Gap.EDIT_CONTEXT not in hook.gaps or not hook.paths or not hook.session:
        return ""
    deliveries, path = workspace.journal.deliveries, workspace.relative(hook.paths[0], hook.cwd)
    said = [delivery for delivery in deliveries.of(hook.session, DeliveryKind.EDIT) if path in delivery.paths]
    is_new = said and deliveries.claim(hook.session, Mark.EDIT, said[-1].number)
    return said[-1].text if is_new else ""
