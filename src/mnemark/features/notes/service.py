"""Saving, changing and retiring notes, and who may do which."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mnemark.core import clock
from mnemark.core.errors import Refused
from mnemark.core.paths import slug
from mnemark.features.notes.conflict_marks import link, link_restored, relink
from mnemark.features.notes.details import Details, fields_of, source_of
from mnemark.journal.deliveries import Delivery, DeliveryKind, ShownNote
from mnemark.notes.catalog import Subset
from mnemark.notes.citation_capture import cited_fields
from mnemark.notes.citation_check import Citation, CitationState, check, fingerprints_of
from mnemark.notes.hidden_secrets import SECRET_ALLOWED
from mnemark.notes.model import LayerName, Note, Status
from mnemark.notes.note_types import note_types, type_of
from mnemark.notes.parsing import has_derived_description, moment_of, summary_of
from mnemark.notes.rules import require_user_for_rules
from mnemark.notes.screening import checked_text
from mnemark.notes.writer import NoteWriter
from mnemark.search import similarity
from mnemark.session.workspace import Workspace

_NAME_WORDS = 6
_DANGLING = frozenset("an and are as at but by for from in is of on or that the to with".split())
_LIFETIME = ("validFrom", "validTo")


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
        return self.note.shown_path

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


def name_for(description: str) -> str:
    words = slug(description, 40).split("-")[:_NAME_WORDS]
    while len(words) > 1 and words[-1] in _DANGLING:
        words.pop()
    return "-".join(words)


def _lifetime(fields: dict[str, Any]) -> list[str]:
    return [moment_of(fields[key], end=key == "validTo") if fields.get(key) else "" for key in _LIFETIME]


def _require_lifetime(fields: dict[str, Any]) -> None:
    start, end = _lifetime(fields)
    if end and start > end:
        raise Refused("schema-invalid", "It would expire before it came into force. Change one of the two dates.")


def _overrules_user(source: dict[str, Any], text: str, note: Note) -> bool:
    """Whether an agent's own `text`, put in the place of `note`, would contradict the user or drop a rule of theirs."""
    if source.get("said_by") == "user" or note.said_by != "user":
        return False
    relation = similarity.relation(note.body, text)
    drops_rule = note.type == "feedback" and relation != similarity.Relation.SAME and note.body not in text
    return drops_rule or relation == similarity.Relation.CLASH


class Notes:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.writer = NoteWriter(workspace.catalog)

    def get(self, reference: str) -> Note:
        """By name, id or path, as the files are now."""
        self.writer.refresh()
        return self.workspace.catalog.find(reference)

    def save(self, text: str, name: str | None, layer: str, details: Details, *, force: bool = False) -> Saved:
        if layer not in (LayerName.PROJECT, LayerName.GLOBAL):
            raise Refused("schema-invalid", f"A note is saved to the project or the global layer, not {layer!r}.")
        text = self._required(text, details)
        fields = fields_of(self.workspace.config, details)
        _require_lifetime(fields)
        codes: list[str] = []
        fields["description"] = fields.get("description") or summary_of(text)
        fields["source"] = source_of(self.workspace, details, codes)
        if name and slug(name := checked_text(name, False)) != name:
            fields["title"] = name[:200]
        if layer == LayerName.GLOBAL and self.workspace.caller.is_agent:
            layer, fields["global_candidate"] = LayerName.PROJECT, True
            codes.append("global-candidate")
        fields |= cited_fields(self.workspace, text, details.cites or ())
        with self.writer.writing(quick=force and not details.supersedes, operation="pre-supersede"):
            old = self._to_supersede(details.supersedes)
            found = similarity.Comparison() if force or old else similarity.compare(self.workspace.catalog, text)
            if found.restates and self._stands_for(found.restates, layer, fields):
                return self._receipted(self._restated(found.restates, fields, codes))
            found.clashes += [note for note in old if _overrules_user(fields["source"], text, note)]
            old = [note for note in old if note not in found.clashes]
            fields["supersedes"] = [note.id for note in old] or None
            fields["conflicts_with"] = [note.id for note in found.clashes] or None
            name = slug(name or "") or name_for(fields["description"])
            note = self.writer.create(self.workspace.catalog.layer(layer), name, fields, text)
            self.archive_superseded(old, note, codes)
        outcome = "conflict" if found.clashes else "created"
        neighbours = [*filter(None, [found.restates]), *found.neighbours]
        return self._receipted(Saved(outcome, note, codes, found.clashes, neighbours))

    def update(self, reference: str, text: str | None, details: Details, *, expected: str = "") -> Saved:
        changes = fields_of(self.workspace.config, details)
        codes: list[str] = []
        clashes: list[Note] = []
        with self.writer.writing(operation="pre-update"):
            note = self._changeable(reference)
            if note.layer == LayerName.GLOBAL and self.workspace.caller.is_agent:
                return self._propose_update(note, text, details)
            if changes.keys() & set(_LIFETIME):
                _require_lifetime({"validFrom": note.valid_from, "validTo": note.valid_to, **changes})
            if text is not None:
                self._require_not_hand_edited(note, details)
                details.allow_secret |= note.is_set(SECRET_ALLOWED)
                text = self._required(text, details)
                changes["source"] = source_of(self.workspace, details, codes)
                if _overrules_user(changes["source"], text, note):
                    return self._propose_update(note, text, details)
                if "description" not in changes and has_derived_description(note):
                    changes["description"] = summary_of(text)
            if text is not None or details.cites is not None:
                changes |= self._cited_anew(note, text or note.body, details.cites)
            old = self._to_supersede(details.supersedes, note)
            author = changes.get("source") or (note.source if self.workspace.caller.is_agent else {"said_by": "user"})
            disputed = [other for other in old if _overrules_user(author, text or note.body, other)]
            old = [other for other in old if other not in disputed]
            if old:
                changes["supersedes"] = [*note.list_of("supersedes"), *(other.id for other in old)]
            before = note
            note = self.writer.update(note, {**changes, "updated": clock.today()}, text, expected=expected)
            self.archive_superseded(old, note, codes)
            if similarity.relation(before.body, note.body) != similarity.Relation.SAME:
                note, clashes = relink(self.writer, note)
            if disputed:
                note, clashes = link(self.writer, note, disputed), list({n.id: n for n in clashes + disputed}.values())
        return self._receipted(Saved("updated", note, codes, clashes))

    def confirm(self, reference: str) -> Note:
        """Say that a note still holds: its age starts again, and what it cites is fingerprinted as it is now.

        If the user says so although some cited code is gone, the note stops citing that.
        """
        with self.writer.writing(operation="pre-update", description="confirmed"):
            note = self._live(reference)
            changes: dict[str, Any] = {"confirmed": clock.today()}
            if note.list_of("cites") and not (note.layer == LayerName.GLOBAL and self.workspace.caller.is_agent):
                changes |= cited_fields(self.workspace, note.body, note.list_of("cites"), note)
            note = self.writer.update(note, changes)
            return note if self.workspace.caller.is_agent else self._without_missing_citations(note)

    def _without_missing_citations(self, note: Note) -> Note:
        gone = {cited.cite for cited in check(self.workspace, note) if cited.state is CitationState.MISSING}
        if not gone:
            return note
        cites = [cite for cite in note.list_of("cites") if cite not in gone]
        fingerprints = [f"{found} {cite}" for cite, found in fingerprints_of(note).items() if cite not in gone]
        return self.writer.update(note, {"cites": cites or None, "fingerprints": fingerprints or None})

    def approve(self, reference: str) -> Note:
        """Let agents see a note that was held back as unapproved."""
        with self.writer.writing(operation="pre-update", description="approved"):
            note = self._live(reference)
            changes: dict[str, Any] = {"unapproved": None}
            if "delegation" in note.meta:
                delegation = note.meta["delegation"]
                changes["delegation"] = {**delegation, "reviewed": True} if isinstance(delegation, dict) else None
            return self.writer.update(note, changes) if note.is_unapproved else note

    def forget(self, reference: str, reason: str = "") -> Note:
        return self.forget_all([reference], reason)[0]

    def forget_all(self, references: Sequence[str], reason: str = "") -> list[Note]:
        """Archive notes under one snapshot. If one cannot be found, none is archived."""
        with self.writer.writing(operation="pre-forget", description=reason):
            notes = {note.path: note for note in map(self._changeable, references)}.values()
            return [self.writer.retire(note, "forgotten", {"retired_reason": reason or None}) for note in notes]

    def lineage(self, reference: str) -> list[Note]:
        """A note with all that it superseded and all that superseded it, oldest first."""
        catalog, start = self.workspace.catalog, self.get(reference)
        depths, waiting = {start.id: (0, start)}, [start]
        while waiting:
            note = waiting.pop()
            older = [found for other in note.list_of("supersedes") for found in catalog.matching(other)[:1]]
            newer = [*catalog.matching(note.text_of("superseded_by"))[:1], *catalog.linking("supersedes", note.id)]
            for step, other in [*((-1, n) for n in older), *((1, n) for n in newer)]:
                if other.id not in depths:  # files edited by hand can hold a loop
                    depths[other.id] = (depths[note.id][0] + step, other)
                    waiting.append(other)
        return [note for _, note in sorted(depths.values(), key=lambda entry: entry[0])]

    def _stands_for(self, known: Note, layer: str, fields: dict[str, Any]) -> bool:
        """Whether a note with the same words also has the layer, the lifetime and the authority that were asked for."""
        lifetime = _lifetime(fields)
        if lifetime not in (["", ""], [known.valid_from, known.valid_to]) or (known.valid_to and not any(lifetime)):
            return False
        if layer == LayerName.GLOBAL or fields.get("global_candidate"):
            return known.layer == LayerName.GLOBAL or (layer == LayerName.PROJECT == known.layer)
        return known.layer != LayerName.TEAM or fields["source"]["said_by"] != "user"

    def _restated(self, note: Note, fields: dict[str, Any], codes: list[str]) -> Saved:
        """Confirm a note. Going back to what a disputed note says makes that note the newer side."""
        catalog = self.workspace.catalog
        if note.layer not in (LayerName.PROJECT, LayerName.GLOBAL):
            return Saved("duplicate", note)  # not ours to write to unasked
        changes: dict[str, Any] = {}
        if max(note.updated, note.text_of("confirmed")) < clock.today():
            changes["confirmed"] = clock.today()
        if note.layer == LayerName.GLOBAL:
            codes[:] = [code for code in codes if code != "global-candidate"]
        else:
            if fields["source"]["said_by"] == "user" and note.said_by in ("agent", "tool"):
                changes["source"] = fields["source"]
            if fields.get("global_candidate") and not note.is_set("global_candidate"):
                changes["global_candidate"] = True
            cited = fingerprints_of(note)
            offered = {key: fields.get(key) or () for key in ("tags", "cites", "fingerprints")}
            offered["fingerprints"] = [item for item in offered["fingerprints"] if item.partition(" ")[2] not in cited]
            for key, items in offered.items():
                if set(items) - set(note.list_of(key)):
                    changes[key] = list(dict.fromkeys([*note.list_of(key), *items]))
        note = self.writer.update(note, changes) if changes else note
        if disputing := catalog.linking("conflicts_with", note.id):
            return Saved("conflict", link(self.writer, note, disputing), codes, disputing)
        return Saved("duplicate", note, codes)

    def _propose_update(self, note: Note, text: str | None, details: Details) -> Saved:
        """An agent's change to a global note, or against the user's words, is a new note for the user to rule on."""
        self.writer.exact_text(note)  # its words are about to be copied
        details.type = details.type or type_of(note.type, note_types(self.workspace.config)).name
        details.tags = note.tags if details.tags is None else details.tags
        details.description = details.description or (note.description if text is None else None)
        details.supersedes = [note.path, *details.supersedes]
        layer = LayerName.GLOBAL if note.layer == LayerName.GLOBAL else LayerName.PROJECT
        saved = self.save(text or note.body, note.name, layer, details)
        if layer == LayerName.GLOBAL and saved.outcome != "conflict":
            saved.codes = ["update-global-candidate", *(code for code in saved.codes if code == "quote-not-found")]
        return saved

    def _require_not_hand_edited(self, note: Note, details: Details) -> None:
        if self.workspace.caller.is_agent and not details.overwrite_edits and self.writer.is_hand_edited(note):
            advice = "Read it again, keep what was written, and update with force."
            raise Refused("hand-edited", f"{note.file_name} was edited by hand. {advice}")

    def _cited_anew(self, note: Note, text: str, given: Sequence[str] | None) -> dict[str, Any]:
        if given is not None:
            return cited_fields(self.workspace, text, given)
        # What only the old text named goes with it.
        names = {cite: os.path.basename(Citation(cite).path) for cite in note.list_of("cites")}
        kept = [cite for cite, name in names.items() if name in text or name not in note.body]
        return cited_fields(self.workspace, text, kept, note)

    def restore(self, reference: str) -> Note:
        with self.writer.writing():
            retired = [n for n in self.workspace.catalog.matching(reference) if not n.is_live]
            if not retired:
                note = self.workspace.catalog.find(reference)
                raise Refused("not-archived", f"{note.file_name} is not archived; there is nothing to restore.")
            note = max(retired, key=lambda note: note.text_of("retired_at"))
            require_user_for_rules(self.workspace.caller, note)
            successors = [other for other in self.lineage(note.path) if other.status is Status.ACTIVE]
            return link_restored(self.writer, self.writer.restore(note), successors)

    def _live(self, reference: str) -> Note:
        note = self.workspace.catalog.find(reference)
        if not note.is_live:
            raise Refused(
                "target-missing", f"{note.file_name} is {note.status} already. To change it, restore it first."
            )
        return note

    def _changeable(self, reference: str) -> Note:
        note = self._live(reference)
        require_user_for_rules(self.workspace.caller, note)
        return note

    def _to_supersede(self, references: Sequence[str], successor: Note | None = None) -> list[Note]:
        """Only live notes can be superseded, and superseding retires them, so a chain cannot loop."""
        old = list({note.id: note for note in map(self._changeable, references)}.values())
        if successor and any(note.id == successor.id for note in old):
            raise Refused("schema-invalid", "A note cannot supersede itself.")
        # One that they had replaced, but that was never archived, would come back once they were.
        earlier = {target for note in old for target in note.list_of("supersedes")}
        return old + [note for note in self.workspace.catalog.notes(Subset.UNMOVED) if note.id in earlier]

    def archive_superseded(self, old: list[Note], successor: Note, codes: list[str]) -> None:
        # The successor's own `supersedes` has already retired them, so a crash here loses nothing.
        for note in old:
            if note.layer == LayerName.GLOBAL and successor.layer != LayerName.GLOBAL:
                codes.append("cross-bucket-supersede")  # other projects still need it
            elif self.workspace.catalog.layer_of(note).writable:
                self.writer.retire(note, "superseded", {"superseded_by": successor.id})

    def _required(self, text: str, details: Details) -> str:
        if not text.strip():
            raise Refused("schema-invalid", "A note needs some text.")
        return checked_text(text, details.allow_secret)

    def _receipted(self, saved: Saved) -> Saved:
        if session := self.workspace.caller.session:
            note = ShownNote(saved.note.id, saved.name, saved.outcome)
            self.workspace.journal.deliveries.add(
                session, Delivery(DeliveryKind.SAVED, notes=[note], snapshot=self.writer.recording.id)
            )
        return saved
