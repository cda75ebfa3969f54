"""Saving, changing and retiring notes, with the rules on who may do what."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mnemark import clock
from mnemark.errors import Refused
from mnemark.journal.capture import catch_up
from mnemark.journal.quotes import await_quote, latest_words
from mnemark.notes import similarity
from mnemark.notes.kinds import note_types, type_named
from mnemark.notes.masking import SECRET_ALLOWED
from mnemark.notes.model import GLOBAL, PROJECT, Note
from mnemark.notes.parsing import moment_of, summary_of
from mnemark.notes.store import NoteStore, checked_text
from mnemark.paths import slug
from mnemark.workspace import Workspace

_NAME_WORDS = 6


@dataclass
class Saved:
    """`outcome` is created, duplicate (nothing written), conflict (written, and queued) or updated."""

    outcome: str
    note: Note
    codes: list[str] = field(default_factory=list)
    conflicts: list[Note] = field(default_factory=list)
    neighbours: list[Note] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.note.name

    @property
    def path(self) -> str:
        return self.note.path

    def as_dict(self) -> dict[str, Any]:
        return {
            "outcome": self.outcome,
            "id": self.note.id,
            "name": self.name,
            "path": self.path,
            "codes": self.codes,
            "conflicts": [note.name for note in self.conflicts],
            "neighbours": [note.name for note in self.neighbours],
        }


@dataclass
class Details:
    """What can be said about a note besides its text. None leaves a thing as it is.

    `quote` is the user's words that an agent's note rests on; `observed` says that a tool showed it.
    """

    type: str | None = None
    description: str | None = None
    tags: Sequence[str] | None = None
    cites: Sequence[str] | None = None
    supersedes: Sequence[str] = ()
    valid_from: str | None = None
    valid_to: str | None = None
    importance: int | None = None
    topic: str | None = None
    quote: str = ""
    observed: bool = False
    allow_secret: bool = False


class Notes:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.store = NoteStore(workspace)

    def save(self, text: str, name: str | None, layer: str, details: Details, *, force: bool = False) -> Saved:
        if layer not in (PROJECT, GLOBAL):
            raise Refused("schema-invalid", f"A note is saved to the project or the global layer, not {layer!r}.")
        text = self._required(text, details)
        fields = self._fields(details)
        codes: list[str] = []
        fields["description"] = fields.get("description") or summary_of(text)
        fields["source"] = self._source(details, codes)
        if name and slug(name := checked_text(name, False)) != name:
            fields["title"] = name[:200]
        if layer == GLOBAL and self.workspace.caller.is_agent:
            layer, fields["global_candidate"] = PROJECT, True
            codes.append("global-candidate")
        with self.store.writing(quick=force and not details.supersedes):
            old = self._to_supersede(details.supersedes)
            found = similarity.Comparison() if force or old else similarity.compare(self.workspace, text)
            if found.restates:
                return Saved("duplicate", found.restates)
            fields["supersedes"] = [note.id for note in old] or None
            fields["conflicts_with"] = [note.id for note in found.clashes] or None
            name = slug(name or "") or "-".join(slug(fields["description"], 40).split("-")[:_NAME_WORDS])
            note = self.store.create(self.workspace.catalog.layer(layer), name, fields, text)
            self._archive_superseded(old, note)
        outcome = "conflict" if found.clashes else "created"
        return self._receipted(Saved(outcome, note, codes, found.clashes, found.neighbours))

    def update(self, reference: str, text: str | None, details: Details, *, expected: str = "") -> Saved:
        changes = self._fields(details)
        codes: list[str] = []
        with self.store.writing():
            note = self._live(reference)
            if text is not None:
                details.allow_secret |= note.is_set(SECRET_ALLOWED)
                text = self._required(text, details)
                changes["source"] = self._source(details, codes)
                if "description" not in changes and note.description == " ".join(summary_of(note.body).split()):
                    changes["description"] = summary_of(text)
            old = self._to_supersede(details.supersedes, note)
            if old:
                changes["supersedes"] = [*note.list_of("supersedes"), *(other.id for other in old)]
            note = self.store.update(note, {**changes, "updated": clock.today()}, text, expected=expected)
            self._archive_superseded(old, note)
        return self._receipted(Saved("updated", note, codes))

    def forget(self, reference: str, reason: str = "") -> Note:
        with self.store.writing():
            return self.store.retire(self._live(reference), "forgotten", {"retired_reason": reason or None})

    def restore(self, reference: str) -> Note:
        with self.store.writing():
            retired = [n for n in self.workspace.catalog.matching(reference) if n.status in ("archived", "superseded")]
            if not retired:
                note = self.workspace.catalog.find(reference)
                raise Refused("not-archived", f"{note.file_name} is not archived; there is nothing to restore.")
            return self.store.restore(max(retired, key=lambda note: note.text_of("retired_at")))

    def _live(self, reference: str) -> Note:
        note = self.workspace.catalog.find(reference)
        if note.status not in ("active", "broken"):
            raise Refused("target-missing", f"{note.file_name} is {note.status}. Restore it first.")
        return note

    def _to_supersede(self, references: Sequence[str], successor: Note | None = None) -> list[Note]:
        """Only live notes can be superseded, and superseding retires them, so a chain cannot loop."""
        old = list({note.id: note for note in map(self._live, references)}.values())
        if successor and any(note.id == successor.id for note in old):
            raise Refused("schema-invalid", "A note cannot supersede itself.")
        return old

    def _archive_superseded(self, old: list[Note], successor: Note) -> None:
        # The successor's own `supersedes` has already retired them, so a crash here loses nothing.
        for note in old:
            if self.workspace.catalog.layer_of(note).writable:
                self.store.retire(note, "superseded", {"superseded_by": successor.id})

    def _required(self, text: str, details: Details) -> str:
        if not text.strip():
            raise Refused("schema-invalid", "A note needs some text.")
        return checked_text(text, details.allow_secret)

    def _fields(self, details: Details) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if details.type is not None:
            types = note_types(self.workspace.config)
            if (note_type := type_named(details.type, types)) is None:
                raise Refused("unknown-type", f"There is no type {details.type!r}. Use {', '.join(types)}.")
            fields["type"] = note_type.name
        if details.description:
            fields["description"] = " ".join(checked_text(details.description, details.allow_secret).split())
        if details.importance is not None and not 1 <= details.importance <= 5:
            raise Refused("schema-invalid", "Importance runs from 1 to 5.")
        for written in (details.valid_from, details.valid_to):
            if written:
                moment_of(written)
        optional = {
            "tags": details.tags,
            "cites": details.cites,
            "validFrom": details.valid_from,
            "validTo": details.valid_to,
            "importance": details.importance,
            "topic": details.topic,
            SECRET_ALLOWED: details.allow_secret or None,
        }
        return fields | {key: value or None for key, value in optional.items() if value is not None}

    def _source(self, details: Details, codes: list[str]) -> dict[str, str]:
        """An agent's note counts as the user's only if the journal shows the user typing its quote."""
        workspace, caller = self.workspace, self.workspace.caller
        said_by, record = "user", None
        if caller.is_agent:
            record = await_quote(workspace, details.quote, caller.session) if details.quote else None
            if record is None:
                said_by = "tool" if details.observed else "agent"
                catch_up(workspace, caller.session)
                record = latest_words(workspace.journal, caller.session)
                codes += ["quote-not-found"] * bool(details.quote)
        source = {
            "said_by": said_by,
            "host": caller.host,
            "session": record.session if record else caller.session,
            "record": record.record_id if record else "",
            "branch": workspace.checkout.branch(),
        }
        return {key: value for key, value in source.items() if value}

    def _receipted(self, saved: Saved) -> Saved:
        if session := self.workspace.caller.session:
            facts = {"notes": [{"id": saved.note.id, "name": saved.name, "why": saved.outcome}]}
            self.workspace.journal.deliveries.add(session, "saved", "", facts)
        return saved
