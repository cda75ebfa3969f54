"""Settings. Each is one key of config.toml, written with its comments kept and read again on every use."""

import os
import re
from importlib.metadata import distribution

from starlette.responses import Response

from mnemark.apps.web.page_request import PageRequest
from mnemark.apps.web.server_state import Toast
from mnemark.core.errors import Refused, StoreError
from mnemark.features.setup.setting_changes import review
from mnemark.notes.note_types import note_types
from mnemark.store import config_file
from mnemark.store import move as moving
from mnemark.store.config import Config
from mnemark.store.setting_checks import doubts
from mnemark.store.settings import SETTINGS, TYPE_SETTINGS

# A key goes in the first section with a prefix that fits it, so a new setting needs no change here.
SECTIONS = {
    "Budget": ("brief.", "handoff.", "recall."),
    "Modes": ("language", "modes.", "notes."),
    "Tasks": ("task.", "dsh."),
    "Exclusions": ("projects.", "journal."),
    "Optional model": ("llm.",),
    "Search": ("search.",),
    "Upkeep": ("",),
}
TITLES = {
    "language": "Language",
    "projects.exclude": "Excluded folders",
    "projects.allow": "Only these folders",
    "journal.keep_days": "Keep history for",
    "brief.budget": "Notes at the start",
    "brief.overflow": "When notes overflow",
    "brief.notices": "Notices",
    "recall.limit": "Recall for a prompt",
    "recall.on_edit": "Recall before an edit",
    "recall.errors": "Errors met before",
    "handoff.budget": "Handoff size",
    "task.ask_summariser": "Ask the summariser",
    "task.gate_manual_compaction": "Hold a manual compaction",
    "task.nudges": "Reminders",
    "task.compaction_tokens": "Compaction point",
    "task.mask_companies": "Mask company names",
    "search.semantic": "Search by meaning",
    "search.model": "Embedding model",
    "notes.preset": "Preset",
    "notes.attach_claude_memory": "Claude Code's memory",
    "upkeep.tools": "Upkeep tools",
    "upkeep.guard": "Index guard",
    "upkeep.guard_paths": "Guarded files",
    "llm.provider": "Provider",
    "llm.model": "Model",
    "llm.base_url": "Endpoint",
    "llm.key_variable": "Key variable",
    "llm.daily_tokens": "Daily limit",
    "llm.answer_tokens": "Answer length",
    "llm.deadline_seconds": "Deadline",
    "modes.companion": "Companion mode",
    "modes.audience": "Audience",
    "dsh.rollover": "Rollover",
    "sync.tasks": "Sync tasks",
}
_REDRAWING = ("language", "modes.companion", "notes.preset")
_UPGRADES = {"uv": "uv tool upgrade mnemark", "pipx": "pipx upgrade mnemark"}


def show(request: PageRequest) -> Response:
    try:
        config = Config.load(request.state.home)
    except StoreError as error:
        return request.page("config_file.html", problem=str(error), text=config_file.text_of(request.state.home))
    sections: dict[str, list[str]] = {title: [] for title in SECTIONS}
    for key in SETTINGS:
        sections[next(title for title, prefixes in SECTIONS.items() if key.startswith(prefixes))].append(key)
    return request.page(
        "settings.html",
        config=config,
        sections=sections,
        settings=SETTINGS,
        titles=TITLES,
        types=note_types(config),
        type_settings=TYPE_SETTINGS,
        doubts=doubts,
        built_in=_built_in_types(config),
        upgrade=_upgrade_command(),
    )


def change(request: PageRequest) -> Response:
    key, typed = request["key"], request["value"]
    default = config_file.definition(key).default
    value: object
    if isinstance(default, list):
        value = [line.strip() for line in typed.splitlines() if line.strip()]
    elif isinstance(default, bool):
        value = typed == "true"
    else:
        value = config_file.from_words(key, [typed]) if typed.strip() else None
    warnings = review(request.state.home, request.state.caller, {key: value}).warnings
    if warnings and not request["confirmed"]:
        return request.ask(warnings)
    config_file.update(request.state.home, {key: value})
    if value is None:
        return request.done(request.language("It is back to its default."), request.url("/settings"))
    if key in _REDRAWING or key.endswith((".label", ".description")) or request["confirmed"] or not request.is_htmx:
        return request.done(request.language("Saved."), request.url("/settings"))
    return request.toast(Toast(request.language("Saved.")))


def mend(request: PageRequest) -> Response:
    home, text = request.state.home, request["text"]
    request.state.caller.require_user("replace config.toml")
    warnings = review(home, request.state.caller, config_file.values_in(text)).warnings
    if warnings and not request["confirmed"]:
        return request.ask(warnings)
    config_file.replace(home, text)
    return request.done(request.language("Saved."), request.url("/settings"))


def remove_type(request: PageRequest) -> Response:
    name, config = request["name"], Config.load(request.state.home)
    if name not in config.types:
        raise Refused("invalid-setting", f"There is no added type {name}.")
    config_file.update(request.state.home, {f"types.{name}": None})
    return request.done(request.language("Removed the type {name}.", name=name), request.url("/settings"))


def _built_in_types(config: Config) -> set[str]:
    return set(note_types(Config({key: value for key, value in config.values.items() if key in SETTINGS})))


def add_type(request: PageRequest) -> Response:
    name = request["name"].strip().lower()
    if not re.fullmatch(r"\w{1,40}", name) or name == "forgotten":
        raise Refused("invalid-setting", "A type's name is one word, of letters, digits and _.")
    changes = {f"types.{name}.inject": "line", f"types.{name}.description": request["description"].strip()}
    if name in note_types(Config.load(request.state.home)):
        raise Refused("invalid-setting", f"There is already a type {name}.")
    config_file.update(request.state.home, changes)
    return request.done(request.language("Saved."), request.url("/settings"))


def move(request: PageRequest) -> Response:
    folder = os.path.expanduser(request["folder"].strip())
    if request.state.is_demo:
        raise Refused("demo", "The demo's store is thrown away, so it is not moved.")
    if not os.path.isabs(folder):
        raise Refused("schema-invalid", "Give the new folder's full path, or one that starts with ~/.")
    request.state.caller.require_user("move the store")
    moved = moving.move(request.state.home, folder)
    request.state.cache.clear()
    return request.done(request.language("The store is now in {path}.", path=moved["to"]), request.url("/settings"))


def _upgrade_command() -> str:
    package = distribution("mnemark")
    if '"dir_info"' in (package.read_text("direct_url.json") or ""):
        return "git pull && uv tool install --reinstall ."
    folders = str(package.locate_file("")).split(os.sep)
    return next((line for tool, line in _UPGRADES.items() if tool in folders), "pip install --upgrade mnemark")


ROUTES = (
    ("GET", "/settings", show),
    ("POST", "/settings/change", change),
    ("POST", "/settings/type", add_type),
    ("POST", "/settings/mend", mend),
    ("POST", "/settings/remove-type", remove_type),
    ("POST", "/settings/move", move),
)
