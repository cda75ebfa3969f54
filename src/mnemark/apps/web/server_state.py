"""What one running page keeps between requests. No store stays open, so that it can be moved."""

import secrets
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any

from mnemark.core.caller import Caller
from mnemark.store.home import Home

_TOASTS_KEPT = 50


@dataclass
class Toast:
    """What an action did. `undo` is the path and the fields of a form that takes it back.

    With `confirm`, the form that goes ahead, it says what an action would do.
    """

    text: str
    undo: tuple[str, dict[str, str]] | None = None
    is_error: bool = False
    confirm: tuple[str, dict[str, str]] | None = None


@dataclass
class ServerState:
    """`folder` or `project` says which project opens first. `wired_home` is the store's path as hosts know it."""

    home: Home
    folder: str = "."
    project: str = ""
    wired_home: str = ""
    is_demo: bool = False
    caller: Caller = field(default_factory=Caller)  # whoever started the page, since they hold its link
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    # For the browser's command line, which other users can read: it works once.
    launch_token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    cache: dict[tuple[str, str], Any] = field(default_factory=dict)
    _toasts: OrderedDict[str, Toast] = field(default_factory=OrderedDict)

    def keep_toast(self, toast: Toast) -> str:
        """Keep a toast across a redirect, so that no link can put words on the page. Returns its key."""
        key = secrets.token_hex(6)
        self._toasts[key] = toast
        if len(self._toasts) > _TOASTS_KEPT:
            self._toasts.popitem(last=False)
        return key

    def pop_toast(self, key: str) -> Toast | None:
        return self._toasts.pop(key, None)
