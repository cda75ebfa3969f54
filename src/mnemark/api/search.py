"""One search over notes and history."""

from collections.abc import Callable
from typing import Any

from mnemark.core.errors import Refused
from mnemark.core.limits import QUERY_CHARACTERS, RESULTS
from mnemark.hosts import ALIASES
from mnemark.notes.labels import labels
from mnemark.notes.model import LAYERS, LayerName
from mnemark.search.history import search_history, update_index
from mnemark.search.notes import search_notes
from mnemark.search.options import is_semantic
from mnemark.search.results import Filters, Found, interleaved
from mnemark.search.semantic import embed_everything
from mnemark.session.catch_up import catch_up
from mnemark.session.workspace import Workspace
from mnemark.text.redact import storable

SOURCES = ("all", "notes", "history")
_ROLES = {"": "", "user": "user", "agent": "agent", "assistant": "agent", "tool": "tool"}


def index(workspace: Workspace, progress: Callable[[str, int, int], None]) -> dict[str, Any]:
    """Bring every cache that search uses up to date. `progress` hears of vectors: their source, done, and total."""
    workspace.catalog.refresh()
    catch_up(workspace)
    (messages,) = update_index(workspace.journal).execute("SELECT entries FROM progress").fetchone()
    vectors = (
        embed_everything(workspace.catalog, workspace.journal, progress) if is_semantic(workspace.config) else None
    )
    return {
        "project": workspace.project.key,
        "notes": workspace.catalog.count(),
        "messages": messages,
        "vectors": vectors,
    }


def search(workspace: Workspace, query: str, source: str, limit: int, filters: Filters, neighbours: int = 0) -> Found:
    if source not in SOURCES:
        raise Refused("schema-invalid", f"source is one of {', '.join(SOURCES)}, not {source!r}.")
    if len(query) > QUERY_CHARACTERS:
        raise Refused("too-large", f"A query may have {QUERY_CHARACTERS:,} characters. Use a few key words.")
    if filters.role not in _ROLES or filters.layer not in ("", *LAYERS):
        raise Refused("schema-invalid", f"role is one of user, agent, tool; layer one of {', '.join(LAYERS)}.")
    filters.role, filters.host = _ROLES[filters.role], ALIASES.get(host := filters.host.lower(), host)
    query, limit = storable(query), max(0, min(limit, RESULTS))
    # A filter that only one source can meet leaves the other out.
    results = []
    if source == "notes" or (source == "all" and not (filters.role or filters.host or filters.session)):
        results.append(search_notes(workspace.catalog, query, filters, limit))
    if source == "history" or (source == "all" and not filters.types and filters.layer in ("", LayerName.PROJECT)):
        results.append(search_history(workspace.journal, query, filters, limit))
    hits = interleaved([hit for found in results for hit in found.hits])[:limit]
    for hit in hits:
        hit.project = workspace.project.key
        if hit.note:
            hit.labels = labels(workspace.catalog, hit.note)
        elif hit.event and neighbours > 0:
            hit.neighbours = [e for e in workspace.journal.history.around(hit.event, neighbours) if e is not hit.event]
    first = next((found for found in results if hits and hits[0] in found.hits), None)
    codes = first.codes if first else [code for found in results for code in found.codes]
    return Found(sum(found.total for found in results), hits, list(dict.fromkeys(codes)))
