"""Showing notes to a model: one at a time, and the brief that opens a context window."""

from mnemark.core.message import Message
from mnemark.journal.deliveries import ShownNote
from mnemark.notes.catalog import Catalog, Subset
from mnemark.notes.labels import labels
from mnemark.notes.model import Note
from mnemark.notes.note_types import note_types, type_of
from mnemark.render.block import Block
from mnemark.text.clipping import clip, one_line, size

_FULL_BYTES = 1500
_LINE_BYTES = 200
_MOST_CONSIDERED = 200
_MOST_TOO_LARGE = 5  # after this many that did not fit, the block is full


def entry(catalog: Catalog, note: Note, form: str) -> str:
    """A note in `full`, as an index `line` or by `name`, always with its file name and labels."""
    marks = labels(catalog, note)
    head = f"- {note.file_name}" + (f" [{'; '.join(marks)}]" if marks else "")
    if form == "name":
        return head
    if form == "line" or not note.body:
        return f"{head} — {one_line(note.description, _LINE_BYTES)}"
    is_repeated = " ".join(note.body[:400].split()).startswith(note.description.rstrip("…"))
    lead = "" if is_repeated else f" — {one_line(note.description, _LINE_BYTES)}"
    # Corrections are added at the end, so a long note loses its middle.
    return f"{head}{lead}: {clip(note.body, _FULL_BYTES, keep_end=True)}"


def shown(note: Note, why: str, text: str) -> ShownNote:
    """The record of one injected note, as kept with a delivery."""
    return ShownNote(note.id, note.name, why, size(text), why.as_json() if isinstance(why, Message) else None)


def add_notes(block: Block, catalog: Catalog, budget: int) -> list[ShownNote]:
    """Preferences in full, then an index of the rest, in `budget` more bytes. Returns what was shown."""
    types = note_types(catalog.store.config)
    # A host that loads a folder itself is not sent it.
    folders = [layer.folder for layer in catalog.layers if not layer.host or layer.host != catalog.store.caller.host]
    block.budget = block.used + budget
    written = catalog.types()
    added: list[ShownNote] = []
    for forms in (("full",), ("line", "name")):
        wanted = [word for word in written if type_of(word, types).inject in forms]
        section = "preferences" if "full" in forms else "index"
        total = catalog.count(Subset.LISTED, folders=folders, types=wanted) if wanted else 0
        for note in catalog.ranked(folders, wanted, min(total, _MOST_CONSIDERED)):
            if note.is_rule:  # shown among the rules
                total -= 1
                continue
            form = type_of(note.type, types).inject
            text = entry(catalog, note, form)
            if block.add(section, text, vital=form == "full" and catalog.store.config.brief.overflow == "relax"):
                added.append(shown(note, form, text))
            total -= 1
            if block.left_out.get(section, 0) > _MOST_TOO_LARGE:
                break
        block.leave_out(section, total)
    return added
