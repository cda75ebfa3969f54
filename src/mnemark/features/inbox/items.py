"""What the inbox holds, and what can be ruled on it."""

import hashlib
from dataclasses import asdict, dataclass, field
from typing import Any

from mnemark.notes.model import GLOBAL, Note
from mnemark.session.workspace import Workspace

KEEP_LEFT, KEEP_RIGHT, KEEP_BOTH, ACCEPT, DISMISS = "keep-left", "keep-right", "keep-both", "accept", "dismiss"
VERDICTS = (KEEP_LEFT, KEEP_RIGHT, KEEP_BOTH, ACCEPT, DISMISS)

SECRET, CONFLICT, INSTRUCTIONS = "secret", "conflict", "instructions"
BROKEN, OUTDATED, DUPLICATE, GLOBAL_CANDIDATE = "broken", "outdated", "duplicate", "global-candidate"
UNAPPROVED, PROPOSAL, REPEATED_RULE, OVERFLOW = "unapproved", "proposal", "repeated-rule", "overflow"

_PAIR = {
    KEEP_LEFT: "keep the left and archive the right",
    KEEP_RIGHT: "keep the right and archive the left",
    KEEP_BOTH: "keep both",
    DISMISS: "leave both as they are",
}
# Each kind, in the order that the inbox lists them, with its verdicts and what they do.
MEANINGS: dict[str, dict[str, str]] = {
    SECRET: {ACCEPT: "mask the secret in the file", DISMISS: "leave the file; agents still see it masked"},
    CONFLICT: _PAIR,
    INSTRUCTIONS: {
        KEEP_LEFT: "keep the note; you edit the line",
        KEEP_RIGHT: "keep the line and archive the note",
        KEEP_BOTH: "keep both",
        DISMISS: "leave both as they are",
    },
    BROKEN: {DISMISS: "leave it until the file changes"},
    OUTDATED: {KEEP_LEFT: "the note still holds", KEEP_RIGHT: "archive the note", DISMISS: "leave it as it is"},
    DUPLICATE: _PAIR,
    GLOBAL_CANDIDATE: {ACCEPT: "move it to global memory", DISMISS: "keep it in this project"},
    UNAPPROVED: {ACCEPT: "let agents see it", DISMISS: "archive it"},
    PROPOSAL: {ACCEPT: "save it as a note", DISMISS: "drop it"},
    REPEATED_RULE: {ACCEPT: "save it as a note", DISMISS: "stop offering it"},
    OVERFLOW: {DISMISS: "leave it until the overflow doubles"},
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
    """Something that waits for a ruling. Of two sides, `left` is the older.

    `id` follows from what the sides say, so a ruling holds until one of them changes. `verdicts` are those that
    can be carried out; an agent may not give those in `user_only`. `details` depend on the kind.
    """

    id: str
    kind: str
    summary: str
    left: Side
    right: Side | None = None
    verdicts: list[str] = field(default_factory=list)
    user_only: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def notes(self) -> list[Note]:
        return [side.note for side in (self.left, self.right) if side and side.note]

    @property
    def actionable(self) -> bool:
        """Whether a ruling can mend it. If not, the summary says what to do, and it can only be dismissed."""
        return self.verdicts != [DISMISS]

    @property
    def meanings(self) -> dict[str, str]:
        return {verdict: MEANINGS[self.kind][verdict] for verdict in self.verdicts}

    def as_dict(self) -> dict[str, Any]:
        fields = ("id", "kind", "summary", "verdicts", "meanings", "user_only", "actionable", "details")
        sides = {"left": self.left.as_dict(), "right": self.right and self.right.as_dict()}
        return {key: getattr(self, key) for key in fields} | sides


@dataclass
class Ruling:
    """`item` is the id of what was ruled on; `role` is user or agent; `snapshot` is what an undo restores."""

    id: str
    item: str
    kind: str
    summary: str
    verdict: str
    at: str
    role: str
    snapshot: str

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def new_item(
    workspace: Workspace, kind: str, summary: str, left: Side, right: Side | None = None, **details: Any
) -> Item:
    """`details["version"]`, if given, is one more thing whose change reopens the item."""
    item = Item("", kind, summary, left, right, list(MEANINGS[kind]), details=details)
    sides = [side for side in (left, right) if side]
    is_global = bool(item.notes) and all(note.layer == GLOBAL for note in item.notes)
    said = sorted(f"{side.note.id if side.note else ''} {side.text}" for side in sides if side.note or kind != OUTDATED)
    facts = [kind, "" if is_global else workspace.project.id, str(details.get("version", "")), *said]
    item.id = "i" + hashlib.sha256("\0".join(facts).encode(errors="replace")).hexdigest()[:9]
    fixed = [bool(side.note and not workspace.catalog.layer_of(side.note).writable) for side in sides]
    impossible = {KEEP_RIGHT, ACCEPT} if fixed[0] else set()
    if fixed[1:] == [True]:
        impossible.add(KEEP_LEFT)
    item.verdicts = [v for v in item.verdicts if v not in impossible]
    if kind == GLOBAL_CANDIDATE:
        item.user_only = [ACCEPT]
    elif any(note.layer == GLOBAL for note in item.notes):
        item.user_only = [verdict for verdict in item.verdicts if verdict not in (KEEP_BOTH, DISMISS)]
    return item
