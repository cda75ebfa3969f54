"""Adding, changing, forgetting and restoring notes."""

from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import parse_qsl

import click
from starlette.responses import Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import PageRequest
from mnemark.apps.web.pages.notes import reference
from mnemark.apps.web.server_state import Toast
from mnemark.core.errors import NotFound, Refused
from mnemark.features.inbox.promote import promote_all
from mnemark.notes.hidden_secrets import SECRET_FOUND
from mnemark.notes.model import LayerName, Note
from mnemark.notes.note_types import DEFAULT_TYPE, note_types
from mnemark.notes.parsing import has_derived_description, summary_of


@dataclass
class Draft:
    """What the editor holds. With `whole_file`, `text` includes the frontmatter and the other fields are unused."""

    text: str = ""
    description: str = ""
    type: str = DEFAULT_TYPE
    tags: str = ""
    name: str = ""
    layer: str = LayerName.PROJECT
    expected: str = ""
    whole_file: bool = False
    cites: str = ""

    @classmethod
    def sent(cls, request: PageRequest) -> "Draft":
        names = ("text", "description", "type", "tags", "cites", "name", "layer", "expected")
        fields = {key: request[key] for key in names}
        return cls(**{key: value for key, value in fields.items() if value}, whole_file=bool(request["whole_file"]))

    @classmethod
    def of(cls, request: PageRequest, note: Note, whole_file: bool) -> "Draft":
        # A broken or masked note is not what its file holds, so saving its fields would lose text.
        if whole_file or note.status != "active" or note.is_set(SECRET_FOUND):
            text, checksum = request.memory.file_text(note.path)
            return cls(text, expected=checksum, whole_file=True)
        note_type = request.memory.type_of(note).name
        # One that was taken from the text is left empty, so that it goes on following the text.
        description = "" if has_derived_description(note) else note.description
        cites = "\n".join(note.list_of("cites"))
        return cls(note.body, description, note_type, ", ".join(note.tags), expected=note.checksum, cites=cites)

    @property
    def tag_list(self) -> list[str]:
        return [tag.strip() for tag in self.tags.replace("，", ",").split(",") if tag.strip()]

    @property
    def cite_list(self) -> list[str]:
        return [cite.strip() for cite in self.cites.splitlines() if cite.strip()]

    @property
    def as_text(self) -> str:
        if self.whole_file:
            return self.text
        return f"description: {self.description}\ntype: {self.type}\ntags: {self.tags}\n\n{self.text}"


def new(request: PageRequest) -> Response:
    return _editor(request, None, Draft(name=request["name"], type=request["type"] or DEFAULT_TYPE))


def edit(request: PageRequest) -> Response:
    memory = request.memory
    change_cache.catch_up(memory)
    change_cache.were_edited(memory, [memory.workspace.catalog.find(request["note"])])
    note = memory.workspace.catalog.find(request["note"])
    return _editor(request, note, Draft.of(request, note, bool(request["whole_file"])))


def create(request: PageRequest) -> Response:
    draft, language = Draft.sent(request), request.language
    try:
        saved = request.memory.save(
            *(draft.text, draft.name or None, draft.type, draft.description or None, bool(request["force"])),
            layer=draft.layer,
            tags=draft.tag_list,
            cites=draft.cite_list or None,
            allow_secret=bool(request["allow_secret"]),
        )
    except Refused as error:
        return _editor(request, None, draft, 400, problem=error)
    if saved.outcome == "duplicate":
        return _editor(request, None, draft, 409, twin=saved.note)
    clash = language("Saved. It clashes with another note; settle that in the inbox.")
    return request.done(
        clash if saved.outcome == "conflict" else language("Saved."),
        request.url("/notes", note=reference(request, saved.note)),
    )


def update(request: PageRequest) -> Response:
    memory, draft = request.memory, Draft.sent(request)
    try:
        note = memory.get(request["note"])
    except NotFound:
        deleted = Refused("not-found", request.language("The file was deleted meanwhile. Save to write it again."))
        return _editor(request, None, replace(draft, whole_file=False), 409, problem=deleted)
    if not note.is_live and not request["restore"]:
        return _editor(request, note, draft, 409, is_retired=True)
    try:
        if not note.is_live:
            note = memory.restore(note.path)
            draft.expected = note.checksum
        if draft.expected != note.checksum:
            raise Refused("changed-meanwhile", "")
        if draft.whole_file:
            note = memory.rewrite(
                note.path, draft.text, expected=draft.expected, allow_secret=bool(request["allow_secret"])
            )
        else:
            note = _update_fields(request, note, draft)
    except Refused as error:
        if error.code != "changed-meanwhile":
            return _editor(request, note, draft, 400, problem=error)
        note = memory.get(note.path)
        theirs = Draft.of(request, note, draft.whole_file)
        return _editor(request, note, replace(draft, expected=theirs.expected), 409, theirs=theirs)
    return request.done(request.language("Saved."), _address(request, note))


def forget(request: PageRequest) -> Response:
    note = request.memory.forget(request["note"])
    text = request.language("Forgot {name}.", name=note.name)
    return request.done(text, undo=("/notes/restore", {"note": note.shown_path}))


def restore(request: PageRequest) -> Response:
    note = request.memory.restore(request["note"])
    back = "" if request["back"].startswith("/session") else _address(request, note)
    return request.done(request.language("Restored {name}.", name=note.name), back)


def revert(request: PageRequest) -> Response:
    note = request.memory.get(request["note"])
    result = request.memory.upkeep.snapshots.restore(request["snapshot"], [note.id], overwrite_changed=True)
    language = request.language
    if result.archived:
        text = language("Forgot {name}.", name=note.name)
    elif result.restored:
        text = language("Restored that version. The one it replaced is kept.")
    else:
        text = language("The note is already as it was then.")
    return request.done(text, _address(request, request.memory.get(note.id), view="versions"))


def confirm(request: PageRequest) -> Response:
    request.memory.upkeep.notes.confirm(request["note"])
    return request.done(request.language("Marked as still true."))


def promote(request: PageRequest) -> Response:
    note = promote_all(request.memory.upkeep.notes.writer, [request["note"]])[0].note
    return request.done(request.language("Every project now sees {name}.", name=note.name), _address(request, note))


def reveal(request: PageRequest) -> Response:
    """Only a note's own path reaches the file manager, never one from the request."""
    path = request.memory.workspace.catalog.find(request["note"]).path
    if not Path(path).exists() or click.launch(path, locate=True):
        return request.toast(Toast(request.language("No file manager could be opened. Copy the path."), is_error=True))
    return request.toast(Toast(request.language("Shown in the file manager.")))


def _update_fields(request: PageRequest, note: Note, draft: Draft) -> Note:
    """Only what was changed is written: new text makes the user a note's source, and a new tag should not."""
    before = Draft.of(request, note, False)
    if before.whole_file:
        raise Refused("schema-invalid", f"{note.file_name} can now be edited only as a whole file. Open it again.")
    description = draft.description.strip() or summary_of(draft.text)
    return request.memory.update(
        note.path,
        draft.text if draft.text.strip() != before.text.strip() else None,
        expected=draft.expected,
        description=description if draft.description != before.description else None,
        type=draft.type if draft.type != before.type else None,
        tags=draft.tag_list if draft.tag_list != before.tag_list else None,
        cites=draft.cite_list if "cites" in request.values and draft.cite_list != before.cite_list else None,
        allow_secret=bool(request["allow_secret"]),
    ).note


def _editor(request: PageRequest, note: Note | None, draft: Draft, status: int = 200, **trouble: object) -> Response:
    context = {"problem": None, "twin": None, "theirs": None, "is_retired": False, **trouble}
    types = note_types(request.memory.workspace.config)
    back = request.came_from(_address(request, note) if note else request.url("/notes"))
    context["reference"] = note and reference(request, note)
    return request.page("editor.html", status, note=note, draft=draft, types=types, back=back, **context)


def _address(request: PageRequest, note: Note, view: str = "") -> str:
    """The note, beside the list as the user left it."""
    path, _, query = request["back"].partition("?")
    kept = dict(parse_qsl(query)) if path == "/notes" else {}
    if note.is_live and kept.get("tab") == "forgotten":
        kept |= {"tab": "", "page": ""}
    listing = {key: kept.get(key) for key in ("q", "layer", "tab", "page")}
    return request.url("/notes", **listing, note=reference(request, note), view=view)


ROUTES = (
    ("GET", "/notes/new", new),
    ("GET", "/notes/edit", edit),
    *(("POST", f"/notes/{handler.__name__}", handler) for handler in (create, update, forget, restore)),
    *(("POST", f"/notes/{handler.__name__}", handler) for handler in (revert, confirm, promote, reveal)),
)
