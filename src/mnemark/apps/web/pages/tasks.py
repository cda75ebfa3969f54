"""Tasks: the request, rules, steps and files of each, and what every compaction handed over."""

from typing import Any

from starlette.responses import Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import PageRequest, Paging
from mnemark.apps.web.timeline import timeline
from mnemark.core.errors import Refused
from mnemark.journal.storage import Session
from mnemark.render.handoff import facts, repository_of
from mnemark.session.context_budget import Budget
from mnemark.task.model import Task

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
        live=change_cache.journal_version(request.memory),
    )


def sessions(request: PageRequest) -> tuple[list[tuple[Session, Task]], Paging]:
    """One page of every session, the latest first."""
    total = request.memory.workspace.journal.counts.sessions()
    paging = request.paging(total, _PAGE_SIZE)
    return request.memory.tasks.all(paging.size, paging.offset), paging


def change_rule(request: PageRequest) -> Response:
    tasks, language = request.memory.tasks, request.language
    session, text, action = request["session"], request["rule"], request["action"]
    if action == "lift":
        undo = {"session": session, "rule": tasks.lift_rule(text, session=session), "action": "add"}
        return request.done(language("Lifted. It will not be handed over again."), undo=("/tasks/rule", undo))
    if action == "pin":
        tasks.pin_rule(text, session)
        return request.done(language("Pinned. It stays in force until you lift it."))
    if action == "add":
        tasks.unlift_rule(text, session)
        return request.done(language("The rule is in force."))
    if action != "note":
        raise Refused("schema-invalid", "A rule is lifted, pinned, added or made a note.")
    saved = request.memory.save(text, type="feedback")
    if saved.outcome == "duplicate":
        return request.done(language("{name} already says this.", name=saved.name))
    return request.done(language("Saved as {name}.", name=saved.name), undo=("/notes/forget", {"note": saved.path}))


def close(request: PageRequest) -> Response:
    request.memory.tasks.close(request["session"], "closed by the user")
    return request.done(request.language("Closed. New sessions will not be offered it."))


def resume(request: PageRequest) -> Response:
    request.memory.tasks.resume(request["session"])
    return request.done(request.language("The next session that you start within an hour takes this task over."))


def _opened(request: PageRequest, session_id: str) -> dict[str, Any]:
    tasks, workspace = request.memory.tasks, request.memory.workspace
    session = tasks.session(session_id)
    receipts, budget = tasks.receipts(session.id), Budget(workspace, session)
    task = tasks.get(session.id)
    return {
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
    ("POST", "/tasks/close", close),
    ("POST", "/tasks/resume", resume),
)
