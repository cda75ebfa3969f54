"""Whether mnemark is wired, whether it is really firing, and what it has had to swallow."""

import os
import sqlite3
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mnemark import hosts
from mnemark.core import clock
from mnemark.core.database import HOOK_LOCK_TIMEOUT
from mnemark.core.errors import Excluded, MnemarkError
from mnemark.core.message import Message
from mnemark.core.version import VERSION
from mnemark.features.inbox.findings import conflicts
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
from mnemark.store.setting_checks import mistakes

_HOOK = b"mnemark-hook"


def status(home: Home, folder: str, wired_home: str = "", project_name: str = "") -> dict[str, Any]:
    """Never raises: what is wrong is the point. `wired_home` is the store's path as the hosts know it."""
    problems: list[str] = []
    config, project, model, paused_since = Config({}), None, None, ""
    questions: list[str] = []
    try:
        paused_since = OffSwitch(home).paused_since()
        config = Config.load(home)
        problems += [f"{key}: {why}" for key, value in config.values.items() for why in mistakes(key, value)]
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
    root = Path((project or {}).get("root") or folder)
    states = [_host(home, wiring, config, wired_home or str(home.path), root) for wiring in hosts.wirings().values()]
    logged = faults.recent(home)
    return {
        "version": VERSION,
        "home": str(home.path),
        "ok": not (problems or logged or any(state["problems"] for state in states)),
        "paused_since": paused_since or None,
        "off_in_environment": is_set_in_environment(),
        "problems": problems,
        "faults": [_fault(home, fault) for fault in logged],
        "hosts": [
            state for state in states if state["present"] or state["wired"] or state["fired"] or state["blocked"]
        ],
        "project": project,
        "model": model,
        "questions": questions,
    }


def _host(home: Home, wiring: Wiring, config: Config, wired_home: str, folder: Path) -> dict[str, Any]:
    """`blocked` says that its hooks cannot fire now, whatever they did before."""
    installer = Installer(home)
    recorded = installer.record().hosts
    launcher = Launcher.here(config, wired_home, **recorded.get(wiring.name, {}))
    setup = f"mnemark setup {wiring.name}{' --read-only' if launcher.read_only else ''}"
    fired = {event: clock.stamp(at) for event, at in faults.last_fired(home, wiring.name).items()}
    wired = False
    problems: list[str] = []
    blocks: list[str] = []
    try:
        wired = bool(installer.plan_uninstall([wiring], launcher).changes)
        stale = installer.plan_setup([wiring], launcher).changes if wired or wiring.name in recorded else []
        if removed := [c.path for c in stale if _HOOK in (c.after or b"") and _HOOK not in (c.before or b"")]:
            blocks.append(
                Message("mnemark's hooks are not in {path}. Run `{setup}`.", path=str(removed[0]), setup=setup)
            )
        elif stale and wired:
            problems.append(Message("{path} is out of date. Run `{setup}`.", path=str(stale[0].path), setup=setup))
        if (wired or fired) and (off := wiring.hooks_off(folder)):
            blocks.append(
                Message(
                    "`{setting}` in {path} turns the hooks off. Remove it and start a new session.",
                    setting=off[0],
                    path=str(off[1]),
                )
            )
        if wired:
            advice = f"which {wiring.title} may not read. Save it as UTF-8."
            problems += [f"{path} is in UTF-16, {advice}" for path in installer.in_utf16(wiring)]
            problems += wiring.problems()
    except (MnemarkError, OSError) as error:
        problems.append(str(error))
    has_fired = any(event in fired for event in wiring.events) if wiring.events else bool(fired)
    first_use = Message(
        "Start a new {agent} session and send a message. If this stays, run `{setup}`.", agent=wiring.title, setup=setup
    )
    return {
        "host": wiring.name,
        "title": wiring.title,
        "present": wiring.is_present(),
        "wired": wired,
        "read_only": launcher.read_only,
        "blocked": bool(blocks),
        "firing": has_fired and not blocks,
        "last_fired": max(fired.values(), default=None),
        "fired": fired,
        "problems": blocks + problems,
        "next_step": first_use if wired and not (has_fired or blocks or problems) else "",
    }


def _fault(home: Home, fault: faults.LoggedFault) -> dict[str, Any]:
    """A hook's fault says which host it came from in the first word of `where`."""
    wiring = hosts.wirings().get(fault.where.partition(" ")[0])
    log = str(home.log / "faults.jsonl")
    step = Message("If it comes back, the details are in {log}.", log=log)
    if wiring:
        step = Message(
            "Run `mnemark ingest` to read what {agent} did meanwhile. If it comes back, see {log}.",
            agent=wiring.title,
            log=log,
        )
    return asdict(fault) | {"agent": wiring.title if wiring else "", "next_step": step}


def _project(workspace: Workspace) -> dict[str, Any]:
    journal, catalog = workspace.journal, workspace.catalog
    catalog.refresh()
    return {
        "id": workspace.project.id,
        "name": workspace.project.name,
        "root": workspace.root,
        "notes_folder": str(workspace.notes_folder),
        "notes": catalog.count(Subset.IN_FORCE),
        "clashes": sum(catalog.layer_of(item.notes[-1]).writable for item in conflicts(catalog)),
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
