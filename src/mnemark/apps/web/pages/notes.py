"""Notes: the list, and one note with its versions and its source."""

import re
from typing import Any

from starlette.responses import Response

from mnemark.apps.web import change_cache, markdown
from mnemark.apps.web.note_list import NoteList
from mnemark.apps.web.page_request import PageRequest
from mnemark.features.notes.snapshots import is_out_of_use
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


def show(request: PageRequest) -> Response:
    return request.page("notes.html", **_listing(request), **_opened(request))


def _listing(request: PageRequest) -> dict[str, Any]:
    memory = request.memory
    workspace = memory.workspace
    change_cache.catch_up(memory)
    for _ in range(2):
        note_list = NoteList(workspace, request["layer"], request["q"].strip()[:_QUERY_CHARACTERS])
        paging = request.paging(note_list.count(request["tab"]), _PAGE_SIZE)
        notes = note_list.notes(request["tab"], paging.offset, paging.size)
        opened = workspace.catalog.matching(request["note"])[:1] if request["note"] else []
        if not change_cache.were_edited(memory, notes + opened):
            break
    present = {layer.name for layer in workspace.catalog.layers}
    return {
        "note_list": note_list,
        "notes": notes,
        "paging": paging,
        "types": note_types(workspace.config),
        "layers": [name for name in LAYERS if name in present],
        "reference": lambda note: reference(request, note),
        "live": change_cache.notes_version(memory),
    }


def reference(request: PageRequest, note: Note) -> str:
    """What names a note in an address: its id, unless a copied file has the same one."""
    return note.id if len(request.memory.workspace.catalog.with_id(note.id)) == 1 else note.shown_path


def _opened(request: PageRequest) -> dict[str, Any]:
    if not request["note"]:
        return {"note": None}
    memory = request.memory
    catalog = memory.workspace.catalog
    note = catalog.find(request["note"])

    def link_to(name: str) -> tuple[str, bool]:
        if found := catalog.matching(name):
            return request.url("/notes", note=reference(request, found[0])), True
        return request.url("/notes/new", name=name), False

    opened: dict[str, Any] = {"note": note, "is_writable": catalog.layer_of(note).writable}
    if request["view"] == "versions":
        return opened | _versions(request, note) | {"operations": OPERATIONS}
    if request["view"] == "source":
        return opened | {"source": find_source(memory.workspace, note, _SOURCE_EVENTS)}
    return opened | {
        "body": markdown.render(note.body, link_to),
        "citations": citation_check.check(memory.workspace, note),
        "successors": catalog.matching(note.text_of("superseded_by"))[:1] if note.text_of("superseded_by") else [],
    }


def _versions(request: PageRequest, note: Note) -> dict[str, Any]:
    """Each earlier version, with its text and the text that replaced it."""
    upkeep = request.memory.upkeep
    versions = upkeep.snapshots.versions(note)
    files = [upkeep.notes.writer.masked_text(note) if versions else "", *(version.text for version in versions)]
    texts = [_DIGEST.sub("", text or "", count=1) for text in files]
    start = min(request.number("from"), len(versions))
    end = start + _VERSIONS_SHOWN
    return {
        "versions": list(zip(versions, texts[1:], texts, strict=False))[start:end],
        "is_out_of_use": is_out_of_use,
        "older": end * (end < len(versions)),
    }


ROUTES = (("GET", "/notes", show),)
