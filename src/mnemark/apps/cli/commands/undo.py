"""Snapshots and versions, and the two commands that destroy."""

import shlex
from collections.abc import Iterator

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import (
    confirm,
    emit,
    examples,
    home,
    is_interactive,
    json_option,
    open_memory,
    text_argument,
    yes_option,
)
from mnemark.core import clock
from mnemark.features.notes.snapshots import body_of
from mnemark.features.purge import prune as pruning
from mnemark.features.purge.targets import purge_note, purge_project, purge_session, purge_text
from mnemark.hosts import shell_caller
from mnemark.notes.model import LayerName
from mnemark.notes.records import Snapshot
from mnemark.session.workspace import Workspace
from mnemark.text.wording import counted


def _heading(taken: Snapshot) -> str:
    names = [version.name for version in taken.versions]
    held = ", ".join(names) if len(names) <= 3 else counted(len(names), "note")
    return f"{taken.id}  {clock.local(taken.at)}  {taken.operation:13}  {held}  {taken.description}".rstrip()


@click.group(epilog=examples("mnemark snapshot list", "mnemark snapshot restore s81c09be52d"))
def snapshot() -> None:
    """Undo changes to notes. A snapshot is taken before each one."""


@snapshot.command(epilog=examples('mnemark snapshot create -d "before tidying up"'))
@click.argument("names", nargs=-1, shell_complete=completion.notes)
@click.option("-d", "--description", default="", help="Shown in the list.")
@json_option
def create(names: tuple[str, ...], description: str, as_json: bool) -> None:
    """Take a snapshot of some notes, or of all of them."""
    taken = open_memory().upkeep.snapshots.create(names, description)
    emit(as_json, taken.as_dict(), _heading(taken))


@snapshot.command("list", epilog=examples("mnemark snapshot list --limit 50"))
@click.option("--limit", type=click.IntRange(1, 10_000), default=20, show_default=True, help="How many.")
@json_option
def list_snapshots(limit: int, as_json: bool) -> None:
    """List this project's snapshots, the newest first."""
    recent = open_memory().upkeep.snapshots.recent(limit)
    emit(as_json, [taken.as_dict() for taken in recent], lambda: [*map(_heading, recent)] or ["No snapshots."])


@snapshot.command(epilog=examples("mnemark snapshot show s81c09be52d"))
@click.argument("snapshot_id", metavar="ID", shell_complete=completion.snapshots)
@json_option
def show(snapshot_id: str, as_json: bool) -> None:
    """Show the files that a snapshot holds."""
    taken = open_memory().upkeep.snapshots.get(snapshot_id)
    texts = (f"\n{version.file}\n{version.text or '(did not exist)'}".rstrip() for version in taken.versions)
    emit(as_json, taken.as_dict(), lambda: [_heading(taken), *texts])


@snapshot.command(
    epilog=examples("mnemark snapshot restore s81c09be52d", "mnemark snapshot restore s81c09be52d use-npm")
)
@click.argument("snapshot_id", metavar="ID", shell_complete=completion.snapshots)
@click.argument("names", nargs=-1, shell_complete=completion.notes)
@click.option("--overwrite-changed", is_flag=True, help="Also restore notes that have changed again since.")
@json_option
def restore(snapshot_id: str, names: tuple[str, ...], overwrite_changed: bool, as_json: bool) -> None:
    """Put back a snapshot's notes, or some of them. Exits 1 if one had to be left."""
    result = open_memory().upkeep.snapshots.restore(snapshot_id, names, overwrite_changed=overwrite_changed)

    def lines() -> Iterator[str]:
        yield from (f"Restored: {name}" for name in result.restored if name not in result.archived)
        yield from (f"Archived, as it was not in use then: {name}" for name in result.archived)
        yield from (f"Changed since, so left as it is: {name}. Use --overwrite-changed." for name in result.skipped)
        if result.unchanged:
            yield f"Already as in the snapshot: {counted(len(result.unchanged), 'note')}"
        if result.snapshot:
            yield f"Undo with: mnemark snapshot restore {result.snapshot}"

    emit(as_json, result.as_dict(), lines)
    if result.skipped:
        raise click.exceptions.Exit(1)


@click.command(epilog=examples("mnemark versions api-timeout"))
@click.argument("name", shell_complete=completion.notes)
@json_option
def versions(name: str, as_json: bool) -> None:
    """Show a note's earlier versions, and the notes that it replaced or that replaced it."""
    upkeep = open_memory().upkeep
    earlier, chain = upkeep.snapshots.versions(upkeep.notes.get(name)), upkeep.notes.lineage(name)

    def lines() -> Iterator[str]:
        if len(chain) > 1:
            yield "Supersession: " + " → ".join(f"{note.name} ({note.status})" for note in chain)
        for version in earlier:
            text = " ".join(body_of(version).split())[:200]
            yield f"{version.snapshot}  until {clock.local(version.at)} ({version.operation}, {version.role}): {text}"
        # With the name, since a snapshot may hold other notes too.
        way_back = f"Bring one back with: mnemark snapshot restore ID {shlex.quote(name)}"
        yield way_back if earlier else "It has no earlier versions."

    chained = [{"id": note.id, "name": note.name, "status": note.status} for note in chain]
    emit(as_json, {"versions": [version.as_dict() for version in earlier], "lineage": chained}, lines)


@click.command(epilog=examples("mnemark prune", "mnemark prune --days 30 --apply"))
@click.option("--days", type=click.IntRange(0, 36_500), default=90, show_default=True, help="Keep anything newer.")
@click.option("--apply", is_flag=True, help="Delete. Without it, only show what would go.")
@json_option
def prune(days: int, apply: bool, as_json: bool) -> None:
    """Delete old archived notes and old automatic snapshots."""
    result = pruning.prune(open_memory().upkeep.notes.writer, days, apply=apply)
    amount = f"{counted(len(result.notes), 'archived note')} and {counted(len(result.snapshots), 'snapshot')}"
    last = f"Deleted {amount}." if apply else f"Would delete {amount}. Add --apply to do it."
    if not result.notes and not result.snapshots:
        last = f"No archived note or snapshot is over {counted(days, 'day')} old."
    emit(as_json, result.as_dict(), lambda: [*(note.shown_path for note in result.notes), last])


@click.command(
    epilog=examples(
        "mnemark purge --note home-address",
        "mnemark purge --session 4f0c",
        "mnemark purge --text - --yes",
        "mnemark purge --whole-project ~/clients/acme",
    )
)
@click.option("--note", metavar="NAME", help="A note, with its versions.", shell_complete=completion.notes)
@click.option("--session", metavar="ID", help="A session's history.", shell_complete=completion.sessions)
@click.option("--text", help="A string, in every project. - reads standard input, which keeps it out of shell history.")
@click.option(
    "--whole-project", "project", metavar="NAME", help="A project's notes and history, even if it is excluded."
)
@yes_option
@json_option
def purge(
    note: str | None, session: str | None, text: str | None, project: str | None, yes: bool, as_json: bool
) -> None:
    """Destroy a note, a session, a string or a project. This cannot be undone."""
    if [note, session, text, project].count(None) != 3:
        raise click.UsageError("Give one of --note, --session, --text and --whole-project.")
    caller = shell_caller()
    caller.require_user("purge")

    def ask(subject: str) -> None:
        confirm(f"This would destroy {subject} for good.", yes)

    if project is not None:
        with Workspace.even_if_excluded(project, home(), caller) as doomed:
            doomed.catalog.refresh()
            notes = counted(len(doomed.catalog.notes(layers=[LayerName.PROJECT])), "note")
            amount = f"{notes} and {counted(doomed.journal.counts.sessions(), 'session')}"
        ask(f"all the notes and history of {project} ({amount})")
        result = purge_project(home(), project, caller)
    elif note is not None:
        memory = open_memory()
        found = memory.get(note)
        ask(f"{found.path} and {counted(len(memory.upkeep.snapshots.versions(found)), 'earlier version')}")
        result = purge_note(memory.workspace, found.path)
    elif session is not None:
        workspace = open_memory().workspace
        ids = workspace.journal.session_ids(session)
        events = sum(1 for _ in workspace.journal.history.of_session(ids[0] if len(ids) == 1 else session))
        ask(f"session {session} ({counted(events, 'event')})")
        result = purge_session(workspace, session)
    else:
        ask("that string, in every project,")
        asks = text == "-" and is_interactive()
        typed = click.prompt("The string", hide_input=True) if asks else text_argument(text or "")
        result = purge_text(open_memory().workspace, typed)

    def lines() -> Iterator[str]:
        if text is not None and not result.changed and not result.deleted:
            yield "That string was not found in the store: it was redacted as a secret, or is spelled differently."
        else:
            yield f"Purged: {counted(len(result.changed), 'file')} rewritten, {len(result.deleted)} deleted."
        yield from (f"Look at this yourself; it may still hold some of it: {path}" for path in result.remaining)
        if note is not None:
            yield "Other projects keep the same words. `mnemark purge --text -` destroys words everywhere."
        yield "The hosts' own transcripts, your git history and a sync remote's history are not changed."

    emit(as_json, result.as_dict(), lines)
