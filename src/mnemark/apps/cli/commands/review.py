"""The inbox, and what is done to one note to keep it true."""

import textwrap
from collections.abc import Iterator

import click

from mnemark.api.upkeep import Upkeep
from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, is_interactive, json_option, open_memory, say
from mnemark.core import clock
from mnemark.features.inbox.items import Item
from mnemark.features.inbox.promote import promote_all
from mnemark.features.inbox.scan import scan_notes
from mnemark.features.notes.source import find_source
from mnemark.notes.records import Resolution
from mnemark.text.wording import counted

_SHOWN_CHARACTERS = 600


def _item_lines(item: Item) -> Iterator[str]:
    yield f"{item.id}  {item.kind}: {item.summary}"
    for place, side in (("left", item.left), ("right", item.right)):
        if side and item.kind != "overflow":
            text = side.text if len(side.text) <= _SHOWN_CHARACTERS else side.text[:_SHOWN_CHARACTERS] + "…"
            lead = f"{place}, " if "keep-left" in item.verdicts or "keep-right" in item.verdicts else ""
            yield f"  {lead}{side.label}: {textwrap.indent(text, '    ').lstrip()}"
    yield "  " + " · ".join(f"{verdict}: {meaning}" for verdict, meaning in item.meanings.items())


def _listing(items: "list[Item]") -> Iterator[str]:
    for item in items:
        yield from (*_item_lines(item), "")
    yield f"{len(items)} waiting. Rule with: mnemark review rule ID VERDICT" if items else "Nothing waits for a ruling."


def _resolved(resolution: Resolution) -> str:
    return f"Ruled {resolution.verdict}. Undo with: mnemark review undo {resolution.id}"


def _ask_about_each(upkeep: Upkeep) -> None:
    passed: set[str] = set()
    # One ruling can settle or change other items, so the inbox is read again each time.
    while item := next((item for item in upkeep.inbox.items() if item.id not in passed), None):
        passed.add(item.id)
        for line in _item_lines(item):
            say(line)
        answer = click.prompt("Verdict", type=click.Choice([*item.verdicts, "skip", "quit"]), default="skip")
        if answer == "quit":
            return
        say("" if answer == "skip" else _resolved(upkeep.inbox.resolve(item.id, answer)) + "\n")
    say("Nothing more waits for a ruling.")


@click.group(
    invoke_without_command=True,
    epilog=examples("mnemark review", "mnemark review rule i3f9a01c77 keep-right", "mnemark review undo"),
)
@json_option
def review(as_json: bool) -> None:
    """Go through the inbox: conflicts, proposals and notes that need a look."""
    if click.get_current_context().invoked_subcommand:
        return
    upkeep = open_memory().upkeep
    if is_interactive() and not as_json:
        _ask_about_each(upkeep)
    else:
        items = upkeep.inbox.items()
        emit(as_json, [item.as_dict() for item in items], lambda: _listing(items))


@review.command("list", epilog=examples("mnemark review list --json"))
@json_option
def list_items(as_json: bool) -> None:
    """List what waits for a ruling, and ask nothing."""
    items = open_memory().upkeep.inbox.items()
    emit(as_json, [item.as_dict() for item in items], lambda: _listing(items))


@review.command(epilog=examples("mnemark review rule i3f9a01c77 keep-right"))
@click.argument("item", shell_complete=completion.inbox_items)
@click.argument("verdict", type=click.Choice(("keep-left", "keep-right", "keep-both", "accept", "dismiss")))
@json_option
def rule(item: str, verdict: str, as_json: bool) -> None:
    """Rule on one item. Left is the older side."""
    resolution = open_memory().upkeep.inbox.resolve(item, verdict)
    emit(as_json, resolution.as_dict(), _resolved(resolution))


@review.command(epilog=examples("mnemark review undo", "mnemark review undo r52c81d09be"))
@click.argument("ruling", default="")
@json_option
def undo(ruling: str, as_json: bool) -> None:
    """Undo a ruling; by default the latest."""
    undone = open_memory().upkeep.inbox.undo(ruling)
    emit(as_json, undone.as_dict(), f"Undid {undone.verdict} on: {undone.summary}")


@review.command("history", epilog=examples("mnemark review history --limit 50"))
@click.option("--limit", type=click.IntRange(1, 10_000), default=20, show_default=True, help="How many.")
@json_option
def rulings(limit: int, as_json: bool) -> None:
    """List past rulings, the newest first."""
    past = open_memory().upkeep.inbox.resolutions(limit)
    rows = [f"{r.id}  {clock.local(r.at)}  {r.verdict} by the {r.role}: {r.summary}" for r in past]
    emit(as_json, [ruling.as_dict() for ruling in past], rows or ["Nothing has been ruled on."])


@review.command(epilog=examples("mnemark review scan"))
@json_option
def scan(as_json: bool) -> None:
    """Compare the notes with each other, with no model, and queue duplicates and clashes."""
    result = scan_notes(open_memory().upkeep.inbox)

    def lines() -> Iterator[str]:
        yield from (f"{item.kind}: {item.summary}" for item in result.found)
        yield from (f"alike: {older.name} and {newer.name}" for older, newer in result.pairs)
        compared = f"{result.scanned:,} of {counted(result.total, 'note')}"
        yield f"Compared {compared}; {len(result.found)} queued for `mnemark review`."

    emit(as_json, result.as_dict(), lines)


@click.command(epilog=examples("mnemark confirm api-timeout"))
@click.argument("names", nargs=-1, required=True, shell_complete=completion.notes)
@json_option
def confirm(names: tuple[str, ...], as_json: bool) -> None:
    """Say that notes still hold, which clears their stale labels."""
    memory = open_memory()
    notes = [memory.upkeep.notes.confirm(note.path) for note in [memory.get(name) for name in names]]
    emit(as_json, [note.as_dict() for note in notes], lambda: (f"Confirmed: {note.shown_path}" for note in notes))


@click.command(epilog=examples("mnemark promote dates-year-first", "mnemark promote money-is-cents --to agents-md"))
@click.argument("names", nargs=-1, required=True, shell_complete=completion.notes)
@click.option(
    "--to", "target", type=click.Choice(("global", "agents-md")), default="global", show_default=True, help="Where to."
)
@click.option("--dismiss", is_flag=True, help="Turn down the proposal instead.")
@json_option
def promote(names: tuple[str, ...], target: str, dismiss: bool, as_json: bool) -> None:
    """Move notes to global memory, or add them to the project's AGENTS.md."""
    results = promote_all(open_memory().upkeep.notes.writer, names, target, dismiss=dismiss)
    leads = {"already": "Nothing to do", "proposed": "Proposed; the user approves it with `mnemark review`"}
    rows = [f"{leads.get(result.outcome, result.outcome.capitalize())}: {result.path}" for result in results]
    emit(as_json, [result.as_dict() for result in results], rows)


@click.command(epilog=examples("mnemark source retry-wrapper-stays --window 12"))
@click.argument("name", shell_complete=completion.notes)
@click.option("--window", type=click.IntRange(1, 24), default=8, show_default=True, help="Most messages to show.")
@json_option
def source(name: str, window: int, as_json: bool) -> None:
    """Show the conversation that a note came from, and whether it was edited by hand since."""
    memory = open_memory()
    found = find_source(memory.workspace, memory.get(name), window)
    rows = [
        f"{'>' if event is found.origin else ' '} {clock.local(event.at)} {event.role}: {event.readable[:2000]}"
        for event in found.events
    ]
    emit(as_json, found.as_dict(), lambda: [found.summary, *rows])
