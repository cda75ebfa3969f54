"""Health: whether the hosts are wired and firing, what the doctor finds, and what the counts leave out."""

from pathlib import Path
from typing import Any

from starlette.responses import Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import PageRequest
from mnemark.core import clock
from mnemark.features.doctor import examine
from mnemark.features.setup.status import status
from mnemark.notes.catalog import Subset
from mnemark.store import faults

_FINDINGS_SHOWN = 10


def show(request: PageRequest) -> Response:
    checked = change_cache.cached(request.state, request.memory, "health", lambda: _check(request))
    return request.page("health.html", **checked.found, checked=clock.stamp(checked.at), most=_FINDINGS_SHOWN)


def check_again(request: PageRequest) -> Response:
    request.state.cache.pop((request.memory.project.id, "health"), None)
    return request.done(request.language("Checked."))


def clear_faults(request: PageRequest) -> Response:
    faults.clear(request.state.home)
    return check_again(request)


def _check(request: PageRequest) -> dict[str, Any]:
    state, workspace = request.state, request.memory.workspace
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
