"""Comparing paths the way the file system does."""

import os
import sys
import unicodedata

StrPath = str | os.PathLike[str]


def is_windows_path(path: str) -> bool:
    return path[1:2] == ":" and path[0].isalpha() and path[2:3] in ("", "/", "\\")


def canonical(path: StrPath) -> str:
    """One spelling for a path: absolute, symlinks resolved, no trailing separator."""
    text = os.fspath(path).replace("\0", "")  # a model may write one, and no system call takes it
    if text.startswith("\\\\?\\") and is_windows_path(text[4:]):  # the long form of a Windows path
        text = text[4:]
    if os.name != "nt" and is_windows_path(text):  # a Windows host's folder, seen from WSL or an import
        return text[0].upper() + text[1:].replace("\\", "/").rstrip("/")
    return os.path.realpath(os.path.expanduser(text))


def comparable(path: str) -> str:
    spelled = path.replace("\\", "/").rstrip("/")
    return spelled.casefold() if is_windows_path(path) else spelled


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies under it. Both are canonical."""
    return (_folded(path) + "/").startswith(_folded(folder) + "/")


def _folded(path: str) -> str:
    """macOS opens a path whatever its case and composition, and resolving it does not restore the spelling."""
    spelled = comparable(path)
    if sys.platform not in ("darwin", "win32"):
        return spelled
    return unicodedata.normalize("NFD", spelled).casefold()


def relative_to(path: str, folder: str) -> str:
    """`path` from `folder` with forward slashes, or `path` itself if it lies elsewhere."""
    if not is_within(path, folder):
        return path
    return "/".join(path.replace("\\", "/").split("/")[comparable(folder).count("/") + 1 :]) or "."


def slug(text: str, length: int = 60) -> str:
    """A name that is legal on every file system, in any script."""
    folded = unicodedata.normalize("NFKC", text[: length * 4]).lower()
    kept = (c if c.isalnum() or c == "_" or unicodedata.category(c)[0] == "M" else " " for c in folded)
    name = "-".join("".join(kept).split())[:length].encode()[:200].decode(errors="ignore").strip("-")
    is_device = name in ("con", "prn", "aux", "nul") or (name[:3] in ("com", "lpt") and name[3:].isdigit())
    return f"{name}-note" if is_device else name
