"""Bringing in memory from other tools."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, home, json_option, open_memory
from mnemark.features.export.restore import import_export
from mnemark.features.importers.report import Entry, Outcome, Report
from mnemark.features.importers.service import FoundStore, format_named
from mnemark.text.wording import counted

_NAMED = 8
_PLACES = {"note": "as notes", "archive": "to the archive", "task": "as tasks", "history": "to history"}


@click.command(
    "import",
    epilog=examples(
        "mnemark import",
        "mnemark import cc-memory . --dry-run",
        "mnemark import claude-mem ~/.claude-mem",
    ),
)
@click.argument("source_format", metavar="[FORMAT]", required=False, shell_complete=completion.formats)
@click.argument("path", required=False, shell_complete=completion.files)
@click.option("--dry-run", is_flag=True, help="Report what would be imported, and write nothing.")
@json_option
def import_(source_format: str | None, path: str | None, dry_run: bool, as_json: bool) -> None:
    """Import another tool's memory, which is only read. With no FORMAT, list the stores on this machine.

    \b
    FORMAT is one of: engramory, cc-memory, dsh-plastic-memory, dsh-smart-compact,
    codex-memory-guard, claude-code-auto-memory, claude-mem, basic-memory,
    or mnemark for what `mnemark export` wrote.
    """
    path = path and os.path.expanduser(path)
    if source_format and source_format.lower() == "mnemark":
        if path is None:
            raise click.UsageError("Give the PATH of the folder or .zip that `mnemark export` wrote.")
        # No project is opened, so that an empty home gets the export's projects and no other.
        restored = import_export(home(), path, dry_run=dry_run)
        emit(as_json, restored, lambda: _restored_lines(restored))
        return
    imports = open_memory().imports
    if source_format is None:
        found = imports.discover()
        emit(as_json, [store.as_dict() for store in found], lambda: _found_lines(found))
        return
    source_format = format_named(source_format)
    if path is None:
        found = [store for store in imports.discover() if store.format == source_format]
        hint = f" For example: {found[0].command}" if found else " None is in the usual places."
        raise click.UsageError(f"Give the PATH of the store.{hint}")
    report = imports.run(source_format, path, dry_run=dry_run)
    emit(as_json, report.as_dict(), lambda: _report_lines(report))


def _found_lines(found: "list[FoundStore]") -> Iterator[str]:
    if not found:
        yield "No other tool's memory was found in the usual places. For a store elsewhere: mnemark import FORMAT PATH"
        return
    yield f"Found {counted(len(found), 'store')}. Nothing was imported; add --dry-run to a command to preview it."
    yield from (f"  {store.command}" for store in found)


def _report_lines(report: Report) -> Iterator[str]:
    imported, there, skipped = map(report.having, Outcome)
    verb = "would be imported" if report.dry_run else "imported"
    yield (
        f"{counted(len(report.records), 'record')} in {report.path}: {len(imported):,} "
        f"{verb}, {len(there):,} already there, {len(skipped):,} skipped."
    )
    for project in dict.fromkeys(entry.project for entry in imported):
        counts = Counter(entry.into for entry in imported if entry.project == project)
        yield f"  {project}: " + ", ".join(
            f"{counts[into]:,} {words}" for into, words in _PLACES.items() if counts[into]
        )
    yield from _grouped("Skipped, because", skipped)
    yield from _grouped("Imported;", [entry for entry in imported if entry.reason])
    if redacted := [entry for entry in imported if entry.redacted]:
        yield f"Secrets are redacted in the copy, and still in the source: {_names(redacted)}"
    tasks = dict.fromkeys((entry.project, entry.session) for entry in imported if entry.into == "task")
    for project, session in list(tasks)[-_NAMED:] if not report.dry_run else ():
        yield f"To see a task: mnemark --project {project} task show --session {session}"
    for project in report.unlinked:
        yield f"{project} has no checkout here. To link it, run in its checkout: mnemark project merge {project}"
    yield from report.advice
    if report.dry_run:
        yield "This was a dry run: nothing was written."


def _restored_lines(restored: dict[str, Any]) -> Iterator[str]:
    verb = "Would import" if restored["dry_run"] else "Imported"
    for lead, counts in ((verb, restored["imported"]), ("Already there", restored["already_there"])):
        amounts = ", ".join(counted(count, kind) for kind, count in counts.items() if count)
        if amounts or lead == verb:
            yield f"{lead}: {amounts or 'nothing'}."
    yield from (f"Skipped {skip['record']}: {skip['reason']}" for skip in restored["skipped"])


def _grouped(lead: str, entries: "list[Entry]") -> Iterator[str]:
    by_reason: dict[str, list[Entry]] = {}
    for entry in entries:
        by_reason.setdefault(entry.reason, []).append(entry)
    for reason, own in by_reason.items():
        yield f"{lead} {reason}: {_names(own)}"


def _names(entries: "list[Entry]") -> str:
    more = f" and {len(entries) - _NAMED:,} more (--json lists all)" if len(entries) > _NAMED else ""
    return ", ".join(entry.record for entry in entries[:_NAMED]) + more
