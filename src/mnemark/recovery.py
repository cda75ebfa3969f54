"""Getting over a damaged database: a cache is rebuilt, and a journal is set aside, never deleted."""

from __future__ import annotations

import os
import sqlite3

from mnemark import faults
from mnemark.database import is_damage, set_aside
from mnemark.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.home import Home


def recover(home: Home, folder: str, session: str, error: BaseException, project: str = "") -> bool:
    """Mend what `error` points to. Returns whether trying again may now succeed."""
    if not is_damage(error):
        return False
    with Workspace.open(folder, home, session=session, project=project) as workspace:
        workspace.discard_caches()
        path = workspace.journal_path
    if os.path.exists(path) and not _is_sound(path):
        aside = set_aside(path)
        advice = "`mnemark ingest` rebuilds it from the transcripts that remain."
        faults.record(home, "journal", "journal-damaged", f"A damaged journal was set aside as {aside}. {advice}")
    return True


def _is_sound(path: str) -> bool:
    db = sqlite3.connect(path)
    try:
        return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.DatabaseError as error:
        return not is_damage(error)
    finally:
        db.close()
