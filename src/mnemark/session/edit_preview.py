"""What a Write, Edit, MultiEdit or apply_patch would make of a file, without making it."""

import os
import time
from typing import Any

from mnemark.core.errors import Refused
from mnemark.core.paths import canonical
from mnemark.hosts.hook_event import HookEvent
from mnemark.session.index_cap import READABLE_BYTES, Fill, read_index

# Claude Code matches a straight quote against a curly one.
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


def predict(hook: HookEvent, path: str) -> tuple[Fill, Fill] | None:
    """The file at the canonical `path`, before and after. None if there is no telling, or the tool will fail."""
    arguments = hook.arguments
    try:
        text = _text_of(path)
        # The tool's name decides which arguments count: a host ignores those that belong to another tool.
        if hook.tool == "apply_patch":
            after = _patched(arguments.get("command"), hook.cwd, path)
        elif hook.tool == "Write":
            after = Fill.of(content) if isinstance(content := arguments.get("content"), str) else None
        else:
            after = _edited(text, arguments.get("edits") if hook.tool == "MultiEdit" else [arguments], hook.deadline)
    except (OSError, Refused):
        return None  # a pipe, a device or an unreadable file is the host's business
    return None if after is None else (Fill.of(text), after)


def _text_of(path: str) -> str:
    try:
        return read_index(path)
    except FileNotFoundError:
        return ""


def _edited(text: str, edits: Any, deadline: float | None) -> Fill | None:
    for edit in edits if isinstance(edits, list) else ():
        old, new = (edit.get("old_string"), edit.get("new_string")) if isinstance(edit, dict) else (None, None)
        if not isinstance(old, str) or not isinstance(new, str) or (deadline and time.monotonic() > deadline):
            return None
        if not old:
            if text.strip():
                return None
            text = new
            continue
        old, new = _as_in_file(text, old, new)
        times = text.count(old)
        is_for_all = edit.get("replace_all") or edit.get("allow_multiple") or edit.get("expected_replacements") == times
        if times == 0 or (times > 1 and not is_for_all):
            return None
        if len(text) + times * (len(new) - len(old)) > 2 * READABLE_BYTES:
            # Too big to build, and far bigger than any file that we read.
            now = Fill.of(text)
            more_lines, more_bytes = new.count("\n") - old.count("\n"), Fill.of(new).bytes - Fill.of(old).bytes
            return Fill(now.lines + times * more_lines, now.bytes + times * more_bytes)
        text = text.replace(old, new)
    return Fill.of(text)


def _as_in_file(text: str, old: str, new: str) -> tuple[str, str]:
    """Agents write LF and straight quotes whatever the file has, and the host makes up the difference."""
    if "\r\n" in text:
        crlf_old, crlf_new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
        if old not in text or crlf_old in text:
            old, new = crlf_old, crlf_new
    if old not in text and (at := text.translate(_STRAIGHT).find(old.translate(_STRAIGHT))) >= 0:
        old = text[at : at + len(old)]
    return old, new


def _patched(patch: Any, cwd: str, index: str) -> Fill | None:
    """A patch that applies at all adds its `+` lines and removes its `-` lines, so it need not be applied."""
    fills: dict[str, Fill] = {}
    for action, source, target, lines in _sections(patch if isinstance(patch, str) else "", cwd):
        if index not in (source, target):
            continue
        text = _text_of(source) if action == "Update" and source not in fills else ""
        fill = fills.get(source, Fill.of(text)) if action == "Update" else Fill()
        line_end = 2 if "\r\n" in text else 1
        for line in lines:
            sign = {"+": 1, "-": -1}.get(line[:1], 0)
            fill.lines += sign
            fill.bytes += sign * (Fill.of(line[1:]).bytes + line_end)
        fills[source] = Fill()
        fills[target] = fill
    return fills.get(index)


def _sections(patch: str, cwd: str) -> list[tuple[str, str, str, list[str]]]:
    """Each file's action, its path before and after, and its lines."""
    sections: list[tuple[str, str, str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        header, _, name = line.partition(": ")
        if header in ("*** Add File", "*** Update File", "*** Delete File", "*** Move to") and "\0" not in name:
            path = canonical(os.path.join(cwd, os.path.expanduser(name.strip())))
            if header != "*** Move to":
                sections.append((header.split()[1], path, path, []))
            elif sections:
                sections[-1] = (sections[-1][0], sections[-1][1], path, [])
        elif sections:
            sections[-1][3].append(line)
    return sections
