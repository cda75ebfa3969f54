"""Tasks as Markdown files for people: HANDOFF.md, PROGRESS.md and PLAN.md."""

import os
from collections.abc import Callable, Sequence

from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.limits import NOTE_BYTES
from mnemark.features.tasks.handoff_file import LABELS, MOST_CHARACTERS, length_of
from mnemark.journal.storage import Session
from mnemark.render.block import HEADINGS
from mnemark.render.handoff import facts, state_of
from mnemark.store.config import Config
from mnemark.task.model import StepStatus, Task
from mnemark.task.repository import Repository
from mnemark.text.markup import defuse_markdown
from mnemark.text.personal_details import mask
from mnemark.text.redact import without_secrets
from mnemark.text.wording import counted, short_id

FILE_NAMES = {"handoff": "HANDOFF.md", "progress": "PROGRESS.md", "plan": "PLAN.md"}
_MARK = "<!-- Written by `mnemark task export`. -->"
_BOXES = {"done": "[x]", "dropped": "[-]"}
_FIELD_WIDTHS = (700, 500, 350, 240, 160, 100)

Tasks = Sequence[tuple[Session, Task, Repository | None]]


def document(form: str, tasks: Tasks, config: Config) -> str:
    def masked(text: str) -> str:
        return mask(without_secrets(text), companies=config.task.mask_companies)

    if form == "progress":
        return masked(_progress(*tasks[0]))
    if form == "plan":
        return masked(_plan(tasks[0][1]))
    # Shorten every task before leaving any out.
    for count in range(len(tasks), 0, -1):
        for width in _FIELD_WIDTHS:
            blocks = [_block(*pair, LABELS[config.language], width, masked) for pair in tasks[:count]]
            older = len(tasks) - count
            rest = [f"Left out: {counted(older, 'older task')}. See `mnemark task list`."] if older else []
            text = "\n\n".join([f"# {LABELS[config.language]['title']}\n{_MARK}", *rest, *blocks]) + "\n"
            if length_of(text) <= MOST_CHARACTERS:
                return text
    raise AssertionError("one task at the narrowest width always fits")


def write(path: str, text: str, *, force: bool = False) -> None:
    if not force and os.path.exists(path) and _MARK not in files.read_text(path, NOTE_BYTES):
        raise Refused("not-ours", f"{path} was not written by mnemark. Use --output, or --force to replace it.")
    files.write_atomically(path, text)


def _flat(text: str, width: int = 2000) -> str:
    text = " ".join(defuse_markdown(text).split())
    return text if len(text) <= width else text[: width - 1] + "…"


def _request(task: Task) -> str:
    return " / ".join(message.typed or "(a paste)" for message in task.thread) or task.title


def _rules(task: Task) -> list[str]:
    return [" · later: ".join(f'"{said.text}"' for said in (rule, *rule.later)) for rule in task.active_rules]


def _evidence(task: Task, repository: Repository | None) -> list[str]:
    """Only what a tool showed, not what the agent claimed."""
    found = [f"{HEADINGS[section]}: {line}" for section, line in facts(task.commands, repository)]
    return found + ([f"Edited: {', '.join(reversed(task.files))}"] if task.files else [])


def _next_step(task: Task) -> str:
    for status in (StepStatus.IN_PROGRESS, StepStatus.PENDING, StepStatus.BLOCKED):
        for step in task.tracked_steps:
            if step.status is status:
                return f"Unblock: {step.text}" if status is StepStatus.BLOCKED else step.text
    return f"None is recorded. The last message: {state_of(task)}." if task.thread else "None is recorded."


def _block(
    session: Session,
    task: Task,
    repository: Repository | None,
    labels: dict[str, str],
    width: int,
    masked: Callable[[str], str],
) -> str:
    fields = {
        "background": _request(task) or "No request was recorded.",
        "rules": "; ".join(_rules(task)),
        "state": "; ".join(_evidence(task, repository)) or "No edit or check is recorded.",
        "next": _next_step(task),
        "session": ", ".join(filter(None, (session.id, session.host, session.branch))),
    }
    # Masked before it is cut, since half a number would no longer be recognised.
    lines = [f"- {labels[key]}: {_flat(masked(text), width)}" for key, text in fields.items() if text]
    return "\n".join([f"## {labels['task']}: {_flat(masked(task.title), 70) or short_id(session.id)}", *lines])


def _steps(task: Task) -> list[str]:
    lines = []
    for step in task.steps:
        notes = [step.status.replace("_", " ")] if step.status in ("in_progress", "blocked") else []
        if step.unaccounted:
            notes.append("unaccounted for")
        if step.reason:
            notes.append(step.reason)
        lines.append(f"{_BOXES.get(step.status, '[ ]')} {step.text}" + (f" ({'; '.join(notes)})" if notes else ""))
    return lines


def _sections(title: str, sections: dict[str, list[str]]) -> str:
    filled = (
        "\n".join([f"## {heading}", *(f"- {_flat(item)}" for item in items)])
        for heading, all_items in sections.items()
        if (items := [item for item in all_items if item])
    )
    return "\n\n".join([f"# {title}\n{_MARK}", *filled]) + "\n"


def _progress(session: Session, task: Task, repository: Repository | None) -> str:
    checkpoint = task.checkpoint
    return _sections(
        "Progress",
        {
            "Session": [f"{session.id} ({session.host}), last active {session.updated}", session.branch],
            f"Last request ({state_of(task)})": [_request(task)],
            "Rules in force": _rules(task),
            "The user also said": [f'"{rule.text}"' for rule in task.possible_rules],
            "Steps": _steps(task),
            "Verified": _evidence(task, repository),
            "Edits that failed": list(task.failed_edits),
            f"Agent's checkpoint ({task.freshness})": [checkpoint.text] if checkpoint else [],
            "Next step": [_next_step(task)],
        },
    )


def _plan(task: Task) -> str:
    steps = _steps(task) or ["There are no steps."]
    return _sections("Plan", {"Goal": [task.goal or _request(task)], "Success criteria": task.criteria, "Steps": steps})
