"""Getting over a damaged database. A cache is rebuilt; a durable file is set aside, never deleted, and rebuilt."""

import os
from contextlib import closing

from mnemark import hosts
from mnemark.core import files
from mnemark.core.database import is_damage, set_aside
from mnemark.core.errors import Excluded
from mnemark.session.workspace import Workspace
from mnemark.store import faults
from mnemark.store.home import Home
from mnemark.store.registry_repair import AFTER_REBUILDING, is_sound, rebuild_registry
from mnemark.store.state import open_state

_REBUILD = ".rebuild"  # beside a journal that has yet to be refilled


def recover(home: Home, folder: str, session: str, error: BaseException, project: str = "") -> bool:
    """Mend what `error` points to. Returns whether trying again may now succeed."""
    if not is_damage(error):
        return False
    with files.locked(home.ensure(home.state) / "recovery.lock"):
        if not is_sound(state := home.state / "state.db"):
            aside = set_aside(state)
            with closing(open_state(home, 5)) as registry:
                rebuild_registry(home, registry, folder)
            message = f"The damaged registry was set aside as {aside}. {AFTER_REBUILDING}"
            faults.record(home, "state", "state-damaged", message)
        with Workspace.open(folder, home, session=session, project=project) as workspace:
            workspace.discard_caches()
            path = workspace.journal_path
        if not is_sound(path):
            files.write_atomically(f"{path}{_REBUILD}", b"")
            advice = "The next search rebuilds it from the transcripts that remain."
            faults.record(
                home, "journal", "journal-damaged", f"A damaged journal was set aside as {set_aside(path)}. {advice}"
            )
    return True


def refill_journal(workspace: Workspace) -> None:
    """After a journal was set aside, read again the sessions that it held. A hook has no time for this."""
    marker = f"{workspace.journal_path}{_REBUILD}"
    if not os.path.exists(marker):
        return
    for host, wiring in hosts.wirings().items():
        for path in hosts.transcripts(host).transcripts() if wiring.has_transcripts else ():
            reader = hosts.transcripts(host)
            try:
                bound = workspace.projects.of_session(reader.facts_of(path).session)
                if bound and bound[0].id == workspace.project.id:
                    reader.ingest(workspace.journal, path)
            except (OSError, Excluded):
                continue
    files.remove(marker)
