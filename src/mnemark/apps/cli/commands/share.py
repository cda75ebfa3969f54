"""Notes for the whole team."""

from collections.abc import Iterator
from dataclasses import asdict

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, json_option, open_memory
from mnemark.features.notes import share as sharing


@click.command(epilog=examples("mnemark share retry-wrapper-stays && git add .mnemark"))
@click.argument("name", shell_complete=completion.notes)
@json_option
def share(name: str, as_json: bool) -> None:
    """Move a note into the repository's .mnemark/ folder, to be committed and reviewed like code."""
    shared = sharing.share(open_memory().workspace.catalog, name)
    emit(as_json, asdict(shared), lambda: _lines(shared))


def _lines(shared: sharing.Shared) -> Iterator[str]:
    if shared.outcome == "already":
        yield f"It is shared already, as {shared.path}."
    else:
        yield f"Wrote {shared.path}. Commit it to share it. Your original is {shared.original}."
        if shared.left_out:
            yield f"Left out: {', '.join(shared.left_out)}."
    if shared.ignored:
        yield "git ignores that file. Take .mnemark out of your ignore rules, or the team will not get it."
