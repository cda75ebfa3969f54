"""What a model is told about using memory: one source for the server's instructions, the skill and rules files."""

from importlib.resources import files

from mnemark.notes.note_types import note_types
from mnemark.store.config import Config
from mnemark.text.markup import defuse_markdown

_SKILL_DESCRIPTION = (
    "Save, find and correct long-term memory, and keep a task on course across compactions. Use when the user "
    "states a lasting preference or decision, asks to remember, forget or recall something, or resumes earlier work."
)


def protocol(config: Config) -> str:
    language = config.language
    parts = ["protocol", *(["companion"] if config.modes.companion else [])]
    texts = [files("mnemark.render").joinpath(f"{part}.{language}.md").read_text("utf-8") for part in parts]
    described = [f"- `{kind.name}`: {kind.description}\n" for kind in note_types(config).values() if kind.description]
    return "\n".join([*texts, defuse_markdown("".join(described))]).rstrip() + "\n"


def skill(config: Config) -> str:
    return f"---\nname: mnemark\ndescription: {_SKILL_DESCRIPTION}\n---\n{protocol(config)}"
