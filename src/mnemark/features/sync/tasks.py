"""Open tasks on the remote: what a handoff is made from, and nothing else of the journal."""

import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from mnemark.core import clock
from mnemark.core.errors import Refused
from mnemark.core.limits import NOTE_BYTES
from mnemark.core.records import as_data
from mnemark.features.export import layout
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.storage import Journal, Session
from mnemark.render.block import Block
from mnemark.render.handoff import add_handoff
from mnemark.session.catch_up import catch_up
from mnemark.session.workspace import Workspace
from mnemark.task import resuming
from mnemark.task.carried import carried_task
from mnemark.task.current import current_task
from mnemark.task.fold import fold
from mnemark.task.model import StepSource, Task

TASKS = "tasks/"
_FORMAT = 2  # of a task file. Format 1 is still read
_LOCAL = ("compactions", "work_in_window", "closed", "adopted_from", "is_partial", "opening", "trail")
_TEXTS = ("session", "host", "branch", "head", "updated", "revision", "closed", "plan")
_ORDERED = ("files", "failed_edits")  # sent as lists, since the file sorts its keys
_ENDED = "finished or withdrawn on another machine"


@dataclass
class Outcome:
    there: dict[str, bytes | None] = field(default_factory=dict)
    sent: int = 0
    received: int = 0
    held: list[dict[str, str]] = field(default_factory=list)


def exchange(workspace: Workspace, folder: str, remote: Mapping[str, bytes], send: bool) -> Outcome:
    """Take in the `remote` task files, and work out which to change. Only with `send` does a task leave."""
    result, journal = Outcome(), workspace.journal
    places: dict[str, tuple[str, dict[str, Any]]] = {}
    for place, data in remote.items():
        try:
            carried = _checked(journal, place, data)
        except Refused as error:
            result.held.append({"path": place, "where": "remote", "reason": str(error)})
            continue
        places[carried["session"]] = (place, carried)
        _reconcile(workspace, place, carried, result)
    recent = journal.sessions(_oldest_kept())
    for session in recent:
        if session.id not in places and _revision_held(journal, session):
            _close(journal, session, _ENDED)
    if send:
        for session in recent:
            catch_up(workspace, session.id)
        for session, task in resuming.unfinished(journal):
            if not _revision_held(journal, session):
                new_place = f"{folder}/{TASKS}{sha256(session.id.encode()).hexdigest()[:20]}.json"
                place, earlier = places.get(session.id, (new_place, {}))
                _send(place, _packed(journal, session, task), earlier, result)
    return result


def _send(place: str, packed: dict[str, Any], earlier: dict[str, Any], result: Outcome) -> None:
    """Unless the remote's `earlier` version is the same, or newer."""
    if packed["revision"] == earlier.get("revision") or packed["updated"] < earlier.get("updated", ""):
        return
    if len(data := layout.encoded(packed)) > NOTE_BYTES:
        result.held.append({"path": packed["session"], "where": "here", "reason": "the task is too large"})
    else:
        result.there[place] = data
        result.sent += 1


def _reconcile(workspace: Workspace, place: str, carried: dict[str, Any], result: Outcome) -> None:
    journal = workspace.journal
    session = journal.session(carried["session"])
    is_purged = journal.purged.covers("session", carried["session"]) or _holds_purged(journal, carried)
    if is_purged or carried["updated"] < _oldest_kept():
        result.there[place] = None
    elif session and session.last_seq and not _revision_held(journal, session):  # it was begun here
        catch_up(workspace, session.id)
        task = current_task(journal, session)
        if carried["closed"] and carried["revision"] == _packed(journal, session, task)["revision"]:
            _close(journal, session, carried["closed"])
        if carried["closed"] or not task.is_unfinished:
            result.there[place] = None
    elif carried["closed"]:
        if session:
            _close(journal, session, carried["closed"])
    elif (
        not session
        or _revision_held(journal, session) != carried["revision"]
        or current_task(journal, session).closed == _ENDED  # it was only missing for a while
    ):
        _receive(journal, carried)
        result.received += 1
    elif closed := current_task(journal, session).closed:
        # Its own machine closes it too, unless work has gone on there.
        result.there[place] = layout.encoded({**carried, "closed": closed, "task": {}, "plan": ""})


def _holds_purged(journal: Journal, carried: dict[str, Any]) -> bool:
    text = json.dumps([carried["task"], carried["plan"]], ensure_ascii=False)
    return journal.purged.scrub(text) != text


def _packed(journal: Journal, session: Session, task: Task) -> dict[str, Any]:
    state = {name: value for name, value in as_data(task).items() if name not in _LOCAL}
    # An event's number means nothing in another journal. Negative ones keep their order and name no event.
    numbered = list(_numbered(state))
    order = {seq: index for index, seq in enumerate(sorted({said["seq"] for said in numbered}))}
    for said in numbered:
        said["seq"] = order[said["seq"]] - len(order)
    for name in _ORDERED:
        state[name] = list(state[name].items())
    is_following_plan = any(step.source is StepSource.APPROVED for step in task.open_steps)
    plan = journal.history.event(task.approved_plans[-1].seq) if is_following_plan else None
    return {
        "format": _FORMAT,
        "session": session.id,
        **{name: getattr(session, name) for name in ("host", "branch", "head", "updated")},
        "revision": sha256(layout.encoded(state)).hexdigest()[:20],
        "closed": "",
        "plan": plan.text if plan else "",
        "task": state,
    }


def _numbered(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and "seq" in value:
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _numbered(item)


def _state(carried: dict[str, Any]) -> dict[str, Any]:
    state = {name: value for name, value in carried["task"].items() if name not in _LOCAL}
    return state | {name: dict(state.get(name, ())) for name in _ORDERED}


def _checked(journal: Journal, place: str, data: bytes) -> dict[str, Any]:
    """Once stored, a malformed task would spoil every start of a session. So it is tried out first."""
    carried = layout.decoded(data, place)
    try:
        is_sound = carried["format"] in (1, _FORMAT) and all(isinstance(carried[name], str) for name in _TEXTS)
        is_sound = is_sound and carried["session"] and carried["updated"] == clock.normalised(carried["updated"])
        clock.seconds_of(carried["updated"])
        is_sound = is_sound and all("status" in step for step in carried["task"].get("steps", ()))
        task = carried_task(_state(carried))
        add_handoff(Block(), journal.store, task, None)
        task.as_dict()
        fold(task, [Event(Kind.USER, "Go on with the next step."), Event(Kind.AGENT, "Done.", EventData(final=True))])
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        is_sound = False
    if not is_sound:
        raise Refused("task-invalid", "it is not a task that this version of mnemark can read")
    return carried


def _receive(journal: Journal, carried: dict[str, Any]) -> None:
    task = carried_task(_state(carried))
    with journal.transaction():
        session = journal.ensure_session(carried["session"], carried["host"])
        journal.describe_session(session, branch=carried["branch"], head=carried["head"])
        if carried["plan"]:
            journal.record(session, Event(Kind.APPROVED_PLAN, carried["plan"], at=carried["updated"]))
            for plan in task.approved_plans[-1:]:
                plan.seq = max((e.seq for e in journal.history.of_session(session.id, [Kind.APPROVED_PLAN])), default=0)
        facts = EventData(task=as_data(task), revision=carried["revision"])
        journal.record(session, Event(Kind.CARRIED, task.title, facts, at=carried["updated"]))


def _revision_held(journal: Journal, session: Session) -> str:
    """The revision last received of a task from another machine; empty for one that is worked on here."""
    last = journal.history.latest(session.id, Kind.CARRIED, Kind.USER)
    return str(last.data.revision) if last else ""


def _close(journal: Journal, session: Session, why: str) -> None:
    if current_task(journal, session).is_unfinished:
        journal.record(session, Event(Kind.CLOSED, why, EventData(by="user")))


def _oldest_kept() -> str:
    return clock.stamp(time.time() - resuming.RECENT_DAYS * clock.DAY)
