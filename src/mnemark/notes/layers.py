"""Which folders hold a project's notes."""

import json
import os
import re
from dataclasses import replace
from typing import Any

from mnemark.core.errors import Refused
from mnemark.core.files import read_bytes
from mnemark.notes.model import Layer, LayerName, Note
from mnemark.store.claude_folder import HOST, config_folder
from mnemark.store.home import MOVE_RECORD
from mnemark.store.project_store import ProjectStore

TEAM_FOLDER = ".mnemark"
_LONGEST_SLUG = 200  # Claude Code cuts a longer one, and adds a hash of its own
_SETTINGS_BYTES = 1_000_000


def layers_of(store: ProjectStore) -> list[Layer]:
    layers = [Layer(LayerName.PROJECT, str(store.notes_folder)), Layer(LayerName.GLOBAL, str(store.home.global_notes))]
    team = os.path.join(store.root, TEAM_FOLDER)
    if store.root and not os.path.islink(team) and not _is_a_store(team, store):
        layers.append(Layer(LayerName.TEAM, team))
    attached = {
        folder: Layer(LayerName.ATTACHED, folder, writable=writable)
        for folder, writable in store.attachments.of(store.project).items()
    }
    if (attached or store.config.notes.attach_claude_memory) and (claude := claude_memory(store)):
        if claude.folder in attached:
            attached[claude.folder] = replace(attached[claude.folder], host=claude.host, is_agents=True)
        elif store.config.notes.attach_claude_memory:
            attached[claude.folder] = claude
    for layer in attached.values():
        if not store.config.excludes(layer.folder) and not overlapping(layer.folder, layers):
            layers.append(layer)
    return layers


def overlapping(folder: str, layers: list[Layer]) -> Layer | None:
    """The layer that would list some of the same files as `folder`. Hidden folders are never looked into."""
    for layer in layers:
        outer, inner = sorted((folder + os.sep, layer.folder + os.sep), key=len)
        if inner.startswith(outer) and os.sep + "." not in inner[len(outer) - 1 :]:
            return layer
    return None


def claude_memory(store: ProjectStore) -> Layer | None:
    """Claude Code's own memory for the project, if it has any."""
    checkout = store.checkout
    if not checkout.root:
        return None
    root = checkout.main[: len(checkout.main) - len(checkout.within)]
    # Not the repository's checked-in settings: a clone must not choose which folder is read.
    settings = _memory_settings(os.path.join(config_folder(), "settings.json"))
    settings |= _memory_settings(os.path.join(root, ".claude", "settings.local.json"))
    chosen = settings.get("autoMemoryDirectory")
    if isinstance(chosen, str) and "\0" not in chosen and os.path.isabs(os.path.expanduser(chosen)):
        folder = os.path.expanduser(chosen)
    elif any(claude_slug(os.path.expanduser(other)) == claude_slug(root) for other in store.config.projects.exclude):
        return None  # two paths can have one slug, and Claude Code then mixes their memories
    else:
        folder = os.path.join(_project_folder(os.path.join(config_folder(), "projects"), claude_slug(root)), "memory")
    if not os.path.isdir(folder):
        return None
    is_off = settings.get("autoMemoryEnabled") is False or os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1"
    host = "" if is_off else HOST
    return Layer(LayerName.ATTACHED, os.path.realpath(folder), writable=False, host=host, is_agents=True)


def index_facts(index: Note) -> Note | None:
    """An attached MEMORY.md as a note of what it says besides pointing at other files. None if that is nothing."""
    kept: list[str] = []
    facts: list[str] = []
    heading = ""
    for line in index.body.splitlines():
        text = line.strip()
        if text.startswith("#") and text.lstrip("#").startswith(" "):
            heading = line
        elif text and not re.match(r"<!--|(?:[-*+] )?\**\[(?:\[|[^\]]{0,300}\]\([^):]{1,300}\.md\))", text):
            kept += [heading, line] if heading else [line]
            facts.append(text.lstrip("-*+> "))
            heading = ""
    if not facts:
        return None
    index.body = "\n".join(kept)
    # Whole lines only: a key cut in two would get past the mask.
    index.description = " · ".join(" ".join(fact.split()) for fact in facts[:5])
    return index


def _is_a_store(folder: str, store: ProjectStore) -> bool:
    marks = (os.path.join("state", "state.db"), MOVE_RECORD)
    return folder == os.path.realpath(store.home.path) or any(
        os.path.exists(os.path.join(folder, mark)) for mark in marks
    )


def claude_slug(path: str) -> str:
    """JavaScript counts a character beyond U+FFFF as two."""
    return "".join(c if c.isascii() and c.isalnum() else "--" if c > "\uffff" else "-" for c in path.rstrip("/\\"))


def _project_folder(projects: str, slug: str) -> str:
    if len(slug) > _LONGEST_SLUG and os.path.isdir(projects):
        fitting = [name for name in os.listdir(projects) if name.startswith(slug[:_LONGEST_SLUG] + "-")]
        slug = fitting[0] if len(fitting) == 1 else slug
    return os.path.join(projects, slug)


def _memory_settings(path: str) -> dict[str, Any]:
    try:
        data = read_bytes(path, _SETTINGS_BYTES)
        if b"autoMemory" not in data:
            return {}
        return dict(json.loads(data))
    except (OSError, Refused, ValueError, TypeError, RecursionError):
        return {}  # Claude Code ignores such a file too
