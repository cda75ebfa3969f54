"""What macOS, Windows, shared folders and an older Python do differently."""

import errno
import os
import re
import stat

from mnemark.core import files, paths
from support.sandbox import ROOT


def test_on_macos_a_folder_is_the_same_in_any_case_and_composition(monkeypatch):
    typed, on_disk = "/Users/dev/caf\u00e9", "/users/dev/Cafe\u0301/src/App.py"
    monkeypatch.setattr("sys.platform", "linux")
    assert not paths.is_within(on_disk, typed)
    monkeypatch.setattr("sys.platform", "darwin")
    assert paths.relative_to(on_disk, typed) == "src/App.py"


def test_the_long_form_of_a_windows_path_is_the_same_path():
    assert paths.canonical("\\\\?\\C:\\work\\shop") == paths.canonical("C:\\work\\shop")


def test_a_file_system_that_cannot_sync_a_folder_is_still_written_to(home, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    files.write_atomically(home / "a.md", "text")
    assert (home / "a.md").read_text() == "text"


def test_no_pattern_repeats_a_group_possessively():
    """Python 3.11.2, which Debian 12 ships, matches `(?:…)*+` wrongly. `(?>(?:…)*)` means the same and works."""
    possessive_group = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")
    sources = (ROOT / "src").rglob("*.py")
    assert [path.name for path in sources if possessive_group.search(path.read_text("utf-8"))] == []
