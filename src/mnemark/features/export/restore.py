"""Importing an export. It only ever adds, so it can be repeated, and resumed after a kill."""

import json
import os
import re
from collections import Counter, defaultdict
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

from mnemark.core import files
from mnemark.core.database import LOCK_TIMEOUT
from mnemark.core.errors import Excluded, MnemarkError, Refused
from mnemark.core.limits import NOTE_BYTES, SETTINGS_BYTES
from mnemark.core.paths import comparable
from mnemark.features.export import layout, note_files
from mnemark.features.export.file_store import FileStore
from mnemark.features.export.journal_lines import JOURNAL_FILE, JournalImport
from mnemark.features.export.note_files import NoteFile, free_path, path_key
from mnemark.features.export.source import ExportSource
from mnemark.features.notes import attach
from mnemark.hosts import shell_caller
from mnemark.journal.cleaning import clean_value
from mnemark.notes.hidden_secrets import SECRET_ALLOWED
from mnemark.notes.model import ARCHIVE, Layer, LayerName
from mnemark.notes.records import Records
from mnemark.session.unjudged import dismiss, dismissed_ids
from mnemark.session.workspace import Workspace
from mnemark.store.config import Config
from mnemark.store.home import Home
from mnemark.store.off_switch import OffSwitch
from mnemark.store.project import Identity, Project, Projects
from mnemark.store.purge_markers import Marker, PurgeMarkers
from mnemark.store.state import open_state
from mnemark.text.redact import redact, storable

_CHECKOUT_KEYS = ("root", "kind", "birthmark", "remote", "root_commit")


def import_export(home: Home, path: str | os.PathLike[str], *, dry_run: bool = False) -> dict[str, Any]:
    """Returns {format, source, dry_run, projects, imported, already_there, skipped}.

    `imported` and `already_there` count records by kind; `skipped` is a list of {record, reason}.
    """
    if not dry_run:
        shell_caller().require_user("import an export")
    with closing(ExportSource(path)) as source, closing(open_state(home, LOCK_TIMEOUT)) as state:
        purged = PurgeMarkers(state)
        restore = _Restore(home, source, Projects(state), purged, dry_run)
        data = source.read(layout.MANIFEST, SETTINGS_BYTES)
        layout.check_manifest(data, str(source.path / layout.MANIFEST))
        restore.everything()
        # The markers come last: a note that was written after a purge must arrive as it is.
        manifest = layout.decoded(data, layout.MANIFEST)
        markers = restore.markers(manifest)
        if not dry_run:
            purged.restore(markers)
            restore.sessions_kept_out(manifest)
        return restore.report()


class _Restore:
    def __init__(
        self, home: Home, source: ExportSource, projects: Projects, purged: PurgeMarkers, dry_run: bool
    ) -> None:
        self._home, self._source, self._projects, self._purged, self._dry_run = home, source, projects, purged, dry_run
        self._config = Config.load(home)
        self._counts: Counter[tuple[str, bool]] = Counter()  # by kind, and whether it was new
        self._skipped: list[dict[str, str]] = []
        self._restored: list[dict[str, str]] = []
        self._folders: dict[str, list[str]] = defaultdict(list)
        for name in source.names:
            self._folders[layout.split(name)[0]].append(layout.split(name)[1])

    def report(self) -> dict[str, Any]:
        return {
            "format": "mnemark",
            "source": str(self._source.path),
            "dry_run": self._dry_run,
            "projects": self._restored,
            "imported": {kind: count for (kind, is_new), count in self._counts.items() if is_new},
            "already_there": {kind: count for (kind, is_new), count in self._counts.items() if not is_new},
            "skipped": self._skipped,
        }

    def everything(self) -> None:
        for folder in filter(layout.minted_id, list(self._folders)):
            try:
                self._project(folder)
            except Excluded:
                self._skip(folder, "memory is off for that project here")
        if self._folders[layout.GLOBAL_FOLDER]:
            with ExitStack() as stack:
                workspace = None if self._dry_run else stack.enter_context(self._any_workspace())
                self._notes(workspace, Layer(LayerName.GLOBAL, str(self._home.global_notes)), layout.GLOBAL_FOLDER)

    def markers(self, manifest: dict[str, Any]) -> list[Marker]:
        with suppress(TypeError, ValueError):
            found = [
                (str(kind), str(initial), int(length), bytes.fromhex(salt), bytes.fromhex(digest))
                for kind, initial, length, salt, digest in manifest.get("purged", ())
            ]
            if all(len(initial) == 1 and length > 0 and len(salt) == 16 for _, initial, length, salt, _ in found):
                return found
        self._skip(layout.MANIFEST, "its purge markers are not of the documented form")
        return []

    def sessions_kept_out(self, manifest: dict[str, Any]) -> None:
        """Their transcripts are still in the hosts' folders, and would otherwise be read."""
        try:
            if "off" in manifest:
                OffSwitch(self._home).restore(manifest["off"])
        except (KeyError, TypeError, ValueError):
            self._skip(layout.MANIFEST, "its sessions with memory off are not of the documented form")

    def _skip(self, record: str, reason: str) -> None:
        self._skipped.append({"record": storable(record), "reason": reason})

    def _any_workspace(self) -> Workspace:
        """Global notes are written through some project's."""
        return Workspace.open(".", self._home, project=self._restored[0]["project"] if self._restored else "")

    def _object(self, folder: str, name: str) -> dict[str, Any]:
        if name in self._folders[folder]:
            try:
                return layout.decoded(self._source.read(f"{folder}/{name}", SETTINGS_BYTES), name)
            except Refused as error:
                self._skip(f"{folder}/{name}", str(error))
        return {}

    def _project(self, folder: str) -> None:
        description = self._object(folder, layout.PROJECT_FILE)
        identity = layout.identity_from(folder, description)
        checkouts = _rows(description.get("checkouts"), _CHECKOUT_KEYS)
        project = layout.local_project(self._projects, folder, identity) or self._at_same_path(checkouts, identity)
        is_served = any(self._config.serves(checkout["root"]) for checkout in checkouts)
        if project is None and not is_served and (checkouts or self._config.projects.allow):
            raise Excluded(folder)
        if not self._dry_run:
            project = project or self._projects.mint(identity.name, layout.minted_id(folder))
            if not any(self._projects.folders(project)):
                if not checkouts:
                    self._projects.expect(project, identity)
                for checkout in checkouts:
                    self._projects.restore_checkout(project, checkout)
        with ExitStack() as stack:
            workspace = stack.enter_context(Workspace.open("", self._home, project=project.id)) if project else None
            if workspace:  # some markers hold for one project only
                stack.callback(setattr, self, "_purged", self._purged)
                self._purged = workspace.purge_markers()
            self._restored.append({"from": folder, "project": project.key if project else folder.partition("/")[2]})
            notes = workspace.notes_folder if workspace else self._home.notes / folder
            self._notes(workspace, Layer(LayerName.PROJECT, str(notes)), folder)
            self._journal(workspace, folder)
            if workspace and not self._dry_run:
                self._inbox(workspace, folder)
                self._attachments(workspace, description.get("attached"))

    def _at_same_path(self, checkouts: list[dict[str, str]], identity: Identity) -> Project | None:
        """The project of an exported checkout's folder, unless another repository has taken that path."""
        roots = {comparable(checkout["root"]) for checkout in checkouts}
        for project in self._projects.all():
            own = self._projects.identity(project)
            is_another = own.root_commits and identity.root_commits and not own.root_commits & identity.root_commits
            if roots & set(map(comparable, self._projects.folders(project))) and not is_another:
                return project
        return None

    def _notes(self, workspace: Workspace | None, layer: Layer, folder: str) -> None:
        names = [name.removeprefix(layout.NOTES) for name in self._folders[folder] if name.startswith(layout.NOTES)]
        if workspace is None or self._dry_run or not names:
            self._missing_notes(layer, folder, names)
            return
        store = FileStore(workspace.catalog)
        with store.writing():
            missing = self._missing_notes(layer, folder, names)
            store.rearrange(layer, [(None, file) for file in missing])
            for file, name in missing.items():
                modified = self._source.modified(name)
                os.utime(note_files.full_path(layer, file.path), (modified, modified))

    def _missing_notes(self, layer: Layer, folder: str, paths: list[str]) -> dict[NoteFile, str]:
        """The files to add, each with its name in the export."""
        here = dict(note_files.stored(layer))
        taken, contents = set(map(path_key, here)), set(here.values())
        ids = {note_files.parsed(layer, path, data).id for path, data in here.items() if data is not None}
        missing = {}
        for path in paths:
            name = f"{folder}/{layout.NOTES}{path}"
            try:
                file = self._arriving(layer, path, name)
                if file.id in ids and file.data not in contents:
                    # The note here may be the newer one, so it stays in force, and this version is kept beside it.
                    reason = f"another version of {file.id}, from an export"
                    file = file.copy({"retired": "forgotten", "retired_reason": reason}, f"{ARCHIVE}/{file.name}.md")
            except Refused as error:
                self._skip(name, str(error))
                continue
            is_new = file.id not in ids and file.data not in contents
            self._counts["note", is_new] += 1
            if is_new:
                missing[file := replace(file, path=free_path(file.path, taken))] = name
                taken.add(path_key(file.path))
        return missing

    def _arriving(self, layer: Layer, path: str, name: str) -> NoteFile:
        if not note_files.is_note_path(path):
            raise Refused("not-a-note", "it is not named like a note")
        data = note_files.scrubbed(self._source.read(name, NOTE_BYTES), self._purged)
        note, text = note_files.parsed(layer, path, data), files.decode(data)
        if self._purged.covers("note", note.id):
            raise Refused("purged", "it was purged here")
        shown = redact(text, suspects=not note.is_set(SECRET_ALLOWED))
        return NoteFile(note.id, path, data if shown == text else files.encode_edit(shown, data, name))

    def _journal(self, workspace: Workspace | None, folder: str) -> None:
        if JOURNAL_FILE not in self._folders[folder]:
            return
        name = f"{folder}/{JOURNAL_FILE}"
        if self._dry_run and workspace and not workspace.journal_path.exists():
            workspace = None
        reader = JournalImport(workspace, self._dry_run, lambda line, why: self._skip(f"{name}:{line}", why))
        reader.read(self._source.lines(name))
        self._counts.update(reader.counts)

    def _inbox(self, workspace: Workspace, folder: str) -> None:
        inbox = self._object(folder, layout.INBOX_FILE)
        if isinstance(listed := inbox.get("dismissed"), list):
            ids = {each for each in listed if isinstance(each, str) and each.isascii() and each.isalnum()}
            for candidate_id in sorted(ids - dismissed_ids(workspace)):
                dismiss(workspace, candidate_id)
        with Records(workspace) as records, records.transaction():
            for table, columns in layout.INBOX_COLUMNS.items():
                for row in _rows(inbox.get(table), columns):
                    named = re.findall(r"\w+", row.get("data", "") + row.get("note_ids", ""))
                    if any(self._purged.covers("note", word) for word in named):
                        continue
                    try:
                        data = json.dumps(clean_value(json.loads(row.pop("data", "{}")), self._purged))
                    except (ValueError, RecursionError):
                        self._skip(f"{folder}/{layout.INBOX_FILE}", f"the data of {row['id']} is not JSON")
                        continue
                    added = records.import_row(table, columns, {**clean_value(row, self._purged), "data": data})
                    self._counts[table.removesuffix("s"), added] += 1

    def _attachments(self, workspace: Workspace, attached: object) -> None:
        for row in attached if isinstance(attached, list) else ():
            if isinstance(row, dict) and isinstance(folder := row.get("folder"), str):
                try:
                    if is_new := folder not in [layer.folder for layer in workspace.catalog.layers]:
                        attach.attach(workspace.catalog, folder, row.get("writable") is True)
                    self._counts["attachment", is_new] += 1
                except MnemarkError as error:
                    self._skip(f"attached folder {folder}", str(error))


def _rows(value: object, keys: tuple[str, ...]) -> list[dict[str, str]]:
    """The objects in a JSON list that have text under each of `keys`."""
    rows = [row for row in value if isinstance(row, dict)] if isinstance(value, list) else []
    return [{key: row[key] for key in keys} for row in rows if all(isinstance(row.get(key), str) for key in keys)]
