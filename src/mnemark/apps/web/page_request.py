"""One request: its values, its open memory, and the ways to answer it."""

import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from mnemark.api.memory import Memory
from mnemark.apps.web import change_cache
from mnemark.apps.web.language import Language
from mnemark.apps.web.server_state import ServerState, Toast
from mnemark.apps.web.templating import environment
from mnemark.core.database import LOCK_TIMEOUT
from mnemark.core.errors import Excluded, MnemarkError, StoreError
from mnemark.session.workspace import Workspace
from mnemark.store.config import Config
from mnemark.store.project import Project

_ONE_TIME_VALUES = ("token", "done")
_PAGES = ("/", "/rules", "/log", "/notes", "/tasks", "/session", "/history", "/health", "/settings")


@dataclass
class Paging:
    number: int
    size: int
    total: int

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.offset + self.size, self.total)

    def of(self, items: list[Any]) -> list[Any]:
        return items[self.offset : self.end]


class PageRequest:
    """`request["name"]` is a query or form value, empty if it is absent."""

    def __init__(self, state: ServerState, http: Request, values: dict[str, str]) -> None:
        self.state = state
        self.http = http
        self.values = values
        self.is_htmx = "hx-request" in http.headers

    def __getitem__(self, name: str) -> str:
        return self.values.get(name, "")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the store. It is opened again if it is needed."""
        if memory := vars(self).pop("memory", None):
            memory.close()

    @cached_property
    def memory(self) -> Memory:
        state = self.state
        return Memory.open(
            state.folder, home=state.home.path, caller=state.caller, project=self["project"] or state.project
        )

    @property
    def memory_if_open(self) -> Memory | None:
        """None where memory is off, or config.toml or the store cannot be used."""
        try:
            return self.memory
        except (Excluded, StoreError):
            return None

    @cached_property
    def language(self) -> Language:
        try:
            return Language(Config.load(self.state.home).language)
        except (MnemarkError, OSError):
            return Language("en")

    def number(self, name: str, default: int = 0) -> int:
        text = self[name]
        return int(text) if text.isdecimal() and len(text) < 16 else default

    def paging(self, total: int, size: int) -> Paging:
        return Paging(max(1, min(self.number("page", 1), -(-total // size))), size, total)

    def url(self, path: str, **values: object) -> str:
        """An address in the same project. Empty values are left out."""
        given = {key: value for key, value in {"project": self["project"], **values}.items() if value}
        return f"{path}?{urlencode(given, errors='replace')}" if given else path

    def here(self, **changes: object) -> str:
        """This page's address, with some values changed."""
        kept = {key: value for key, value in self.http.query_params.items() if key not in _ONE_TIME_VALUES}
        return self.url(self.http.scope["path"], **(kept | changes))

    def came_from(self, default: str) -> str:
        """The page that led here, if it is one of ours."""
        return self["back"] if self["back"].partition("?")[0] in _PAGES else default

    def page(self, template: str, status: int = 200, **context: Any) -> Response:
        toast = context.pop("toast", None) or self.state.pop_toast(self["done"])
        html = self._render(template, toast=toast, **self._layout(), **context)
        return HTMLResponse(html, status, {"HX-Replace-Url": self.here()} if self["done"] else None)

    def done(self, text: str, to: str = "", undo: tuple[str, dict[str, str]] | None = None) -> Response:
        """After a change: go to `to`, or back to the form's page, and say what was done."""
        path, _, query = (to or self["back"]).partition("?")
        values = dict(parse_qsl(query)) | {"done": self.state.keep_toast(Toast(text, undo))}
        return RedirectResponse(self.url(path if path in _PAGES else "/", **values), 303)

    def toast(self, toast: Toast, status: int = 200) -> Response:
        """Show a toast and leave the page as it is, with whatever has been typed."""
        headers = {"HX-Retarget": "#toasts", "HX-Reselect": ".toast", "HX-Reswap": "innerHTML", "HX-Push-Url": "false"}
        return HTMLResponse(self._render("toast.html", toast=toast), status, headers)

    def ask(self, warnings: list[str]) -> Response:
        """Say what this form would do, and offer to send it again with `confirmed`."""
        form = (self.http.scope["path"], self.values | {"confirmed": "1"})
        question = Toast(" ".join(map(self.language.if_ours, warnings)), confirm=form)
        if self.is_htmx:
            return self.toast(question, 409)
        return self.page("failure.html", 409, message=question.text, toast=question)

    def failure(self, message: str, status: int) -> Response:
        if self.is_htmx:
            return self.toast(Toast(message, is_error=True), status)
        return self.page("failure.html", status, message=message)

    def _render(self, template: str, **context: Any) -> str:
        say = self.language
        helpers = {"request": self, "url": self.url, "here": self.here, "say": say, "_": say, "ngettext": say.ngettext}
        return environment().get_template(template).render(**helpers, **context)

    def _layout(self) -> dict[str, Any]:
        """What surrounds every page. Settings and errors are shown even where no project opens."""
        theme = self.http.cookies.get("mnemark-theme")
        frame: dict[str, Any] = {
            "theme": theme if theme in ("light", "dark") else "",
            "project": None,
            "projects": [],
            "waiting": 0,
        }
        with suppress(MnemarkError, OSError, sqlite3.Error):
            frame["projects"] = self._served_projects()
            frame["project"] = self.memory.project
            frame["waiting"] = change_cache.waiting(self.state, self.memory)
        return frame

    def _served_projects(self) -> list[Project]:
        with Workspace(self.state.home, self.state.caller, LOCK_TIMEOUT) as store:
            folders = {project: list(filter(None, store.projects.folders(project))) for project in store.projects.all()}
            serves_folderless = not store.config.projects.allow
            return [
                p for p, own in folders.items() if (any(map(store.config.serves, own)) if own else serves_folderless)
            ]
