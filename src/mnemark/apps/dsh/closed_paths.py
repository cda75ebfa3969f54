"""What dsh's file tools may not touch in a conversation that is not the owner's alone."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from mnemark.apps.dsh.request import Request
from mnemark.core.database import HOOK_LOCK_TIMEOUT
from mnemark.core.errors import MnemarkError
from mnemark.core.paths import canonical, is_within
from mnemark.hosts import claude_code
from mnemark.hosts.dsh import PRIVATE_PARTS, config_folder
from mnemark.store.attachments import Attachments
from mnemark.store.state import open_state

_PATH_ARGUMENTS = ("file_path", "path")
_SEARCH_TOOLS = ("grep", "glob")
_TEAM_FOLDER = ".mnemark"


def reaches_memory(request: Request, tool: str, arguments: dict[str, Any]) -> bool:
    """A search also reaches everything under its folder."""
    named = [arguments[key] for key in _PATH_ARGUMENTS if isinstance(arguments.get(key), str)]
    searches = tool in _SEARCH_TOOLS
    if searches:
        named = named or ["."]
    if tool == "glob":
        named.append(os.path.join(named[0], re.split(r"[*?\[{]", str(arguments.get("pattern", "")), maxsplit=1)[0]))
    if not named:
        return False
    closed = [_folded(folder) for folder in _closed(request)]
    return any(
        _TEAM_FOLDER in re.split(r"[/\\]", _folded(path))
        or (searches and os.path.isdir(os.path.join(path, _TEAM_FOLDER)))
        or any(is_within(_folded(path), folder) or (searches and is_within(folder, _folded(path))) for folder in closed)
        for name in named
        for path in _readings(request.cwd, name.replace("\0", ""))
    )


def _readings(cwd: str, name: str) -> set[str]:
    """Tools differ over `~`, and over whether `..` is taken before or after a symlink."""
    joined = {os.path.join(cwd, name), os.path.join(cwd, os.path.expanduser(name))}
    return joined | set(map(os.path.normpath, joined))


def _folded(path: str) -> str:
    """Case is ignored, as many file systems do."""
    return canonical(path).casefold()


def _closed(request: Request) -> Iterator[str]:
    home = request.home
    # Any of these may be a symlink to somewhere else, such as a synced folder.
    projects = os.path.join(home.notes, "projects")
    yield from map(str, (home.path, home.config, home.notes, home.global_notes, projects, home.journals, home.cache))
    with suppress(OSError):
        yield from (os.path.join(projects, name) for name in os.listdir(projects))
    yield from (os.path.join(config_folder(), name) for name in PRIVATE_PARTS)
    yield os.path.join(claude_code.config_folder(), "projects")
    # A store that cannot be opened must not close every path, which would stop all work.
    with suppress(OSError, sqlite3.Error, MnemarkError), closing(open_state(home, HOOK_LOCK_TIMEOUT)) as state:
        yield from Attachments(state).of_every_project()
