"""The inbox items that follow from the files themselves, and so go away when the files are mended."""

from collections.abc import Iterator

from mnemark.core.limits import INDEX_LINES
from mnemark.core.message import Message
from mnemark.features.inbox.instruction_files import instruction_lines
from mnemark.features.inbox.items import Item, Kind, Side, new_item
from mnemark.features.tasks.service import Tasks
from mnemark.notes import citation_check
from mnemark.notes.catalog import Catalog, Subset
from mnemark.notes.hidden_secrets import SECRET_FOUND
from mnemark.notes.model import PROJECT, Note
from mnemark.notes.note_types import note_types, type_of
from mnemark.search import similarity
from mnemark.session.workspace import Workspace
from mnemark.text.clipping import one_line, size

_SHOWN_IN_FULL_BYTES = 1500


def conflict_item(catalog: Catalog, older: Note, newer: Note, reason: str = "") -> Item:
    if newer.text_of("sync_conflict") and not reason:
        reason = Message(
            "{name} was changed on two machines; the other version is {other}", name=older.name, other=newer.name
        )
    summary = reason or Message("{newer} clashes with the older {older}", newer=newer.name, older=older.name)
    return new_item(catalog, Kind.CONFLICT, summary, Side.of(older), Side.of(newer))


def duplicate_item(catalog: Catalog, older: Note, newer: Note, reason: str = "") -> Item:
    summary = reason or Message("{name} says the same as {other}", name=newer.name, other=older.name)
    return new_item(catalog, Kind.DUPLICATE, summary, Side.of(older), Side.of(newer))


def conflicts(workspace: Workspace) -> Iterator[Item]:
    for newer in _with_key(workspace, "conflicts_with"):
        for target in newer.list_of("conflicts_with"):
            for older in workspace.catalog.active(target):
                if older.path != newer.path:
                    yield conflict_item(workspace.catalog, older, newer)


def edited_after_retiring(workspace: Workspace) -> Iterator[Item]:
    """Sync keeps the edit when one machine changed a note that another retired."""
    for note in _with_key(workspace, "sync_conflict"):
        others = [
            other for target in note.list_of("conflicts_with") for other in workspace.catalog.matching(target)[:1]
        ]
        if note.text_of("sync_conflict") == "retired" and others and all(other.status != "active" for other in others):
            summary = Message("{name} was edited on one machine and retired on another", name=note.name)
            retired = Side("the retired version", others[-1].body)
            yield new_item(workspace.catalog, Kind.OUTDATED, summary, Side.of(note), retired, version="sync")


def against_instructions(workspace: Workspace) -> Iterator[Item]:
    for label, line in instruction_lines(workspace):
        for note in similarity.compare(workspace.catalog, line, by_meaning=False).clashes:
            summary = Message("{name} clashes with {place}", name=note.name, place=label)
            yield new_item(workspace.catalog, Kind.INSTRUCTIONS, summary, Side.of(note), Side(label, line))


def flagged_notes(workspace: Workspace) -> Iterator[Item]:
    for note in workspace.catalog.mentioning(SECRET_FOUND):
        if note.is_set(SECRET_FOUND):
            summary = Message("{file} holds a secret. Agents see it masked, but it is on disk", file=note.path)
            yield new_item(workspace.catalog, Kind.SECRET, summary, Side.of(note))
    for note in workspace.catalog.problems():
        summary = Message(
            "{file} cannot be read ({problem}). Mend it in an editor", file=note.path, problem=note.problem
        )
        yield new_item(workspace.catalog, Kind.BROKEN, summary, Side.of(note), version=note.checksum)
    for note in _with_key(workspace, "global_candidate"):
        if note.is_set("global_candidate") and note.layer == PROJECT and not note.is_unapproved:
            yield new_item(
                workspace.catalog,
                Kind.GLOBAL_CANDIDATE,
                Message("{name} is proposed for every project", name=note.name),
                Side.of(note),
            )
    for note in [*_with_key(workspace, "unapproved"), *_with_key(workspace, "delegation")]:
        if note.is_unapproved:
            yield new_item(
                workspace.catalog,
                Kind.UNAPPROVED,
                Message("{name} is held back until it is accepted", name=note.name),
                Side.of(note),
            )


def changed_code(workspace: Workspace) -> Iterator[Item]:
    for note in _with_key(workspace, "cites"):
        cited = citation_check.check(workspace, note)
        if wrong := [
            Message("{cite} is {state}", cite=c.cite, state=Message(c.state))
            for c in cited
            if c.state in (citation_check.CHANGED, citation_check.MISSING)
        ]:
            evidence = Side("the code", Message("{findings}", findings=wrong))
            version = f"{evidence.text} {note.list_of('fingerprints')}"
            summary = Message("{name} may be out of date: {why}", name=note.name, why=evidence.text)
            yield new_item(workspace.catalog, Kind.OUTDATED, summary, Side.of(note), evidence, version=version)


def repeated_rules(workspace: Workspace) -> Iterator[Item]:
    written = [line for _, line in instruction_lines(workspace)]
    for rule in Tasks(workspace).repeated_rules():
        text, sessions = rule["text"], rule["sessions"]
        known = [*written, *(note.body for note in similarity.candidates(workspace.catalog, text))]
        if not any(similarity.already_says(other, text) for other in known):
            summary = Message('You gave this rule in {n} sessions: "{rule}"', n=len(sessions), rule=one_line(text, 200))
            yield new_item(workspace.catalog, Kind.REPEATED_RULE, summary, Side("your words", text), sessions=sessions)


def overflow(workspace: Workspace) -> Iterator[Item]:
    types, budget = note_types(workspace.config), workspace.config.brief.budget
    catalog = workspace.catalog
    words = [word for word in catalog.types() if type_of(word, types).inject == "full"]
    in_full = catalog.notes(Subset.LISTED, types=words)
    needed = sum(min(size(note.body), _SHOWN_IN_FULL_BYTES) + size(note.file_name) + 6 for note in in_full)
    listed = catalog.count(Subset.LISTED)
    for used, room, problem, advice in (
        (
            needed,
            budget,
            Message("Notes shown in full need {n} bytes; the brief has {most}", n=needed, most=budget),
            Message("raise brief.budget"),
        ),
        (
            listed,
            INDEX_LINES,
            Message("There are {n} notes; an index holds {most} lines", n=listed, most=INDEX_LINES),
            Message("rely on search"),
        ),
    ):
        if used > room:
            summary = Message("{problem}. Merge or forget some, or {advice}", problem=problem, advice=advice)
            version = f"{room} {(used // room).bit_length()}"
            yield new_item(workspace.catalog, Kind.OVERFLOW, summary, Side("advice", advice), version=version)


def _with_key(workspace: Workspace, key: str) -> list[Note]:
    return workspace.catalog.mentioning(key, Subset.ACTIVE if key == "conflicts_with" else Subset.IN_FORCE)


FINDERS = (
    conflicts,
    edited_after_retiring,
    against_instructions,
    flagged_notes,
    changed_code,
    repeated_rules,
    overflow,
)
