"""Handing the task over, after a compaction or to a session that takes it on."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from mnemark.hosts.hook_event import Gap, HookEvent, Reply
from mnemark.journal.deliveries import Delivery, DeliveryKind
from mnemark.journal.events import Kind
from mnemark.journal.storage import Journal, Session
from mnemark.render.block import Block
from mnemark.render.handoff import add_handoff, repository_of
from mnemark.render.notes import add_notes
from mnemark.session.capture import deadline_for_git
from mnemark.session.receipts import record_receipt
from mnemark.session.unjudged import add_unjudged
from mnemark.session.workspace import Workspace
from mnemark.task.model import Task
from mnemark.text.clipping import size
from mnemark.text.wording import counted

PARTIAL = (
    "Part of this long session is not read yet, so a rule or step here may be missing or out of date. "
    "`mnemark task show` gives the whole task."
)


def compaction_to_serve(workspace: Workspace, hook: HookEvent, session: Session, task: Task) -> int:
    """The number of the compaction whose handoff is due, or 0.

    Claude Code reports a compaction before its transcript shows it. Codex may report it late, twice or never.
    """
    if hook.cause == "compact":
        last = workspace.journal.deliveries.last(session.id, DeliveryKind.HANDOFF)
        number = task.compactions + (not _is_in_transcript(workspace.journal, session, task, last))
        is_served = last.cause == "resume" and last.compaction == number and last.seq == session.last_seq
        return 0 if is_served else number
    if not task.compactions:
        return 0
    last = workspace.journal.deliveries.last(session.id, DeliveryKind.HANDOFF)
    is_lost = hook.cause == "resume" and Gap.RESUMED_CONTEXT in hook.gaps and last.cause in ("compact", "resume")
    return task.compactions if is_lost or task.compactions > last.served else 0


def _is_in_transcript(journal: Journal, session: Session, task: Task, last: Delivery) -> bool:
    """Whether the compaction that is being reported is the transcript's last one. `last` is the latest handoff."""
    announced = journal.deliveries.last(session.id, DeliveryKind.COMPACTION).compaction
    if not task.compactions or task.work_in_window or announced > task.compactions:
        return False
    latest = journal.history.latest(session.id, Kind.COMPACTION, Kind.AGENT)
    has_replied = latest is not None and latest.kind == Kind.AGENT
    return not (has_replied and (last.compaction, last.cause) == (task.compactions, "compact"))


def hand_over(
    workspace: Workspace,
    hook: HookEvent,
    session: Session,
    task: Task,
    number: int,
    *,
    warning: str = "",
    with_notes: bool = True,
    block: Block | None = None,
) -> Reply:
    """The handoff for compaction `number` (0 for a task taken over), with its receipt. A new window begins."""
    if is_partial(workspace, session, task):
        warning = f"{warning} {PARTIAL}".lstrip()
    block = block or Block()
    add_handoff(block, workspace, task, repository_of(workspace, session, task, deadline_for_git(hook)), warning)
    if with_notes:  # a correction from an earlier session must outlast the window that it opened
        add_unjudged(block, workspace, hook, task)
    notes = []
    with notes_if_possible(hook):
        notes = (
            add_notes(block, workspace.catalog, workspace.config.brief.budget, workspace.journal.deliveries.note_uses())
            if with_notes
            else []
        )
    text = block.render()
    receipt = Delivery(DeliveryKind.HANDOFF, text, notes, seq=session.last_seq, compaction=number, cause=hook.cause)
    receipt.served, receipt.freshness = max(number, task.compactions), task.freshness
    record_receipt(workspace, hook, receipt)
    parts = ["the request"] if task.request else []
    parts += amounts(
        {
            "rule": len(task.active_rules),
            "open step": len(task.tracked_steps),
            "file": len(task.files),
            "note": len(notes),
        }
    )
    what = ", ".join(parts) or "the last message"
    return Reply(text, f"mnemark handed over {what} ({size(text) / 1000:.1f} KB)." if text else "")


@contextmanager
def notes_if_possible(hook: HookEvent) -> Iterator[None]:
    """A cache of notes that is locked or has no room must not cost the handoff."""
    try:
        yield
    except sqlite3.OperationalError as error:
        hook.faults.append(error)


def is_partial(workspace: Workspace, session: Session, task: Task) -> bool:
    return task.is_partial or any(
        workspace.journal.transcripts.has_unread_part(each) for each in (session.id, task.adopted_from) if each
    )


def amounts(counts: dict[str, int]) -> list[str]:
    return [counted(count, noun) for noun, count in counts.items() if count]
