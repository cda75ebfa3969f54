"""Finding where something was discussed, and replaying a session."""

import sys
from typing import Any

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, json_option, open_memory, printable, say
from mnemark.apps.cli.dates import moment_option
from mnemark.core import clock
from mnemark.journal.events import Event
from mnemark.search.trace import Traced, TraceFilters
from mnemark.text.wording import counted


@click.command(
    epilog=examples(
        "mnemark trace PGPORT --tools", "mnemark trace 'retr(y|ies)' --regex --all", "mnemark trace --show 4f0c"
    )
)
@click.argument("term", required=False)
@click.option(
    "--show",
    metavar="SESSION",
    help="Replay this session; the start of its id will do.",
    shell_complete=completion.sessions,
)
@click.option("--list-projects", is_flag=True, help="List the projects that have history.")
@click.option("--all", "all_projects", is_flag=True, help="Look in every project.")
@click.option("--project", default="", help="Look in this project.", shell_complete=completion.projects)
@click.option(
    "-C", "--context", type=click.IntRange(0), default=160, show_default=True, help="Characters around a match."
)
@click.option("--per-session", type=click.IntRange(0), default=5, show_default=True, help="Matches shown; 0 for all.")
@click.option("--role", type=click.Choice(("user", "assistant", "agent", "tool")), help="Only this side.")
@click.option("--tools", is_flag=True, help="Include commands and tool output.")
@click.option("--thinking/--no-thinking", default=True, help="Include the agent's reasoning.")
@click.option("--since", metavar="DATE", callback=moment_option, help="Such as 2026-11-02, yesterday or 7d.")
@click.option("--until", metavar="DATE", callback=moment_option, help="Up to the end of this day.")
@click.option("--regex", is_flag=True, help="TERM is a regular expression.")
@click.option("-s", "--case-sensitive", is_flag=True, help="Match letter case.")
@click.option("-v", "--verbose", is_flag=True, help="Show whole messages, with their ids.")
@click.option("--no-color", is_flag=True, help="Do not highlight matches.")
@json_option
def trace(
    term: str | None,
    show: str | None,
    list_projects: bool,
    all_projects: bool,
    project: str,
    role: str | None,
    verbose: bool,
    no_color: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Find exact text in past conversations, or replay one. Exits 1 if nothing matches."""
    memory = open_memory(project)
    filters = TraceFilters(role="agent" if role == "assistant" else role or "", **options)
    if list_projects:
        counts = {each.project.key: len(each.workspace.journal.sessions()) for each in memory.every_project()}
        rows = [{"project": key, "sessions": count} for key, count in counts.items() if count]
        lines = [f"{key}  {counted(count, 'session')}" for key, count in counts.items() if count]
        emit(as_json, rows, lines or ["No project has history yet. `mnemark setup` reads the past."])
    elif show:
        events = memory.replay(show, filters)
        emit(as_json, [event.as_dict() for event in events], map(_replayed, events))
    elif term:
        found = memory.trace(term, filters, all_projects=all_projects)
        nothing = [] if found else [_never_came_up(term, filters.tools, all_projects)]
        emit(as_json, [traced.as_dict() for traced in found], nothing)
        if not found:
            sys.exit(1)
        if not as_json:
            for traced in found:
                _print(traced, verbose, no_color)
    else:
        raise click.UsageError("Give a TERM, --show SESSION or --list-projects.")


def _replayed(event: Event) -> str:
    who = event.role if event.kind == event.role else f"{event.role} ({event.kind})"
    return f"[{clock.local(event.at)}] {who}\n{event.readable}\n"


def _never_came_up(term: str, with_tools: bool, all_projects: bool) -> str:
    untried = [flag for flag, given in (("--tools", with_tools), ("--all", all_projects)) if not given]
    return f"{term!r} never came up." + (f" Try {' or '.join(untried)}." if untried else "")


def _print(traced: Traced, verbose: bool, no_color: bool) -> None:
    session = traced.session
    say(f"{traced.project} · {session.host} session {session.id} · {clock.local(session.updated)} ({traced.total})")
    for match in traced.matches:
        lead = f"  [{clock.local(match.event.at)}] {match.event.role}: "
        if verbose:
            say(f"{lead}(record {match.event.record_id})\n{match.event.readable}")
        else:
            before, matched, after = (
                printable(part.replace("\n", " ")) for part in (match.before, match.matched, match.after)
            )
            click.echo(lead + before + click.style(matched, bold=True) + after, color=False if no_color else None)
