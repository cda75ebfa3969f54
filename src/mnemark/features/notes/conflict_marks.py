"""The marks that tie clashing notes together until the clash is resolved. Call these inside `writer.writing`."""

from collections.abc import Sequence

from mnemark.notes.model import LayerName, Note
from mnemark.notes.writer import NoteWriter
from mnemark.search import similarity

_CLASH_KEYS = ("conflicts_with", "sync_conflict")


def unlink(writer: NoteWriter, first: Note, second: Note) -> None:
    """Two notes no longer count as clashing, whichever names the other."""
    for one, other in ((first, second), (second, first)):
        one = writer.catalog.find(one.path)
        if other.id in one.list_of("conflicts_with") and writer.catalog.layer_of(one).writable:
            kept = [target for target in one.list_of("conflicts_with") if target != other.id]
            writer.update(one, {"conflicts_with": kept} if kept else dict.fromkeys(_CLASH_KEYS))


def link(writer: NoteWriter, newer: Note, older: Sequence[Note]) -> Note:
    """Mark `newer` as clashing with each of `older`, of which the catalog lists one side until the user rules."""
    for other in older:
        if newer.id in other.list_of("conflicts_with"):
            unlink(writer, other, newer)
    newer = writer.catalog.find(newer.path)
    targets = list(dict.fromkeys([*newer.list_of("conflicts_with"), *(other.id for other in older)]))
    is_new = targets != newer.list_of("conflicts_with")
    return writer.update(newer, {"conflicts_with": targets}) if is_new else newer


def relink(writer: NoteWriter, note: Note) -> tuple[Note, list[Note]]:
    """A note that now says something else is the newer side of each clash that it is still in."""
    catalog = writer.catalog
    linked = [other for target in note.list_of("conflicts_with") for other in catalog.matching(target)[:1]]
    clashes = {other.id: other for other in similarity.compare(writer.catalog, note.body, note).clashes}
    for other in [*linked, *catalog.linking("conflicts_with", note.id)]:
        if similarity.relation(other.body, note.body) == similarity.Relation.SAME:
            unlink(writer, note, other)
    return link(writer, note, list(clashes.values())), list(clashes.values())


def link_restored(writer: NoteWriter, note: Note, successors: Sequence[Note]) -> Note:
    """A note that is back from the archive clashes with whatever took its place."""
    catalog = writer.catalog
    differing = [
        other for other in successors if similarity.relation(other.body, note.body) != similarity.Relation.SAME
    ]
    rivals = {other.id: other for other in (*differing, *similarity.compare(catalog, note.body, note).clashes)}
    for rival in rivals.values():
        # An agent's restoring must not overturn the user's ruling.
        if catalog.store.caller.is_agent and catalog.layer_of(rival).writable and rival.layer != LayerName.TEAM:
            link(writer, rival, [catalog.find(note.path)])
        else:
            link(writer, note, [rival])
    return catalog.find(note.path)
