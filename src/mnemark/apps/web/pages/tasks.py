"""Tasks: the request, rules, steps and files of each, and what every compaction handed over."""

from typing import Any

from starlette.responses import Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import Paging, Visit
from mnemark.apps.web.timeline import timeline
from mnemark.core.errors import Refused
from mnemark.journal.storage import Session
from mnemark.render.handoff import facts, repository_of
from mnemark.session.context_budget import Budget
from mnemark.task.model import Task

_PAGE_SIZE = 20


def show(visit: Visit) -> Response:
    tasks = visit.memory.tasks
    unfinished = tasks.unfinished()
    shows_all = bool(visit["all"]) or not unfinished
    if shows_all:
        listed, paging = sessions(visit)
    else:
        paging = visit.paging(len(unfinished), _PAGE_SIZE)
        listed = paging.of(unfinished)
    chosen = visit["session"] or (listed[0][0].id if listed else "")
    return visit.page(
        "tasks.html",
        listed=listed,
        paging=paging,
        shows_all=shows_all,
        open_count=len(unfinished),
        **(_opened(visit, chosen) if chosen else {"session": None}),
        live=change_cache.journal_version(visit.memory),
    )


def sessions(visit: Visit) -> tuple[list[tuple[Session, Task]], Paging]:
    """One page of every session, the latest first."""
    total = visit.memory.workspace.journal.counts.sessions()
    paging = visit.paging(total, _PAGE_SIZE)
    return visit.memory.tasks.all(paging.size, paging.offset), paging


def change_rule(visit: Visit) -> Response:
    tasks, language = visit.memory.tasks, visit.language
    session, text, action = visit["session"], visit["rule"], visit["action"]
    if action == "lift":
        undo = {"session": session, "rule": tasks.lift_rule(text, session=session), "action": "add"}
        return visit.done(language("Lifted. It will not be handed over again."), undo=("/tasks/rule", undo))
    if action == "pin":
        tasks.pin_rule(text, session)
        return visit.done(language("Pinned. It stays in force until you lift it."))
    if action == "add":
        tasks.add_rule(text, session)
        return visit.done(language("The rule is in force."))
    if action != "note":
        raise Refused("schema-invalid", "A rule is lifted, pinned, added or made a note.")
    saved = visit.memory.save(text, type="feedback")
    if saved.outcome == "duplicate":
        return visit.done(language("{name} already says this.", name=saved.name))
    return visit.done(language("Saved as {name}.", name=saved.name), undo=("/notes/forget", {"note": saved.path}))


def close(visit: Visit) -> Response:
    visit.memory.tasks.close(visit["session"], "closed by the user")
    return visit.done(visit.language("Closed. New sessions will not be offered it."))


def resume(visit: Visit) -> Response:
    visit.memory.tasks.resume(visit["session"])
    return visit.done(visit.language("The next session that you start within an hour takes this task over."))


def _opened(visit: Visit, session_id: str) -> dict[str, Any]:
    tasks, workspace = visit.memory.tasks, visit.memory.workspace
    session = tasks.session(session_id)
    receipts, budget = tasks.receipts(session.id), Budget(workspace, session)
    task = tasks.get(session.id)
    return {
        "session": session,
        "task": task,
        "facts": facts(task.commands, repository_of(workspace, session, task)),
        "budget": budget,
        "receipts": receipts,
        "receipt": next((r for r in receipts if r["number"] == visit.number("compaction")), None),
        "preview": tasks.handoff(session.id) if visit["compaction"] == "next" else None,
        "timeline": timeline(workspace.journal.usage(session), receipts, budget.compacts_at),
    }


ROUTES = (
    ("GET", "/tasks", show),
    ("POST", "/tasks/rule", change_rule),
    ("POST", "/tasks/close", close),
    ("POST", "/tasks/resume", resume),
)
