"""Getting over a damaged database. A cache is rebuilt; a durable file is set aside, never deleted, and rebuilt."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing

from mnemark import faults, files, hosts
from mnemark.database import Transaction, is_damage, set_aside
from mnemark.errors import Excluded
from mnemark.paths import canonical, slug
from mnemark.project import Project, Projects
from mnemark.state import open_state
from mnemark.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.home import Home

_REBUILD = ".rebuild"  # beside a journal that has yet to be refilled
_AFTER_REBUILDING = "Attach folders and purge again; if a project lacks its memory, use `mnemark project link`."


def recover(home: Home, folder: str, session: str, error: BaseException, project: str = "") -> bool:
    """Mend what `error` points to. Returns whether trying again may now succeed."""
    if not is_damage(error):
        return False
    with files.locked(os.path.join(home.ensure(home.state), "recovery.lock")):
        if not _is_sound(state := os.path.join(home.state, "state.db")):
            aside = set_aside(state)
            with closing(open_state(home, 5)) as registry:
                _rebuild_registry(home, registry, folder)
            message = f"The damaged registry was set aside as {aside}. {_AFTER_REBUILDING}"
            faults.record(home, "state", "state-damaged", message)
        with Workspace.open(folder, home, session=session, project=project) as workspace:
            workspace.discard_caches()
            path = workspace.journal_path
        if not _is_sound(path):
            files.write_atomically(path + _REBUILD, b"")
            advice = "The next search rebuilds it from the transcripts that remain."
            faults.record(
                home, "journal", "journal-damaged", f"A damaged journal was set aside as {set_aside(path)}. {advice}"
            )
    return True


def refill_journal(workspace: Workspace) -> None:
    """After a journal was set aside, read again the sessions that it held. A hook has no time for this."""
    marker = workspace.journal_path + _REBUILD
    if not os.path.exists(marker):
        return
    for host, wiring in hosts.wirings().items():
        for path in hosts.transcripts(host).transcripts() if wiring.has_transcripts else ():
            reader = hosts.transcripts(host)
            try:
                bound = workspace.projects.of_session(reader.facts_of(path).get("session", ""))
                if bound and bound[0].id == workspace.project.id:
                    reader.ingest(workspace, path)
            except (OSError, Excluded):
                continue
    files.remove(marker)


def replace_lost_registry(home: Home, state: sqlite3.Connection, folder: str) -> None:
    """The store has projects that its registry does not know, as when only `notes/` came back from a backup."""
    if _rebuild_registry(home, state, folder):
        faults.record(home, "state", "state-damaged", f"The registry was missing, and was rebuilt. {_AFTER_REBUILDING}")


def _rebuild_registry(home: Home, state: sqlite3.Connection, folder: str) -> bool:
    """Projects are named by their folders and journals, and a journal knows where its sessions ran."""
    projects = Projects(state)
    with Transaction(state):
        if not projects.is_empty():
            return False  # another process got here first
        known = {key.rpartition("-")[2]: key.rpartition("-")[0] for key in home.project_keys()}
        minted = [projects.mint(name, project_id) for project_id, name in known.items()]
        here = projects.checkout_of(canonical(folder))
        namesakes = [project for project in minted if project.name == slug(os.path.basename(here.main), 40)]
        if len(namesakes) == 1:
            projects.link(here, namesakes[0])
        for project in minted:
            _rebind_sessions(projects, project, os.path.join(home.journals, f"{project.key}.db"))
    return True


def _rebind_sessions(projects: Projects, project: Project, journal: str) -> None:
    if not os.path.exists(journal) or not _is_sound(journal):
        return
    db = sqlite3.connect(journal)
    try:
        sessions = db.execute("SELECT id, root FROM sessions").fetchall()
    finally:
        db.close()
    for session, root in sessions:
        projects.bind_session(session, project, root)
    for root in {root for _, root in sessions if os.path.isdir(root)}:
        projects.link(projects.checkout_of(root), project)


def _is_sound(path: str) -> bool:
    if not os.path.exists(path):
        return True
    db = sqlite3.connect(path)
    try:
        return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.DatabaseError as error:
        return not is_damage(error)
    finally:
        db.close()
