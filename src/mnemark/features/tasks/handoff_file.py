"""Checking a HANDOFF.md: one section a task, or Codex Memory Guard's six sections for a single task."""

import os
import re
from typing import Any

from mnemark.core import files
from mnemark.core.limits import NOTE_BYTES

MOST_CHARACTERS = 3000
LABELS = {
    "en": {
        "title": "Handoff",
        "task": "Task",
        "background": "Background",
        "rules": "Rules",
        "state": "Verified state",
        "next": "Next step",
        "session": "Session",
    },
    "zh": {
        "title": "任务接力",
        "task": "任务",
        "background": "背景",
        "rules": "规则",
        "state": "已验证状态",
        "next": "下一步",
        "session": "会话",
    },
}
_REQUIRED = ("background", "state", "next")
_FIELDS = {label.lower(): key for labels in LABELS.values() for key, label in labels.items()}
_PLACEHOLDERS = ("（待填写）", "(待填写)", "(todo)", "（todo）", "(tbd)")
_EMPTY = ("", "todo", "tbd", "…", "...", "（无）", "(none)")
_MILESTONES = 3

Issues = list[tuple[str, str]]


def length_of(text: str) -> int:
    """In UTF-16 units, which is never fewer than characters."""
    return len(text.encode("utf-16-le", "replace")) // 2


def check_file(path: str, recommended: int, limit: int) -> dict[str, Any]:
    """{status, characters, issues: [{code, message}]}"""
    if not os.path.exists(path):
        issue = {"code": "handoff_missing", "message": "There is no such file. `mnemark task export` writes one."}
        return {"status": "missing", "characters": 0, "issues": [issue]}
    text = files.read_text(path, NOTE_BYTES).replace("\xa0", " ")  # as pasted from a web page
    sections = [_section(part) for part in re.split(r"(?m)^ {0,3}## ", text)[1:]]
    has_tasks = any(_field(item)[0] in ("background", "state") for _, items in sections for item in items)
    issues = _task_issues(sections) if has_tasks else _single_task_issues([items for _, items in sections])
    length = length_of(text)
    status = "invalid" if issues else "over_recommended_limit" if length > recommended else "ready"
    if length > limit:
        status = "over_hard_limit"
        issues.append((status, f"It has {length:,} characters; shorten it to {limit:,}."))
    return {"status": status, "characters": length, "issues": [{"code": c, "message": m} for c, m in issues]}


def _section(text: str) -> tuple[str, list[str]]:
    heading, *lines = text.split("\n")
    items = (line.strip() for line in lines)
    return heading.strip(), [item[2:].strip() for item in items if item[:2] in ("- ", "* ", "+ ")]


def _field(item: str) -> tuple[str, str]:
    label, _, value = item.replace("：", ":", 1).replace("**", "").partition(":")
    return _FIELDS.get(label.strip().lower(), ""), value.strip()


def _is_unfilled(value: str) -> bool:
    return value.lower() in _EMPTY or any(placeholder in value.lower() for placeholder in _PLACEHOLDERS)


def _task_issues(sections: list[tuple[str, list[str]]]) -> Issues:
    issues = []
    for heading, items in sections:
        fields = [_field(item) for item in items]
        if not any(key in _REQUIRED for key, _ in fields) and _field(heading)[0] != "task":
            continue  # a section of the author's own
        for required in _REQUIRED:
            values, label = [value for key, value in fields if key == required], LABELS["en"][required].lower()
            if required == "next" and len(values) != 1:
                issues.append(("next_action_must_have_one_item", f"{heading!r} needs exactly one next step."))
            elif not values:
                issues.append(("required_sections_missing", f"{heading!r} has no {label}."))
            elif any(map(_is_unfilled, values)):
                issues.append(("required_placeholder_present", f"The {label} of {heading!r} is not filled in."))
    return issues


def _single_task_issues(sections: list[list[str]]) -> Issues:
    """By position: goal, state, milestones, blockers, next action, key files."""
    if len(sections) < 6:
        wanted = "a `## Task` section with `- Background:`, `- Verified state:` and `- Next step:` lines"
        return [("required_sections_missing", f"Each task needs {wanted}.")]
    goal, _, milestones, _, next_action = sections[:5]
    checks = (
        (len(goal) != 1, "current_goal_must_have_one_item", "The goal must be exactly one bullet."),
        (len(next_action) != 1, "next_action_must_have_one_item", "The next action must be exactly one bullet."),
        (len(milestones) > _MILESTONES, "too_many_recent_milestones", f"Keep at most {_MILESTONES} milestones."),
        (
            any(map(_is_unfilled, goal + next_action)),
            "required_placeholder_present",
            "The goal or the next action is not filled in.",
        ),
    )
    return [(code, message) for failed, code, message in checks if failed]
