"""The folders and JSON files that a sync remote and an export have in common."""

import json
import re
from typing import Any

from mnemark.core.errors import Refused
from mnemark.store.project import Identity, Project, Projects

FORMAT = 1
MANIFEST = "mnemark.json"
GLOBAL_FOLDER = "global"
PROJECT_FILE = "project.json"
NOTES = "notes/"
INBOX_FILE = "inbox.json"
INBOX_COLUMNS = {
    "items": ("id", "at", "kind", "data"),
    "rulings": ("id", "item", "kind", "summary", "verdict", "at", "role", "snapshot", "note_ids"),
}

_PROJECT_FOLDER = re.compile(r"projects/(?!\.)[^/\\\x00-\x1f\ud800-\udfff]{1,200}-(\w{1,40})")


def folder_of(project: Project) -> str:
    return f"projects/{project.key}"


def minted_id(folder: str) -> str:
    """The id in a project folder's name; empty if it is no such folder."""
    match = _PROJECT_FOLDER.fullmatch(folder)
    return match[1] if match else ""


def split(path: str) -> tuple[str, str]:
    """The global or project folder that `path` is in, and the rest of it."""
    parts = path.split("/")
    depth = 1 if parts[0] == GLOBAL_FOLDER else 2
    return "/".join(parts[:depth]), "/".join(parts[depth:])


def encoded(value: Any) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=1, sort_keys=True) + "\n").encode(errors="replace")


def decoded(data: bytes, name: str) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise Refused("not-json", f"{name} is not a JSON object. Restore an undamaged copy of it.")
    return value


def check_manifest(data: bytes, name: str) -> None:
    written = decoded(data, name).get("format")
    if written != FORMAT:
        advice = "Nothing was changed. Upgrade mnemark."
        raise Refused("newer-format", f"{name} is of format {written!r}; this mnemark reads {FORMAT}. {advice}")


def described(*identities: Identity) -> dict[str, Any]:
    """The contents of a project.json that holds all of `identities`, under the first one's name."""
    return {
        "name": identities[0].name,
        "ids": sorted({item for identity in identities for item in identity.ids}),
        "remotes": sorted({item for identity in identities for item in identity.remotes}),
        "root_commits": sorted({item for identity in identities for item in identity.root_commits}),
    }


def identity_from(folder: str, description: dict[str, Any]) -> Identity:
    def texts(key: str) -> list[str]:
        value = description.get(key)
        return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []

    name = folder.removeprefix("projects/").rpartition("-")[0]
    return Identity(name, [minted_id(folder), *texts("ids")], texts("remotes"), texts("root_commits"))


def local_project(projects: Projects, folder: str, identity: Identity) -> Project | None:
    """The project here that a folder from elsewhere is about: by id, or failing that by its repository."""
    known = [(project, projects.identity(project)) for project in projects.all()]
    for wanted in ({minted_id(folder)}, identity.ids):
        for project, own in known:
            if own.ids & wanted:
                return project
    same = [(not own.remotes & identity.remotes, project) for project, own in known if own.is_same_repository(identity)]
    return min(same, key=lambda pair: pair[0])[1] if same else None
