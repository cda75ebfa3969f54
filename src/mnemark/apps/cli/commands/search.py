"""Searching notes and history."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from mnemark.api import search as service
from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, json_option, open_memory
from mnemark.apps.cli.dates import moment_option
from mnemark.core import clock
from mnemark.notes.model import LAYERS
from mnemark.text.clipping import one_line
from mnemark.text.wording import counted, short_id

_FILTERS = {
    "types": "--type",
    "match_all": "--all-words",
    **{name: f"--{name}" for name in ("layer", "role", "host", "session", "since", "until")},
}
_CODE_MEANINGS = {
    "some-words": "the best match has only some of the words",
    "word-part": "a word matched only part of a longer one",
    "spelling": "a word matched only with its spelling changed",
    "related-word": "a word matched only another of like meaning",
    "no-words": "the best match has none of the words, but is near in meaning or replies to a match",
    "semantic-incomplete": "some texts have no vector yet; run `mnemark index`",
    "semantic-unavailable": "searched by words only; `mnemark index` says why",
}


@click.command(
    epilog=examples('mnemark search "refund webhook"', "mnemark search 令牌 --source history --since 2026-11-01 -C 2")
)
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--source", type=click.Choice(("all", "notes", "history")), default="all", show_default=True, help="Where to look."
)
@click.option("-n", "--limit", type=click.IntRange(1), default=10, show_default=True, help="Most matches to show.")
@click.option(
    "-t", "--type", "types", multiple=True, help="Only notes of this type. Repeatable.", shell_complete=completion.types
)
@click.option("--layer", type=click.Choice(LAYERS), help="Only notes in this layer.")
@click.option("--role", type=click.Choice(("user", "agent", "assistant", "tool")), help="Only history from this side.")
@click.option("--host", help="Only history from this host.", shell_complete=completion.hosts)
@click.option("--session", metavar="ID", help="Only history from this session.", shell_complete=completion.sessions)
@click.option("--since", metavar="DATE", callback=moment_option, help="Only what was said or updated from this day.")
@click.option("--until", metavar="DATE", callback=moment_option, help="Only what was said or updated up to this day.")
@click.option("--tools", is_flag=True, help="Include commands and tool output.")
@click.option("--retired", is_flag=True, help="Include expired, superseded and forgotten notes.")
@click.option("--all-words", "match_all", is_flag=True, help="Only results with every word.")
@click.option("--all-projects", is_flag=True, help="Search every project.")
@click.option("-C", "--neighbours", type=click.IntRange(0, 20), default=0, help="Show this many events around a hit.")
@json_option
def search(words: tuple[str, ...], source: str, limit: int, as_json: bool, **options: Any) -> None:
    """Search notes and past conversations."""
    found = open_memory().search(
        " ".join(words), source, limit, **{key: value for key, value in options.items() if value}
    )

    def lines() -> Iterator[str]:
        for hit in found.hits:
            project = [hit.project] if options["all_projects"] else []
            if hit.note:
                yield " · ".join([hit.note.shown_path, *hit.labels])
            elif hit.event:
                yield " · ".join(
                    [*project, clock.local(hit.event.at), hit.event.role, f"session {short_id(hit.event.session)}"]
                )
            yield f"  {hit.snippet}"
            if hit.later:
                yield f"  later, the user ({clock.local(hit.later.at)}): {one_line(hit.later.text, 300)}"
            yield from (f"    {event.role}: {one_line(event.readable, 200)}" for event in hit.neighbours)
        yield f"{len(found.hits)} of {found.total} matches" if found.total else _no_match(source, options)
        yield from (f"[{code}] {_CODE_MEANINGS[code]}" for code in found.codes)

    emit(as_json, found.as_dict(), lines)


def _no_match(source: str, options: dict[str, Any]) -> str:
    if narrowing := [flag for name, flag in _FILTERS.items() if options[name]]:
        return f"No match. Try it without {' or '.join(narrowing)}."
    wider = {
        "--tools adds commands and their output": not options["tools"] and source != "notes",
        "--retired adds archived notes": not options["retired"] and source != "history",
        "--all-projects looks in every project": not options["all_projects"],
    }
    return f"No match. {'; '.join(hint for hint, helps in wider.items() if helps) or 'Try other words'}."


@click.command(epilog=examples("mnemark index", "mnemark index --all-projects"))
@click.option("--all-projects", is_flag=True, help="Index every project.")
@json_option
def index(all_projects: bool, as_json: bool) -> None:
    """Bring the search index up to date now, with vectors if search by meaning is on."""

    def progress(source: str, done: int, total: int) -> None:
        on_terminal = sys.stderr.isatty()
        start = "\r" if on_terminal else ""
        click.echo(f"{start}Embedding {source}: {done:,} of {total:,}", err=True, nl=done == total or not on_terminal)

    memory = open_memory()
    rows = [service.index(each.workspace, progress) for each in (memory.every_project() if all_projects else (memory,))]
    lines = [
        f"{row['project']}: {counted(row['notes'], 'note')}, {counted(row['messages'], 'message')}"
        + (f", {counted(sum(row['vectors'].values()), 'vector')}" if row["vectors"] else "")
        for row in rows
    ]
    emit(as_json, rows, lines)
