"""What the inbox holds, and how each kind of item can be resolved."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from mnemark.notes.catalog import Catalog
from mnemark.notes.model import LayerName, Note


class ItemKind(StrEnum):
    SECRET = "secret"
    CONFLICT = "conflict"
    INSTRUCTIONS = "instructions"
    BROKEN = "broken"
    OUTDATED = "outdated"
    DUPLICATE = "duplicate"
    GLOBAL_CANDIDATE = "global-candidate"
    UNAPPROVED = "unapproved"
    PROPOSAL = "proposal"
    REPEATED_RULE = "repeated-rule"
    OVERFLOW = "overflow"


class Verdict(StrEnum):
    KEEP_LEFT = "keep-left"
    KEEP_RIGHT = "keep-right"
    KEEP_BOTH = "keep-both"
    ACCEPT = "accept"
    DISMISS = "dismiss"


VERDICTS = tuple(verdict.value for verdict in Verdict)
_PAIR = {
    Verdict.KEEP_LEFT: "keep the left and archive the right",
    Verdict.KEEP_RIGHT: "keep the right and archive the left",
    Verdict.KEEP_BOTH: "keep both",
    Verdict.DISMISS: "leave both as they are",
}
OVERRIDING = "keep this and stop using the other; its file stays, and another program may still read it"
# Each kind, in the order that the inbox lists them, with its verdicts and what they do.
MEANINGS: dict[ItemKind, dict[Verdict, str]] = {
    ItemKind.SECRET: {
        Verdict.ACCEPT: "mask the secret in the file",
        Verdict.DISMISS: "leave the file; agents still see it masked",
    },
    ItemKind.CONFLICT: _PAIR,
    ItemKind.INSTRUCTIONS: {
        Verdict.KEEP_LEFT: "keep the note; you edit the line",
        Verdict.KEEP_RIGHT: "keep the line and archive the note",
        Verdict.KEEP_BOTH: "keep both",
        Verdict.DISMISS: "leave both as they are",
    },
    ItemKind.BROKEN: {Verdict.DISMISS: "leave it until the file changes"},
    ItemKind.OUTDATED: {
        Verdict.KEEP_LEFT: "the note still holds",
        Verdict.KEEP_RIGHT: "archive the note",
        Verdict.DISMISS: "leave it as it is",
    },
    ItemKind.DUPLICATE: _PAIR,
    ItemKind.GLOBAL_CANDIDATE: {Verdict.ACCEPT: "move it to global memory", Verdict.DISMISS: "keep it in this project"},
    ItemKind.UNAPPROVED: {Verdict.ACCEPT: "let agents see it", Verdict.DISMISS: "archive it"},
    ItemKind.PROPOSAL: {Verdict.ACCEPT: "save it as a note", Verdict.DISMISS: "drop it"},
    ItemKind.REPEATED_RULE: {Verdict.ACCEPT: "save it as a note", Verdict.DISMISS: "stop offering it"},
    ItemKind.OVERFLOW: {Verdict.DISMISS: "leave it until the overflow doubles"},
}


@dataclass
class Side:
    """A `note`, or else a bare text. `label` says where it is from: a file name, `AGENTS.md:12`, `quote`."""

    label: str
    text: str
    note: Note | None = None

    @classmethod
    def of(cls, note: Note) -> "Side":
        return cls(note.file_name, note.body or note.description, note)

    def as_dict(self) -> dict[str, Any]:
        fields = ("id", "name", "path", "layer", "updated", "said_by")
        note = self.note and {key: getattr(self.note, key) for key in fields}
        return {"label": self.label, "text": self.text, "note": note}


@dataclass
class Item:
    """Something that waits to be resolved. Of two sides, `left` is the older.

    `id` follows from what the sides say, so a resolution holds until one of them changes. `verdicts` are those that
    can be carried out; an agent may not give those in `user_only`. `details` depend on the kind.
    `overriding` is the verdict that goes against a note in a read-only folder, which cannot be archived.
    """

    id: str
    kind: ItemKind
    summary: str
    left: Side
    right: Side | None = None
    verdicts: list[Verdict] = field(default_factory=list)
    user_only: list[Verdict] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    overriding: Verdict | None = None

    @property
    def notes(self) -> list[Note]:
        return [side.note for side in (self.left, self.right) if side and side.note]

    @property
    def actionable(self) -> bool:
        """Whether a verdict can mend it. If not, the summary says what to do, and it can only be dismissed."""
        return self.verdicts != [Verdict.DISMISS]

    @property
    def meanings(self) -> dict[Verdict, str]:
        return {each: OVERRIDING if each == self.overriding else MEANINGS[self.kind][each] for each in self.verdicts}

    def as_dict(self) -> dict[str, Any]:
        fields = ("id", "kind", "summary", "verdicts", "meanings", "user_only", "actionable", "details")
        sides = {"left": self.left.as_dict(), "right": self.right and self.right.as_dict()}
        return {key: getattr(self, key) for key in fields} | sides


def new_item(
    catalog: Catalog, kind: ItemKind, summary: str, left: Side, right: Side | None = None, **details: Any
) -> Item:
    """`details["version"]`, if given, is one more thing whose change reopens the item."""
    item = Item("", kind, summary, left, right, list(MEANINGS[kind]), details=details)
    sides = [side for side in (left, right) if side]
    is_global = bool(item.notes) and all(note.layer == LayerName.GLOBAL for note in item.notes)
    said = sorted(
        f"{side.note.id if side.note else ''} {side.text}" for side in sides if side.note or kind != ItemKind.OUTDATED
    )
    facts = [kind, "" if is_global else catalog.store.project.id, str(details.get("version", "")), *said]
    item.id = "i" + hashlib.sha256("\0".join(facts).encode(errors="replace")).hexdigest()[:9]
    fixed = [bool(side.note and not catalog.layer_of(side.note).writable) for side in sides]
    impossible = {Verdict.KEEP_RIGHT, Verdict.ACCEPT} if fixed[0] else set()
    if fixed[1:] == [True]:
        impossible.add(Verdict.KEEP_LEFT)
    if len(item.notes) == 2 and any(fixed) and any(note.layer == LayerName.PROJECT for note in item.notes):
        item.overriding = Verdict.KEEP_RIGHT if fixed[0] else Verdict.KEEP_LEFT
    item.verdicts = [v for v in item.verdicts if v not in impossible or v == item.overriding]
    if kind == ItemKind.GLOBAL_CANDIDATE:
        item.user_only = [Verdict.ACCEPT]
    elif any(note.layer == LayerName.GLOBAL for note in item.notes):
        item.user_only = [verdict for verdict in item.verdicts if verdict not in (Verdict.KEEP_BOTH, Verdict.DISMISS)]
    return item
