"""Planning and carrying out setup and uninstall. Everything is worked out before anything is written."""

import difflib
import json
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.limits import SETTINGS_BYTES
from mnemark.hosts.settings.edits import unparseable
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

    def edited(self, wiring: Wiring) -> tuple[Path, ...]:
        keys = (key.split(":", 2) for key in self.files)
        return tuple(Path(path) for host, _, path in keys if host == wiring.name)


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
        return WiringRecord(**{each.name: stored[each.name] for each in fields(WiringRecord) if each.name in stored})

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

    def plan_uninstall(self, wirings: Iterable[Wiring], launcher: Launcher) -> Plan:
        plan = Plan(record=self.record())
        for wiring in wirings:
            plan.record.hosts.pop(wiring.name, None)
            for edit in reversed(_edits(wiring, launcher, plan)):
                self._plan(plan, wiring, edit, undo=True)
        return plan

    def in_utf16(self, wiring: Wiring) -> list[Path]:
        """The host's edited files that are in UTF-16, as Windows PowerShell saves them. Hosts read UTF-8."""
        paths = dict.fromkeys(self.record().edited(wiring))
        return [path for path in paths if files.encoding_of(_bytes_of(path) or b"").lower().startswith("utf-16")]

    def carry_out(self, plan: Plan) -> None:
        for change in reversed(plan.changes):
            first = next(other for other in plan.changes if other.path == change.path)
            if _bytes_of(change.path) != first.before:
                raise Refused("changed-meanwhile", f"{change.path} has just changed. Nothing was written; try again.")
        missing = {str(p) for change in plan.changes if change.after for p in change.path.parents if not p.exists()}
        made = sorted(missing.union(plan.record.folders), reverse=True)
        # The record goes first on setup and last on uninstall, so a run cut short can always be undone.
        self._save(replace(plan.record, files=self.record().files | plan.record.files, folders=made))
        for change in plan.changes:
            if change.after is None:
                files.remove(change.path)
            else:
                files.write_atomically(change.path, change.after)
        for folder in map(Path, made):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
        self._save(replace(plan.record, folders=[folder for folder in made if Path(folder).is_dir()]))

    def _save(self, record: WiringRecord) -> None:
        self._home.ensure(self._home.state)
        files.write_atomically(self._record_path, json.dumps(asdict(record), indent=1))

    def _plan(self, plan: Plan, wiring: Wiring, edit: Edit, *, undo: bool) -> None:
        earlier = [change.after for change in plan.changes if change.path == edit.path]
        before = earlier[-1] if earlier else _bytes_of(edit.path)
        encoding = files.encoding_of(before or b"").lower()
        try:
            raw = None if before is None else before.decode(encoding)
        except UnicodeDecodeError as error:
            raise unparseable(edit.path, error) from None
        text = raw and raw.replace("\r\n", "\n")
        memos, key = plan.record.files, f"{wiring.name}:{type(edit).__name__}:{edit.path}"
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


def _with_line_ends_of(raw: str, text: str) -> str:
    """`text`, an edit of `raw` with LF line ends. Where `raw` mixes LF and CRLF, each line keeps its own."""
    if raw.count("\r\n") in (0, raw.count("\n")):
        return text.replace("\n", "\r\n") if "\r\n" in raw else text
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
