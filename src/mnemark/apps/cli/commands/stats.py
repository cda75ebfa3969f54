"""Looking at memory as a whole: counts, topics, types and SQL."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import click

from mnemark.apps.cli.common import aligned, emit, examples, home, json_option, open_memory, text_argument
from mnemark.core import clock
from mnemark.core.errors import NotFound
from mnemark.features.reports import sql as reading
from mnemark.features.reports.stats import topics as gather
from mnemark.notes.model import folded
from mnemark.notes.note_types import note_types
from mnemark.store.config import Config
from mnemark.text.wording import counted

_CELL_CHARACTERS = 100


@click.command(epilog=examples("mnemark stats", "mnemark stats --json"))
@json_option
def stats(as_json: bool) -> None:
    """Count this project's notes and history, and show how they were used."""
    numbers = open_memory().stats()
    emit(as_json, numbers, lambda: _stats_lines(numbers))


def _stats_lines(numbers: dict[str, Any]) -> Iterator[str]:
    def tallies(**rows: Mapping[str, Any]) -> Iterator[str]:
        for title, counts in rows.items():
            if counts:
                yield f"  {title.replace('_', ' ')}: " + ", ".join(f"{key} ({n:,})" for key, n in counts.items())

    notes, journal, use, sizes = (numbers[part] for part in ("notes", "journal", "use", "bytes"))
    yield f"Project {numbers['project']}"
    others = "".join(
        f", {notes[key]:,} {key.replace('_', ' ')}" for key in ("out_of_force", "retired", "broken") if notes[key]
    )
    yield f"Notes: {notes['active']:,} in force{others}"
    yield from tallies(**{key: counts for key, counts in notes.items() if isinstance(counts, dict)})
    span = f", from {clock.local(journal['first'])} to {clock.local(journal['last'])}" if journal["first"] else ""
    sessions, events = counted(journal["sessions"], "session"), counted(journal["events"], "event")
    yield f"Journal: {sessions}, {events}, {counted(journal['compactions'], 'compaction')}{span}"
    yield from tallies(by_host=journal["by_host"], by_kind=journal["by_kind"])
    yield f"Given to agents: {counted(sum(given['bytes'] for given in use['given'].values()), 'byte')}"
    times = {kind: given["times"] for kind, given in use["given"].items()}
    yield from tallies(times=times, most_recalled=use["most_recalled"])
    yield f"On disk: {counted(sizes['notes'], 'byte')} of project notes, {sizes['journal']:,} of journal"


@click.command(epilog=examples("mnemark topics", "mnemark topics billing"))
@click.argument("topic", required=False)
@json_option
def topics(topic: str | None, as_json: bool) -> None:
    """List the notes under each topic, or under one TOPIC, the most important first."""
    found = gather(open_memory().workspace)
    if topic and not (found := {name: notes for name, notes in found.items() if folded(name) == folded(topic)}):
        raise NotFound(f"No note has the topic {topic!r}. `mnemark topics` lists them.")

    def lines() -> Iterator[str]:
        for name, notes in found.items():
            yield f"{name} ({len(notes)})"
            yield from (f"  {note.importance}  {note.name}: {note.description}" for note in notes)
        if not found:
            yield "No note has a topic. `mnemark update NAME --topic TOPIC` gives it one."

    emit(as_json, [{"topic": name, "notes": [n.as_dict() for n in notes]} for name, notes in found.items()], lines)


@click.command(epilog=examples("mnemark types", "mnemark config set notes.preset research"))
@json_option
def types(as_json: bool) -> None:
    """List the note types, with how each is injected and when it goes stale."""
    known = note_types(Config.load(home())).values()
    rows = [(t.name, t.inject, f"{t.stale_days} days" if t.stale_days else "never", t.description) for t in known]
    header = ("type", "inject", "stale after", "save when" if any(t.description for t in known) else "")
    emit(as_json, [t.as_dict() for t in known], lambda: _table(header, rows))


@click.command(
    epilog=examples(
        "mnemark sql", 'mnemark sql "SELECT type, count(*) FROM notes GROUP BY type"', "mnemark sql - < q.sql"
    )
)
@click.argument("query", required=False)
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=1000, show_default=True, help="Most rows.")
@json_option
def sql(query: str | None, limit: int, as_json: bool) -> None:
    """Run one read-only SQL QUERY over the notes and the journal. With none, list the tables."""
    workspace = open_memory().workspace
    if query is None:
        tables = reading.schema(workspace)
        emit(as_json, tables, lambda: (f"{name}: {', '.join(columns)}" for name, columns in tables.items()))
        return
    result = reading.query(workspace, text_argument(query), limit)
    emit(as_json, asdict(result), lambda: _table(result.columns, result.rows))
    if result.truncated:
        click.echo(f"Only the first {counted(len(result.rows), 'row')}. Narrow the query or raise --limit.", err=True)


def _table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    def cell(value: Any) -> str:
        text = "NULL" if value is None else " ".join(str(value).split())
        return text if len(text) <= _CELL_CHARACTERS else text[: _CELL_CHARACTERS - 1] + "…"

    return aligned([[cell(value) for value in row] for row in (columns, *rows)])
