"""Carrying out a verdict. The caller holds the lock, and the writer takes the snapshot."""

from typing import Any

from mnemark.core import clock
from mnemark.core.errors import Refused
from mnemark.features.inbox.items import Item, ItemKind, Verdict
from mnemark.features.inbox.promote import promote
from mnemark.features.notes.conflict_marks import unlink
from mnemark.features.notes.service import Notes, name_for
from mnemark.journal.quotes import find_quote
from mnemark.notes.citation_capture import cited_fields
from mnemark.notes.model import LayerName, Note, Status
from mnemark.notes.parsing import summary_of
from mnemark.notes.rules import require_user_for_rules
from mnemark.session.rule_writer import RuleWriter


def carry_out(notes: Notes, item: Item, verdict: Verdict) -> None:
    left, right = item.left.note, item.right.note if item.right else None
    is_unwanted = verdict == Verdict.DISMISS and item.kind == ItemKind.UNAPPROVED
    if verdict in (Verdict.KEEP_LEFT, Verdict.KEEP_RIGHT) or is_unwanted:
        require_user_for_rules(notes.workspace.caller, right if verdict == Verdict.KEEP_LEFT else left)
    if left and right:
        _settle_pair(notes, left, right, verdict)
    elif left and item.right:
        _settle_against_text(notes, item, left, verdict)
    elif left:
        _settle_note(notes, item.kind, left, verdict)
    elif verdict == Verdict.ACCEPT and item.kind == ItemKind.REPEATED_RULE:
        said = find_quote(notes.workspace.journal, item.left.text, item.details["sessions"][0])
        RuleWriter(notes.workspace, notes.writer).keep(item.left.text, said)
    elif verdict == Verdict.ACCEPT:
        _accept_proposal(notes, item)


def _settle_pair(notes: Notes, left: Note, right: Note, verdict: Verdict) -> None:
    winner, loser = (left, right) if verdict == Verdict.KEEP_LEFT else (right, left)
    if verdict in (Verdict.KEEP_LEFT, Verdict.KEEP_RIGHT) and loser.is_users and not winner.is_users:
        notes.workspace.caller.require_user("rule against their own note")
    unlink(notes.writer, left, right)
    if verdict not in (Verdict.KEEP_LEFT, Verdict.KEEP_RIGHT):
        return
    catalog = notes.workspace.catalog
    kept, lost = catalog.find(winner.path), catalog.find(loser.path)
    if kept.layer in (LayerName.PROJECT, LayerName.GLOBAL):
        changes = {"supersedes": [*kept.list_of("supersedes"), lost.id], "confirmed": clock.today()}
        notes.writer.update(kept, changes)
    # A project's own note overrides a global or read-only one here; its file stays for those who also read it.
    is_shared = lost.layer == LayerName.GLOBAL or not catalog.layer_of(lost).writable
    if not (is_shared and kept.layer == LayerName.PROJECT):
        notes.writer.retire(lost, "superseded", {"superseded_by": kept.id})


def _settle_against_text(notes: Notes, item: Item, note: Note, verdict: Verdict) -> None:
    if verdict == Verdict.KEEP_RIGHT:
        notes.writer.retire(note, "forgotten", {"retired_reason": item.summary[:200]})
    elif (
        verdict == Verdict.KEEP_LEFT
        and item.kind == ItemKind.OUTDATED
        and notes.workspace.catalog.layer_of(note).writable
    ):
        note = notes.confirm(note.path)
        if item.details.get("version") == "sync":
            notes.writer.update(note, {"sync_conflict": None, "conflicts_with": None})


def _settle_note(notes: Notes, kind: ItemKind, note: Note, verdict: Verdict) -> None:
    writer = notes.writer
    if kind == ItemKind.GLOBAL_CANDIDATE:
        if verdict == Verdict.ACCEPT:
            promote(writer, note, LayerName.GLOBAL)
        else:
            writer.update(note, {"global_candidate": None})
    elif kind == ItemKind.UNAPPROVED and notes.workspace.catalog.layer_of(note).writable:
        if verdict == Verdict.ACCEPT:
            notes.approve(note.path)
        else:
            writer.retire(note, "forgotten", {"retired_reason": "not approved"})
    elif kind == ItemKind.SECRET and verdict == Verdict.ACCEPT:
        writer.mask_secrets(note)


def _accept_proposal(notes: Notes, item: Item) -> None:
    details, catalog = item.details, notes.workspace.catalog
    old = [note for other in details.get("supersedes", ()) for note in catalog.matching(other)[:1]]
    if [note.body for note in old if note.status is Status.ACTIVE] != details.get("superseded_texts", []):
        raise Refused("changed-meanwhile", "A note that this would replace has changed since. Dismiss it.")
    require_user_for_rules(notes.workspace.caller, *old)
    if any(note.is_users for note in old) and details["source"].get("said_by") != "user":
        notes.workspace.caller.require_user("replace their own note")
    fields = {key: details.get(key) or None for key in ("type", "description", "source", "tags", "topic")}
    note = _create(
        notes, item.left.text, {**fields, "supersedes": [n.id for n in old] or None}, details.get("name", "")
    )
    notes.archive_superseded(old, note, [])


def _create(notes: Notes, text: str, fields: dict[str, Any], name: str = "") -> Note:
    fields = {**fields, **cited_fields(notes.workspace, text, ())}
    fields["description"] = fields.get("description") or summary_of(text)
    name = name or name_for(fields["description"])
    return notes.writer.create(notes.workspace.catalog.layer(LayerName.PROJECT), name, fields, text)
