"""Showing, steering and resuming tasks."""

import os
import sys
from collections.abc import Iterator

import click

from mnemark.api.memory import Memory
from mnemark.apps.cli import completion
from mnemark.apps.cli.common import aligned, emit, examples, json_option, open_memory, text_argument
from mnemark.core import clock
from mnemark.core.records import as_data
from mnemark.features.tasks import documents
from mnemark.features.tasks.handoff_file import check_file
from mnemark.task.model import StepStatus
from mnemark.task.plans import Closure
from mnemark.text.clipping import one_line
from mnemark.text.wording import short_id

_TITLE_BYTES = 80

_session_option = click.option(
    "--session",
    default="",
    metavar="ID",
    help="Default: your own session, or the latest.",
    shell_complete=completion.sessions,
)
_session_argument = click.argument("task_id", metavar="[SESSION]", required=False, shell_complete=completion.sessions)


class _StepStatus(click.Choice[str]):
    """Also as the hosts' own todo lists spell them."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        spelled = str(choice).lower().replace("-", "_")
        return {"completed": "done", "todo": "pending"}.get(spelled, spelled)


def _memory(session: str) -> Memory:
    """A session's whole id finds its project from any folder."""
    memory = open_memory()
    bound = memory.workspace.projects.of_session(session) if session else None
    return open_memory(bound[0].id) if bound and bound[0].id != memory.project.id else memory


@click.group(epilog=examples("mnemark task list", "mnemark task show", "mnemark task resume 4f0c"))
def task() -> None:
    """See and steer what is in force in a session."""


@task.command("list", epilog=examples("mnemark task list --all"))
@click.option("--all", "everything", is_flag=True, help="Also finished and older tasks.")
@json_option
def list_tasks(everything: bool, as_json: bool) -> None:
    """List the unfinished tasks of the last 14 days."""
    tasks = open_memory().tasks
    found = tasks.all() if everything else tasks.unfinished()
    rows = [{**session.as_dict(), "title": each.title, "unfinished": each.is_unfinished} for session, each in found]
    cells = [
        (
            short_id(session.id),
            clock.age(session.updated),
            session.host,
            session.branch or "-",
            ("" if each.is_unfinished else "(done) ") + one_line(each.title, _TITLE_BYTES),
        )
        for session, each in found
    ]
    emit(
        as_json, rows, aligned(cells) or ["No tasks." if everything else "No unfinished tasks. --all shows the others."]
    )


@task.command(epilog=examples("mnemark task show", "mnemark task show --session 4f0c --json"))
@_session_argument
@_session_option
@json_option
def show(task_id: str | None, session: str, as_json: bool) -> None:
    """Show a task as its agent would be handed it."""
    tasks = _memory(session := task_id or session).tasks
    data = {"session": tasks.session(session).as_dict(), **tasks.get(session).as_dict()}
    emit(as_json, data, lambda: [tasks.handoff(session) or "Nothing has happened in that session yet."])


@task.command(epilog=examples("mnemark task resume", "mnemark task resume 4f0c"))
@_session_argument
@_session_option
@click.option("--cancel", is_flag=True, help="Give the next session no task after all.")
@json_option
def resume(task_id: str | None, session: str, cancel: bool, as_json: bool) -> None:
    """Print a task's handoff, and give it to the next session started here within the hour."""
    tasks = _memory(session := task_id or session).tasks
    if cancel:
        queued = tasks.cancel_resume(session)
        emit(as_json, {"cancelled": queued}, f"The next session will not take over {short_id(queued)}.")
    else:
        handoff = tasks.resume(session)
        emit(as_json, {"handoff": handoff}, handoff)


@task.command(epilog=examples('mnemark task close 4f0c --reason "shipped"'))
@_session_argument
@_session_option
@click.option("--reason", default="", help="Kept in the session's history.")
@json_option
def close(task_id: str | None, session: str, reason: str, as_json: bool) -> None:
    """Stop listing a task as unfinished."""
    tasks = _memory(session := task_id or session).tasks
    closed = tasks.session(session).id
    tasks.close(session, reason)
    emit(as_json, {"closed": closed}, f"Closed {short_id(closed)}: {one_line(tasks.get(closed).title, _TITLE_BYTES)}")


@task.command(epilog=examples("mnemark task reopen 4f0c"))
@_session_argument
@_session_option
@json_option
def reopen(task_id: str | None, session: str, as_json: bool) -> None:
    """Take back the closing of a task."""
    tasks = _memory(session := task_id or session).tasks
    reopened = tasks.session(session).id
    tasks.reopen(session)
    title = one_line(tasks.get(reopened).title, _TITLE_BYTES)
    emit(as_json, {"reopened": reopened}, f"Reopened {short_id(reopened)}: {title}")


@task.command(epilog=examples("mnemark task log", "mnemark task log --full"))
@_session_argument
@_session_option
@click.option("--full", is_flag=True, help="Print each handoff too.")
@json_option
def log(task_id: str | None, session: str, full: bool, as_json: bool) -> None:
    """List a session's compactions, and what was handed over at each."""
    receipts = _memory(session := task_id or session).tasks.receipts(session)

    def lines() -> Iterator[str]:
        for r in receipts:
            handed = f"{r['bytes']:,} bytes handed over" if r["delivered"] else "no handoff was delivered"
            state = f"{r['trigger'] or 'trigger unknown'}  checkpoint {r['freshness'] or 'unknown'}"
            yield f"{r['number']}. {clock.local(r['at'])}  {state}  {handed}"
            if full and r["delivered"]:
                yield r["handoff"]
        if not receipts:
            yield "No compactions."

    emit(as_json, receipts, lines)


@task.group(epilog=examples('mnemark task rule add "never touch legacy/"', "mnemark task rule lift legacy"))
def rule() -> None:
    """Add, lift or pin a rule."""


@rule.command("add", epilog=examples('mnemark task rule add "ask before adding a dependency"'))
@click.argument("text")
@_session_option
@json_option
def add_rule(text: str, session: str, as_json: bool) -> None:
    """Put a rule in force. From an agent's shell, TEXT must be words that the user typed."""
    added = _memory(session).tasks.add_rule(text, session)
    emit(as_json, {"text": added, "status": "active"}, f"In force: {added}")


@rule.command("lift", epilog=examples('mnemark task rule lift "adding a dependency"'))
@click.argument("text", metavar="RULE")
@click.option("--quote", default="", help="The user's words that ended it. An agent must give them.")
@_session_option
@json_option
def lift_rule(text: str, quote: str, session: str, as_json: bool) -> None:
    """End a rule, named by some of its words or by its number."""
    lifted = _memory(session).tasks.lift_rule(text, quote, session)
    emit(as_json, {"text": lifted, "status": "lifted"}, f"Lifted: {lifted}")


@rule.command("pin", epilog=examples("mnemark task rule pin legacy"))
@click.argument("text", metavar="RULE")
@_session_option
@json_option
def pin_rule(text: str, session: str, as_json: bool) -> None:
    """Make a rule last, in every session, until you lift it yourself."""
    pinned = _memory(session).tasks.pin_rule(text, session)
    emit(as_json, {"text": pinned, "status": "active", "pinned": True}, f"Pinned: {pinned}")


@rule.command("repeated", epilog=examples("mnemark task rule repeated"))
@json_option
def repeated_rules(as_json: bool) -> None:
    """List rules that you gave in more than one session, and may want to make last."""
    rules = [candidate.as_dict() for candidate in open_memory().rules.repeated()]
    lines = [
        f"In {len(r['sessions'])} sessions: {r['text']}\n  To keep it: mnemark rules accept {r['id']}" for r in rules
    ]
    emit(as_json, rules, lines or ["No rule was repeated across sessions."])


@task.command(
    epilog=examples(
        'mnemark task plan "Add the table" "Skip seen events" --goal "Idempotent refunds"',
        'mnemark task plan --clear --close "Skip seen events" dropped "the provider fixed it"',
        "mnemark task plan --history",
    )
)
@click.argument("steps", nargs=-1)
@click.option(
    "--close",
    "closed",
    nargs=3,
    multiple=True,
    metavar="STEP done|dropped|merged REASON",
    help="Account for a step left out.",
)
@click.option("--goal", help="What the plan is for.")
@click.option("--criterion", "criteria", multiple=True, help="A success criterion. Repeatable.")
@click.option("--clear", is_flag=True, help="Leave no plan.")
@click.option("--history", is_flag=True, help="Show every plan that the session has had.")
@_session_option
@json_option
def plan(
    steps: tuple[str, ...],
    closed: tuple[tuple[str, str, str], ...],
    goal: str | None,
    criteria: tuple[str, ...],
    clear: bool,
    history: bool,
    session: str,
    as_json: bool,
) -> None:
    """Show or replace the plan. Each unfinished step must be carried over or closed with a reason."""
    tasks, dropped = _memory(session).tasks, []
    if history:
        plans = tasks.plans(session)
        emit(as_json, [p.as_dict() for p in plans], lambda: (f"[{clock.local(p.at)}]\n{p.readable}\n" for p in plans))
        return
    if steps or clear or closed or goal or criteria:
        closures = [Closure(*closure) for closure in closed]
        dropped = tasks.set_plan(
            steps if steps or clear else None, closures, goal=goal, criteria=criteria or None, session=session
        )
    current = tasks.get(session)
    lines = [
        f"{n}. [{s.status}] {s.text}" + (" (unaccounted for)" if s.unaccounted else "")
        for n, s in enumerate(current.steps, 1)
    ]
    lines += [f"Warning: this success criterion was dropped: {text}" for text in dropped]
    data = {
        "goal": current.goal,
        "criteria": current.criteria,
        "steps": as_data(current.steps),
        "criteria_dropped": dropped,
    }
    emit(as_json, data, lines or ["No plan."])


@task.command(
    epilog=examples("mnemark task step 2 done", 'mnemark task step "Deploy" blocked --reason "waiting for access"')
)
@click.argument("text", metavar="STEP")
@click.argument("status", type=_StepStatus([status.value for status in StepStatus]))
@click.option("--reason", default="", help="Why it is blocked or dropped.")
@_session_option
@json_option
def step(text: str, status: str, reason: str, session: str, as_json: bool) -> None:
    """Set a step's status, or add a step."""
    changed = _memory(session).tasks.set_step(text, status, reason, session)
    emit(as_json, {"text": changed, "status": status}, f"{status}: {changed}")


@task.command(epilog=examples('mnemark task checkpoint "Cause found in router.py; next: the test"'))
@click.argument("text")
@click.option("--title", default="", help="A heading for it.")
@_session_option
@json_option
def checkpoint(text: str, title: str, session: str, as_json: bool) -> None:
    """Add to a session's working notes. TEXT may be - for standard input."""
    _memory(session).tasks.write_checkpoint(text_argument(text), title, session=session)
    emit(as_json, {"freshness": "fresh"}, "Checkpoint written.")


@task.command(epilog=examples("mnemark task export", "mnemark task export progress --output -"))
@click.argument("form", metavar="[handoff|progress|plan]", required=False)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Default: HANDOFF.md and so on, in the project. - prints it.",
    shell_complete=completion.files,
)
@click.option("--force", is_flag=True, help="Replace a file that mnemark did not write.")
@_session_option
@json_option
def export(form: str | None, output: str | None, force: bool, session: str, as_json: bool) -> None:
    """Write HANDOFF.md, PROGRESS.md or PLAN.md, with personal details masked."""
    memory, form = _memory(session), (form or "handoff").lower().removesuffix(".md")
    text = memory.tasks.export(form, session)
    path = None if output == "-" else output or os.path.join(memory.workspace.root, documents.FILE_NAMES[form])
    if path:
        documents.write(path, text, force=force)
    emit(as_json, {"path": path, "text": text}, f"Wrote {path}" if path else text.rstrip())


@task.command(epilog=examples("mnemark task check HANDOFF.md"))
@click.argument("path", metavar="FILE", default="HANDOFF.md", shell_complete=completion.files)
@click.option("--recommended", type=click.IntRange(1), default=2000, show_default=True, help="Characters to aim for.")
@click.option("--limit", type=click.IntRange(1), default=3000, show_default=True, help="Most characters allowed.")
@json_option
def check(path: str, recommended: int, limit: int, as_json: bool) -> None:
    """Check that a HANDOFF.md is complete and short. Exits 1 if it is not."""
    result = check_file(path, recommended, limit)
    problems = [f"  {issue['message']} [{issue['code']}]" for issue in result["issues"]]
    emit(as_json, result, lambda: [f"{path}: {result['status']}, {result['characters']:,} characters", *problems])
    if problems:
        sys.exit(1)
