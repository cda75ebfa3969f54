"""Finding the notes to examine, and running the checks over them."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mnemark.core import clock, files
from mnemark.core.errors import NotFound, Refused
from mnemark.core.limits import NOTE_BYTES
from mnemark.core.paths import canonical, is_within
from mnemark.features.doctor import note_checks
from mnemark.features.doctor.checks import Severity
from mnemark.features.doctor.index_checks import check_index, index_path
from mnemark.features.doctor.report import Finding, Report
from mnemark.features.inbox.items import ItemKind
from mnemark.features.inbox.queue import Inbox
from mnemark.features.notes.service import Notes
from mnemark.notes import citation_check
from mnemark.notes.catalog import Catalog
from mnemark.notes.citation_check import CitationState
from mnemark.notes.file_changes import SKIPPED_FOLDERS
from mnemark.notes.hidden_secrets import SECRET_FOUND
from mnemark.notes.index_file import write_index
from mnemark.notes.labels import stale_days
from mnemark.notes.layers import TEAM_FOLDER
from mnemark.notes.model import INDEX_FILE, LAYERS, Layer, LayerName, Note, Status
from mnemark.notes.note_types import note_types
from mnemark.notes.parsing import broken_note, parse_note
from mnemark.session.index_cap import index_name
from mnemark.session.index_guard import ENGRAMORY_FOLDER
from mnemark.session.workspace import Workspace
from mnemark.store.config import Config
from mnemark.store.home import Home
from mnemark.store.project_store import ProjectStore

_MOST_FILES = 100_000
_CONFLICTS = (ItemKind.CONFLICT, ItemKind.INSTRUCTIONS)


def examine(workspace: Workspace, *, schema: bool = True, layers: Sequence[str] = LAYERS) -> Report:
    """Everything that a project sees, or only some of its `layers`."""
    waiting = Inbox(Notes(workspace)).items()  # which also takes in what changed on disk
    catalog, report = workspace.catalog, Report(workspace.project.key)
    everything = catalog.notes()
    for layer in catalog.layers:
        if layer.name not in layers or not os.path.isdir(layer.folder):
            continue
        if os.access(layer.folder, os.W_OK):
            write_index(workspace.catalog, layer)
        index = index_path(layer.folder)
        notes = [note for note in everything if note.folder == layer.folder and note.path != index]
        if index and layer.name != LayerName.TEAM:
            check_index(report, index, layer.name, _live(notes))
        _check_notes(workspace.catalog, report, notes, everything, Severity.ADVICE if schema else None)
        report.findings += _cited_code(workspace, notes, Severity.ADVICE)
    for item in waiting:
        if item.kind in _CONFLICTS and (concerned := [note for note in item.notes if note.layer in layers]):
            report.findings.append(Finding("conflict", concerned[-1].path, item.summary, note=concerned[-1].id))
    return report


def examine_folder(folder: str, config: Config | None = None, *, schema: bool = True) -> Report:
    """A folder of notes, the project that holds one, or a whole store. It needs no store, and changes nothing."""
    if not os.path.isdir(folder):
        advice = " `mnemark check` measures one index." if os.path.isfile(folder) else ""
        raise NotFound(f"There is no folder {folder}.{advice}")
    report = Report(os.path.abspath(folder))
    layers = {layer: list(_read(layer)) for layer in _layers_in(report.subject)}
    everything = [note for notes in layers.values() for note in notes]
    with _scratch_workspace(folder, config) as workspace:
        for layer, notes in layers.items():
            is_ours = layer.name != LayerName.ATTACHED
            if layer.name != LayerName.TEAM and (index := index_path(layer.folder)):
                is_ours |= check_index(report, index, "", _live(notes))
            elif not is_ours:
                report.findings.append(Finding("no-index", os.path.join(layer.folder, index_name()), "it is missing"))
            severity = Severity.ADVICE if is_ours else Severity.ISSUE
            _check_notes(workspace.catalog, report, notes, everything, severity if schema else None, is_cached=False)
    return report


def examine_team(folder: str, config: Config | None = None, *, schema: bool = True) -> Report:
    """The shared notes of the repository that `folder` is in. Here cited code that has changed is an issue."""
    if not os.path.isdir(folder):
        raise NotFound(f"There is no folder {folder}.")
    with _scratch_workspace(folder, config) as workspace:
        report = Report(os.path.join(workspace.root, TEAM_FOLDER))
        if os.path.islink(report.subject):
            detail = "it is a link, and a repository's notes are never read through one"
            report.findings.append(Finding("escaping-pointer", report.subject, detail))
        elif os.path.isdir(report.subject) and not _is_store(report.subject):
            notes = list(_read(Layer(LayerName.TEAM, report.subject)))
            _check_notes(workspace.catalog, report, notes, notes, Severity.ADVICE if schema else None, is_cached=False)
            report.findings += _cited_code(workspace, notes, Severity.ISSUE)
    return report


@contextmanager
def _scratch_workspace(folder: str, config: Config | None) -> Iterator[Workspace]:
    """In a store that is thrown away, so that none need exist, and the folder does not become a project."""
    with tempfile.TemporaryDirectory(prefix="mnemark-") as scratch, Workspace.open(folder, Home(scratch)) as workspace:
        workspace.config = config or workspace.config
        yield workspace


def _check_notes(
    catalog: Catalog,
    report: Report,
    notes: Sequence[Note],
    reachable: Sequence[Note],
    schema_severity: Severity | None,
    *,
    is_cached: bool = True,
) -> None:
    """Where mnemark serves the notes, a missing field costs nothing but quality, so it is only advice."""
    live, types = _live(notes), note_types(catalog.store.config)
    report.notes += len(live)
    for note in notes:
        if not is_cached or note.is_set(SECRET_FOUND) or note.layer == LayerName.TEAM:
            report.findings += note_checks.secrets_in_file(note)
    for note in live:
        report.findings += note_checks.condition_of(note)
        if note.status is Status.ACTIVE and schema_severity:
            report.findings += note_checks.schema_of(note, types, schema_severity)
        if _is_in_force(note) and (days := stale_days(catalog, note)):
            report.findings.append(Finding("stale", note.shown_path, f"not confirmed for {days} days", note=note.id))
    report.findings += [*note_checks.duplicates_among(live), *note_checks.dangling_links(live, reachable)]


def _cited_code(store: ProjectStore, notes: Sequence[Note], severity: Severity) -> Iterator[Finding]:
    for note in filter(_is_in_force, notes):
        for cited in citation_check.check(store, note):
            if cited.state in (CitationState.CHANGED, CitationState.MISSING):
                detail = (
                    f"{cited.cite} has changed" if cited.state == CitationState.CHANGED else f"{cited.cite} is gone"
                )
                yield Finding("code-changed", note.shown_path, detail, note=note.id, severity=severity)
            elif cited.path != citation_check.Citation(cited.cite).path:
                yield Finding("code-moved", note.shown_path, f"{cited.cite} is now in {cited.path}", note=note.id)


def _live(notes: Sequence[Note]) -> list[Note]:
    return [note for note in notes if note.is_live]


def _is_in_force(note: Note) -> bool:
    return note.status is Status.ACTIVE and not (note.valid_to and note.valid_to < clock.stamp())


def _is_store(folder: str) -> bool:
    return os.path.isfile(Path(folder, "state", "state.db"))


def _layers_in(folder: str) -> list[Layer]:
    if _is_store(folder):
        home = Home(folder)
        projects = os.path.join(home.notes, "projects")
        names = sorted(os.listdir(projects)) if os.path.isdir(projects) else []
        layers = [
            Layer(LayerName.GLOBAL, str(home.global_notes)),
            *(Layer(LayerName.PROJECT, os.path.join(projects, name)) for name in names),
        ]
        return [layer for layer in layers if os.path.isdir(layer.folder)]
    if os.path.basename(folder) == TEAM_FOLDER:
        return [Layer(LayerName.TEAM, folder)]
    inside = [
        Layer(LayerName.ATTACHED, os.path.join(folder, ENGRAMORY_FOLDER)),
        Layer(LayerName.TEAM, os.path.join(folder, TEAM_FOLDER)),
    ]
    inside = [layer for layer in inside if os.path.isdir(layer.folder) and not _is_store(layer.folder)]
    if inside := [layer for layer in inside if layer.name != LayerName.TEAM or not os.path.islink(layer.folder)]:
        return inside
    if os.path.exists(os.path.join(folder, ".git")) and not index_path(folder):
        advice = "For a project's memory, run `mnemark doctor` in it with no FOLDER."
        raise Refused("not-notes", f"{folder} is a repository with no {index_name()}. {advice}")
    return [Layer(LayerName.ATTACHED, folder)]


def _read(layer: Layer) -> Iterator[Note]:
    """Straight from the files, which are not masked. A link out of the folder is never followed."""
    for path in _markdown_files(layer.folder):
        try:
            if os.path.islink(path) and (
                layer.name == LayerName.TEAM or not is_within(canonical(path), canonical(layer.folder))
            ):
                raise Refused("link", "it is a link, which was not followed")
            yield parse_note(layer, path, files.read_bytes(path, NOTE_BYTES), os.path.getmtime(path))
        except (OSError, Refused) as error:
            yield broken_note(layer, path, error)


def _markdown_files(folder: str) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise error

    seen = 0
    for place, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if name[0] != "." and name.lower() not in SKIPPED_FOLDERS)
        if (seen := seen + len(names) + 1) > _MOST_FILES:
            raise Refused("too-large", f"{folder} holds over {_MOST_FILES:,} files. Name the folder of notes itself.")
        for name in sorted(names):
            is_note = name.lower() not in (index_name().lower(), INDEX_FILE.lower(), "readme.md")
            if is_note and name.lower().endswith(".md") and name[0] != ".":
                yield os.path.join(place, name)
