"""The types of note, and how each is injected and ages."""

from dataclasses import dataclass

from mnemark.store.config import Config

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
    "upcoming": ("full", 0, "Upcoming", "约定"),
    "moment": ("line", 0, "Moments", "经历"),
}
_OF_PRESETS = {
    "commitment": ("full", 14, "Commitments", "承诺"),
    "person": ("line", 0, "People", "人物"),
    "decision": ("line", 30, "Decisions", "决定"),
    "procedure": ("line", 90, "Procedures", "流程"),
    "hypothesis": ("line", 30, "Hypotheses", "假设"),
    "result": ("line", 0, "Results", "结果"),
    "method": ("line", 180, "Methods", "方法"),
    "source": ("name", 0, "Sources", "文献"),
    "style": ("full", 0, "Style", "文风"),
    "character": ("line", 0, "Characters", "角色"),
    "canon": ("line", 0, "Canon", "设定"),
    "outline": ("line", 30, "Outline", "大纲"),
}
# What each preset adds to the core. Coding adds nothing: the core is what Claude Code and Engramory read.
PRESETS = {
    "coding": (),
    "office": ("commitment", "person", "decision", "procedure"),
    "research": ("hypothesis", "result", "method", "source"),
    "writing": ("style", "character", "canon", "outline", "source"),
}
_WHEN_TO_SAVE = {
    "commitment": ("who promised what, and by when", "谁承诺了什么，何时完成"),
    "person": ("who someone is and how to work with them", "某人是谁，如何与其共事"),
    "decision": ("what was decided, by whom and why", "决定了什么，谁决定的，为什么"),
    "procedure": ("how a recurring job is done here", "例行事务在这里怎么做"),
    "hypothesis": ("an open claim and what would settle it", "尚未证实的判断，以及如何验证"),
    "result": ("a finding with its conditions, negative ones too", "结论及其条件，包括否定的结论"),
    "method": ("how to reproduce a measurement or analysis", "如何复现一次测量或分析"),
    "source": ("a work that was read and what it supports", "读过的文献及其支持的论点"),
    "style": ("a rule of voice, spelling or terms", "语气、拼写或用词的规则"),
    "character": ("what is established about a character", "角色已确定的信息"),
    "canon": ("a fact of the piece that must stay consistent", "作品中必须前后一致的事实"),
    "outline": ("the structure agreed so far", "目前商定的结构"),
}
_BUILT_IN = _CORE | _COMPANION | _OF_PRESETS
_BY_LABEL = {row[3]: name for name, row in _BUILT_IN.items()}
# The nearest core type, for other tools' names and for the types of a preset that is not on.
_NEAREST = {
    **dict.fromkeys(("profile", "person"), "user"),
    **dict.fromkeys(("preference", "commitment", "style"), "feedback"),
    **dict.fromkeys(("knowledge", "procedure", "decision"), "project"),
    "source": "reference",
}


@dataclass
class NoteType:
    """`inject` is full, line, name or never. `description` tells the agent when to save one."""

    name: str
    inject: str
    stale_days: int
    label: str
    description: str = ""

    def as_dict(self) -> dict[str, str | int]:
        return {field: getattr(self, field) for field in ("name", "label", "inject", "stale_days", "description")}


def note_types(config: Config) -> dict[str, NoteType]:
    """Every type that can be saved, in the order that the index lists them."""
    is_chinese = config.language == "zh"
    types = {}
    for name in (*_CORE, *PRESETS[config.notes.preset], *(_COMPANION if config.modes.companion else ())):
        inject, stale_days, english, chinese = _BUILT_IN[name]
        types[name] = NoteType(name, inject, stale_days, chinese if is_chinese else english)
        types[name].description = _WHEN_TO_SAVE.get(name, ("", ""))[is_chinese]
    for name, table in config.types.items():
        note_type = types.setdefault(name, NoteType(name, "line", 0, name))
        for field, value in table.items():
            setattr(note_type, field, " ".join(value.split()) if isinstance(value, str) else value)
        note_type.label = note_type.label or name
    return types


def type_named(word: str, types: dict[str, NoteType]) -> NoteType | None:
    word = word.strip().lower()
    name = _BY_LABEL.get(word, word)
    return types.get(word) or types.get(name) or types.get(_NEAREST.get(name, ""))


def is_known(word: str, types: dict[str, NoteType]) -> bool:
    """Whether a type exists here, or would under another preset or mode."""
    return type_named(word, types) is not None or _BY_LABEL.get(word, word) in _BUILT_IN


def type_of(word: str, types: dict[str, NoteType]) -> NoteType:
    """A note with a missing or invented type is treated as a project note."""
    return type_named(word, types) or types[DEFAULT_TYPE]


def is_preference(word: str) -> bool:
    """Whether a type says who the user is or how they like to work, and not what was promised or is coming."""
    word = word.strip().lower()
    return _BY_LABEL.get(word, word) in ("user", "feedback", "profile", "preference", "style")
