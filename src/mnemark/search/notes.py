"""Searching notes."""

from __future__ import annotations

from mnemark.clock import stamp
from mnemark.notes.catalog import COLUMNS, IN_FORCE, note_from
from mnemark.search import tokens
from mnemark.search.results import Found, Hit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.notes.model import Note
    from mnemark.search.results import Filters
    from mnemark.workspace import Workspace


def indexed_text(note: Note) -> tuple[str, str, str, str, str]:
    """The columns of `note_text`: name, description, tags, body, parts."""
    name, tags = f"{note.name} {note.text_of('title')}", " ".join(note.tags)
    parts = tokens.parts(f"{name} {note.description} {tags} {note.body}")
    return (*map(tokens.indexable, (name, note.description, tags, note.body)), parts)  # type: ignore[return-value]


def search_notes(workspace: Workspace, query: str, filters: Filters, limit: int) -> Found:
    words = tokens.terms(query)
    if not words:
        return Found(0, [])
    condition = "1" if filters.retired else f"({IN_FORCE} OR n.status='broken')"
    rows = workspace.catalog.db.execute(
        f"SELECT -bm25(note_text, 3, 2, 2, 1, 0.5) AS score, {COLUMNS} FROM note_text JOIN notes n "
        f"ON n.number=note_text.rowid WHERE note_text MATCH :match AND {condition} ORDER BY score DESC",
        {"match": tokens.any_of(words), "now": stamp()},
    )
    scored = [(row[0], note_from(row[1:])) for row in rows]
    kept = [
        (score, note)
        for score, note in scored
        if (not filters.types or note.type in filters.types) and filters.layer in ("", note.layer)
    ]
    return Found(len(kept), [Hit(score, words, note=note) for score, note in kept[:limit]])
