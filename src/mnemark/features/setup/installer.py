"""Planning and carrying out setup and uninstall. Everything is worked out before anything is written."""

import difflib
import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, cast

from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.limits import SETTINGS_BYTES
from mnemark.features.setup.settings_files import put
from mnemark.hosts import ALIASES
from mnemark.hosts.settings.edits import Retired, unparseable
from mnemark.hosts.settings.model import Edit, Launcher, Wiring
from mnemark.store.home import Home


@dataclass
class Change:
    """`before` and `after` are the file's bytes; None is no file."""

    host: str
    path: Path
    summary: str
    before: bytes | None
    after: bytes | None

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "change"

    def as_dict(self) -> dict[str, str]:
        return {"host": self.host, "path": str(self.path), "action": self.action, "summary": self.summary}


@dataclass
class WiringRecord:
    format: int = 1
    hosts: dict[str, dict[str, Any]] = field(default_factory=dict)  # the options that each was wired with
    files: dict[str, dict[str, Any]] = field(default_factory=dict)  # each edit's memo, by `host:kind of edit:path`
    folders: list[str] = field(default_factory=list)  # those that setup made

    def edits_of(self, wiring: Wiring) -> list[tuple[str, Path]]:
        """The kind and the path of each."""
        keys = (key.split(":", 2) for key in self.files)
        return [(kind, Path(path)) for host, kind, path in keys if host == wiring.name]

    def edited(self, wiring: Wiring) -> tuple[Path, ...]:
        return tuple(path for _, path in self.edits_of(wiring))

    def key_of(self, wiring: Wiring, edit: Edit) -> str:
        """Profiles that share a file through a link share its memo, which tells how the file first was."""
        kind, real = type(edit).__name__, os.path.realpath(edit.path)
        same = (path for other, path in self.edits_of(wiring) if other == kind and os.path.realpath(path) == real)
        return f"{wiring.name}:{kind}:{next(same, edit.path)}"


@dataclass
class Plan:
    record: WiringRecord
    changes: list[Change] = field(default_factory=list)


class Installer:
    """It records only how to undo its edits, never a copy of a settings file, which may hold other tools' keys."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._record_path = home.state / "wiring.json"

    def record(self) -> WiringRecord:
        try:
            stored = dict(json.loads(self._record_path.read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return WiringRecord()  # entries are also known by their content, so uninstall still works
        record = WiringRecord(**{each.name: stored[each.name] for each in fields(WiringRecord) if each.name in stored})
        record.hosts = {_renamed(host): options for host, options in record.hosts.items()}
        record.files = {_renamed(key): memo for key, memo in record.files.items()}
        return record

    def plan_setup(self, wirings: Iterable[Wiring], launcher: Launcher, readers: Collection[str] = ()) -> Plan:
        """The hosts named in `readers` are wired read-only, whatever `launcher` says."""
        plan = Plan(record=self.record())
        for wiring in wirings:
            own = replace(launcher, read_only=True) if wiring.name in readers else launcher
            plan.record.hosts[wiring.name] = {"read_only": own.read_only, **own.options}
            for edit in _edits(wiring, own, plan):
                self._plan(plan, wiring, edit, undo=False)
        return plan

    def refusals(self, wirings: Iterable[Wiring], launcher: Launcher) -> dict[str, str]:
        """By host, why it cannot be set up, so that one that nobody asked for need not stop the others."""
        reasons = {}
        for wiring in wirings:
            try:
                self.plan_setup([wiring], launcher)
            except Refused as error:
                reasons[wiring.name] = str(error)
        return reasons

    def plan_uninstall(self, wirings: Iterable[Wiring], launcher: Launcher, *, every_profile: bool = False) -> Plan:
        """Of the profile that the environment selects, or of `every_profile` that setup has wired."""
        plan = Plan(record=self.record())
        for wiring in wirings:
            plan.record.hosts.pop(wiring.name, None)
            edits = _edits(wiring, launcher, plan)
            elsewhere = _in_other_profiles(edits, plan.record.edits_of(wiring)) if every_profile else []
            for edit in reversed(elsewhere + edits):
                self._plan(plan, wiring, edit, undo=True)
        return plan

    def in_utf16(self, wiring: Wiring) -> list[Path]:
        """The host's edited files that are in UTF-16, as Windows PowerShell saves them. Hosts read UTF-8."""
        paths = dict.fromkeys(self.record().edited(wiring))
        return [path for path in paths if files.encoding_of(_bytes_of(path) or b"").lower().startswith("utf-16")]

    def carry_out(self, plan: Plan) -> None:
        """All of it or none. Raises Refused."""
        by_file: dict[str, Change] = {}
        for change in plan.changes:
            real = os.path.realpath(change.path)
            by_file[real] = replace(by_file.get(real, change), after=change.after)
        changes, earlier = list(by_file.values()), self.record()
        for change in changes:
            if _bytes_of(change.path) != change.before:
                raise Refused("changed-meanwhile", f"{change.path} has just changed. Nothing was written; try again.")
        missing = {str(p) for change in changes if change.after for p in change.path.parents if not p.exists()}
        made = sorted(missing.union(plan.record.folders), reverse=True)
        # The record goes first on setup and last on uninstall, so a run cut short can always be undone.
        self._save(replace(plan.record, files=earlier.files | plan.record.files, folders=made))
        for count, change in enumerate(changes, 1):
            try:
                put(change.path, change.after)
            except OSError as error:
                for done in changes[:count]:
                    if _bytes_of(done.path) != done.before:
                        put(done.path, done.before)
                self._finish(earlier, made)
                cause = f"{change.path} cannot be written: {error.strerror}"
                raise Refused(
                    "settings-unwritable", f"{cause}. Nothing was changed. Make it writable, or name the other hosts."
                ) from None
        self._finish(plan.record, made)

    def _finish(self, record: WiringRecord, made: list[str]) -> None:
        for folder in made:
            with suppress(OSError):  # only an empty one goes
                os.rmdir(folder)
        self._save(replace(record, folders=[folder for folder in made if os.path.isdir(folder)]))

    def _save(self, record: WiringRecord) -> None:
        self._home.ensure(self._home.state)
        files.write_atomically(self._record_path, json.dumps(asdict(record), indent=1))

    def _plan(self, plan: Plan, wiring: Wiring, edit: Edit, *, undo: bool) -> None:
        if isinstance(edit, Retired):
            edit, undo = edit.edit, True
        edit, real = _at(edit, edit.path.absolute()), os.path.realpath(edit.path)
        earlier = [change.after for change in plan.changes if os.path.realpath(change.path) == real]
        before = earlier[-1] if earlier else _bytes_of(edit.path)
        encoding = files.encoding_of(before or b"").lower()
        try:
            raw = None if before is None else before.decode(encoding)
        except UnicodeDecodeError as error:
            raise unparseable(edit.path, error) from None
        text = raw and raw.replace(_line_end_of(raw), "\n")
        memos, key = plan.record.files, plan.record.key_of(wiring, edit)
        if undo:
            memo = memos.pop(key, {})
            result = None if text is None else edit.undo(text, memo)
        else:
            result = edit.apply(text, memos.setdefault(key, {}))
        if result != text:
            edited = _with_line_ends_of(raw or "", result or "")
            after = None if result is None else edited.encode(encoding, "replace")
            if before and after and files.code_page_of(before):
                after = files.encode_edit(edited, before, edit.path)
            if (raw and raw.encode(encoding) != before) or (after and after.decode(encoding) != edited):
                raise unparseable(edit.path, f"it is saved as {encoding}; save it as UTF-8")
            plan.changes.append(
                Change(wiring.name, edit.path, f"undo: {edit.summary}" if undo else edit.summary, before, after)
            )


def _edits(wiring: Wiring, launcher: Launcher, plan: Plan) -> list[Edit]:
    return list(wiring.edits(replace(launcher, edited=plan.record.edited(wiring))))


def _in_other_profiles(edits: list[Edit], recorded: list[tuple[str, Path]]) -> list[Edit]:
    """`edits`, aimed at the recorded files that they do not reach. Such a file has the same name, or else role."""
    reached = {edit.path.absolute() for edit in edits}
    current = [edit for edit in edits if not isinstance(edit, Retired)]
    found = []
    for path, kind in {path: kind for kind, path in recorded if path not in reached}.items():
        named = [edit for edit in current if edit.path.name == path.name]
        found += [_at(edit, path) for edit in named or [edit for edit in current if type(edit).__name__ == kind]]
    return found


def _at(edit: Edit, path: Path) -> Edit:
    return edit if edit.path == path else cast(Edit, replace(cast(Any, edit), path=path))


def _renamed(key: str) -> str:
    """`key` starts with the name that a host had when it was wired."""
    host, colon, rest = key.partition(":")
    return ALIASES.get(host, host) + colon + rest


def _line_end_of(raw: str) -> str:
    """The one to read as LF. Among LF lines a lone CR is content."""
    return "\r" if "\r" in raw and "\n" not in raw else "\r\n"


def _with_line_ends_of(raw: str, text: str) -> str:
    """`text`, an edit of `raw` with LF line ends. Where `raw` mixes LF and CRLF, each line keeps its own."""
    if raw.count("\r\n") in (0, raw.count("\n")):
        return text.replace("\n", _line_end_of(raw)) if "\r\n" in raw or _line_end_of(raw) == "\r" else text
    old, (*new, last) = raw.split("\n")[:-1], text.split("\n")
    # A JSON line gains a comma when another is added after it, and is still the same line.
    before, after = ([line.rstrip("\r,") for line in lines] for lines in (old, new))
    for was, now, count in difflib.SequenceMatcher(None, before, after).get_matching_blocks():
        for offset in range(count):
            if old[was + offset].endswith("\r"):
                new[now + offset] += "\r"
    return "\n".join([*new, last])


def _bytes_of(path: Path) -> bytes | None:
    return files.read_bytes(path, SETTINGS_BYTES) if path.exists() else None
