"""Whether mnemark is working."""

from collections.abc import Iterator
from typing import Any

import click

from mnemark.apps.cli.common import emit, examples, home, json_option, root_option
from mnemark.core import clock
from mnemark.features.setup.status import status as gather
from mnemark.store import faults
from mnemark.store.home import Home
from mnemark.text.wording import counted


@click.command(epilog=examples("mnemark status", "mnemark status --clear-faults"))
@click.option("--clear-faults", is_flag=True, help="Forget the logged faults, once you have dealt with them.")
@json_option
def status(clear_faults: bool, as_json: bool) -> None:
    """Show which hosts are wired and firing, when capture last worked, and any fault."""
    if clear_faults:
        faults.clear(home())
    folder, project = root_option("folder") or ".", root_option("project") or ""
    report = gather(home(), folder, Home.configured_path(root_option("home")), project)
    emit(as_json, report, lambda: _lines(report))


def _lines(report: dict[str, Any]) -> Iterator[str]:
    yield f"mnemark {report['version']} · {report['home']}"
    if since := report["paused_since"]:
        yield f"Paused since {clock.local(since)}: sessions used now stay out of memory. `mnemark unpause` ends it."
    if report["off_in_environment"]:
        yield "MNEMARK_OFF is set: an agent started from this shell stays out of memory."
    for host in report["hosts"]:
        yield f"{host['title']}: {_host_state(host)}"
        yield from (f"  ! {problem}" for problem in host["problems"])
        if host["next_step"]:
            yield f"  {host['next_step']}"
    if not report["hosts"]:
        yield "No agent was found. `mnemark setup HOST` wires one anyway."
    if report["project"]:
        yield from _project_lines(report["project"])
    if model := report["model"]:
        used = f"{model['tokens_today']:,} of {model['daily_tokens']:,} tokens today"
        yield f"Optional model: {model['provider']} {model['model']}, {used} in {counted(model['calls_today'], 'call')}"
        if model["problem"]:
            yield f"  ! {model['problem']}"
    yield from report["questions"]
    yield from (f"! {problem}" for problem in report["problems"])
    for fault in report["faults"]:
        often = f"{counted(fault['count'], 'time')} since {clock.local(fault['since'])}"
        yield f"! {fault['message']} [{fault['code']}] ({fault['where']}; {often})"
        yield f"  {fault['next_step']}"
    if report["faults"]:
        yield "Once these are dealt with: mnemark status --clear-faults"


def _host_state(host: dict[str, Any]) -> str:
    state = f"not wired (`mnemark setup {host['host']}`)"
    if host["wired"]:
        state = "wired as a reader" if host["read_only"] else "wired"
    if host["blocked"]:
        return "its hooks cannot fire"
    if host["firing"]:
        return f"{state}, last fired {clock.age(host['last_fired'])}"
    return f"{state}, but has never fired" if host["wired"] else state


def _project_lines(project: dict[str, Any]) -> Iterator[str]:
    if project.get("excluded"):
        yield "This folder is excluded: nothing here is captured or served."
        return
    sizes = ", ".join(counted(project[f"{noun}s"], noun) for noun in ("note", "session", "event"))
    yield f"Project {project['name']}-{project['id']}: {sizes}"
    yield f"  capture last worked: {clock.age(project['last_capture']) if project['last_capture'] else 'never'}"
    if clashes := project["clashes"]:
        waiting = "1 clash between notes waits" if clashes == 1 else f"{clashes} clashes between notes wait"
        yield f"  {waiting} for `mnemark review`"
    if project["skipped_lines"]:
        yield f"  {counted(project['skipped_lines'], 'unreadable line')} skipped"
    if project["partly_read"]:
        yield f"  {counted(project['partly_read'], 'transcript')} partly read; `mnemark ingest` reads the rest"
    if any(project["reminders"].values()):
        yield "  checkpoint reminders: " + ", ".join(f"{n} {outcome}" for outcome, n in project["reminders"].items())
