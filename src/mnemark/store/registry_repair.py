"""Rebuilding the registry of projects from the folders and journals that are there."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from mnemark.core.database import Transaction, is_damage
from mnemark.core.paths import StrPath, canonical, slug
from mnemark.store import faults
from mnemark.store.home import Home
from mnemark.store.project import Project, Projects
from mnemark.store.purge_markers import PurgeMarkers

AFTER_REBUILDING = "Attach folders again; if a project lacks its memory, use `mnemark project link`."


def replace_lost_registry(home: Home, state: sqlite3.Connection, folder: str) -> None:
    """The store has projects that its registry does not know, as when only `notes/` came back from a backup."""
    if rebuild_registry(home, state, folder):
        faults.record(home, "state", "state-damaged", f"The registry was missing, and was rebuilt. {AFTER_REBUILDING}")


def rebuild_registry(home: Home, state: sqlite3.Connection, folder: str) -> bool:
    """Projects are named by their folders and journals, and a journal knows where its sessions ran."""
    projects = Projects(state)
    with Transaction(state):
        if not projects.is_empty():
            return False  # another process got here first
        PurgeMarkers(state).recover()
        known = {key.rpartition("-")[2]: key.rpartition("-")[0] for key in home.project_keys()}
        minted = [projects.mint(name, project_id) for project_id, name in known.items()]
        here = projects.checkout_of(canonical(folder))
        namesakes = [project for project in minted if project.name == slug(os.path.basename(here.main), 40)]
        if len(namesakes) == 1:
            projects.link(here, namesakes[0])
        for project in minted:
            _rebind_sessions(projects, project, home.journals / f"{project.key}.db")
    return True


def _rebind_sessions(projects: Projects, project: Project, journal: Path) -> None:
    if not os.path.exists(journal) or not is_sound(journal):
        return
    with closing(sqlite3.connect(journal)) as db:
        sessions = db.execute("SELECT id, root FROM sessions").fetchall()
    for session, root in sessions:
        projects.bind_session(session, project, root)
    for root in {root for _, root in sessions if os.path.isdir(root)}:
        projects.link(projects.checkout_of(root), project)


def is_sound(path: StrPath) -> bool:
    if not os.path.exists(path):
        return True
    db = sqlite3.connect(path)
    try:
        return bool(db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")
    except sqlite3.DatabaseError as error:
        return not is_damage(error)
    finally:
        db.close()
