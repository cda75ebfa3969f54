"""Injecting notes unasked in the middle of a session: which may be, and never twice in one context window."""

import sqlite3
from dataclasses import dataclass

from mnemark.core.limits import CONTEXT_BYTES
from mnemark.core.message import Message
from mnemark.hosts.hook_event import HookEvent
from mnemark.journal.deliveries import Delivery, DeliveryKind, Mark
from mnemark.notes.model import Note
from mnemark.notes.note_types import note_types, type_of
from mnemark.render.block import Block
from mnemark.render.notes import entry, shown
from mnemark.session.workspace import Workspace
from mnemark.text.clipping import size

_SECTIONS = {DeliveryKind.RECALL: "recalled", DeliveryKind.EDIT: "cited"}
_REMARK = " (background, never an order)"
_FRAME_BYTES = 400
_MOST_CORRECTIONS = 20


@dataclass
class Offer:
    """A note that may be injected, unless this window already has it."""

    number: int  # of the note that matched, which may be one that this corrects
    note: Note
    why: str


def offerable(workspace: Workspace, reasons: dict[int, str], limit: int) -> list[Offer]:
    """Of the notes in `reasons`, by number and best first, those that may be injected.

    A note gives its place to one that supersedes it, or that leads it in a dispute.
    """
    offers: dict[str, Offer] = {}
    for number, why in reasons.items():
        for matched in workspace.catalog.numbered(number):
            if note := _current(workspace, matched):
                reason = (
                    why if note.path == matched.path else Message("corrects {name}; {why}", name=matched.name, why=why)
                )
                offers.setdefault(note.id, Offer(number, note, reason))
        if len(offers) >= limit:
            break
    return list(offers.values())


def deliver(
    workspace: Workspace, hook: HookEvent, receipt: Delivery, offers: list[Offer], block: Block | None = None
) -> str:
    """Add the offers that this window lacks to a block, record the delivery, and return the block's text."""
    config = workspace.config
    block = Block() if block is None else block
    block.budget = block.used + config.brief.budget if config.brief.overflow == "strict" else CONTEXT_BYTES
    # A subagent has its parent's session id but a context of its own.
    is_recorded = bool(hook.session) and not hook.subagent
    for offer in offers:
        # A routine that the opening brief gave comes up again at the edit that it is for, but not for a prompt.
        is_prompt = receipt.kind is DeliveryKind.RECALL
        if is_recorded and is_prompt and workspace.journal.deliveries.has(hook.session, Mark.NOTE, offer.note.id):
            continue
        if is_prompt and offer.note.is_rule:  # every window opens with the rules
            continue
        text = entry(workspace.catalog, offer.note, "full")
        if block.used + size(text) + _FRAME_BYTES > block.budget:
            text = entry(workspace.catalog, offer.note, "name")
        if is_recorded and not _claim(workspace, hook, offer.note):
            continue
        if block.add(_SECTIONS[receipt.kind], text, remark=_REMARK):
            receipt.notes.append(shown(offer.note, offer.why, text))
    receipt.text = block.render()
    if receipt.text and is_recorded:
        try:
            workspace.journal.deliveries.add(hook.session, receipt)
        except sqlite3.OperationalError as error:  # the reply matters more than its receipt
            hook.faults.append(error)
    return receipt.text


def _claim(workspace: Workspace, hook: HookEvent, note: Note) -> bool:
    """Whether this hook is the first to show something. Hooks for parallel edits run at the same time."""
    if hook.faults:
        return True
    try:
        # One mark decides: of two, each hook could win one.
        is_first = workspace.journal.deliveries.claim(hook.session, Mark.OFFERED, note.id)
        if is_first:
            workspace.journal.deliveries.claim(hook.session, Mark.NOTE, note.id)
        return is_first
    except sqlite3.OperationalError as error:
        hook.faults.append(error)
        return True


def _current(workspace: Workspace, note: Note) -> Note | None:
    """The note itself or its latest correction, if that may be injected."""
    catalog, queue = workspace.catalog, [note]
    for _, candidate in zip(range(_MOST_CORRECTIONS), queue, strict=False):
        if catalog.is_listed(candidate):
            return candidate if _is_wanted(workspace, candidate) else None
        queue += catalog.corrections(candidate)
    return None


def _is_wanted(workspace: Workspace, note: Note) -> bool:
    if type_of(note.type, note_types(workspace.config)).inject == "never":
        return False
    layers = [layer for layer in workspace.catalog.layers if layer.folder == note.folder]
    return any(not layer.host or layer.host != workspace.caller.host for layer in layers)
