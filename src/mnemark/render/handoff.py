"""The handoff: a task, told to the agent that has just lost its context. Each line is a quotation or a fact."""

import os
from collections.abc import Callable
from functools import partial

from mnemark.core import clock
from mnemark.core.message import Message as Phrase
from mnemark.journal.storage import Session
from mnemark.notes.catalog import Catalog
from mnemark.render import work
from mnemark.render.block import Block
from mnemark.render.quotes import add_rules, add_statements, message_text, pointer, quoted, unsaid
from mnemark.render.rules import in_force
from mnemark.store.project_store import ProjectStore
from mnemark.task.command_log import Check, CommandLog, Failure, Needed
from mnemark.task.fold import CHECKPOINT_CHARACTERS
from mnemark.task.model import Message, Ran, StepSource, StepStatus, Task, TurnState
from mnemark.task.repository import Repository, read_repository
from mnemark.text.clipping import clip, one_line, size
from mnemark.text.personal_details import mask
from mnemark.text.wording import counted

ABOUT = "Handoff from mnemark: quotations and facts from the task's record. What the user says next comes first."
_NOW_BYTES = 2000
_LEADING_BYTES = 1000
_LEADING_WITHIN, _LEADING_WITHIN_IF_DONE = 6, 3  # messages
_SHARE_FOR_QUOTES = 0.75  # of the budget, however much the rest took
_ROOM_KEPT = 1200  # for the user's words, however long the steps and the checkpoint are
_FILES_SHOWN = 6
_STEP_WORDS = {StepStatus.IN_PROGRESS: "now", StepStatus.PENDING: "to do", StepStatus.BLOCKED: "blocked"}

Masking = Callable[[str], str]


def handoff_text(store: ProjectStore, session: Session, task: Task, warning: str = "") -> str:
    block = Block()
    add_handoff(block, store, task, repository_of(store, session, task), warning)
    return block.render()


def repository_of(
    store: ProjectStore, session: Session, task: Task, deadline: float | None = None
) -> Repository | None:
    """A task may be looked at from another worktree than its own."""
    is_elsewhere = session.root not in ("", store.root) and os.path.isdir(session.root)
    checkout = store.projects.checkout_of(session.root) if is_elsewhere else store.checkout
    return read_repository(checkout, task.commands, session.started, deadline)


def add_handoff(
    block: Block, store: ProjectStore, task: Task, repository: Repository | None, warning: str = ""
) -> None:
    """Most important first. The budget decides how much else is quoted; nothing passes the host's limit."""
    masked = partial(mask, companies=store.config.task.mask_companies)
    budget = store.config.handoff.budget
    block.budget = block.used + budget
    block.add("about", ABOUT, vital=True)
    if warning:
        block.add("warning", warning, vital=True)
    _add_now(block, task, masked)
    active, lifted = in_force(Catalog(store), task)
    rules, lifted = add_rules(block, active), lifted[-4:]
    for rule in lifted:
        by = rule.lifted_by
        why = f": {quoted(by.text, 200)}" if by and by.text else ""
        block.add(
            "lifted", f"- {quoted(rule.text, 200)} (lifted {clock.local(by.at) if by else 'since'}{why})", vital=True
        )
    _add_steps(block, task)
    _add_turn(block, task, masked)
    _add_work(block, task, repository)
    _add_checkpoint(block, task, masked)
    shown = {message.number for message in (task.thread[-1], _leading(task)) if message} if task.thread else set()
    rest = unsaid((each for each in task.statements if each.message not in shown), [*rules, *lifted])
    add_statements(block, task, rest, max(block.budget - block.used, int(budget * _SHARE_FOR_QUOTES)))
    block.leave_out("said", task.statements_forgotten)


def facts(log: CommandLog, repository: Repository | None) -> list[tuple[str, str]]:
    """What git and the commands' output show, as (section, line)."""
    lines = {
        "repository": [work.repository_line(repository)] if repository else [],
        "check": [text + remark for remark, text in work.check_lines(log)],
        "needed": work.needed_lines(log),
        "failed": work.failure_lines(log),
        "user_commands": work.user_command_lines(log),
    }
    return [(section, line) for section, texts in lines.items() for line in texts if line]


def state_of(task: Task) -> str:
    turn = task.turn
    if turn.prompted_at:
        return Phrase("answered; a program then set the agent going at {at}", at=clock.local(turn.prompted_at))
    if turn.state is TurnState.ANSWERED and turn.is_end_unsure:
        return Phrase("the agent spoke last, and may not have ended its turn")
    return Phrase("{state}: {cause}", state=Phrase(turn.state.value), cause=turn.cause) if turn.cause else turn.state


def _add_now(block: Block, task: Task, masked: Masking) -> None:
    if task.goal:
        criteria = f" · done when: {'; '.join(task.criteria)}" if task.criteria else ""
        block.add("goal", one_line(task.goal + criteria, 700), vital=True)
    if not task.thread:
        return
    now = task.thread[-1]
    about = filter(None, ("user", clock.local(now.at), now.occasion, state_of(task), task.closed and "task closed"))
    block.add("now", message_text(now, _NOW_BYTES), remark=f" ({', '.join(about)})", vital=True)
    if now.context:
        block.add("context", quoted(masked(now.context), 1000), vital=True)
    if first := _leading(task):
        remark = f" ({', '.join(filter(None, ('user', clock.local(first.at), first.occasion)))})"
        block.add("leading", message_text(first, _LEADING_BYTES), remark=remark, vital=True)


def _leading(task: Task) -> Message | None:
    """What a terse message needs beside it: the last before it that can be read alone."""
    *before, now = task.thread
    whole = (message for message in reversed(before) if message.stands_alone and not message.is_aside)
    first = next(whole, before[0] if before else None) if now.is_terse or now.is_aside else None
    within = _LEADING_WITHIN if first and not first.reported_done else _LEADING_WITHIN_IF_DONE
    return first if first and now.number - first.number <= within else None


def _add_turn(block: Block, task: Task, masked: Masking) -> None:
    """An answer sums up its turn. Short of one, the last findings say where the work has got to."""
    turn = task.turn
    is_answered = turn.state is TurnState.ANSWERED and not turn.is_end_unsure
    for said in turn.words[-1:] if is_answered else turn.words:
        most = 700 if is_answered else 400
        text = one_line(said.text, most, keep_end=True)
        whole = f" (whole: {pointer(said.seq)})" if size(said.text) > 2 * most else ""
        block.add("turn", f'- {clock.local(said.at)} "{masked(text)}"{whole}', vital=True)
    if turn.calls_since:
        edits = f", {counted(turn.edits_since, 'edit')} among them" if turn.edits_since else ""
        block.add(
            "turn", f"- {'then ' * bool(turn.words)}made {counted(turn.calls_since, 'tool call')}{edits}", vital=True
        )
    log = task.commands
    told = (log.last_test, log.last_other_check, *log.needed, *log.failures)
    if (ran := turn.last_command) and not is_answered and not any(_is_run_of(ran, each) for each in told):
        result = f" → {masked(ran.result)}" if ran.result else ""
        result += f" ({counted(ran.edits_since, 'edit')} ago)" if ran.edits_since else ""
        block.add("turn", f"- the last command that returned, {clock.local(ran.at)}: `{ran.text}`{result}", vital=True)


def _is_run_of(ran: Ran, told: Check | Needed | Failure | None) -> bool:
    return told is not None and told.command.startswith(ran.text.partition(" […] ")[0])


def _add_work(block: Block, task: Task, repository: Repository | None) -> None:
    lines = facts(task.commands, repository)
    for section, line in lines:
        is_alone = sum(other == section for other, _ in lines) == 1
        block.add(section, ("" if is_alone else "- ") + line, vital=True)
    # Git knows better than the record what is still changed, but only inside its own tree.
    is_known = bool(repository and repository.uncommitted is not None and repository.are_commits_checked)
    shown = repository.uncommitted or () if repository else ()
    files = [path for path in reversed(task.files) if path not in shown and (not is_known or os.path.isabs(path))]
    if files:
        more = len(files[_FILES_SHOWN:]) + (0 if is_known else task.files_forgotten)
        text = ", ".join(clip(path, 200) for path in files[:_FILES_SHOWN])
        block.add("edited", text + (f" and {more} more" if more else ""), vital=True)
    for path in [path for path, number in task.failed_edits.items() if number == task.message_count][-3:]:
        block.add("edit_failed", clip(path, 200))


def _add_steps(block: Block, task: Task) -> None:
    if tracked := task.tracked_steps:
        done = sum(step.status is StepStatus.DONE for step in task.steps)
        remark = f" (as last updated {clock.local(max(step.at for step in tracked))}; {done} marked done)"
        for step in tracked:
            reason = f" ({one_line(step.reason, 150)})" if step.reason else ""
            _add_step(block, "steps", f"- {_STEP_WORDS[step.status]}: {one_line(step.text, 300)}{reason}", remark)
    first = task.thread[0].number if task.thread else 0
    for step in task.open_steps:
        if step.unaccounted and not step.may_be_reworded and step.message >= first:
            block.add("unaccounted", f"- {one_line(step.text, 200)}")
    for plan in {plan.text: plan for plan in task.approved_plans}.values():
        steps = [step for step in task.open_steps if step.source is StepSource.APPROVED and step.plan == plan.text]
        since = [step for step in task.steps if step.source is not StepSource.APPROVED and step.at >= plan.at]
        is_listed = len(since) >= max(plan.steps, 1)  # a todo list as long is the same steps in other words
        is_current = not task.thread or plan.at >= task.thread[0].at
        is_open = any(step.status.is_open for step in since) if is_listed else bool(steps) or is_current
        if is_open or all(plan.at < each.at for each in task.statements):  # or the session began with it
            title = f'"{one_line(plan.text, 120)}" ' if plan.text else ""
            texts = " · ".join(one_line(step.text, 140) for step in steps if not is_listed)
            listed = f". Its steps, which may be done or not: {clip(texts, 1500)}" if texts else ""
            _add_step(block, "plans", f"- {clock.local(plan.at)} {title}({pointer(plan.seq)}){listed}")


def _add_step(block: Block, section: str, text: str, remark: str = "") -> None:
    if block.room > _ROOM_KEPT:
        block.add(section, text, remark=remark, vital=True)
    else:
        block.leave_out(section)


def _add_checkpoint(block: Block, task: Task, masked: Masking) -> None:
    if not (checkpoint := task.checkpoint):
        return
    written, before = clock.local(checkpoint.at), block.used
    stale = f" is STALE (written {written}, {counted(checkpoint.events, 'event')} since)"
    text = clip(checkpoint.text, max(block.room - _ROOM_KEPT // 2, 400), keep_end=True)
    if text != checkpoint.text or len(text) > CHECKPOINT_CHARACTERS:
        text += f" (whole: {pointer(checkpoint.seq)})"
    block.add(
        "checkpoint", text, remark=stale if checkpoint.events else f" (written {written}, up to date)", vital=True
    )
    this_turn = {said.seq for said in task.turn.words}
    for reply in checkpoint.replies:
        text = one_line(reply.text, 200, keep_end=True)
        if reply.seq not in this_turn and block.room > 2 * _ROOM_KEPT:
            block.add("since", f'- {clock.local(reply.at)} "{masked(text)}"', vital=True)
    block.budget += block.used - before
