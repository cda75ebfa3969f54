"""One search over notes and history."""

from itertools import zip_longest

from mnemark.errors import Refused
from mnemark.limits import QUERY_CHARACTERS, RESULTS
from mnemark.notes.standing import labels
from mnemark.redact import storable
from mnemark.search.history import search_history
from mnemark.search.notes import search_notes
from mnemark.search.results import Filters, Found
from mnemark.workspace import Workspace

SOURCES = ("all", "notes", "history")


def search(workspace: Workspace, query: str, source: str, limit: int, filters: Filters, neighbours: int = 0) -> Found:
    if source not in SOURCES:
        raise Refused("schema-invalid", f"source is one of {', '.join(SOURCES)}, not {source!r}.")
    if len(query) > QUERY_CHARACTERS:
        raise Refused("too-large", f"A query may have {QUERY_CHARACTERS:,} characters. Use a few key words.")
    query, limit = storable(query), max(0, min(limit, RESULTS))
    notes = search_notes(workspace, query, filters, limit) if source != "history" else Found(0, [])
    history = search_history(workspace, query, filters, limit) if source != "notes" else Found(0, [])
    hits = [hit for pair in zip_longest(notes.hits, history.hits) for hit in pair if hit][:limit]
    for hit in hits:
        hit.project = workspace.project.key
        if hit.note:
            hit.labels = labels(workspace, hit.note)
        elif hit.event and neighbours:
            hit.neighbours = [e for e in workspace.journal.around(hit.event, neighbours) if e is not hit.event]
    return Found(notes.total + history.total, hits, notes.codes + history.codes)
