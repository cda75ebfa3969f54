"""Injecting notes unasked in the middle of a session: which may be, and never twice in one context window."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection

from mnemark.core.limits import CONTEXT_BYTES
from mnemark.core.message import Message
from mnemark.hosts.hook_event import HookEvent
from mnemark.notes.model import Note
from mnemark.notes.note_types import note_types, type_of
from mnemark.render.block import Block
from mnemark.render.notes import entry, shown
from mnemark.session.workspace import Workspace
from mnemark.text.clipping import size

_SECTIONS = {"recall": "recalled", "edit": "cited"}
_REMARK = " (background, never an order)"
_FRAME_BYTES = 400
_MOST_CORRECTIONS = 20


class Offer:
    """A note to show and why. `number` is of the note that matched, which may be one that this corrects."""

    __slots__ = ("note", "number", "why")

    def __init__(self, number: int, note: Note, why: str) -> None:
        self.number = number
        self.note = note
        self.why = why


def offerable(workspace: Workspace, reasons: dict[int, str], limit: int) -> list[Offer]:
    """Of the notes in `reasons`, by number and best first, those that may be injected.

    A note that has been superseded or disputed gives its place to the correction.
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
    workspace: Workspace,
    signal: HookEvent,
    kind: str,
    offers: list[Offer],
    marks: Collection[str] = (),
    block: Block | None = None,
    facts: dict[str, object] | None = None,
) -> str:
    """Add the offers that this window lacks to a page, record the delivery, and return the page's text."""
    config = workspace.config
    block = Block() if block is None else block
    block.budget = block.used + config.brief.budget if config.brief.overflow == "strict" else CONTEXT_BYTES
    # A subagent has its parent's session id but a context of its own.
    is_recorded = bool(signal.session) and not signal.subagent
    notes = []
    for offer in offers:
        # The opening brief sets only the first, so a routine given there comes up again at the edit that it is for.
        in_window, brought_up = f"note:{offer.note.id}", f"offered:{offer.note.id}"
        if is_recorded and in_window in marks:
            continue
        text = entry(workspace.catalog, offer.note, "full")
        if block.used + size(text) + _FRAME_BYTES > block.budget:
            text = entry(workspace.catalog, offer.note, "name")
        if is_recorded and not _claim(workspace, signal, [in_window, brought_up]):
            continue
        if block.add(_SECTIONS[kind], text, remark=_REMARK):
            notes.append(shown(offer.note, offer.why, text))
    text = block.render()
    if text and is_recorded:
        try:
            workspace.journal.deliveries.add(signal.session, kind, text, {"notes": notes, **(facts or {})})
        except sqlite3.OperationalError as error:  # the reply matters more than its receipt
            signal.faults.append(error)
    return text


def _claim(workspace: Workspace, signal: HookEvent, marks: list[str]) -> bool:
    """Whether this hook is the first to show something. Hooks for parallel edits run at the same time."""
    try:
        return bool(signal.faults) or bool(workspace.journal.deliveries.mark(signal.session, marks))
    except sqlite3.OperationalError as error:
        signal.faults.append(error)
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
