"""A task that was folded on another machine, in the present format or in format 1."""

from typing import Any

from mnemark.core.records import load
from mnemark.journal.events import Event, EventData, Kind
from mnemark.task import messages, statements
from mnemark.task.model import (
    ApprovedPlan,
    Checkpoint,
    Message,
    Passage,
    Rule,
    RuleSource,
    RuleStatus,
    Said,
    Step,
    StepSource,
    Task,
    TurnState,
)


def carried_task(state: dict[str, Any]) -> Task:
    """Raises TypeError, ValueError or LookupError if `state` is no task."""
    return _from_format_1(state) if "latest_request" in state else load(Task, state)


def _from_format_1(state: dict[str, Any]) -> Task:
    """What its classifiers took for rules is quoted as the user's words. Only rules that someone judged stay rules."""
    task = load(Task, {key: state[key] for key in ("goal", "criteria", "files_forgotten") if key in state})
    rules, request = state.get("rules", []), state["latest_request"]
    thread = {
        said["seq"]: said for said in (request, *(request or {}).get("added", ()), state.get("last_message")) if said
    }
    quoted = [rule for rule in rules if rule["source"] == "classifier" and rule["seq"] not in thread]
    quoted += [by for rule in quoted for key in ("lifted_by", "qualified_by") if (by := rule.get(key)) and by["text"]]
    for said in sorted(quoted, key=lambda said: said["seq"]):
        task.message_count += 1
        statements.add_message(task, Message([Passage(said["text"])], said["at"], said["seq"], task.message_count))
    for answer in state.get("answers", ()):
        statements.on_answer(
            task,
            Event(Kind.ANSWER, answer["text"], EventData(question=answer["question"], detail=answer.get("detail", ""))),
        )
    for said in thread.values():
        event = Event(Kind.USER, said["text"], at=said["at"])
        event.seq = said["seq"]
        messages.on_user(task, event)
    for rule in (rule for rule in rules if rule["source"] != "classifier"):
        judged = Rule(rule["text"], rule["at"], rule["seq"], RuleStatus(rule["status"]), RuleSource(rule["source"]))
        judged.pinned = bool(rule.get("pinned"))
        judged.lifted_by = load(Said, rule["lifted_by"]) if "lifted_by" in rule else None
        task.rules = [*(other for other in task.rules if other.text != judged.text), judged]
    task.steps = [load(Step, {**step, "message": task.message_count}) for step in state.get("steps", ())]
    if any(step.source is StepSource.APPROVED for step in task.steps):
        task.approved_plans = [ApprovedPlan("", "", state.get("approved_plan", 0), len(task.steps))]
    task.files = dict.fromkeys(dict(state.get("files", ())), task.message_count)
    task.failed_edits = dict.fromkeys(dict(state.get("failed_edits", ())), task.message_count)
    task.checkpoint = load(Checkpoint, state["checkpoint"]) if state.get("checkpoint") else None
    if state.get("last_reply"):
        task.turn.words = [load(Said, state["last_reply"])]
    task.turn.state = TurnState.ANSWERED if (state.get("last_message") or {}).get("answered") else TurnState.WORKING
    for run in (*state.get("failures", ()), *state.get("commands", ())):
        facts = EventData(command=run["command"], ok=run["ok"], exit=0 if run["ok"] else 1)
        task.commands.add(Event(Kind.COMMAND, run["result"], facts, at=run["at"]))
    return task
