"""The types of note, and how each is injected and ages."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.config import Config

DEFAULT_TYPE = "project"

# name: (inject, stale_days, English label, Chinese label)
_CORE = {
    "user": ("full", 0, "User", "用户"),
    "feedback": ("full", 0, "Feedback", "反馈"),
    "project": ("line", 90, "Project", "项目"),
    "reference": ("line", 0, "Reference", "参考"),
}
_COMPANION = {
    "self": ("full", 0, "Self", "我自己"),
    "upcoming": ("line", 0, "Upcoming", "约定"),
    "moment": ("line", 0, "Moments", "经历"),
}
# Other words for the types: their Chinese labels, and the names that other tools gave them.
_SYNONYMS = {
    **{row[3]: name for name, row in (_CORE | _COMPANION).items()},
    **dict.fromkeys(("profile", "person"), "user"),
    **dict.fromkeys(("preference", "commitment"), "feedback"),
    **dict.fromkeys(("knowledge", "procedure", "decision"), "project"),
}


class NoteType:
    """`inject` is full, line, name or never. `description` tells the agent when to save one."""

    __slots__ = ("description", "inject", "label", "name", "stale_days")

    def __init__(self, name: str, inject: str, stale_days: int, label: str) -> None:
        self.name = name
        self.inject = inject
        self.stale_days = stale_days
        self.label = label
        self.description = ""


def note_types(config: Config) -> dict[str, NoteType]:
    """Every type that can be saved, in the order that the index lists them."""
    rows = _CORE | (_COMPANION if config["modes.companion"] else {})
    chinese = config["language"] == "zh"
    types = {name: NoteType(name, row[0], row[1], row[3] if chinese else row[2]) for name, row in rows.items()}
    for name, table in config.types.items():
        note_type = types.setdefault(name, NoteType(name, "line", 0, name))
        for field, value in table.items():
            setattr(note_type, field, value)
    return types


def type_named(word: str, types: dict[str, NoteType]) -> NoteType | None:
    word = word.strip().lower()
    return types.get(word) or types.get(_SYNONYMS.get(word, ""))


def type_of(word: str, types: dict[str, NoteType]) -> NoteType:
    """A note with a missing or invented type is treated as a project note."""
    return type_named(word, types) or types[DEFAULT_TYPE]
