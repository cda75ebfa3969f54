"""The kinds of edit that wiring is made of."""

import copy
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.limits import SETTINGS_BYTES
from mnemark.hosts.settings import jsonc
from mnemark.hosts.settings.model import Edit
from mnemark.hosts.settings.own_hooks import SERVER as SERVER
from mnemark.hosts.settings.own_hooks import is_our_hook

OWNED_MARK = "Written by `mnemark setup`"
Settings = dict[str, Any]


@dataclass(frozen=True)
class JsonEdit:
    """`add` and `remove` change the parsed settings in place. Containers left empty go, unless they were there."""

    path: Path
    summary: str
    add: Callable[[Settings], object]
    remove: Callable[[Settings], object]
    json5: bool = False

    def apply(self, text: str | None, memo: dict[str, Any]) -> str:
        memo.setdefault("blank", text if text is None or not text.strip() else False)
        text = text if text and text.strip() else "{}\n"
        settings = self._parsed(text)
        memo.setdefault("empty", [list(place) for place in _empty_places(settings)])
        return jsonc.patched(text, self._changed(settings, self.add), self.json5)

    def undo(self, text: str, memo: dict[str, Any]) -> str | None:
        if not text.strip():
            return text
        if SERVER not in text.lower() and not memo:
            return text  # never ours, so its faults are no reason to stop an uninstall
        before = self._parsed(text)
        settings = self._changed(before, self.remove)
        kept = {*map(tuple, memo.get("empty", ())), *_empty_places(before)}
        while emptied := [place for place in _empty_places(settings) if place not in kept]:
            container = settings
            for key in emptied[0][:-1]:
                container = container[key]
            del container[emptied[0][-1]]
        if not settings and before and memo.get("blank", False) is not False:
            blank: str | None = memo["blank"]
            return blank
        return jsonc.patched(text, settings, self.json5)

    def _parsed(self, text: str) -> Settings:
        try:
            settings = jsonc.loads(text, self.json5)
        except ValueError as error:
            raise unparseable(self.path, error) from None
        if not isinstance(settings, dict):
            raise unparseable(self.path, "it is not a JSON object")
        return settings

    def _changed(self, settings: Settings, change: Callable[[Settings], object]) -> Settings:
        settings = copy.deepcopy(settings)
        try:
            change(settings)
        except (AttributeError, TypeError):
            raise unparseable(self.path, "a setting that mnemark must add to has an unexpected shape") from None
        return settings


@dataclass(frozen=True)
class TomlEdit:
    """`add` and `remove` change a tomlkit document in place.

    `table` is first put at the end, where TOML allows it: tomlkit would put it above keys that it then swallows.
    """

    path: Path
    summary: str
    add: Callable[[Any], object]
    remove: Callable[[Any], object]
    table: str = ""

    def apply(self, text: str | None, memo: dict[str, Any]) -> str:
        memo.setdefault("created", text is None)
        memo.setdefault("ending", (text or "")[len((text or "").rstrip("\n")) :])
        text = text or ""
        with suppress(tomllib.TOMLDecodeError):  # it is there already, or its parent is an inline table
            tomllib.loads(longer := (text and text.removesuffix("\n") + "\n\n") + self.table)
            text = longer
        return self._changed(text, self.add)

    def undo(self, text: str, memo: dict[str, Any]) -> str | None:
        result = self._changed(text, self.remove)
        if result == text:
            return text
        ending: str = memo.get("ending", "\n")
        return None if memo.get("created") and not result.strip() else result.rstrip("\n") + ending

    def _changed(self, text: str, change: Callable[[Any], object]) -> str:
        try:
            document = tomlkit.parse(text)
            change(document)
        except (TOMLKitError, AttributeError, TypeError, ValueError) as error:
            raise unparseable(self.path, error) from None
        return tomlkit.dumps(document)


@dataclass(frozen=True)
class OwnedFile:
    """A whole file of ours. `content` holds OWNED_MARK; a file without it is someone else's and is left alone."""

    path: Path
    summary: str
    content: str

    def apply(self, text: str | None, memo: dict[str, Any]) -> str | None:
        if text is not None and OWNED_MARK not in text:
            raise not_ours(self.path)
        return self.content

    def undo(self, text: str, memo: dict[str, Any]) -> str | None:
        return None if OWNED_MARK in text else text


@dataclass(frozen=True)
class Withheld:
    """A file of ours that is not wanted now, because something else provides it."""

    path: Path
    summary: str

    def apply(self, text: str | None, memo: dict[str, Any]) -> str | None:
        return text and self.undo(text, memo)

    def undo(self, text: str, memo: dict[str, Any]) -> str | None:
        return None if OWNED_MARK in text else text


@dataclass(frozen=True)
class OptionalFile(OwnedFile):
    """A file of ours that is there only if wanted. Once the user has changed it, setup leaves it alone."""

    is_wanted: bool

    def apply(self, text: str | None, memo: dict[str, Any]) -> str | None:
        if text not in (None, self.content, memo.get("written")):
            return text
        if not self.is_wanted:
            return None
        memo["written"] = self.content
        return self.content


@dataclass(frozen=True)
class Retired:
    """An edit of an earlier setup, which this one takes back."""

    edit: Edit

    @property
    def path(self) -> Path:
        return self.edit.path

    @property
    def summary(self) -> str:
        return self.edit.summary

    def apply(self, text: str | None, memo: dict[str, Any]) -> str | None:
        return text and self.undo(text, memo)

    def undo(self, text: str, memo: dict[str, Any]) -> str | None:
        return self.edit.undo(text, memo)


def unless_provided(is_provided: bool, file: OwnedFile) -> OwnedFile | Withheld:
    return Withheld(file.path, "remove this copy, since the mnemark plugin has its own") if is_provided else file


def owned_markdown(path: Path, summary: str, content: str) -> OwnedFile:
    return OwnedFile(path, summary, f"{content}\n<!-- {OWNED_MARK}; changes will be overwritten. -->\n")


def not_ours(path: Path) -> Refused:
    return Refused("not-ours", f"{path} exists and is not mnemark's. Move it, then run setup again.")


def unparseable(path: Path, reason: object) -> Refused:
    return Refused(
        "settings-unparseable", f"{path} cannot be read: {reason}. Nothing was changed. Mend it and try again."
    )


def server_entry(path: Path, key: str, entry: Settings, json5: bool = False) -> JsonEdit:
    """Our MCP server under `key`, in which dots go down a level. Keys that the user added to the entry stay."""

    def servers(settings: Settings) -> Settings:
        for name in key.split("."):
            settings = settings.setdefault(name, {})
        return settings

    return JsonEdit(
        path,
        "add the mnemark MCP server",
        lambda settings: servers(settings).setdefault(SERVER, {}).update(entry),
        lambda settings: servers(settings).pop(SERVER, None),
        json5,
    )


def settings_in(path: Path, json5: bool = False) -> Settings:
    """A JSON settings file, to look something up in. One that cannot be read is empty; editing it says why."""
    try:
        settings = jsonc.loads(files.read_text(path, SETTINGS_BYTES), json5)
    except (OSError, ValueError, Refused):
        return {}
    return settings if isinstance(settings, dict) else {}


def set_hooks(settings: Settings, wanted: Mapping[str, Sequence[Settings]]) -> None:
    """Make our groups under `hooks` exactly `wanted`. Each keeps its place, because Codex's trust goes by place."""
    for event in {**settings.get("hooks", {}), **wanted}:
        groups = settings.get("hooks", {}).get(event, [])
        if event not in wanted and not isinstance(groups, list):
            continue  # one of the host's own options
        ours, result = list(wanted.get(event, ())), []
        for group in groups:
            hooks = group.get("hooks", [])
            others = [hook for hook in hooks if not is_our_hook(hook)]
            if len(others) == len(hooks):
                result.append(group)
            elif ours and {**group, "hooks": [hook for hook in hooks if hook not in others]} == ours[0]:
                result.append(group)  # as it should be, though the user may have added to it
                del ours[0]
            elif others:
                result.append({**group, "hooks": others})
            elif ours:
                result.append(ours.pop(0))
        settings.setdefault("hooks", {})[event] = result + ours


def _empty_places(value: Settings, place: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, item in value.items():
        if item in ({}, []):
            yield (*place, key)
        elif isinstance(item, dict):
            yield from _empty_places(item, (*place, key))
