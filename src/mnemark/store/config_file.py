"""Parsing, checking and editing config.toml, keeping its comments."""

import difflib
import os
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.paths import is_windows_path
from mnemark.store.config import unusable
from mnemark.store.home import Home
from mnemark.store.settings import SETTINGS, TYPE_SETTINGS

_LIMIT = 1_000_000
_FOLDER_LISTS = ("projects.exclude", "projects.allow", "upkeep.guard_paths")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_KINDS = {bool: "true or false", int: "a whole number", str: "text", list: "a list of paths"}


def read_values(home: Home) -> dict[str, Any]:
    try:
        data = files.read_bytes(home.config, _LIMIT)
        values = {key: checked(key, value) for key, value in _flattened(tomllib.loads(files.decode(data)))}
        if files.code_page_of(data):
            _require_folders_read_rightly(values)
        return values
    except (tomllib.TOMLDecodeError, Refused, OSError, RecursionError) as error:
        raise unusable(home, str(error).rstrip(".")) from error


def _require_folders_read_rightly(values: Mapping[str, Any]) -> None:
    """A folder's name in a wrongly guessed code page would exclude nothing."""
    for path in (path for key in _FOLDER_LISTS for path in values.get(key, ())):
        if not path.isascii() and not os.path.exists(os.path.expanduser(path)):
            raise Refused("not-text", f"it is not in UTF-8, so {path} may be misread. Save it as UTF-8")


def definition(key: str) -> tuple[Any, tuple[Any, ...], str]:
    parts = key.split(".")
    if len(parts) == 3 and parts[0] == "types" and parts[1] and parts[2] in TYPE_SETTINGS:
        return TYPE_SETTINGS[parts[2]]
    if key in SETTINGS:
        return SETTINGS[key]
    near = difflib.get_close_matches(key, SETTINGS, n=1)
    advice = f"Did you mean {near[0]}?" if near else "`mnemark config` lists them."
    raise Refused("unknown-setting", f"There is no setting {key!r}. {advice}")


def checked(key: str, value: Any) -> Any:
    default, allowed, _ = definition(key)
    if isinstance(default, list) and isinstance(value, str):
        value = [value]
    elif isinstance(default, int) and isinstance(value, str):
        value = from_words(key, [value])  # a number or a truth in quotes
    if type(value) is not type(default):
        raise Refused("invalid-setting", f"{key} must be {_KINDS[type(default)]}, not {value!r}.")
    if isinstance(value, str) and allowed:
        value = value.strip().lower()
        if value not in allowed:
            raise Refused("invalid-setting", f"{key} must be one of {', '.join(allowed)}, not {value!r}.")
    elif allowed and not allowed[0] <= value <= allowed[1]:
        raise Refused("invalid-setting", f"{key} must be from {allowed[0]} to {allowed[1]}, not {value}.")
    for path in value if key in _FOLDER_LISTS else ():
        if not isinstance(path, str) or not (os.path.isabs(os.path.expanduser(path)) or is_windows_path(path)):
            raise Refused("invalid-setting", f"{key} takes absolute paths or ~/paths, not {path!r}.")
    return value


def from_words(key: str, words: list[str]) -> Any:
    """The value that a person typed for `key`."""
    default, text = definition(key)[0], " ".join(words).strip()
    if isinstance(default, list):
        if text.startswith("["):
            try:
                return tomllib.loads(f"list = {text}")["list"]
            except tomllib.TOMLDecodeError as error:
                raise Refused("invalid-setting", f"{text} is not a TOML list: {error}.") from None
        return [w if w.startswith("~") or is_windows_path(w) else os.path.abspath(w) for w in words if w]
    if isinstance(default, bool):
        return _TRUTH.get(text.lower(), text)
    if isinstance(default, int) and text.removeprefix("-").isdecimal():
        return int(text)
    return text


def update(home: Home, changes: Mapping[str, Any]) -> None:
    """Set each key, or remove it where its value is None. All of them or none."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    with files.locked(os.path.join(home.ensure(home.state), "config.lock")):
        try:
            document = tomlkit.parse(files.read_text(home.config, _LIMIT) if os.path.exists(home.config) else "")
        except TOMLKitError as error:
            raise unusable(home, error) from error
        for key, value in changes.items():
            *sections, field = key.split(".")
            table: Any = document
            for section in sections:
                spelled = _spelling(table, section)
                if spelled not in table:
                    table[spelled] = tomlkit.table(is_super_table=section == "types" or None)
                table = table[spelled]
            if value is not None:
                table[_spelling(table, field)] = checked(key, value)
            elif table.pop(_spelling(table, field), None) is None:
                definition(key)
        files.write_atomically(home.config, tomlkit.dumps(document))


def _normal(key: str) -> str:
    return key.lower().replace("-", "_")


def _spelling(table: Mapping[str, Any], key: str) -> str:
    return next((written for written in table if _normal(written) == _normal(key)), key)


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        name = prefix + (key.lower() if prefix == "types." else _normal(key))
        if isinstance(value, dict):
            yield from _flattened(value, name + ".")
        else:
            yield name, value
