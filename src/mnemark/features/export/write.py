"""Writing the memory out in the formats of docs/reference/export-format.md."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mnemark.core import clock, files
from mnemark.core.errors import Excluded, Refused
from mnemark.core.paths import canonical, is_within
from mnemark.core.version import VERSION
from mnemark.features.export import journal_lines, layout, note_files
from mnemark.notes.hidden_secrets import SECRET_ALLOWED, masked_name
from mnemark.notes.model import Layer, LayerName
from mnemark.notes.records import Records
from mnemark.notes.writer import NoteWriter
from mnemark.render.rules import with_lifts
from mnemark.session.catch_up import catch_up
from mnemark.session.unjudged import dismissed_ids
from mnemark.session.workspace import Workspace
from mnemark.store.off_switch import OffSwitch
from mnemark.task.current import current_task
from mnemark.text.personal_details import mask
from mnemark.text.redact import redact, storable, without_secrets

_IDENTIFIERS = ("session", "key", "id", "head", "at", "cursor")  # masking one would break what refers to it
_OTHER_FORMATS = (".gz", ".tgz", ".tar", ".xz", ".bz2", ".zst", ".7z", ".json", ".jsonl", ".md", ".csv")


class Export:
    def __init__(self, workspace: Workspace, *, journal: bool, masked: bool) -> None:
        self._workspace, self._with_journal, self._is_masked = workspace, journal, masked
        self._report: dict[str, Any] = dict.fromkeys(("projects", "notes", "sessions", "events"), 0)
        self._report |= {"redacted": [], "skipped": []}

    def write(self, path: str | os.PathLike[str], *, all_projects: bool) -> dict[str, Any]:
        """It is put together beside `path` and then renamed, so `path` is never half an export."""
        self._workspace.caller.require_user("export the memory")
        target = self._checked_target(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".mnemark-export-", dir=target.parent) as scratch:
            (made := Path(scratch, "export")).mkdir(mode=0o700)
            self._write_all(made, all_projects)
            if target.suffix.lower() == ".zip":
                made = Path(shutil.make_archive(str(made), "zip", made))
                made.chmod(0o600)
            if target.is_dir():
                target.rmdir()
            made.rename(target)
        return {"path": str(target), **self._report}

    def _checked_target(self, path: str | os.PathLike[str]) -> Path:
        target = Path(canonical(path))
        if is_within(str(target), canonical(self._workspace.home.path)):
            raise Refused("bad-target", f"{target} is inside the store. Choose a place outside it.")
        if target.suffix.lower() in _OTHER_FORMATS:
            raise Refused(
                "bad-target", f"An export is a folder or a .zip file, not {target.suffix}. Name one of those."
            )
        if target.exists() and (not target.is_dir() or any(target.iterdir()) or target == Path.cwd()):
            raise Refused("target-not-empty", f"{target} exists already. Name a new folder or .zip file.")
        return target

    def _write_all(self, root: Path, all_projects: bool) -> None:
        if all_projects:
            self._write_notes(self._workspace, LayerName.GLOBAL, root / layout.GLOBAL_FOLDER)
        for workspace in self._every_project() if all_projects else [self._workspace]:
            self._write_project(workspace, root / layout.folder_of(workspace.project))
        # A short purged string could be guessed from its marker, so they go only with a whole, private copy.
        is_backup = all_projects and not self._is_masked
        manifest = {
            "format": layout.FORMAT,
            "mnemark": VERSION,
            "exported": clock.stamp(),
            "purged": self._workspace.purge_markers().exported() if is_backup else [],
        }
        if not self._is_masked:
            manifest["off"] = OffSwitch(self._workspace.home).exported()
        _write(root / layout.MANIFEST, layout.encoded(manifest))

    def _every_project(self) -> Iterator[Workspace]:
        for project in self._workspace.projects.all():
            try:
                workspace = self._workspace.of_project(project)
            except Excluded:
                self._report["skipped"].append({"record": project.key, "reason": "memory is off for it"})
                continue
            with workspace:
                yield workspace

    def _write_project(self, workspace: Workspace, folder: Path) -> None:
        self._write_notes(workspace, LayerName.PROJECT, folder)
        if workspace.journal_path.exists():
            self._write_history(workspace, folder)
        projects, project = workspace.projects, workspace.project
        attached = [{"folder": f, "writable": w} for f, w in workspace.attachments.of(project).items()]
        if folder.exists() or attached:
            places = {"checkouts": projects.checkouts(project), "attached": attached}
            _write(folder / layout.PROJECT_FILE, layout.encoded(layout.described(projects.identity(project)) | places))
            self._write_inbox(workspace, folder)
            self._report["projects"] += 1

    def _write_notes(self, workspace: Workspace, layer_name: str, folder: Path) -> None:
        layer = workspace.catalog.layer(layer_name)
        with NoteWriter(workspace.catalog).writing():  # so that no note is missed on its way to the archive
            found = list(note_files.stored(layer))
        for path, data in found:
            original = note_files.full_path(layer, path)
            if data is None:
                self._report["skipped"].append({"record": storable(original), "reason": note_files.UNREADABLE})
                continue
            copy = folder / layout.NOTES / path
            copy = copy.with_stem(masked_name(copy.stem))
            _write(copy, self._cleaned(layer, path, data))
            shutil.copystat(original, copy)  # a note that has no date is dated by its file
            self._report["notes"] += 1

    def _cleaned(self, layer: Layer, path: str, data: bytes) -> bytes:
        text = files.decode(data)
        shown = redact(text, suspects=not note_files.parsed(layer, path, data).is_set(SECRET_ALLOWED))
        if shown != text:
            self._report["redacted"].append(note_files.full_path(layer, path))
        shown = self._without_details(shown)
        return data if shown == text else files.encode_edit(shown, data, note_files.full_path(layer, path))

    def _write_history(self, workspace: Workspace, folder: Path) -> None:
        catch_up(workspace)
        sessions = journal_lines.exported_sessions(workspace.journal)
        if not sessions:
            return
        folded = ((s, with_lifts(workspace.catalog, current_task(workspace.journal, s))) for s in sessions)
        tasks = [{"session": session.as_dict(), **task.as_dict()} for session, task in folded]
        _write(folder / "tasks.json", layout.encoded(self._masked(tasks)))
        self._report["sessions"] += len(sessions)
        if self._with_journal:
            with (folder / journal_lines.JOURNAL_FILE).open("w", encoding="utf-8", newline="\n") as file:
                for record in journal_lines.records_of(workspace.journal, sessions):
                    file.write(storable(json.dumps(self._masked(record), ensure_ascii=False)) + "\n")
                    self._report["events"] += record["record"] == "event"

    def _write_inbox(self, workspace: Workspace, folder: Path) -> None:
        with Records(workspace) as records:
            inbox = {table: records.export_rows(table, columns) for table, columns in layout.INBOX_COLUMNS.items()}
        dismissed = [] if self._is_masked else sorted(dismissed_ids(workspace))
        if dismissed or any(inbox.values()):
            _write(folder / layout.INBOX_FILE, layout.encoded(self._masked(inbox) | {"dismissed": dismissed}))

    def _masked(self, value: Any) -> Any:
        """The journal may hold rows that are still waiting to be redacted again."""
        if isinstance(value, dict):
            return {key: item if key in _IDENTIFIERS else self._masked(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._masked(item) for item in value]
        return self._without_details(without_secrets(value)) if isinstance(value, str) else value

    def _without_details(self, text: str) -> str:
        return mask(text, companies=self._workspace.config.task.mask_companies) if self._is_masked else text


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
