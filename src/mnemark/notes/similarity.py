"""How a fact that is being saved relates to those already kept."""

from dataclasses import dataclass, field

from mnemark.notes.catalog import IN_FORCE
from mnemark.notes.model import Note
from mnemark.workspace import Workspace

SAME, CLASH, NEAR, UNRELATED = "same", "clash", "near", "unrelated"


@dataclass
class Comparison:
    restates: Note | None = None
    clashes: list[Note] = field(default_factory=list)
    neighbours: list[Note] = field(default_factory=list)


def relation(old: str, new: str) -> str:
    return SAME if old.lower().split() == new.lower().split() else UNRELATED


def compare(workspace: Workspace, text: str, itself: Note | None = None, *, by_meaning: bool = True) -> Comparison:
    same = workspace.catalog.select(f"{IN_FORCE} AND n.body=:body COLLATE NOCASE", {"body": text.strip()})
    same = [note for note in same if not itself or note.id != itself.id]
    return Comparison(restates=same[0] if same else None)


def candidates(workspace: Workspace, text: str) -> list[Note]:
    return workspace.catalog.select(f"{IN_FORCE} AND instr(n.body, :body)", {"body": text.strip()})


def already_says(known: str, text: str) -> bool:
    return text.lower() in known.lower()
