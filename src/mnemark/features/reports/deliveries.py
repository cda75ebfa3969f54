"""What sessions were given, why, and what they then opened."""

import os
from collections import Counter
from typing import Any

from mnemark.core.errors import NotFound
from mnemark.journal.deliveries import Delivery, DeliveryKind
from mnemark.session.catch_up import catch_up
from mnemark.session.workspace import Workspace

_WHY = {
    "full": "its type is given in full",
    "line": "one line in the index",
    "name": "named in the index",
}


def of_session(workspace: Workspace, reference: str = "") -> dict[str, Any]:
    """Each delivery to a session, named by the start of its id. Default: the caller's, or the latest to get any."""
    session = _session_named(workspace, reference or workspace.caller.session)
    if not session:
        return {"session": "", "bytes": 0, "deliveries": [], "opened": []}
    catch_up(workspace, session)
    deliveries = workspace.journal.deliveries.of(session)
    opened = _opened(workspace, session, deliveries)
    given = [described(delivery, opened) for delivery in deliveries if delivery.text]
    return {"session": session, "bytes": sum(d["bytes"] for d in given), "deliveries": given, "opened": sorted(opened)}


def usage(workspace: Workspace) -> list[dict[str, Any]]:
    """For each note, the number of sessions that were given it, that opened it, and that did both."""
    sessions: dict[str, list[Delivery]] = {}
    for delivery in workspace.journal.deliveries.of():
        sessions.setdefault(delivery.session, []).append(delivery)
    counts: dict[str, Counter[str]] = {"injected": Counter(), "opened": Counter(), "both": Counter()}
    for session, deliveries in sessions.items():
        injected = {note.name for d in deliveries if d.text for note in d.notes}
        opened = _opened(workspace, session, deliveries)
        for key, names in (("injected", injected), ("opened", opened), ("both", injected & opened)):
            counts[key].update(names)
    ranked = sorted((counts["injected"] + counts["opened"]).items(), key=lambda item: (-item[1], item[0]))
    return [{"name": name, **{key: count[name] for key, count in counts.items()}} for name, _ in ranked]


def described(delivery: Delivery, opened: set[str]) -> dict[str, Any]:
    notes = [
        {"id": note.id, "name": note.name, "bytes": note.bytes}
        | {"why": _WHY.get(note.why, note.why), "opened": note.name in opened}
        for note in delivery.notes
    ]
    return {"kind": delivery.kind, "at": delivery.at, "text": delivery.text, "bytes": delivery.bytes, "notes": notes}


def _opened(workspace: Workspace, session: str, deliveries: list[Delivery]) -> set[str]:
    """The names of the notes that a session opened, with memory_get or by reading the file."""
    names = {note.name for delivery in deliveries if delivery.kind is DeliveryKind.OPENED for note in delivery.notes}
    folders = tuple(layer.folder + os.sep for layer in workspace.catalog.layers)
    for event in workspace.journal.history.tool_calls_mentioning(session, ".md"):
        path = str(event.data.path)
        if path.startswith(folders) and event.data.ok and (note := workspace.catalog.at(path)):
            names.add(note.name)
    return names


def _session_named(workspace: Workspace, start: str) -> str:
    found = workspace.journal.deliveries.sessions(start)
    if start:
        found += [session for session in workspace.journal.session_ids(start) if session not in found]
    if start and (start in found or start == workspace.caller.session):
        return start
    if start and len(found) > 1:
        raise NotFound(f"{len(found)} sessions begin with {start!r}. Give more of the id.", "ambiguous-session")
    if start and not found:
        raise NotFound(f"This project has no session {start[:100]!r}. See `mnemark task list --all`.")
    return found[0] if found else ""
