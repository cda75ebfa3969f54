"""cc-memory's plan, progress and directives, as one task that can be resumed."""

from typing import Any

from mnemark.core.paths import relative_to
from mnemark.features.importers.model import Draft, Record, document
from mnemark.features.importers.reading import as_list, as_mapping, as_text, day, labelled, moment, without
from mnemark.features.importers.tables import Row
from mnemark.journal.events import Event, EventData, Kind, ListedStep
from mnemark.task.model import StepStatus
from mnemark.task.steps import pair_up

_STATUSES = {"completed": "done", "done": "done", "skipped": "dropped", "cancelled": "dropped"}
_ONE_TIME = ("feature", "oneoff")
_CLOSED = {"done": "forgotten", "dropped": "forgotten", "superseded": "superseded"}


def plan_text(plan: Row) -> str:
    """A plan with all that it holds, whether it is the active row or a file of the plan history."""
    about = {key: plan.get(key) for key in ("event", "reason", "raw")}
    return "\n".join(filter(None, (labelled(as_mapping(plan.get("structured")), "version"), labelled(about))))


def fill_plan(record: Record, row: Row, at: str) -> None:
    plan = as_mapping(row.get("structured"))
    record.content = plan_text(row) if plan else labelled({key: row.get(key) for key in ("structured", "raw")})
    if not record.content:
        record.skipped = "it is empty"
        return
    record.events = [document("Plan", record.content, at)]
    if not plan:
        record.events.append(Event(Kind.APPROVED_PLAN, as_text(row.get("raw")), at=at))
        return
    closed: list[ListedStep] = [
        {
            "text": as_text(gone.get("old_title")),
            "status": "done" if gone["action"] == "done" else "dropped",
            "reason": as_text(gone.get("reason")),
        }
        for gone in map(as_mapping, as_list(plan.get("dispositions")))
        if gone.get("old_title") and gone.get("action") in ("done", "dropped", "merged")
    ]
    criteria = list(map(as_text, as_list(plan.get("success_criteria"))))
    data = EventData(goal=as_text(plan.get("goal")), criteria=criteria, steps=_steps(plan.get("steps")), closed=closed)
    record.events.append(Event(Kind.PLAN, "", data, at=at))


def fill_progress(record: Record, row: Row, at: str, plan: Row, root: str) -> None:
    bookkeeping = ("project_id", "updated_at", "trigger_type", "session_started_at", "current_session_id")
    record.content = without(row, *bookkeeping)
    record.host_session = as_text(row.get("current_session_id"))
    if not (whole := labelled(row, *bookkeeping)):
        record.skipped = "it is empty"
        return
    record.events = [document("Progress", whole, at)]
    if request := as_text(row.get("current_request")):
        record.events.append(Event(Kind.REQUEST, request, at=at))
    planned, todos = _steps(as_mapping(plan.get("structured")).get("steps")), _steps(row.get("open_todos"))
    covered = pair_up([todo["text"] for todo in todos], [step["text"] for step in planned])
    for index, todo in enumerate(todos):
        if index not in covered:
            record.events.append(Event(Kind.STEP, todo["text"], EventData(status=todo["status"]), at=at))
    for touched in map(as_mapping, as_list(row.get("files_touched"))):
        if touched.get("path") and as_text(touched.get("action")).lower() != "read":
            path = as_text(touched["path"])
            record.events.append(
                Event(Kind.EDIT, "", EventData(path=relative_to(path, root) if root else path, ok=True), at=at)
            )
    state = {"Done": "status_done", "In flight": "status_in_flight", "Blocked": "status_blocked", "Next": "plan"}
    if checkpoint := labelled({label: row.get(column) for label, column in state.items()}):
        record.events.append(Event(Kind.CHECKPOINT, checkpoint, EventData(title="Progress", replace=True), at=at))
    is_open = any(StepStatus(step["status"]).is_open for step in (*planned, *todos))
    if planned and not is_open and not as_text(row.get("status_in_flight") or row.get("status_blocked")):
        record.events.append(Event(Kind.CLOSED, "its plan was finished", at=at))


def fill_directive(record: Record, row: Row, at: str) -> None:
    """A directive outlives any one task, so it is a note. One that quotes the user is also a rule of the task."""
    quote, demand, status = (as_text(row.get(column)) for column in ("quote", "demand", "status"))
    is_users = bool(quote) and as_text(row.get("source")).lower() in ("user", "")
    is_standing = row.get("kind") not in _ONE_TIME
    fields = {
        "description": demand or quote,
        "type": "feedback" if is_standing else "project",
        "importance": 5 if is_standing else 4,
        "tags": ["directive"],
        "created": day(at),
        "updated": day(row.get("last_seen_at"), at),
        "retired_at": moment(row.get("closed_at")) if status in _CLOSED else "",
        "retired_reason": f"{status}: {as_text(row.get('evidence'))}".rstrip(": ") if status in _CLOSED else "",
    }
    quoted = f'{"The user said" if is_users else "Quoted"}: "{quote}"' if quote else ""
    body = "\n\n".join(filter(None, (demand, quoted, labelled({"Evidence": row.get("evidence")}))))
    record.content = without(row, "turns_at_touch", "updated_at")
    extras = without(record.content, "project_id", "slug", "quote", "demand", "evidence", "created_at")
    said_by = "user" if is_users else "agent"
    record.note = Draft(as_text(row.get("slug")), body, fields, extras, said_by, _CLOSED.get(status, ""))
    if is_users and is_standing and status in _CLOSED:
        data = EventData(action="lift", rule=quote)
        record.events = [Event(Kind.RULE, f"closed as {status}", data, at=moment(row.get("closed_at")) or at)]
    elif is_users and is_standing:
        record.events = [Event(Kind.RULE, quote, EventData(action="add"), at=at)]


def _steps(listed: Any) -> list[ListedStep]:
    steps: list[ListedStep] = []
    for item in as_list(listed):
        step = item if isinstance(item, dict) else {"title": item}
        status = as_text(step.get("status"))
        if text := as_text(step.get("title") or step.get("content")):
            status = status if status in ("pending", "in_progress", "blocked") else _STATUSES.get(status, "pending")
            steps.append({"text": text, "status": status, "reason": as_text(step.get("notes"))})
    return steps
