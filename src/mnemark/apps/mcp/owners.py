"""Finding the project that a tool's notes belong to, which need not be the server's own."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from mnemark.api.memory import Memory
from mnemark.api.upkeep import Upkeep
from mnemark.core.errors import Refused
from mnemark.features.projects import other_projects

_MOST_NOTES = 200


@contextmanager
def note_owner(memory: Memory, reference: str, allowed: bool) -> Iterator[Upkeep]:
    with other_projects.owner(
        memory.workspace, reference, other_projects.has_note(reference, memory.workspace), allowed
    ) as owner:
        yield Upkeep(owner)


@contextmanager
def grouped_by_owner(
    memory: Memory, references: Sequence[str], allowed: bool
) -> Iterator[list[tuple[Upkeep, list[str]]]]:
    """The notes' paths, by project. Each is found before any is acted on."""
    if not 0 < len(references) <= _MOST_NOTES:
        raise Refused("schema-invalid", f"Name from 1 to {_MOST_NOTES} notes.")
    groups: dict[str, tuple[Upkeep, list[str]]] = {}
    with ExitStack() as stack:
        for reference in references:
            upkeep = stack.enter_context(note_owner(memory, reference, allowed))
            note = upkeep.notes.workspace.catalog.find(reference)
            paths = groups.setdefault(upkeep.notes.workspace.project.id, (upkeep, []))[1]
            if note.path not in paths:
                paths.append(note.path)
        yield list(groups.values())
