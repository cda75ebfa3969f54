"""Notes: the list, and one note with its versions and its source."""

import re
from typing import Any

from starlette.responses import Response

from mnemark.apps.web import change_cache, markdown
from mnemark.apps.web.note_list import Shelf
from mnemark.apps.web.page_request import Visit
from mnemark.features.notes.source import find_source
from mnemark.notes import citation_check
from mnemark.notes.model import LAYERS, Note
from mnemark.notes.note_types import note_types

_PAGE_SIZE = 40
_VERSIONS_SHOWN = 10
_QUERY_CHARACTERS = 300
_SOURCE_EVENTS = 9
_DIGEST = re.compile(r"^digest: .*\n", re.MULTILINE)  # bookkeeping that differs in every version
OPERATIONS = {
    "manual": "Snapshot taken",
    "pre-update": "Edited",
    "pre-supersede": "Replaced",
    "pre-forget": "Forgotten",
    "pre-resolve": "Ruled on",
    "pre-promote": "Promoted",
    "pre-move": "Moved",
    "pre-restore": "Restored",
}


def show(visit: Visit) -> Response:
    return visit.page("notes.html", **_listing(visit), **_opened(visit))


def _listing(visit: Visit) -> dict[str, Any]:
    memory = visit.memory
    workspace = memory.workspace
    change_cache.catch_up(memory)
    for _ in range(2):
        shelf = Shelf(workspace, visit["layer"], visit["q"].strip()[:_QUERY_CHARACTERS])
        paging = visit.paging(shelf.count(visit["tab"]), _PAGE_SIZE)
        notes = shelf.notes(visit["tab"], paging.offset, paging.size)
        opened = workspace.catalog.matching(visit["note"])[:1] if visit["note"] else []
        if not change_cache.were_edited(memory, notes + opened):
            break
    present = {layer.name for layer in workspace.catalog.layers}
    return {
        "shelf": shelf,
        "notes": notes,
        "paging": paging,
        "types": note_types(workspace.config),
        "layers": [name for name in LAYERS if name in present],
        "reference": lambda note: reference(visit, note),
        "live": change_cache.notes_version(memory),
    }


def reference(visit: Visit, note: Note) -> str:
    """What names a note in an address: its id, unless a copied file has the same one."""
    return note.id if len(visit.memory.workspace.catalog.with_id(note.id)) == 1 else note.path


def _opened(visit: Visit) -> dict[str, Any]:
    if not visit["note"]:
        return {"note": None}
    memory = visit.memory
    catalog = memory.workspace.catalog
    note = catalog.find(visit["note"])

    def link_to(name: str) -> tuple[str, bool]:
        if found := catalog.matching(name):
            return visit.url("/notes", note=reference(visit, found[0])), True
        return visit.url("/notes/new", name=name), False

    opened: dict[str, Any] = {"note": note, "is_writable": catalog.layer_of(note).writable}
    if visit["view"] == "versions":
        return opened | _versions(visit, note) | {"operations": OPERATIONS}
    if visit["view"] == "source":
        return opened | {"source": find_source(memory.workspace, note, _SOURCE_EVENTS)}
    return opened | {
        "body": markdown.render(note.body, link_to),
        "citations": citation_check.check(memory.workspace, note),
        "successors": catalog.matching(note.text_of("superseded_by"))[:1] if note.text_of("superseded_by") else [],
    }


def _versions(visit: Visit, note: Note) -> dict[str, Any]:
    """Each earlier version, with its text and the text that replaced it."""
    upkeep = visit.memory.upkeep
    versions = upkeep.snapshots.versions(note)
    files = [upkeep.notes.writer.masked_text(note) if versions else "", *(version.text for version in versions)]
    texts = [_DIGEST.sub("", text or "", count=1) for text in files]
    start = min(visit.number("from"), len(versions))
    end = start + _VERSIONS_SHOWN
    return {
        "versions": list(zip(versions, texts[1:], texts, strict=False))[start:end],
        "older": end * (end < len(versions)),
    }


ROUTES = (("GET", "/notes", show),)
