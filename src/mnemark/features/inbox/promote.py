"""Making a note apply more widely: every project, or the repository's AGENTS.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mnemark.core.errors import Refused
from mnemark.features.inbox.instruction_files import AGENTS_FILE, AgentsFile
from mnemark.notes.catalog import Catalog
from mnemark.notes.hidden_secrets import SECRET_ALLOWED, SECRET_FOUND
from mnemark.notes.model import LayerName, Note, Status
from mnemark.notes.records import Version
from mnemark.notes.writer import NoteWriter
from mnemark.search import similarity
from mnemark.text.redact import find_secrets

AGENTS_MD = "agents-md"


@dataclass
class Promoted:
    """`outcome` is promoted, already (nothing to do), proposed (an agent asked; the user decides) or dismissed."""

    outcome: str
    note: Note
    path: str

    def as_dict(self) -> dict[str, Any]:
        return {"outcome": self.outcome, "id": self.note.id, "name": self.note.name, "path": self.path}


def promote_all(
    writer: NoteWriter, references: Sequence[str], target: str = LayerName.GLOBAL, *, dismiss: bool = False
) -> list[Promoted]:
    """Move notes to `global` memory or add them to `agents-md`. For an agent, `global` only proposes them.

    `dismiss` withdraws the proposal instead. If one note is refused, none is promoted.
    """
    with writer.writing(operation="pre-promote", description="dismissed" if dismiss else f"to {target}"):
        notes = list({note.id: note for note in map(writer.catalog.find, references)}.values())
        if dismiss:
            proposed = [note for note in notes if note.is_set("global_candidate") and note.layer == LayerName.PROJECT]
            for note in proposed:
                writer.update(note, {"global_candidate": None})
            return [Promoted("dismissed" if note in proposed else "already", note, note.path) for note in notes]
        notes = [_promoted_twin(writer.catalog, note) or note for note in notes]
        for note in notes:
            _require_promotable(note, target)
            if target == AGENTS_MD:
                writer.exact_text(note)  # its words are about to be copied
        return [promote(writer, note, target) for note in notes]


def _promoted_twin(catalog: Catalog, note: Note) -> Note | None:
    """The global note that a note gave way to when it was promoted before."""
    successors = catalog.matching(note.text_of("superseded_by")) if note.status is not Status.ACTIVE else []
    return next(
        (other for other in successors if other.layer == LayerName.GLOBAL and other.status is Status.ACTIVE), None
    )


def _require_promotable(note: Note, target: str) -> None:
    if target not in (LayerName.GLOBAL, AGENTS_MD):
        raise Refused(
            "schema-invalid", f"A note is promoted to {LayerName.GLOBAL} or {AGENTS_MD}, not {target[:40]!r}."
        )
    if note.status is not Status.ACTIVE or note.is_unapproved:
        state = "not yet approved" if note.status is Status.ACTIVE else note.status
        raise Refused(
            "target-missing", f"{note.file_name} is {state}, so it cannot be promoted. Restore, mend or approve it."
        )
    if note.is_set(SECRET_FOUND):
        raise Refused("secret-critical", f"{note.file_name} holds a secret. Take it out of {note.path} first.")
    if note.is_set(SECRET_ALLOWED) and find_secrets(f"{note.description}\n{note.body}"):
        raise Refused(
            "secret-suspected", f"{note.file_name} may hold a secret, so it stays where it is. Take that out first."
        )
    if target == AGENTS_MD and note.is_set("private"):
        raise Refused("private", f"{note.file_name} is private, so it does not go into the repository.")
    if target == LayerName.GLOBAL and note.layer not in (LayerName.PROJECT, LayerName.GLOBAL):
        raise Refused("read-only", f"{note.file_name} is not mnemark's to move. Save its text with --global.")


def promote(writer: NoteWriter, note: Note, target: str) -> Promoted:
    """Call inside `writer.writing`."""
    _require_promotable(note, target)
    if target == AGENTS_MD:
        return _to_agents_file(writer, note)
    catalog = writer.catalog
    if note.layer == LayerName.GLOBAL:
        return Promoted("already", note, note.path)
    if writer.catalog.store.caller.is_agent:
        note = note if note.is_set("global_candidate") else writer.update(note, {"global_candidate": True})
        return Promoted("proposed", note, note.path)
    for twin in similarity.candidates(writer.catalog, note.body):
        if twin.layer == LayerName.GLOBAL and similarity.relation(twin.body, note.body) == similarity.Relation.SAME:
            writer.retire(note, "superseded", {"superseded_by": twin.id, "global_candidate": None})
            return Promoted("already", twin, twin.path)
    replaced = [old for other in note.list_of("supersedes") for old in catalog.matching(other)[:1]]
    for old in replaced:
        if old.layer == LayerName.GLOBAL and old.problem == "unmoved":
            writer.retire(old, "superseded", {"superseded_by": note.id})
    # Its citations and its branch mean nothing in other projects.
    source = {key: value for key, value in note.source.items() if key != "branch"}
    changes = {"global_candidate": None, "cites": None, "fingerprints": None, "source": source or None}
    note = writer.move(note, catalog.layer(LayerName.GLOBAL), changes)
    return Promoted("promoted", note, note.path)


def _to_agents_file(writer: NoteWriter, note: Note) -> Promoted:
    agents = AgentsFile(writer.catalog.store)
    if not (addition := agents.addition(note.body or note.description)):
        return Promoted("already", note, agents.path)
    # Only the addition is kept: the rest of the file is not ours, and may hold anything.
    added = Version("", f"{AGENTS_FILE}#{note.id}", AGENTS_FILE, AGENTS_FILE, "", AGENTS_FILE, addition)
    writer.recording.keep(added, "pre-promote")
    agents.append(addition)
    if note.is_set("global_candidate") and note.layer == LayerName.PROJECT:
        note = writer.update(note, {"global_candidate": None})
    return Promoted("promoted", note, agents.path)
