"""Getting over a damaged database. A cache is rebuilt; a durable file is set aside, never deleted, and rebuilt."""

import os
from contextlib import closing, suppress
from itertools import filterfalse

from mnemark import hosts
from mnemark.core import files
from mnemark.core.database import discard, is_damage, set_aside
from mnemark.core.errors import Excluded
from mnemark.journal.salvage import salvage
from mnemark.session.workspace import Workspace
from mnemark.store import faults
from mnemark.store.home import Home
from mnemark.store.registry_repair import AFTER_REBUILDING, is_sound, rebuild_registry
from mnemark.store.state import open_state

_REBUILD = ".rebuild"  # beside a journal that has yet to be refilled
_LOST_WITH_JOURNAL = (
    "The next search rebuilds it from the transcripts that remain, "
    "and takes checkpoints, rules and older sessions from the parts of that file that can still be read."
)
# What starting one of the store's other databases afresh costs.
_LOST_WITH = {
    "upkeep.db": "Notes are whole. Their earlier versions, snapshots and queued review items are only in that file, "
    "so earlier changes cannot be undone, and `mnemark review` may ask again about what you settled.",
    "imports.db": "Notes are whole. The record of what was imported is only in that file, "
    "so repeating an import may bring back notes that you removed.",
    "llm.db": "Today's count of tokens starts again at zero, and the model may be sent text that it has read before.",
}


def recover(home: Home, folder: str, session: str, error: BaseException, project: str = "") -> str:
    """Mend what `error` points to, and say what that cost. Empty if trying again is of no use."""
    if not is_damage(error):
        return ""
    told = []
    with files.locked(home.ensure(home.state) / "recovery.lock"):
        if not is_sound(state := home.state / "state.db"):
            aside = set_aside(state)
            with closing(open_state(home, 5)) as registry:
                rebuild_registry(home, registry, folder)
            message = f"The damaged registry was set aside as {aside}. {AFTER_REBUILDING}"
            told.append(faults.record(home, "state", "state-damaged", message))
        for path in filterfalse(is_sound, sorted(home.state.glob("*.db"))):
            message = f"The damaged {path.name} was set aside as {set_aside(path)}. {_LOST_WITH.get(path.name, '')}"
            told.append(faults.record(home, "state", f"{path.stem}-damaged", message))
        journals = []
        with suppress(Excluded), Workspace.open(folder, home, session=session, project=project) as workspace:
            workspace.discard_caches()  # unchecked, since a check does not see all damage to a full-text index
            journals = [workspace.journal_path]
        if not session:  # a sync, an export or a purge reads every project; a hook has time for its own only
            journals = sorted(home.journals.glob("*.db"))
            for path in filterfalse(is_sound, home.cache.glob("*.db")):
                discard(path)
        for path in filterfalse(is_sound, journals):
            files.write_atomically(f"{path}{_REBUILD}", b"")
            message = f"A damaged journal was set aside as {set_aside(path)}. {_LOST_WITH_JOURNAL}"
            told.append(faults.record(home, "journal", "journal-damaged", message))
    return " ".join(fault.message for fault in told) or "A damaged cache was discarded; nothing was lost."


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
    for damaged in sorted(workspace.home.journals.glob(f"{workspace.journal_path.name}.damaged-*[0-9]")):
        salvage(workspace.journal, damaged)
    files.remove(marker)
