"""Whether mnemark is wired, whether it is really firing, and what it has had to swallow."""

import os
import sqlite3
from collections import Counter
from dataclasses import asdict
from typing import Any

from mnemark import hosts
from mnemark.core import clock
from mnemark.core.database import HOOK_LOCK_TIMEOUT
from mnemark.core.errors import Excluded, MnemarkError
from mnemark.core.version import VERSION
from mnemark.features.model.ledger import model_status
from mnemark.features.setup.installer import Installer
from mnemark.hosts.settings.model import Launcher, Wiring
from mnemark.journal.deliveries import DeliveryKind
from mnemark.journal.events import Kind
from mnemark.notes.catalog import Subset
from mnemark.session.rule_notices import proposal_line, proposals
from mnemark.session.workspace import Workspace
from mnemark.store import faults
from mnemark.store.config import Config
from mnemark.store.home import Home
from mnemark.store.off_switch import OffSwitch, is_set_in_environment


def status(home: Home, folder: str, wired_home: str = "", project_name: str = "") -> dict[str, Any]:
    """Never raises: what is wrong is the point. `wired_home` is the store's path as the hosts know it."""
    problems: list[str] = []
    config, project, model, paused_since = Config({}), None, None, ""
    questions: list[str] = []
    try:
        paused_since = OffSwitch(home).paused_since()
        config = Config.load(home)
        model = model_status(home, config)
        with Workspace.open(folder, home, project=project_name, lock_timeout=HOOK_LOCK_TIMEOUT) as workspace:
            project = _project(workspace)
            questions = [proposal_line(rule) for _, rule in proposals(workspace)]
            problems += [f"{note.path} cannot be read ({note.problem})" for note in workspace.catalog.problems()]
    except Excluded:
        project = {"excluded": True}
    except (MnemarkError, OSError, sqlite3.Error) as error:
        problems.append(str(error) if isinstance(error, MnemarkError) else f"The store cannot be used: {error}")
    if os.path.exists(home.path) and not os.access(home.path, os.W_OK):
        problems.append(f"{home.path} is not writable, so nothing is being captured.")
    installer = Installer(home)
    states = [
        _host(home, installer, wiring, config, wired_home or str(home.path)) for wiring in hosts.wirings().values()
    ]
    logged = faults.recent(home)
    return {
        "version": VERSION,
        "home": str(home.path),
        "ok": not (problems or logged or any(state["problems"] for state in states)),
        "paused_since": paused_since or None,
        "off_in_environment": is_set_in_environment(),
        "problems": problems,
        "faults": [asdict(fault) for fault in logged],
        "hosts": [state for state in states if state["present"] or state["wired"] or state["fired"]],
        "project": project,
        "model": model,
        "questions": questions,
    }


def _host(home: Home, installer: Installer, wiring: Wiring, config: Config, wired_home: str) -> dict[str, Any]:
    launcher = Launcher.here(config, wired_home, **installer.record().hosts.get(wiring.name, {}))
    wired, problems = False, []
    try:
        if wired := bool(installer.plan_uninstall([wiring], launcher).changes):
            if stale := installer.plan_setup([wiring], launcher).changes:
                again = f"{wiring.name} --read-only" if launcher.read_only else wiring.name
                problems.append(f"{stale[0].path} is out of date. Run `mnemark setup {again}`.")
            advice = f"which {wiring.title} may not read. Save it as UTF-8."
            problems += [f"{path} is in UTF-16, {advice}" for path in installer.in_utf16(wiring)]
            problems += wiring.problems()
    except (MnemarkError, OSError) as error:
        problems.append(str(error))
    fired = {event: clock.stamp(at) for event, at in faults.last_fired(home, wiring.name).items()}
    return {
        "host": wiring.name,
        "title": wiring.title,
        "present": wiring.is_present(),
        "wired": wired,
        "read_only": launcher.read_only,
        "firing": any(event in fired for event in wiring.events) if wiring.events else bool(fired),
        "last_fired": max(fired.values(), default=None),
        "fired": fired,
        "problems": problems,
    }


def _project(workspace: Workspace) -> dict[str, Any]:
    journal = workspace.journal
    workspace.catalog.refresh()
    return {
        "id": workspace.project.id,
        "name": workspace.project.name,
        "root": workspace.root,
        "notes_folder": str(workspace.notes_folder),
        "notes": workspace.catalog.count(Subset.IN_FORCE),
        "sessions": len(journal.sessions()),
        "events": journal.counts.events(),
        "last_capture": journal.transcripts.last_capture() or None,
        "skipped_lines": journal.counts.skipped_lines(),
        "partly_read": journal.counts.partly_read_transcripts(),
        "reminders": _reminder_outcomes(workspace),
    }


def _reminder_outcomes(workspace: Workspace) -> dict[str, int]:
    """Whether a checkpoint followed each reminder before the compaction did."""
    outcomes = Counter({"followed": 0, "ignored": 0, "waiting": 0})
    for reminder in workspace.journal.deliveries.of("", DeliveryKind.REMINDER):
        after = workspace.journal.history.next_stored(reminder.session, reminder.seq, Kind.CHECKPOINT, Kind.COMPACTION)
        outcomes["waiting" if after is None else "followed" if after.kind == Kind.CHECKPOINT else "ignored"] += 1
    return dict(outcomes)
