"""Finding what a host, an editor or a wrapper app wrote into a user message."""

from __future__ import annotations

import re
from typing import NamedTuple

_OPENERS = (
    *("[Request interrupted", "Caveat: The messages below", "Stop hook feedback:", "Implement the following plan:"),
    *("This session is being continued from a previous conversation", "# AGENTS.md instructions"),
    "Base directory for this skill:",
)


class Piece(NamedTuple):
    text: str
    by_program: bool = False


def separate(text: str) -> list[Piece]:
    text, pieces = text.strip(), []
    if text.startswith(("<command-name>", "<command-message>")):
        name, arguments = (text.partition(f"<command-{tag}>")[2].partition("</command-")[0] for tag in ("name", "args"))
        if not arguments.strip() and text.startswith("<command-name>"):
            return [Piece(text, True)]
        text = f"{name} {arguments}".strip()
    while tag := re.match(r"<([a-z]+[_-][\w-]+)[ >]", text):
        block, end, rest = text.partition(f"</{tag[1]}>")
        if not end:
            break
        pieces.append(Piece(block + end, True))
        text = rest.strip()
    return [*pieces, Piece(text, text.startswith(_OPENERS))] if text else pieces
