"""Health: whether the hosts are wired and firing, what the doctor finds, and what the counts leave out."""

from pathlib import Path
from typing import Any

from starlette.responses import Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import PageRequest
from mnemark.apps.web.server_state import ServerState
from mnemark.core import clock
from mnemark.features.doctor import examine
from mnemark.features.setup.status import status
from mnemark.notes.catalog import Subset
from mnemark.session.workspace import Workspace
from mnemark.store import faults

_FINDINGS_SHOWN = 10


def show(request: PageRequest) -> Response:
    """The agents' state is shown even where no project opens."""
    state = request.state
    if memory := request.memory_if_open:
        checked = change_cache.cached(state, memory, "health", lambda: _check(state, memory.workspace))
        found, at = checked.found, clock.stamp(checked.at)
    else:
        found, at = {"machine": status(state.home, state.folder, state.wired_home), "doctor": None}, clock.stamp()
    return request.page("health.html", 200, **found, checked=at, most=_FINDINGS_SHOWN)


def check_again(request: PageRequest) -> Response:
    if memory := request.memory_if_open:
        request.state.cache.pop((memory.project.id, "health"), None)
    return request.done(request.language("Checked."))


def clear_faults(request: PageRequest) -> Response:
    faults.clear(request.state.home)
    return check_again(request)


def _check(state: ServerState, workspace: Workspace) -> dict[str, Any]:
    report, catalog = examine(workspace), workspace.catalog
    in_force = catalog.count(Subset.IN_FORCE)
    machine = status(state.home, workspace.root if Path(workspace.root).is_dir() else state.folder, state.wired_home)
    return {
        "machine": machine,
        # A project that was synced here has no checkout, and so no capture to report.
        "capture": machine["project"] if (machine["project"] or {}).get("id") == workspace.project.id else None,
        "in_force": in_force,
        "doctor": {key: getattr(report, key) for key in ("score", "grade", "issues", "groups", "indexes", "tidy_up")},
        "left_out": {
            "retired": catalog.count(Subset.RETIRED),
            "out_of_force": catalog.count(Subset.OUT_OF_FORCE),
            "broken": catalog.count(Subset.BROKEN),
            "withheld": in_force - catalog.count(Subset.LISTED),
        },
        "config": workspace.config,
    }


ROUTES = (("GET", "/health", show), ("POST", "/health/check", check_again), ("POST", "/health/clear", clear_faults))
