"""Reading files that people save, and writing files that must never be torn."""

import errno
import os
import stat
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from mnemark.core.errors import Refused, StoreError
from mnemark.core.paths import StrPath

if sys.platform == "darwin":
    import fcntl

_LOCK_SECONDS = 30
_PAUSES_FOR_WINDOWS = (0.01, 0.05, 0.2, 0.5, 1.0)
_JUNCTION = 0xA0000003  # a link to a folder, which Windows reports as a folder
_T = TypeVar("_T")


def read_bytes(path: StrPath, limit: int) -> bytes:
    """A regular file's bytes. A pipe, a device or a file past `limit` is refused before it is opened."""
    facts = os.stat(path)
    if not stat.S_ISREG(facts.st_mode):
        raise Refused("not-a-file", f"{os.fspath(path)} is not a regular file.")
    if facts.st_size > limit:
        raise Refused("too-large", f"{os.fspath(path)} has {facts.st_size:,} bytes; the limit is {limit:,}.")
    with when_free(lambda: open(path, "rb")) as file:
        return file.read()


def encoding_of(data: bytes) -> str:
    """What to read a file in, and to write it back in: so for ASCII, UTF-8."""
    import chardet  # 60 ms, which a hook pays only when a note has changed

    # With DOS and old Mac code pages in the running, one accent in a short note is often taken for one of theirs.
    # The excluded ones are spelled in ASCII, so code or a terminal's escapes in a note could pass for them.
    era = chardet.EncodingEra.MODERN_WEB
    excluded = ("hz", "utf-7", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr")
    guess = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1, exclude_encodings=excluded)
    return "utf-8" if guess["encoding"] in (None, "ascii") else str(guess["encoding"])


def code_page_of(data: bytes) -> str:
    """Empty for Unicode. A file does not name its code page, so this is a guess, which a person should hear of."""
    if data.isascii():  # the doctor asks this of every note, and a guess takes a third of a millisecond
        return ""
    encoding = encoding_of(data)
    with suppress(UnicodeDecodeError):  # damaged Unicode is a guess too
        if encoding.lower().startswith("utf"):
            data.decode(encoding)
            return ""
    return encoding


def decode(data: bytes) -> str:
    """The text of a file that a person saved, with LF line ends."""
    text = data.decode(encoding_of(data), "replace")
    # Among LF lines a lone CR is content, such as a pasted progress bar.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def decode_exactly(data: bytes, name: StrPath) -> str:
    """`decode`, for text that will be stored. Raises Refused if it would be a guess."""
    if code_page_of(data):
        raise _not_unicode(name)
    return decode(data)


def encode_edit(text: str, original: bytes, name: StrPath) -> bytes:
    """The bytes to write for an edit of `decode(original)`: UTF-8, unless the original's code page was guessed.

    Then they are in that code page, and only ASCII may have been added. So even after a wrong guess, all that the
    edit did not touch has the bytes that it had. Raises Refused otherwise.
    """
    if not (code_page := code_page_of(original)):
        return text.encode(errors="replace")
    before = original.decode(code_page, "replace")
    if before.encode(code_page, "replace") != original or not "".join(Counter(text) - Counter(before)).isascii():
        raise _not_unicode(name)
    return text.encode(code_page)


def _not_unicode(name: StrPath) -> Refused:
    cause = f"{os.fspath(name)} is not in UTF-8, and a guess at its encoding could garble it"
    return Refused("not-unicode", f"{cause}. Save it as UTF-8, then try again.")


def read_text(path: StrPath, limit: int) -> str:
    return decode(read_bytes(path, limit))


def write_atomically(path: StrPath, content: str | bytes, *, durable: bool = True) -> None:
    """Replace a file in one step, through any symlink and keeping its mode."""
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".mnemark-{os.urandom(6).hex()}.tmp")
    try:
        mode = stat.S_IMODE(os.stat(target).st_mode)
    except FileNotFoundError:
        mode = None
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.chmod(temporary, mode)
            file.write(content.encode() if isinstance(content, str) else content)
            if durable:
                file.flush()
                full_sync(file.fileno())
        replace(temporary, target)
    except BaseException:
        remove(temporary)
        raise
    if durable:
        sync_folder(folder)


def when_free(action: Callable[[], _T]) -> _T:
    """Windows refuses while a file is being replaced, or a reader, an indexer or a virus scanner has it open."""
    for pause in _PAUSES_FOR_WINDOWS if sys.platform == "win32" else ():
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


def replace(source: StrPath, target: StrPath) -> None:
    _allow_removal(target)
    when_free(lambda: os.replace(source, target))


def _allow_removal(path: StrPath) -> None:
    """Windows neither deletes nor replaces a read-only file, and git makes all its objects so."""
    if sys.platform == "win32" and not os.path.islink(path):
        with suppress(OSError):
            os.chmod(path, stat.S_IREAD | stat.S_IWRITE | os.stat(path).st_mode)


def full_sync(descriptor: int) -> None:
    """On macOS, fsync stops at the drive's cache, which a power cut empties."""
    if sys.platform == "darwin":
        with suppress(OSError):  # not every file system has it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: StrPath) -> None:
    """Make a rename in `folder` survive a power cut. Windows has no such call, nor have some shared folders."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            full_sync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)


def remove(path: StrPath) -> None:
    _allow_removal(path)
    with suppress(FileNotFoundError):
        when_free(lambda: os.remove(path))


def remove_tree(path: StrPath) -> None:
    """Remove a folder with all that is in it, or a file. Links are not followed. Raises if anything stays."""
    with suppress(FileNotFoundError):
        facts = os.lstat(path)
        if not stat.S_ISDIR(facts.st_mode) or getattr(facts, "st_reparse_tag", 0) == _JUNCTION:
            return remove(path)
        for name in os.listdir(path):
            remove_tree(os.path.join(path, name))
        _allow_removal(path)
        when_free(lambda: os.rmdir(path))


def raise_unless_gone(error: OSError) -> None:
    """For `os.walk`, to which a folder that cannot be listed would otherwise pass for an empty one."""
    if not isinstance(error, FileNotFoundError):
        raise error


@contextmanager
def locked(path: StrPath) -> Iterator[None]:
    """Hold a lock across processes. It is re-entrant, and freed if its holder is killed."""
    from filelock import FileLock, Timeout  # 70 ms, and few hooks write a note

    lock = FileLock(os.fspath(path), timeout=_LOCK_SECONDS, is_singleton=True)
    try:
        lock.acquire(poll_interval=0.01)
    except Timeout:
        raise StoreError("locked", f"Another mnemark process holds {path}. Try again.") from None
    try:
        yield
    finally:
        lock.release()
