"""Putting a note in the repository, for the team."""

import os
from dataclasses import dataclass
from typing import Any

from mnemark.core.errors import Refused
from mnemark.core.paths import is_windows_path
from mnemark.features.export.note_files import why_private
from mnemark.notes.catalog import Catalog
from mnemark.notes.citation_check import Citation
from mnemark.notes.layers import TEAM_FOLDER
from mnemark.notes.model import Layer, LayerName, Note, Status
from mnemark.notes.writer import NoteWriter

# Only these are shared: a key that mnemark does not know may say anything about its author.
_SHARED_KEYS = ("title", "tags", "topic", "importance", "validFrom", "valid_from", "validTo", "valid_to")
_REWRITTEN_KEYS = ("id", "name", "description", "type", "created", "updated", "digest", "cites", "fingerprints")


@dataclass
class Shared:
    """`outcome` is shared or already. `left_out` names what was not copied; `ignored` is whether git ignores `path`."""

    outcome: str
    name: str
    path: str
    original: str
    left_out: list[str]
    ignored: bool


def share(catalog: Catalog, reference: str) -> Shared:
    """A project's note moves, and its original goes to the archive. A global or attached one is copied."""
    catalog.store.caller.require_user("share a note with the team")
    writer = NoteWriter(catalog)
    with writer.writing(operation="pre-share"):
        note, team = catalog.find(reference), _team_layer(catalog)
        if note.layer == LayerName.TEAM:
            return _result(catalog, "already", note, note, [])
        _require_shareable(writer, note)
        twins = [twin for twin in catalog.active(note.id) if twin.folder == team.folder]
        if twins and twins[0].body != note.body:
            raise Refused("already-shared", f"{twins[0].path} is another version of this note. Edit that file instead.")
        shared = twins[0] if twins else writer.create(team, note.name, _fields(note), note.body)
        if note.layer == LayerName.PROJECT:
            # A `git clean` or a change of branch can take the shared file away, so the original stays restorable.
            note = writer.retire(note, "forgotten", {"retired_reason": f"shared as {TEAM_FOLDER}/{shared.file_name}"})
        kept = (*_SHARED_KEYS, *_REWRITTEN_KEYS, "retired", "retired_at", "retired_reason")
        left_out = [key for key in note.meta if key not in kept]
        left_out += [f"cites: {cite}" for cite in note.list_of("cites") if not _is_in_repository(cite)]
        return _result(catalog, "already" if twins else "shared", shared, note, left_out)


def _team_layer(catalog: Catalog) -> Layer:
    if not os.path.isdir(catalog.store.root):
        raise Refused(
            "no-checkout", f"{catalog.store.project.key} has no checkout here. Run this inside the repository."
        )
    team = next((layer for layer in catalog.layers if layer.name == LayerName.TEAM), None)
    if team is None or (os.path.exists(team.folder) and not os.path.isdir(team.folder)):
        folder = os.path.join(catalog.store.root, TEAM_FOLDER)
        raise Refused("no-team-folder", f"{folder} is a link, a file or a store. Team notes need a plain folder there.")
    return team


def _require_shareable(writer: NoteWriter, note: Note) -> None:
    if note.status is not Status.ACTIVE or note.is_unapproved:
        state = "not yet approved" if note.status is Status.ACTIVE else note.status
        raise Refused(
            "target-missing", f"{note.file_name} is {state}, so it cannot be shared. Restore, mend or approve it first."
        )
    if why := why_private(note, writer.exact_text(note)):
        raise Refused("not-shareable", f"{note.file_name} was not shared, because {why}. Change {note.path} first.")


def _fields(note: Note) -> dict[str, Any]:
    fields: dict[str, Any] = {"id": note.id, "description": note.description, "type": note.type}
    fields |= {"created": note.created, "updated": note.updated}
    fields |= {key: note.meta[key] for key in _SHARED_KEYS if key in note.meta}
    if "importance" in fields:
        fields["importance"] = note.importance
    prints = [entry for entry in note.list_of("fingerprints") if _is_in_repository(entry.partition(" ")[2])]
    return fields | {
        "cites": list(filter(_is_in_repository, note.list_of("cites"))) or None,
        "fingerprints": prints or None,
    }


def _is_in_repository(cite: str) -> bool:
    path = Citation(cite).path
    return not (path.startswith(("/", "~", "../")) or is_windows_path(path))


def _result(catalog: Catalog, outcome: str, shared: Note, original: Note, left_out: list[str]) -> Shared:
    ignored = catalog.store.checkout.git("check-ignore", "--quiet", "--", shared.path) is not None
    return Shared(outcome, shared.name, shared.path, original.path, left_out, ignored)
