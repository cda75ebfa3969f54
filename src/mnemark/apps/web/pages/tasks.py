"""Tasks: the request, rules, steps and files of each, and what every compaction handed over."""

from itertools import groupby
from typing import Any

from starlette.responses import Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import PageRequest, Paging
from mnemark.apps.web.pages import rules
from mnemark.apps.web.timeline import timeline
from mnemark.core.errors import Refused
from mnemark.journal.storage import Session
from mnemark.notes.rules import with_words
from mnemark.render.handoff import facts, repository_of, state_of
from mnemark.render.rules import in_force
from mnemark.session.context_budget import Budget
from mnemark.task.model import RuleStatus, Task
from mnemark.task.resuming import was_taken_over
from mnemark.text.words import words

_PAGE_SIZE = 20


def show(request: PageRequest) -> Response:
    tasks = request.memory.tasks
    unfinished = tasks.unfinished()
    shows_all = bool(request["all"]) or not unfinished
    if shows_all:
        listed, paging = sessions(request)
    else:
        paging = request.paging(len(unfinished), _PAGE_SIZE)
        listed = paging.of(unfinished)
    chosen = request["session"] or (listed[0][0].id if listed else "")
    return request.page(
        "tasks.html",
        listed=listed,
        paging=paging,
        shows_all=shows_all,
        open_count=len(unfinished),
        **(_opened(request, chosen) if chosen else {"session": None}),
        queued=tasks.queued(),
        live=change_cache.notes_version(request.memory) + change_cache.journal_version(request.memory),
    )


def sessions(request: PageRequest) -> tuple[list[tuple[Session, Task]], Paging]:
    """One page of every session, the latest first."""
    total = request.memory.workspace.journal.counts.sessions()
    paging = request.paging(total, _PAGE_SIZE)
    return request.memory.tasks.all(paging.size, paging.offset), paging


def change_rule(request: PageRequest) -> Response:
    memory, language = request.memory, request.language
    session, text, action = request["session"], request["rule"], request["action"]
    before = memory.rules.all(lifted=True)
    if action in ("keep", "pin"):
        kept = memory.tasks.keep_rule(text, session)
        return rules.changed(request, before, memory.rules.pin(kept.id) if action == "pin" else kept)
    task, lasting = memory.tasks.get(session), with_words(memory.rules.all(), text)
    was = next((rule.status for rule in task.rules if words(rule.text) == words(text)), "")
    if action == "lift":
        text = memory.tasks.lift_rule(text, session=session)
        message = rules.lifted_message(request, lasting) if lasting else language("Lifted. It is no rule of this task.")
    elif action != "add":
        raise Refused("schema-invalid", "A rule is added, lifted, kept or pinned.")
    elif _is_in_force(request, text):
        return request.done(language("That rule is in force already."))
    else:
        text, lasting = memory.tasks.add_rule(text, session), None
        message = language("In force for this task. The agent gets it with the next handoff.")
        # Words that ended as a lasting rule stay ended in every task until that is back.
        if not _is_in_force(request, text) and (lasting := with_words(before, text)):
            memory.rules.restore(lasting.id)
            message = language("In force again, as the lasting rule that it was.")
    undo = {"session": session, "text": text, "status": was} | (rules.state_of(lasting) if lasting else {})
    return request.done(message, undo=("/tasks/rule/undo", undo))


def undo_rule(request: PageRequest) -> Response:
    tasks, session, text = request.memory.tasks, request["session"], request["text"]
    if request["status"] == RuleStatus.ACTIVE:
        tasks.add_rule(text, session)
    elif request["status"] == RuleStatus.LIFTED:
        tasks.lift_rule(text, session=session)
    else:
        tasks.withdraw_rule(text, session)
    return rules.undo(request) if request["rule"] else request.done(request.language("Undone."))


def close(request: PageRequest) -> Response:
    tasks, session = request.memory.tasks, request["session"]
    undo = {"session": session, "queue": "1" if tasks.queued() == session else ""}
    tasks.close(session, "closed by the user")
    return request.done(request.language("Closed. New sessions will not be offered it."), undo=("/tasks/reopen", undo))


def reopen(request: PageRequest) -> Response:
    tasks, language, session = request.memory.tasks, request.language, request["session"]
    tasks.reopen(session)
    if request["queue"]:
        tasks.resume(session)
        message = language("Reopened, and queued for the next session again.")
    elif any(found.id == session for found, _ in tasks.unfinished()):
        message = language("Reopened. It is among the open tasks again.")
    else:
        message = language("Reopened. It is done, old or carried on elsewhere, so it is listed only under All.")
    return request.done(message, undo=("/tasks/close", {"session": session}))


def resume(request: PageRequest) -> Response:
    tasks, language, session = request.memory.tasks, request.language, request["session"]
    replaced = tasks.queued()
    tasks.resume(session)
    if tasks.queued() != session:
        return request.done(language("The agent that started this page has this task now."))
    if replaced not in ("", session):
        message = language("The next session takes this task over, instead of the one that was queued.")
        return request.done(message, undo=("/tasks/resume", {"session": replaced}))
    message = language("The next session that you start within an hour takes this task over.")
    return request.done(message, undo=("/tasks/resume/cancel", {"session": session}))


def cancel_resume(request: PageRequest) -> Response:
    undo = ("/tasks/resume", {"session": request.memory.tasks.cancel_resume(request["session"])})
    return request.done(request.language("Cancelled. The next session will not take this task over."), undo=undo)


def _is_in_force(request: PageRequest, text: str) -> bool:
    active, _ = in_force(request.memory.workspace.catalog, request.memory.tasks.get(request["session"]))
    return any(words(rule.text) == words(text) for rule in active)


def _opened(request: PageRequest, session_id: str) -> dict[str, Any]:
    tasks, workspace = request.memory.tasks, request.memory.workspace
    session = tasks.session(session_id)
    receipts, budget = tasks.receipts(session.id), Budget(workspace, session)
    task, lasting = tasks.get(session.id), request.memory.rules.all()
    active, lifted = in_force(workspace.catalog, task)
    shown = {message.number for message in task.thread}
    earlier = (statement for statement in task.statements if statement.message not in shown)
    return {
        "state": state_of(task),
        "active": [(rule, with_words(lasting, rule.text) if rule.scope else None) for rule in active],
        "lifted": lifted,
        "possible": [rule for rule in task.possible_rules if not with_words(lasting, rule.text)],
        "said": [list(group) for _, group in groupby(earlier, lambda statement: statement.message)],
        "was_taken_over": was_taken_over(task),
        "session": session,
        "task": task,
        "facts": facts(task.commands, repository_of(workspace, session, task)),
        "budget": budget,
        "receipts": receipts,
        "receipt": next((r for r in receipts if r["number"] == request.number("compaction")), None),
        "preview": tasks.handoff(session.id) if request["compaction"] == "next" else None,
        "timeline": timeline(workspace.journal.usage(session), receipts, budget.compacts_at),
    }


ROUTES = (
    ("GET", "/tasks", show),
    ("POST", "/tasks/rule", change_rule),
    ("POST", "/tasks/rule/undo", undo_rule),
    ("POST", "/tasks/close", close),
    ("POST", "/tasks/reopen", reopen),
    ("POST", "/tasks/resume/cancel", cancel_resume),
    ("POST", "/tasks/resume", resume),
)
