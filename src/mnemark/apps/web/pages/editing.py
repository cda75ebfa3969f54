"""Adding, changing, forgetting and restoring notes."""

import os
from dataclasses import dataclass, replace

import click
from starlette.responses import Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import Visit
from mnemark.apps.web.pages.notes import reference
from mnemark.apps.web.site import Toast
from mnemark.core.errors import NotFound, Refused
from mnemark.features.inbox.promote import promote_all
from mnemark.notes.hidden_secrets import SECRET_FOUND
from mnemark.notes.model import PROJECT, Note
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
    layer: str = PROJECT
    expected: str = ""
    whole_file: bool = False

    @classmethod
    def sent(cls, visit: Visit) -> "Draft":
        fields = {key: visit[key] for key in ("text", "description", "type", "tags", "name", "layer", "expected")}
        return cls(**{key: value for key, value in fields.items() if value}, whole_file=bool(visit["whole_file"]))

    @classmethod
    def of(cls, visit: Visit, note: Note, whole_file: bool) -> "Draft":
        # A broken or masked note is not what its file holds, so saving its fields would lose text.
        if whole_file or note.status != "active" or note.is_set(SECRET_FOUND):
            text, checksum = visit.memory.file_text(note.path)
            return cls(text, expected=checksum, whole_file=True)
        note_type = visit.memory.type_of(note).name
        # One that was taken from the text is left empty, so that it goes on following the text.
        description = "" if has_derived_description(note) else note.description
        return cls(note.body, description, note_type, ", ".join(note.tags), expected=note.checksum)

    @property
    def tag_list(self) -> list[str]:
        return [tag.strip() for tag in self.tags.replace("，", ",").split(",") if tag.strip()]

    @property
    def as_text(self) -> str:
        if self.whole_file:
            return self.text
        return f"description: {self.description}\ntype: {self.type}\ntags: {self.tags}\n\n{self.text}"


def new(visit: Visit) -> Response:
    return _editor(visit, None, Draft(name=visit["name"], type=visit["type"] or DEFAULT_TYPE))


def edit(visit: Visit) -> Response:
    memory = visit.memory
    change_cache.catch_up(memory)
    change_cache.were_edited(memory, [memory.workspace.catalog.find(visit["note"])])
    note = memory.workspace.catalog.find(visit["note"])
    return _editor(visit, note, Draft.of(visit, note, bool(visit["whole_file"])))


def create(visit: Visit) -> Response:
    draft, language = Draft.sent(visit), visit.language
    try:
        saved = visit.memory.save(
            *(draft.text, draft.name or None, draft.type, draft.description or None, bool(visit["force"])),
            layer=draft.layer,
            tags=draft.tag_list,
            allow_secret=bool(visit["allow_secret"]),
        )
    except Refused as error:
        return _editor(visit, None, draft, 400, problem=error)
    if saved.outcome == "duplicate":
        return _editor(visit, None, draft, 409, twin=saved.note)
    clash = language("Saved. It clashes with another note; settle that in the inbox.")
    return visit.done(clash if saved.outcome == "conflict" else language("Saved."), _address(visit, saved.note))


def update(visit: Visit) -> Response:
    memory, draft = visit.memory, Draft.sent(visit)
    try:
        note = memory.get(visit["note"])
    except NotFound as error:  # deleted meanwhile: what was typed can still be saved as a new note
        return _editor(visit, None, replace(draft, whole_file=False), 409, problem=error)
    try:
        if draft.expected != note.checksum:
            raise Refused("changed-meanwhile", "")
        if draft.whole_file:
            note = memory.rewrite(note.path, draft.text, expected=draft.expected)
        else:
            note = _update_fields(visit, note, draft)
    except Refused as error:
        if error.code != "changed-meanwhile":
            return _editor(visit, note, draft, 400, problem=error)
        note = memory.get(note.path)
        theirs = Draft.of(visit, note, draft.whole_file)
        return _editor(visit, note, replace(draft, expected=theirs.expected), 409, theirs=theirs)
    return visit.done(visit.language("Saved."), _address(visit, note))


def forget(visit: Visit) -> Response:
    note = visit.memory.forget(visit["note"])
    text = visit.language("Forgot {name}.", name=note.name)
    return visit.done(text, undo=("/notes/restore", {"note": note.path}))


def restore(visit: Visit) -> Response:
    note = visit.memory.restore(visit["note"])
    back = "" if visit["back"].startswith("/session") else _address(visit, note)
    return visit.done(visit.language("Restored {name}.", name=note.name), back)


def revert(visit: Visit) -> Response:
    note = visit.memory.get(visit["note"])
    visit.memory.upkeep.snapshots.restore(visit["snapshot"], [note.id], overwrite_changed=True)
    text = visit.language("Restored that version. The one it replaced is kept.")
    return visit.done(text, visit.url("/notes", note=note.id, view="versions"))


def confirm(visit: Visit) -> Response:
    visit.memory.upkeep.notes.confirm(visit["note"])
    return visit.done(visit.language("Marked as still true."))


def promote(visit: Visit) -> Response:
    note = promote_all(visit.memory.upkeep.notes.writer, [visit["note"]])[0].note
    return visit.done(visit.language("Every project now sees {name}.", name=note.name), _address(visit, note))


def reveal(visit: Visit) -> Response:
    """Only a note's own path reaches the file manager, never one from the request."""
    path = visit.memory.workspace.catalog.find(visit["note"]).path
    if not os.path.exists(path) or click.launch(path, locate=True):
        return visit.tell(Toast(visit.language("No file manager could be opened. Copy the path."), is_error=True))
    return visit.tell(Toast(visit.language("Shown in the file manager.")))


def _update_fields(visit: Visit, note: Note, draft: Draft) -> Note:
    """Only what was changed is written: new text makes the user a note's source, and a new tag should not."""
    before = Draft.of(visit, note, False)
    if before.whole_file:
        raise Refused("schema-invalid", f"{note.file_name} can now be edited only as a whole file. Open it again.")
    description = draft.description.strip() or summary_of(draft.text)
    return visit.memory.update(
        note.path,
        draft.text if draft.text.strip() != before.text.strip() else None,
        expected=draft.expected,
        description=description if draft.description != before.description else None,
        type=draft.type if draft.type != before.type else None,
        tags=draft.tag_list if draft.tag_list != before.tag_list else None,
        allow_secret=bool(visit["allow_secret"]),
    ).note


def _editor(visit: Visit, note: Note | None, draft: Draft, status: int = 200, **trouble: object) -> Response:
    context = {"problem": None, "twin": None, "theirs": None, **trouble}
    types = note_types(visit.memory.workspace.config)
    back = _address(visit, note) if note else visit.url("/notes")
    return visit.page("editor.html", status, note=note, draft=draft, types=types, back=back, **context)


def _address(visit: Visit, note: Note) -> str:
    return visit.url("/notes", note=reference(visit, note))


ROUTES = (
    ("GET", "/notes/new", new),
    ("GET", "/notes/edit", edit),
    *(("POST", f"/notes/{handler.__name__}", handler) for handler in (create, update, forget, restore)),
    *(("POST", f"/notes/{handler.__name__}", handler) for handler in (revert, confirm, promote, reveal)),
)
