"""The user's standing instructions."""

from __future__ import annotations

from mnemark.task import judge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.journal.events import Event
    from mnemark.task.model import Rule, Task


def on_user(task: Task, event: Event) -> None:
    judge_waiting(task, "")
    task.unjudged = {"text": event.text, "at": event.at, "seq": event.seq}


def on_agent(task: Task, event: Event) -> None:
    judge_waiting(task, event.text)


def on_approval(task: Task, event: Event) -> None:
    judge_waiting(task, "")


def on_explicit(task: Task, event: Event) -> None:
    judge_waiting(task, "")
    named = event.data.get("rule") or event.text
    rule: Rule | None = next((rule for rule in task.rules if rule["text"] == named), None)
    if rule is None:
        rule = {"text": named, "at": event.at, "seq": event.seq, "status": "", "chance": 1, "count": 1, "source": ""}
        task.rules.append(rule)
    rule["status"], rule["source"] = ("lifted" if event.data["action"] == "lift" else "active", event.data["by"])
    if event.data["action"] == "lift":
        rule["lifted_by"] = {"text": event.text, "at": event.at, "seq": event.seq}
    rule["pinned"] = event.data["action"] == "pin"


def judge_waiting(task: Task, reply: str) -> None:
    message, task.unjudged = task.unjudged, None
    if message:
        for text, chance in judge.rule_chances(message["text"]):
            status = "active" if chance > 0.5 else "possible"
            task.rules.append(
                {
                    "at": message["at"],
                    "seq": message["seq"],
                    "text": text,
                    "status": status,
                    "chance": chance,
                    "count": 1,
                    "source": "classifier",
                }
            )
        for rule in task.rules_with("possible")[:-40]:
            task.rules.remove(rule)
