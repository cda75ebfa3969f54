"""Health: whether the hosts are wired and firing, what the doctor finds, and what the counts leave out."""

import os
from typing import Any

from starlette.responses import Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import Visit
from mnemark.core import clock
from mnemark.features.doctor import examine
from mnemark.features.setup.status import status
from mnemark.notes.catalog import Subset
from mnemark.store import faults

_FINDINGS_SHOWN = 10


def show(visit: Visit) -> Response:
    checked = change_cache.surveyed(visit.site, visit.memory, "health", lambda: _check(visit))
    return visit.page("health.html", **checked.found, checked=clock.stamp(checked.at), most=_FINDINGS_SHOWN)


def check_again(visit: Visit) -> Response:
    visit.site.surveys.pop((visit.memory.project.id, "health"), None)
    return visit.done(visit.language("Checked."))


def clear_faults(visit: Visit) -> Response:
    faults.clear(visit.site.home)
    return check_again(visit)


def _check(visit: Visit) -> dict[str, Any]:
    site, workspace = visit.site, visit.memory.workspace
    report, catalog = examine(workspace), workspace.catalog
    in_force = catalog.count(Subset.IN_FORCE)
    machine = status(site.home, workspace.root if os.path.isdir(workspace.root) else site.folder, site.wired_home)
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
