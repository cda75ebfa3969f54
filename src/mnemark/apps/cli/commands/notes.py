"""Saving, reading and retiring notes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from mnemark.api.memory import Memory
from mnemark.apps.cli import completion
from mnemark.apps.cli.common import (
    columns_of,
    emit,
    examples,
    is_interactive,
    json_option,
    open_memory,
    padded,
    require_editor,
    say,
    text_argument,
)
from mnemark.apps.cli.dates import coming_day_option
from mnemark.core import clock
from mnemark.core.errors import Refused
from mnemark.features.notes.service import Saved
from mnemark.notes import citation_check
from mnemark.notes.model import LAYERS, LayerName, Note
from mnemark.notes.note_types import note_types, type_named

_NAME_COLUMNS = 40  # one long name must not push every description off the screen
_DETAILS = (
    click.option("-d", "--description", help="One line for the index."),
    click.option("--tag", "tags", multiple=True, help="A synonym to find it by. Repeatable."),
    click.option("--cite", "cites", multiple=True, help="path, path#symbol or path:10-20. Repeatable."),
    click.option(
        "--supersedes",
        multiple=True,
        metavar="NAME",
        help="Archive this note in its favour. Repeatable.",
        shell_complete=completion.notes,
    ),
    click.option("--valid-from", metavar="DATE", callback=coming_day_option, help="Not in force before this."),
    click.option(
        "--valid-to",
        metavar="DATE",
        callback=coming_day_option,
        help="Expires after this: a date, tomorrow, 30d or 2w.",
    ),
    click.option("--importance", type=click.IntRange(1, 5), help="Higher comes first in the brief. Default 3."),
    click.option("--topic", help="A heading to group it under."),
    click.option("--quote", help="For an agent: the user's exact words that it rests on."),
    click.option("--allow-secret", is_flag=True, help="Save text that only looks like a secret."),
    json_option,
)


def _with_details(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_DETAILS):
        command = option(command)
    return command


def _given(details: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in details.items() if value not in (None, (), False)}


def _report(memory: Memory, saved: Saved, as_json: bool, cites: Sequence[str] = ()) -> None:
    def lines() -> Iterator[str]:
        lead = {"duplicate": "Already known", "updated": "Updated"}.get(saved.outcome, "Saved")
        yield f"{lead}: {saved.path}" + "".join(f" [{code}]" for code in saved.codes)
        yield from (f"  clashes with {note.name}; settle it with `mnemark review`" for note in saved.conflicts)
        yield from (f"  near {note.name}: {note.description}" for note in saved.neighbours)
        if saved.note.valid_to and saved.note.valid_to < clock.stamp():
            yield "  it has expired already, so no agent is given it"
        for cited in citation_check.check(memory.workspace, saved.note) if cites else ():
            if cited.state == "missing":
                yield f"  cites {cited.cite}, which is not in {memory.workspace.root}; mend it with `mnemark edit`"

    emit(as_json, saved.as_dict(), lines)


@click.command(
    epilog=examples(
        'mnemark save "Money is integer cents everywhere" --type feedback',
        "mnemark save - --name release-steps < steps.md",
    )
)
@click.argument("text")
@click.option("-n", "--name", help="The file's name. Default: from the text.")
@click.option(
    "-t",
    "--type",
    "note_type",
    default="project",
    help="user, feedback, project or reference.",
    shell_complete=completion.types,
)
@click.option("-g", "--global", "is_global", is_flag=True, help="For every project.")
@click.option("--force", is_flag=True, help="Skip the check for similar notes.")
@_with_details
def save(
    text: str, name: str | None, note_type: str, is_global: bool, force: bool, as_json: bool, **details: Any
) -> None:
    """Save one fact as a note. TEXT may be - for standard input."""
    memory, layer = open_memory(), LayerName.GLOBAL if is_global else LayerName.PROJECT
    saved = memory.save(text_argument(text), name, note_type, force=force, layer=layer, **_given(details))
    _report(memory, saved, as_json, details["cites"])


@click.command(
    epilog=examples(
        'mnemark update api-timeout "The API times out after 60 s"', "mnemark update api-timeout --tag latency"
    )
)
@click.argument("name", shell_complete=completion.notes)
@click.argument("text", required=False)
@click.option("-t", "--type", help="Change its type.", shell_complete=completion.types)
@click.option("--force", "overwrite_edits", is_flag=True, help="For an agent: replace text that was edited by hand.")
@_with_details
def update(name: str, text: str | None, as_json: bool, **details: Any) -> None:
    """Change a note's text or details in place."""
    if text is None and not _given(details):
        raise click.UsageError("Give the new TEXT or an option. `mnemark edit NAME` opens the note in your editor.")
    memory = open_memory()
    _report(memory, memory.update(name, text and text_argument(text), **_given(details)), as_json, details["cites"])


@click.command(epilog=examples('mnemark supersede use-npm "We moved to pnpm"'))
@click.argument("old", shell_complete=completion.notes)
@click.argument("text")
@click.option("-n", "--name", help="The new note's name.")
@json_option
def supersede(old: str, text: str, name: str | None, as_json: bool) -> None:
    """Replace a note with a new one, and archive the old."""
    memory = open_memory()
    note = memory.get(old)
    layer = LayerName.GLOBAL if note.layer == LayerName.GLOBAL else LayerName.PROJECT
    saved = memory.save(text_argument(text), name, memory.type_of(note).name, layer=layer, supersedes=[note.path])
    _report(memory, saved, as_json)


@click.command(epilog=examples("mnemark show retry-wrapper-stays"))
@click.argument("name", shell_complete=completion.notes)
@json_option
def show(name: str, as_json: bool) -> None:
    """Show a note, by name or id."""
    memory = open_memory()
    note = memory.get(name)
    labels = memory.labels(note)
    facts = [note.type, note.updated and f"updated {note.updated}", *labels]
    if note.status == "broken":
        facts.append(note.problem)
    heading = [note.shown_path, " · ".join(filter(None, facts))]
    if note.description.rstrip("…") not in note.body:
        heading.append(note.description)
    citations = [cited.as_dict() for cited in citation_check.check(memory.workspace, note)]
    emit(as_json, {**note.as_dict(), "labels": labels, "citations": citations}, [*heading, "", note.body])


def _marks(note: Note) -> str:
    """Why agents are not given it."""
    marks = {note.status: note.status != "active", "private": note.is_set("private"), "unapproved": note.is_unapproved}
    return "".join(f"({mark}) " for mark, applies in marks.items() if applies)


@click.command("list", epilog=examples("mnemark list --type feedback", "mnemark list --status retired"))
@click.option(
    "-t", "--type", "types", multiple=True, help="Only this type. Repeatable.", shell_complete=completion.types
)
@click.option("--layer", type=click.Choice(LAYERS), help="Only this layer.")
@click.option(
    "--status",
    type=click.Choice(("active", "retired", "expired", "broken", "all")),
    default="active",
    show_default=True,
    help="Only notes in this state.",
)
@json_option
def list_notes(types: tuple[str, ...], layer: str | None, status: str, as_json: bool) -> None:
    """List notes, the most important and most recent first."""
    memory = open_memory()
    known = note_types(memory.workspace.config)
    types = tuple(name.strip().lower() for name in types)
    notes = memory.notes(types=types, layer=layer or "", status=status)
    width = min(_NAME_COLUMNS, max((columns_of(note.name) for note in notes), default=0))
    rows = [
        f"{padded(note.name, width)}  {padded(note.type, 9)}  {note.layer:8}  {_marks(note)}{note.description}"
        for note in notes
    ]
    none = "No notes. `mnemark save TEXT` adds one."
    if unknown := [name for name in types if not type_named(name, known)]:
        none = f"No note has the type {unknown[0]!r}. The types are {', '.join(known)}."
    elif types or layer or status not in ("active", "all"):
        none = "No note fits. `mnemark list --status all` shows every one."
    emit(as_json, [note.as_dict() for note in notes], rows or [none])
    for note in memory.workspace.catalog.problems():
        click.echo(f"Cannot read {note.shown_path} ({note.problem})", err=True)


@click.command(epilog=examples("EDITOR=nano mnemark edit retry-wrapper-stays"))
@click.argument("name", shell_complete=completion.notes)
def edit(name: str) -> None:
    """Open a note in your editor."""
    memory = open_memory()
    text, checksum = memory.file_text(name)
    require_editor(f"Use `mnemark update`, or change {memory.get(name).path}.")
    while (edited := click.edit(text, extension=".md")) is not None:
        try:
            say(f"Updated: {memory.rewrite(name, edited, expected=checksum).path}")
            return
        except Refused as error:
            # What was typed must not be lost with the editor's temporary file.
            if not is_interactive() or not click.confirm(f"{error} Edit your version again?", default=True):
                say(f"Your version was:\n{edited}")
                raise
            text, checksum = edited, memory.get(name).checksum
    say("Nothing changed.")


@click.command(epilog=examples('mnemark forget use-npm --reason "we moved to pnpm"'))
@click.argument("names", nargs=-1, required=True, shell_complete=completion.notes)
@click.option("--reason", default="", help="Kept with the archived note.")
@json_option
def forget(names: tuple[str, ...], reason: str, as_json: bool) -> None:
    """Move notes to the archive."""
    notes = open_memory().upkeep.notes.forget_all(names, reason)
    emit(
        as_json,
        [note.as_dict() for note in notes],
        lambda: (f"Archived. Undo with: mnemark restore {note.name}" for note in notes),
    )


@click.command(epilog=examples("mnemark restore use-npm"))
@click.argument("name", shell_complete=completion.retired_notes)
@json_option
def restore(name: str, as_json: bool) -> None:
    """Bring a note back from the archive."""
    note = open_memory().restore(name)
    emit(as_json, note.as_dict(), f"Restored: {note.shown_path}")
