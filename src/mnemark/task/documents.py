"""Tasks as Markdown files for people: HANDOFF.md, PROGRESS.md and PLAN.md."""

import os
from collections.abc import Callable, Sequence

from mnemark import files
from mnemark.config import Config
from mnemark.errors import Refused
from mnemark.journal.store import Session
from mnemark.limits import NOTE_BYTES
from mnemark.mask import mask
from mnemark.task.handoff_file import LABELS, MOST_CHARACTERS, length_of
from mnemark.task.model import Task
from mnemark.wording import counted, short_id

FILE_NAMES = {"handoff": "HANDOFF.md", "progress": "PROGRESS.md", "plan": "PLAN.md"}
_MARK = "<!-- Written by `mnemark task export`. -->"
_BOXES = {"done": "[x]", "dropped": "[-]"}
_FIELD_WIDTHS = (700, 500, 350, 240, 160, 100)

Tasks = Sequence[tuple[Session, Task]]


def document(form: str, tasks: Tasks, config: Config) -> str:
    def masked(text: str) -> str:
        return mask(text, companies=config["task.mask_companies"])

    if form == "progress":
        return masked(_progress(*tasks[0]))
    if form == "plan":
        return masked(_plan(tasks[0][1]))
    # Shorten every task before leaving any out.
    for count in range(len(tasks), 0, -1):
        for width in _FIELD_WIDTHS:
            blocks = [_block(*pair, LABELS[config["language"]], width, masked) for pair in tasks[:count]]
            older = len(tasks) - count
            rest = [f"Left out: {counted(older, 'older task')}. See `mnemark task list`."] if older else []
            text = "\n\n".join([f"# {LABELS[config['language']]['title']}\n{_MARK}", *rest, *blocks]) + "\n"
            if length_of(text) <= MOST_CHARACTERS:
                return text
    raise AssertionError("one task at the narrowest width always fits")


def write(path: str, text: str, *, force: bool = False) -> None:
    if not force and os.path.exists(path) and _MARK not in files.read_text(path, NOTE_BYTES):
        raise Refused("not-ours", f"{path} was not written by mnemark. Use --output, or --force to replace it.")
    files.write_atomically(path, text)


def _flat(text: str, width: int = 2000) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"


def _request(task: Task) -> str:
    request = task.latest_request
    return " ".join(said["text"] for said in (request, *request["added"])) if request else task.title


def _evidence(task: Task) -> list[str]:
    """Only what a tool showed, not what the agent claimed."""
    found = [f"`{run['command']}` fails: {run['result']}" for run in task.failures[-2:]]
    if (test := task.last_test) and test["ok"]:
        found.append(f"`{test['command']}` passed")
    found += [f"changed {', '.join(reversed(task.files))}"] if task.files else []
    found += [f"committed {run['result'] or run['command']}" for run in task.commits[-1:]]
    return found + [f"`{fix['worked']}` works" for fix in task.fixes[-2:] if fix["worked"] != fix["failed"]]


def _next_step(task: Task) -> str:
    for status in ("in_progress", "pending", "blocked"):
        for step in task.steps:
            if step["status"] == status:
                return f"Unblock: {step['text']}" if status == "blocked" else step["text"]
    if task.request and task.failures:
        return f"Make `{task.failures[-1]['command']}` succeed."
    return "Go on with the request." if task.request else "Nothing is left to do."


def _block(session: Session, task: Task, labels: dict[str, str], width: int, masked: Callable[[str], str]) -> str:
    fields = {
        "background": _request(task) or "No request was recorded.",
        "rules": "; ".join(f'"{rule["text"]}"' for rule in task.rules_with("active")),
        "state": "; ".join(_evidence(task)) or "Nothing has been changed or run.",
        "next": _next_step(task),
        "session": ", ".join(filter(None, (session.id, session.host, session.branch))),
    }
    # Masked before it is cut, since half a number would no longer be recognised.
    lines = [f"- {labels[key]}: {_flat(masked(text), width)}" for key, text in fields.items() if text]
    return "\n".join([f"## {labels['task']}: {_flat(masked(task.title), 70) or short_id(session.id)}", *lines])


def _steps(task: Task) -> list[str]:
    lines = []
    for step in task.steps:
        notes = [step["status"].replace("_", " ")] if step["status"] in ("in_progress", "blocked") else []
        if "unaccounted" in step:
            notes.append("unaccounted for")
        if "reason" in step:
            notes.append(step["reason"])
        lines.append(
            f"{_BOXES.get(step['status'], '[ ]')} {step['text']}" + (f" ({'; '.join(notes)})" if notes else "")
        )
    return lines


def _sections(title: str, sections: dict[str, list[str]]) -> str:
    filled = (
        "\n".join([f"## {heading}", *(f"- {_flat(item)}" for item in items)])
        for heading, all_items in sections.items()
        if (items := [item for item in all_items if item])
    )
    return "\n\n".join([f"# {title}\n{_MARK}", *filled]) + "\n"


def _progress(session: Session, task: Task) -> str:
    checkpoint = task.checkpoint
    return _sections(
        "Progress",
        {
            "Session": [f"{session.id} ({session.host}), last active {session.updated}", session.branch],
            "Current request" if task.request else "Last request (finished)": [_request(task)],
            "Rules in force": [f'"{rule["text"]}"' for rule in task.rules_with("active")],
            "Steps": _steps(task),
            "Verified": _evidence(task),
            "Edits that failed": list(task.failed_edits),
            f"Agent's checkpoint ({task.freshness})": [checkpoint["text"]] if checkpoint else [],
            "Next step": [_next_step(task)],
        },
    )


def _plan(task: Task) -> str:
    steps = _steps(task) or ["There are no steps."]
    return _sections("Plan", {"Goal": [task.goal or _request(task)], "Success criteria": task.criteria, "Steps": steps})
