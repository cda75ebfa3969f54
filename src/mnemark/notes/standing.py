"""What a reader should know about a note before believing it."""

from __future__ import annotations

from mnemark.clock import stamp
from mnemark.notes.model import GLOBAL, TEAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.notes.model import Note
    from mnemark.workspace import Workspace

_AUTHORITY = {"agent": "agent's claim", "tool": "seen in tool output"}


def labels(workspace: Workspace, note: Note) -> list[str]:
    """Short warnings and provenance, shown wherever the note is."""
    found = [note.status] if note.status != "active" else []
    if note.layer == TEAM:
        found.append("the repository's note, not the user's words")
    elif note.said_by in _AUTHORITY:
        found.append(_AUTHORITY[note.said_by])
    if note.layer == GLOBAL:
        found.append("global")
    if note.valid_to and note.valid_to < stamp():
        found.append("expired")
    branch = note.source.get("branch")
    if isinstance(branch, str) and branch not in ("", "main", "master", workspace.checkout.branch()):
        found.append(f"branch {branch}")
    return found
