"""The handoff: a task, told to the agent that has just lost its context."""

from __future__ import annotations

from mnemark import clock
from mnemark.brief.page import Page, clip, one_line
from mnemark.mask import mask
from mnemark.wording import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from mnemark.task.model import Request, Rule, Run, Said, Task
    from mnemark.workspace import Workspace

ABOUT = (
    "Handoff from mnemark, rebuilt from this session's record. Quoted words are the user's; the rest is background. "
    "What the user says next comes first."
)
_FIRST_FILES = 12
_LATEST_ANSWERS = 4
_STEP_WORDS = {"in_progress": "now", "pending": "to do", "blocked": "blocked"}


def handoff_text(workspace: Workspace, task: Task, warning: str = "", limit: int = 0) -> str:
    """The handoff alone, in at most `limit` bytes if that is given."""
    page = Page(limit=limit) if limit else Page()
    add_handoff(page, workspace, task, warning)
    return page.render()


def add_handoff(page: Page, workspace: Workspace, task: Task, warning: str = "") -> None:
    """Most important first. Requests, rules and open steps may pass the budget; nothing passes the host's limit."""

    def derived(text: str) -> str:
        return mask(text, companies=workspace.config["task.mask_companies"])

    page.budget = page.used + workspace.config["handoff.budget"]
    page.add("about", ABOUT, vital=True)
    if warning:
        page.add("warning", warning, vital=True)
    _add_requests(page, task)
    _add_rules(page, task)
    _add_steps(page, task)
    files = list(reversed(task.files))
    for index, path in enumerate(files[:_FIRST_FILES]):
        page.add("changed", clip(path, 300), order=-index, vital=True)
    for path in list(task.failed_edits)[-4:]:
        page.add("edit_failed", clip(path, 300))
    for index, answer in enumerate(reversed(task.answers)):
        if page.used < page.budget * 0.6 or index < _LATEST_ANSWERS:
            page.add(
                "answers", f"- {one_line(answer['question'], 200)} → {one_line(answer['text'], 400)}", order=-index
            )
        else:
            page.leave_out("answers")
    _add_outcomes(page, task, derived)
    _add_checkpoint(page, task, derived)
    _add_background(page, task, derived)
    for index, path in enumerate(files[_FIRST_FILES:], _FIRST_FILES):
        if page.used < page.budget * 0.7:
            page.add("changed", clip(path, 300), order=-index)
        else:
            page.leave_out("changed")
    page.leave_out("changed", task.files_forgotten)
    _add_possible_rules(page, task)


def _quoted(text: str, most_bytes: int) -> str:
    return f'"{clip(text, most_bytes, keep_end=True)}"'


def _add_requests(page: Page, task: Task) -> None:
    request, message = task.request, task.last_message
    room = page.limit // 5
    if request:
        page.add("request", _quoted(request["text"], room), remark=f" (user, {clock.local(request['at'])})", vital=True)
        for said in request["added"]:
            page.add("added", f"- {clock.local(said['at'])} {_quoted(said['text'], room // 3)}", vital=True)
        if request["proposal"]:
            page.add(
                "proposal",
                one_line(request["proposal"], room // 2, keep_end=True),
                remark=" (the agent's words)",
                vital=True,
            )
    if message and not _is_part_of(message, request):
        state = "answered" if message["answered"] else "not answered yet"
        remark = f" (user, {clock.local(message['at'])}, {state})"
        page.add("last_message", _quoted(message["text"], room // 2), remark=remark, vital=True)
    if task.goal:
        criteria = f" · done when: {'; '.join(task.criteria)}" if task.criteria else ""
        page.add("goal", one_line(task.goal + criteria, 700), vital=True)


def _is_part_of(message: Said, request: Request | None) -> bool:
    return bool(request and any(message["text"] == said["text"] for said in (request, *request["added"])))


def _add_rules(page: Page, task: Task) -> None:
    def weight(rule: Rule) -> tuple[bool, bool, int, float]:
        return rule.get("pinned", False), rule["source"] != "classifier", rule["count"], rule["chance"]

    place = {id(rule): index for index, rule in enumerate(task.rules)}
    for rule in sorted(filter(_is_standing, task.rules), key=weight, reverse=True):
        line = f"- {_quoted(rule['text'], 1200)}" + (f" (said {rule['count']} times)" if rule["count"] > 1 else "")
        if later := rule.get("qualified_by"):
            line += f" · but later, at {clock.local(later['at'])}: {_quoted(later['text'], 300)}"
        # Leave room for the steps and files, however many rules there are.
        if page.used < page.limit * 0.75:
            page.add("rules", line, order=-1 if rule.get("pinned") else place[id(rule)], vital=True)
        else:
            page.leave_out("rules")
    for rule in _unplaced_lifts(task):
        line = f"- later, perhaps ending one of the above: {_quoted(rule['text'], 300)}"
        page.add("rules", line, order=place[id(rule)], vital=True)
    for rule in task.rules_with("lifted")[-4:]:
        by = rule["lifted_by"]
        why = _quoted(by["text"], 200) if by["text"] else rule.get("reason", "")
        page.add("lifted", f"- {_quoted(rule['text'], 160)} (lifted {clock.local(by['at'])}: {why})")


def _is_standing(rule: Rule) -> bool:
    """A rule that a later statement may have ended is shown together with it, for the agent to judge."""
    return rule["status"] == "active" or (rule["status"] == "possible" and "qualified_by" in rule)


def _unplaced_lifts(task: Task) -> list[Rule]:
    first = next((n for n, rule in enumerate(task.rules) if rule["status"] == "active"), len(task.rules))
    return [rule for rule in task.rules[first:] if rule["status"] == "possible" and "may_lift" in rule][-3:]


def _add_steps(page: Page, task: Task) -> None:
    done = [step for step in task.steps if step["status"] == "done"]
    is_untracked = any(step["source"] == "approved" for step in task.open_steps)
    remark = ""
    if is_untracked:
        remark = f" (approved plan, progress not tracked; full text: ctx_history seq {task.approved_plan})"
    if done:
        page.add("steps", f"{len(done)} done", remark=remark, vital=True)
    for step in task.open_steps:
        reason = f" ({one_line(step['reason'], 150)})" if "reason" in step else ""
        if "unaccounted" in step:
            page.add("unaccounted", f"- {one_line(step['text'], 200)}")
        else:
            word = "" if step["source"] == "approved" else f"{_STEP_WORDS[step['status']]}: "
            page.add("steps", f"- {word}{one_line(step['text'], 300)}{reason}", remark=remark, vital=True)
    if done:
        page.add("steps", f"- done: {'; '.join(one_line(step['text'], 90) for step in done[-8:])}", order=-1)


def _run(run: Run, derived: Callable[[str], str]) -> str:
    return f"`{run['command']}`" + (f" → {derived(run['result'])}" if run["result"] else "")


def _add_outcomes(page: Page, task: Task, derived: Callable[[str], str]) -> None:
    for index, run in enumerate(reversed(task.failures[-3:])):
        is_current = run["request"] == task.request_number
        earlier = "" if is_current else f" (at {clock.local(run['at'])}, for an earlier request)"
        page.add("unresolved", f"- {_run(run, derived)}{earlier}", order=-index)
    for index, fix in enumerate(reversed(task.fixes)):
        result = f" → {derived(fix['result'])}" if fix["result"] else ""
        before = (
            "it had failed with" if fix["failed"] == fix["worked"] else f"`{clip(fix['failed'], 200)}` had failed with"
        )
        page.add("worked", f"- `{fix['worked']}`{result} ({before}: {clip(derived(fix['error']), 200)})", order=-index)
    if (test := task.last_test) and test not in task.failures[-3:]:
        page.add("tests", _run(test, derived), remark=" (passed)" if test["ok"] else " (failed)")


def _add_checkpoint(page: Page, task: Task, derived: Callable[[str], str]) -> None:
    if not (checkpoint := task.checkpoint):
        return
    written, events = clock.local(checkpoint["at"]), checkpoint["events"]
    remark = (
        f" is STALE (written {written}, {counted(events, 'event')} since)"
        if events
        else f" (written {written}, up to date)"
    )
    text = (f"{checkpoint['title']}: " if checkpoint["title"] else "") + checkpoint["text"]
    page.add("checkpoint", clip(text, 1200), remark=remark, vital=True)
    for index, said in enumerate(reversed(checkpoint["said"] if events else [])):
        text = said["text"] if said["role"] == "user" else derived(said["text"])
        page.add("since", f"- {said['role']}: {one_line(text, 160)}", order=-index)


def _add_background(page: Page, task: Task, derived: Callable[[str], str]) -> None:
    for run in task.commits[-3:]:
        page.add("done", f"- commit {derived(run['result']) or clip(run['command'], 160)}")
    told = {fix["worked"] for fix in task.fixes} | {run["command"] for run in (*task.failures, *task.commits)}
    told |= {task.last_test["command"]} if task.last_test else set()
    for run in task.actions[-4:]:
        if run["command"] not in told and page.add("done", f"- `{clip(run['command'], 200)}`") and not run["result"]:
            told.add(run["command"])
    for run in task.background[-3:]:
        page.add("background", f"- {clip(_run(run, derived), 400)}")
    reply, request = task.last_reply, task.request
    is_old = bool(reply and request and (reply["seq"] < request["seq"] or reply["text"] == request["proposal"]))
    if reply and not is_old and task.freshness != "stale":
        page.add("last_reply", derived(one_line(reply["text"], 420, keep_end=True)))
    for index, run in enumerate(
        reversed([run for run in task.commands if run["ok"] and run["command"] not in told][-4:])
    ):
        page.add("commands", f"- {clip(_run(run, derived), 330)}", order=-index)
    if earlier := task.interrupted:
        page.add("earlier", f"- set aside unfinished: {_quoted(' '.join(earlier['text'].split()), 300)}", order=1)
    for said in task.finished[-3:]:
        page.add("earlier", f'- finished: "{one_line(said["text"], 100)}"')
    for paste in task.pastes[-2:]:
        page.add(
            "pastes",
            f"- {paste['characters']:,} characters at {clock.local(paste['at'])}: ctx_history read, seq {paste['seq']}",
        )


def _add_possible_rules(page: Page, task: Task) -> None:
    shown = " ".join(said["text"] for said in (task.request, task.last_message) if said and len(said["text"]) < 900)
    placed = [*_unplaced_lifts(task), *filter(_is_standing, task.rules)]
    shown += " ".join(rule["qualified_by"]["text"] for rule in placed if "qualified_by" in rule)
    possible = [pair for pair in enumerate(task.rules_with("possible")) if pair[1] not in placed]
    for index, rule in sorted(possible, key=lambda pair: -pair[1]["chance"]):
        if rule["text"] not in shown:
            page.add("possible", f"- {_quoted(rule['text'], 900)}", order=index)
