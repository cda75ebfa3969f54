"""What was done in past sessions, and to one file."""

from pathlib import Path

import click

from mnemark.apps.cli.common import emit, examples, json_option, open_memory, root_option
from mnemark.apps.cli.dates import moment_option
from mnemark.features.log.lines import history_lines, log_lines

_limit = click.option("-n", "--limit", type=click.IntRange(1), default=10, show_default=True, help="Most to show.")
_offset = click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many of the latest.")


@click.command(epilog=examples("mnemark log --since yesterday", "mnemark log --since monday --all-projects"))
@click.option("--since", metavar="DATE", callback=moment_option, help="Only what was done from this day.")
@click.option("--until", metavar="DATE", callback=moment_option, help="Only what was done up to this day.")
@click.option("--all-projects", is_flag=True, help="Include every project.")
@_limit
@_offset
@json_option
def log(since: str, until: str, all_projects: bool, limit: int, offset: int, as_json: bool) -> None:
    """Show each session's requests, last answer, files and commits, the latest first."""
    found = open_memory().log(since, until, limit=limit, offset=offset, all_projects=all_projects)
    is_narrowed = since or until or offset
    nothing = "No session in that range." if is_narrowed else "No sessions yet. `mnemark setup` reads the past ones."
    lines = [*log_lines(found, with_project=all_projects), *_more(found.next_offset)]
    emit(as_json, found.as_dict(), lines or nothing)


@click.command(epilog=examples("mnemark why src/importer.py", "mnemark why importer.py -n 3"))
@click.argument("file")
@_limit
@_offset
@json_option
def why(file: str, limit: int, offset: int, as_json: bool) -> None:
    """Show a file's edits, the latest first, with what was said around each, and the notes that cite it."""
    here = Path(root_option("folder") or ".", file)
    found = open_memory().why(str(here.absolute()) if here.is_file() else file, limit=limit, offset=offset)
    nothing = "No agent's edit of it is recorded. Changes by hand or through the shell are not; see `git log`."
    lines = [found.path, *([] if found.changes or offset else [nothing]), *history_lines(found)]
    emit(as_json, found.as_dict(), [*lines, *_more(found.next_offset)])


def _more(offset: int | None) -> list[str]:
    return [f"There is more: add --offset {offset}."] if offset else []
