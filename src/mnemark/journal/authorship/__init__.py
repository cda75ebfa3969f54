"""Whose words a user message holds: what the person typed, what they pasted, and what a program added."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby

from mnemark.journal.authorship.marks import without_paste_tags
from mnemark.journal.authorship.pastes import paste_spans
from mnemark.journal.authorship.programs import Piece, separate

_GAP = "\n\n"  # stands where a program's text was


class Origin(StrEnum):
    TYPED = "typed"
    PASTED = "pasted"
    PROGRAM = "program"


@dataclass(frozen=True)
class Part:
    """Typed `text` is a substring of the message, except that a recorded slash command comes as "/name arguments",
    and an answer that the host wrapped in JSON comes decoded."""

    origin: Origin
    text: str


def split_message(text: str) -> list[Part]:
    """The parts in order. None is blank, and no two neighbours have the same origin."""
    pieces = separate(text)
    # Pastes are looked for in the stored form, so that a message splits the same before and after it is stored.
    stored = _stored(pieces)
    pastes = paste_spans(stored)[::-1]
    parts, start = [], 0
    for piece in pieces:
        if piece.by_program:
            parts.append(Part(Origin.PROGRAM, piece.text))
            continue
        end = start + len(piece.text)
        while pastes and pastes[-1][0] < end:
            first, last = pastes.pop()
            parts.append(Part(Origin.TYPED, stored[start:first].strip()))
            parts.append(Part(Origin.PASTED, without_paste_tags(stored[max(first, start) : min(last, end)])))
            start = min(last, end)
            if last > end:
                pastes.append((end, last))
        parts.append(Part(Origin.TYPED, stored[start:end].strip()))
        start = end + len(_GAP)
    runs = groupby((part for part in parts if part.text), lambda part: part.origin)
    return [Part(origin, "\n".join(part.text for part in run)) for origin, run in runs]


def typed_text(text: str) -> str:
    """The typed parts, joined by newlines."""
    return "\n".join(part.text for part in split_message(text) if part.origin is Origin.TYPED)


def without_program_text(text: str) -> str:
    """What the journal stores: the typed and the pasted, with the marks around pastes. Empty if a program wrote all."""
    return _stored(separate(text))


def _stored(pieces: list[Piece]) -> str:
    return _GAP.join(piece.text for piece in pieces if not piece.by_program)
