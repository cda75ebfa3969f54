"""Finding programs on the PATH, and never in the current folder, which may be a stranger's repository."""

import os
import sys


def find_program(name: str) -> str | None:
    """Windows and `shutil.which` would look in the current folder first."""
    return _first(name, os.environ.get("PATHEXT") or ".EXE")


def executable(name: str) -> str:
    """A program that is safe to pass any text: not a batch file, whose arguments cmd.exe would expand.

    Raises FileNotFoundError, as running it would.
    """
    if found := _first(name, ".EXE"):
        return found
    raise FileNotFoundError(f"{name} is not on the PATH")


def ignore_current_folder() -> None:
    """For programs that libraries start by name, such as an editor or the file manager."""
    if sys.platform == "win32":
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"


def _first(name: str, windows_suffixes: str) -> str | None:
    suffixes = windows_suffixes.lower().split(";") if sys.platform == "win32" else [""]
    folders = filter(os.path.isabs, (folder.strip('"') for folder in os.get_exec_path()))
    paths = (os.path.join(folder, name + suffix) for folder in folders for suffix in suffixes)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)
