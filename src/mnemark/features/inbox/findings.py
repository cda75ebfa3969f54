"""The inbox items that follow from the files themselves, and so go away when the files are mended."""

from collections.abc import Iterator

from mnemark.core.limits import INDEX_LINES
from mnemark.core.message import Message
from mnemark.features.inbox.instruction_files import instruction_lines
from mnemark.features.inbox.items import Item, ItemKind, Side, new_item
from mnemark.features.rules.service import Rules
from mnemark.notes import citation_check
from mnemark.notes.catalog import Catalog, Subset
from mnemark.notes.citation_check import CitationState
from mnemark.notes.hidden_secrets import SECRET_FOUND
from mnemark.notes.model import LayerName, Note, Status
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
    return new_item(catalog, ItemKind.CONFLICT, summary, Side.of(older), Side.of(newer))


def duplicate_item(catalog: Catalog, older: Note, newer: Note, reason: str = "") -> Item:
    summary = reason or Message("{name} says the same as {other}", name=newer.name, other=older.name)
    return new_item(catalog, ItemKind.DUPLICATE, summary, Side.of(older), Side.of(newer))


def conflicts(catalog: Catalog) -> Iterator[Item]:
    for newer in _with_key(catalog, "conflicts_with"):
        for target in newer.list_of("conflicts_with"):
            for older in catalog.active(target):
                if older.path != newer.path:
                    yield conflict_item(catalog, older, newer)


def edited_after_retiring(catalog: Catalog) -> Iterator[Item]:
    """Sync keeps the edit when one machine changed a note that another retired."""
    for note in _with_key(catalog, "sync_conflict"):
        others = [other for target in note.list_of("conflicts_with") for other in catalog.matching(target)[:1]]
        if (
            note.text_of("sync_conflict") == "retired"
            and others
            and all(other.status is not Status.ACTIVE for other in others)
        ):
            summary = Message("{name} was edited on one machine and retired on another", name=note.name)
            retired = Side("the retired version", others[-1].body)
            yield new_item(catalog, ItemKind.OUTDATED, summary, Side.of(note), retired, version="sync")


def against_instructions(catalog: Catalog) -> Iterator[Item]:
    for label, line in instruction_lines(catalog.store):
        for note in similarity.compare(catalog, line, by_meaning=False).clashes:
            summary = Message("{name} clashes with {place}", name=note.name, place=label)
            yield new_item(catalog, ItemKind.INSTRUCTIONS, summary, Side.of(note), Side(label, line))


def flagged_notes(catalog: Catalog) -> Iterator[Item]:
    for note in catalog.mentioning(SECRET_FOUND):
        if note.is_set(SECRET_FOUND):
            summary = Message("{file} holds a secret. Agents see it masked, but it is on disk", file=note.shown_path)
            yield new_item(catalog, ItemKind.SECRET, summary, Side.of(note))
    for note in catalog.problems():
        summary = Message(
            "{file} cannot be read ({problem}). Mend it in an editor", file=note.shown_path, problem=note.problem
        )
        yield new_item(catalog, ItemKind.BROKEN, summary, Side.of(note), version=note.checksum)
    for note in _with_key(catalog, "global_candidate"):
        if note.is_set("global_candidate") and note.layer == LayerName.PROJECT and not note.is_unapproved:
            yield new_item(
                catalog,
                ItemKind.GLOBAL_CANDIDATE,
                Message("{name} is proposed for every project", name=note.name),
                Side.of(note),
            )
    for note in [*_with_key(catalog, "unapproved"), *_with_key(catalog, "delegation")]:
        if note.is_unapproved:
            yield new_item(
                catalog,
                ItemKind.UNAPPROVED,
                Message("{name} is held back until it is accepted", name=note.name),
                Side.of(note),
            )


def changed_code(catalog: Catalog) -> Iterator[Item]:
    for note in _with_key(catalog, "cites"):
        cited = citation_check.check(catalog.store, note)
        if wrong := [
            Message("{cite} is {state}", cite=c.cite, state=Message(c.state))
            for c in cited
            if c.state in (CitationState.CHANGED, CitationState.MISSING)
        ]:
            evidence = Side("the code", Message("{findings}", findings=wrong))
            version = f"{evidence.text} {note.list_of('fingerprints')}"
            summary = Message("{name} may be out of date: {why}", name=note.name, why=evidence.text)
            yield new_item(catalog, ItemKind.OUTDATED, summary, Side.of(note), evidence, version=version)


def repeated_rules(workspace: Workspace) -> Iterator[Item]:
    written = [line for _, line in instruction_lines(workspace)]
    for rule in Rules(workspace).repeated():
        text, sessions = rule.text, rule.sessions
        known = [*written, *(note.body for note in similarity.candidates(workspace.catalog, text))]
        if not any(similarity.already_says(other, text) for other in known):
            summary = Message('You gave this rule in {n} sessions: "{rule}"', n=len(sessions), rule=one_line(text, 200))
            yield new_item(
                workspace.catalog, ItemKind.REPEATED_RULE, summary, Side("your words", text), sessions=sessions
            )


def overflow(catalog: Catalog) -> Iterator[Item]:
    types, budget = note_types(catalog.store.config), catalog.store.config.brief.budget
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
            yield new_item(catalog, ItemKind.OVERFLOW, summary, Side("advice", advice), version=version)


def _with_key(catalog: Catalog, key: str) -> list[Note]:
    return catalog.mentioning(key, Subset.ACTIVE if key == "conflicts_with" else Subset.IN_FORCE)


def find_items(workspace: Workspace) -> Iterator[Item]:
    """All but the `conflicts`, which the inbox treats apart."""
    for finder in (edited_after_retiring, against_instructions, flagged_notes, changed_code, overflow):
        yield from finder(workspace.catalog)
    yield from repeated_rules(workspace)
