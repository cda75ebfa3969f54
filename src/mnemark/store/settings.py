"""Every key of config.toml, declared once: its default, what it does and the values that it allows."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

T = TypeVar("T")

# How the keys begin that an agent may not change: they decide what is captured, who gets it and what is guarded.
USER_ONLY = ("projects.", "modes.", "llm.", "upkeep.guard")

SETTINGS: dict[str, "Setting[Any]"] = {}  # by dotted key, in the order of their declarations


class Table:
    """A table of config.toml, named as its class is. `values` has the file's checked values by dotted key."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values


@dataclass
class Setting(Generic[T]):
    """Read as an attribute of its table, it gives the file's value or else the default. A list holds paths."""

    default: T
    meaning: str
    choices: tuple[str, ...] = ()
    bounds: tuple[int, int] | None = None

    def __set_name__(self, table: type[Table], name: str) -> None:
        self.key = name if table.__name__ == "Settings" else f"{table.__name__.lower()}.{name}"
        SETTINGS[self.key] = self

    def __get__(self, table: Table, _: type[Table]) -> T:
        value: T = table.values.get(self.key, self.default)
        return value


class Settings(Table):
    """The top of the file, as in `settings.language` and `settings.brief.budget`."""

    language = Setting("en", "Language of the protocol, the index's labels and the page.", choices=("en", "zh"))

    def __init__(self, values: dict[str, Any]) -> None:
        super().__init__(values)
        self.projects = Projects(values)
        self.journal = Journal(values)
        self.brief = Brief(values)
        self.recall = Recall(values)
        self.handoff = Handoff(values)
        self.task = Task(values)
        self.search = Search(values)
        self.notes = Notes(values)
        self.upkeep = Upkeep(values)
        self.llm = Llm(values)
        self.modes = Modes(values)
        self.dsh = Dsh(values)
        self.sync = Sync(values)

    def value(self, key: str) -> Any:
        """A setting that is named at run time, by its dotted key."""
        return self.values.get(key, SETTINGS[key].default)


class Projects(Table):
    exclude = Setting[list[str]]([], "Folders, with their children, that are neither captured nor served.")
    allow = Setting[list[str]]([], "If not empty, the only folders that are captured and served.")


class Journal(Table):
    keep_days = Setting(0, "Drop sessions idle for this many days. 0 keeps everything.", bounds=(0, 36_500))


class Brief(Table):
    budget = Setting(6000, "Bytes of notes given at the start of a session.", bounds=(500, 9500))
    overflow = Setting("relax", "`relax` lets notes shown in full pass the budget.", choices=("relax", "strict"))
    notices = Setting(True, "Show the user one line about what was loaded or handed over.")


class Recall(Table):
    limit = Setting(3, "Most notes recalled for one prompt. 0 turns recall off.", bounds=(0, 3))
    on_edit = Setting(True, "Before an edit, show the notes that cite the file.")
    errors = Setting(True, "When an error comes back, quote how an earlier session got past it.")


class Handoff(Table):
    budget = Setting(4400, "Bytes of the handoff after a compaction.", bounds=(1000, 9000))


class Task(Table):
    ask_summariser = Setting(True, "Ask the host's summariser to quote the rules in force.")
    gate_manual_compaction = Setting(False, "Hold a manual /compact once if the checkpoint is stale.")
    nudges = Setting(True, "Remind the agent of its plan, to record a rule, and to checkpoint.")
    compaction_tokens = Setting(0, "Where the host compacts. 0 works it out.", bounds=(0, 100_000_000))
    mask_companies = Setting(False, "Also mask company names in exports and derived lines.")


class Search(Table):
    semantic = Setting(False, "Search by meaning too. Needs the `semantic` extra.")
    model = Setting(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "The embedding model: a Hugging Face name or a local folder.",
    )


class Notes(Table):
    preset = Setting("coding", "Which note types exist.", choices=("coding", "office", "research", "writing"))
    attach_claude_memory = Setting(True, "Read Claude Code's own memory for the project.")


class Upkeep(Table):
    tools = Setting(True, "Offer agents the upkeep tools.")
    guard = Setting(True, "Refuse an edit that grows an agent's own index past its cap.")
    guard_paths = Setting[list[str]]([], "More index files for the guard to watch.")


class Llm(Table):
    provider = Setting("none", "The optional model's API.", choices=("none", "anthropic", "openai"))
    model = Setting("", "The optional model's name.")
    base_url = Setting("", "The endpoint, if not the provider's own; Ollama's, for example.")
    key_variable = Setting("MNEMARK_LLM_KEY", "The environment variable that holds the key.")
    daily_tokens = Setting(200_000, "Most tokens spent in a day.", bounds=(0, 1_000_000_000))
    answer_tokens = Setting(4096, "Most tokens in one answer, the model's reasoning included.", bounds=(256, 128_000))
    deadline_seconds = Setting(120, "Longest that one run may take.", bounds=(1, 3600))


class Modes(Table):
    companion = Setting(False, "Add the companion types and their rules.")
    audience = Setting("private", "`social` gives memory only to the owner's chats.", choices=("private", "social"))


class Dsh(Table):
    rollover = Setting(True, "In DeepSeek Harness, use the handoff as the compaction summary.")


class Sync(Table):
    tasks = Setting(False, "Sync open tasks as well as notes.")


# The keys of a [types.NAME] table, which adds a type or changes one.
TYPE_SETTINGS: dict[str, Setting[Any]] = {
    "inject": Setting("line", "How the brief shows a note of this type.", choices=("full", "line", "name", "never")),
    "stale_days": Setting(0, "Label a note as stale after this many days. 0 never does.", bounds=(0, 36_500)),
    "label": Setting("", "The type's heading in the index."),
    "description": Setting("", "When to save a note of this type; told to the agent."),
}
