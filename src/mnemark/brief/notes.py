"""Showing notes to a model: one at a time, and the brief that opens a context window."""

from __future__ import annotations

from mnemark.brief.page import clip, one_line, size
from mnemark.notes.catalog import BY_RANK, LISTED
from mnemark.notes.kinds import note_types, type_of
from mnemark.notes.standing import labels

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mnemark.brief.page import Page
    from mnemark.notes.model import Note
    from mnemark.workspace import Workspace

_FULL_BYTES = 1500
_LINE_BYTES = 200
_MOST_CONSIDERED = 200


def entry(workspace: Workspace, note: Note, form: str) -> str:
    """A note in `full`, as an index `line` or by `name`, always with its file name and labels."""
    marks = labels(workspace, note)
    head = f"- {note.file_name}" + (f" [{'; '.join(marks)}]" if marks else "")
    if form == "name":
        return head
    if form == "line" or not note.body:
        return f"{head} — {one_line(note.description, _LINE_BYTES)}"
    is_repeated = " ".join(note.body[:400].split()).startswith(note.description.rstrip("…"))
    lead = "" if is_repeated else f" — {one_line(note.description, _LINE_BYTES)}"
    # Corrections are added at the end, so a long note loses its middle.
    return f"{head}{lead}: {clip(note.body, _FULL_BYTES, keep_end=True)}"


def shown(note: Note, why: str, text: str) -> dict[str, Any]:
    """The record of one injected note, as kept with a delivery."""
    return {"id": note.id, "name": note.name, "why": why, "bytes": size(text)}


def add_notes(page: Page, workspace: Workspace, budget: int) -> list[dict[str, Any]]:
    """Preferences in full, then an index of the rest, in `budget` more bytes. Returns what was shown."""
    catalog, types = workspace.catalog, note_types(workspace.config)
    own = [layer.folder for layer in catalog.layers if layer.host and layer.host == workspace.caller.host]
    values: dict[str, object] = {"own": own[0] if own else ""}
    condition = f"{LISTED} AND +n.folder != :own"
    page.budget = page.used + budget
    written = [word for (word,) in catalog.db.execute("SELECT DISTINCT type FROM notes WHERE status='active'")]
    added: list[dict[str, Any]] = []
    for forms in (("full",), ("line", "name")):
        wanted = {f"type{n}": word for n, word in enumerate(written) if type_of(word, types).inject in forms}
        of_type = f"{condition} AND +n.type IN ({', '.join(':' + key for key in wanted)})"
        count = 0
        for note in catalog.select(f"{of_type} ORDER BY {BY_RANK} LIMIT {_MOST_CONSIDERED}", values | wanted):
            form = type_of(note.type, types).inject
            text = entry(workspace, note, form)
            vital = form == "full" and workspace.config["brief.overflow"] == "relax"
            if page.add("preferences" if form == "full" else "index", text, vital=vital):
                added.append(shown(note, form, text))
            count += 1
            if page.left_out.get("preferences" if form == "full" else "index", 0) > 5:
                break
        page.leave_out("preferences" if "full" in forms else "index", catalog.count(of_type, values | wanted) - count)
    return added
