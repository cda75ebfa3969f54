"""What dsh's web UI shows: mnemark's own page, and what one session loaded and saved."""

import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import closing

from mnemark.apps.dsh.request import Answer, Request
from mnemark.core import clock
from mnemark.core.database import HOOK_LOCK_TIMEOUT
from mnemark.core.errors import StoreError
from mnemark.hosts.dsh.transcript import transcripts
from mnemark.journal.deliveries import Delivery, DeliveryKind
from mnemark.session.workspace import Workspace
from mnemark.store.project import Projects
from mnemark.store.state import open_state

_START_SECONDS = 30
_LOADED = (DeliveryKind.BRIEF, DeliveryKind.HANDOFF, DeliveryKind.RECALL, DeliveryKind.EDIT, DeliveryKind.OPENED)
_MOST_SHOWN = 100


class Pages:
    """`mnemark ui` for each project that is asked for. They end with the bridge."""

    def __init__(self) -> None:
        self._running: dict[str, tuple[subprocess.Popen[str], str]] = {}
        self._lock = threading.Lock()

    def link(self, request: Request) -> Answer:
        project = _project_of(request)
        with self._lock:
            if project not in self._running or self._running[project][0].poll() is not None:
                self._start(request, project)
            return {"url": self._running[project][1]}

    def close(self) -> None:
        for process, _ in list(self._running.values()):
            process.terminate()

    def _start(self, request: Request, project: str) -> None:
        # -P, so that no file in the folder that dsh was started in is imported.
        command = [sys.executable, "-P", "-m", "mnemark", "--home", str(request.home.path)]
        if project:
            command += ["--project", project]
        command += ["ui", "--no-open", "--port", "0"]
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
        )
        self._running[project] = (process, "")
        (timer := threading.Timer(_START_SECONDS, process.kill)).start()
        line, output = "it printed no link", process.stdout or ()
        for line in output:
            if link := re.search(r"http://\S+", line):
                self._running[project] = (process, link[0])
                threading.Thread(target=_drain, args=(output,), daemon=True).start()
                break
        timer.cancel()
        if not self._running[project][1]:
            process.wait()
            raise StoreError("page-unavailable", f"The memory page did not start: {line.strip()}")


def _drain(output: Iterable[str]) -> None:
    """A full pipe would stall the server."""
    for _ in output:
        pass


def activity(request: Request) -> Answer:
    deliveries = []
    if request.session and (project := _project_of(request, or_latest=False)):
        with Workspace.open("", request.home, project=project) as workspace:
            deliveries = workspace.journal.deliveries.of(request.session, *_LOADED, DeliveryKind.SAVED)
    return {
        "loaded": [_entry(delivery) for delivery in deliveries if delivery.kind in _LOADED][-_MOST_SHOWN:],
        "saved": [_entry(delivery) for delivery in deliveries if delivery.kind is DeliveryKind.SAVED][-_MOST_SHOWN:],
    }


def _entry(delivery: Delivery) -> dict[str, str]:
    names = ", ".join(f"{note.name}.md" for note in delivery.notes)
    label = f"{clock.local(delivery.at)} {delivery.kind}" + (f": {names}" if names else "")
    return {"label": label, "text": delivery.text or names}


def _project_of(request: Request, or_latest: bool = True) -> str:
    """The session's project. With no session, that of dsh's latest, since dsh itself may run anywhere."""
    with closing(open_state(request.home, HOOK_LOCK_TIMEOUT)) as state:
        projects = Projects(state)
        for session in (request.session, *(_latest_sessions() if or_latest else ())):
            if bound := projects.of_session(session):
                return bound[0].id
    return ""


def _latest_sessions() -> list[str]:
    logs = sorted(transcripts(), key=os.path.getmtime, reverse=True)
    return [os.path.basename(os.path.dirname(log)) for log in logs[:_MOST_SHOWN]]
