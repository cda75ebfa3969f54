"""How a fact that is being saved relates to those already kept."""

from dataclasses import dataclass, field

from mnemark.notes.catalog import IN_FORCE
from mnemark.notes.model import Note
from mnemark.workspace import Workspace


@dataclass
class Comparison:
    restates: Note | None = None
    clashes: list[Note] = field(default_factory=list)
    neighbours: list[Note] = field(default_factory=list)


def compare(workspace: Workspace, text: str) -> Comparison:
    same = workspace.catalog.select(f"{IN_FORCE} AND n.body=:body COLLATE NOCASE", {"body": text.strip()})
    return Comparison(restates=same[0] if same else None)
