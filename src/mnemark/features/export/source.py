"""Reading an export, whether it is a folder or a zip file."""

import os
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from mnemark.core.errors import NotFound, Refused
from mnemark.core.limits import TRANSCRIPT_LINE_BYTES
from mnemark.core.paths import StrPath
from mnemark.features.export.layout import MANIFEST


class ExportSource:
    """`names` are its regular files, from its root and with forward slashes. Links are never followed."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(os.path.abspath(os.path.expanduser(path)))
        self._archive: zipfile.ZipFile | None = None
        self._root = ""
        if self.path.name == MANIFEST:
            self.path = self.path.parent
        if not self.path.exists():
            raise NotFound(f"There is no {self.path}. Give what `mnemark export` wrote.")
        self.names = sorted(self._in_zip() if self.path.is_file() else self._in_folder())
        if MANIFEST not in self.names:
            self.close()
            raise Refused("not-an-export", f"{self.path} has no {MANIFEST}. Give what `mnemark export` wrote.")

    def close(self) -> None:
        if self._archive:
            self._archive.close()

    def read(self, name: str, limit: int) -> bytes:
        with self._open(name) as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise Refused("too-large", f"{name} has more than {limit:,} bytes")
        return data

    def lines(self, name: str) -> Iterator[bytes]:
        with self._open(name) as file:
            while line := file.readline(TRANSCRIPT_LINE_BYTES):
                yield line

    def modified(self, name: str) -> float:
        if self._archive:
            return time.mktime((*self._archive.getinfo(self._root + name).date_time, 0, 0, -1))
        return (self.path / name).stat().st_mtime

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        path = self.path / name
        try:
            with self._archive.open(self._root + name) if self._archive else open(path, "rb") as file:
                yield file
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise Refused("export-damaged", f"{path} cannot be read ({error}). Export again.") from None

    def _in_folder(self) -> Iterator[str]:
        if not (self.path / MANIFEST).is_file():
            return
        for folder, folders, names in os.walk(self.path):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for path in (Path(folder, name) for name in names):
                if path.is_file() and not path.is_symlink():
                    yield path.relative_to(self.path).as_posix()

    def _in_zip(self) -> list[str]:
        try:
            self._archive = zipfile.ZipFile(self.path)
        except zipfile.BadZipFile:
            raise Refused("not-an-export", f"{self.path} is not a whole zip file. Export again.") from None
        names = [name for name in self._archive.namelist() if not name.endswith("/")]
        # A folder that was zipped by hand has its own name in front.
        manifests = [name for name in names if name.rpartition("/")[2] == MANIFEST]
        self._root = min(manifests, key=len, default=MANIFEST).removesuffix(MANIFEST)
        return [name.removeprefix(self._root) for name in names if name.startswith(self._root)]
