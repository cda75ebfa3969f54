"""Overruling which project a folder belongs to."""

import os
from pathlib import Path

from mnemark.core.errors import Refused
from mnemark.core.files import write_atomically
from mnemark.store.checkout import PIN_FILE
from mnemark.store.project import PLACEHOLDER, Project
from mnemark.store.project_store import ProjectStore


def pin(folder: str) -> str:
    """Make `folder` a project of its own. Returns the path of the file that says so."""
    if Path(folder, ".git").exists():
        raise Refused("own-project", "A repository is a project of its own already. Run this in a folder inside it.")
    path = os.path.abspath(Path(folder, PIN_FILE))
    write_atomically(path, "This folder is a project of its own for mnemark. Delete this file to undo that.\n")
    return path


def require_real(*projects: Project) -> None:
    if PLACEHOLDER in projects:
        raise Refused("no-project", f"{PLACEHOLDER.name} is open to every server, so no project can be joined to it.")


def link(store: ProjectStore, name: str | None) -> Project:
    """Give this checkout to the project called `name`, or with None to a new one."""
    store.caller.require_user("relink a project")
    projects = store.projects
    target = projects.find(name) if name else projects.mint(Path(store.checkout.main).name)
    require_real(target)
    projects.link(store.checkout, target)
    return target
