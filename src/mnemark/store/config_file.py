"""Parsing, checking and editing config.toml, keeping its comments."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from mnemark.core import files
from mnemark.core.errors import Refused, StoreError
from mnemark.core.paths import is_windows_path
from mnemark.store.home import Home
from mnemark.store.settings import SETTINGS, TYPE_SETTINGS, Setting

_LIMIT = 1_000_000
_KINDS = {bool: "true or false", int: "a whole number", str: "text", list: "a list of paths"}


def read_values(home: Home) -> dict[str, Any]:
    """The file's checked values, by dotted key."""
    try:
        text, code_page = _decoded(files.read_bytes(home.config, _LIMIT))
        values = {key: checked(key, value) for key, value in _flattened(_parsed(text))}
        if code_page:
            _require_folders_read_rightly(values)
        return values
    except FileNotFoundError:
        return {}
    except (ValueError, Refused, OSError, RecursionError) as error:
        raise _unusable(home, str(error).rstrip(".")) from error


def _parsed(text: str) -> dict[str, Any]:
    """Raises ValueError if it is not TOML."""
    import tomllib  # a cold hook is spared it where there is no config.toml

    return tomllib.loads(text)


def _decoded(data: bytes) -> tuple[str, str]:
    """The text, and its code page if that is a guess. UTF-8 spares a hook the import of the guesser."""
    if b"\0" not in data and (b"\n" in data or b"\r" not in data):
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig"), ""
    return files.decode(data), files.code_page_of(data)


def _unusable(home: Home, reason: object) -> StoreError:
    advice = "Capture is suspended until it is mended; try `mnemark config edit`."
    stop = "" if str(reason).endswith((".", "?")) else "."
    return StoreError("config-invalid", f"{home.config} cannot be used: {reason}{stop} {advice}")


def _require_folders_read_rightly(values: Mapping[str, Any]) -> None:
    """A folder's name in a wrongly guessed code page would exclude nothing."""
    for path in (path for value in values.values() if isinstance(value, list) for path in value):
        if not path.isascii() and not os.path.exists(os.path.expanduser(path)):
            raise Refused("not-text", f"it is not in UTF-8, so {path} may be misread. Save it as UTF-8")


def definition(key: str) -> Setting[Any]:
    parts = key.split(".")
    if len(parts) == 3 and parts[0] == "types" and parts[1] and parts[2] in TYPE_SETTINGS:
        return TYPE_SETTINGS[parts[2]]
    if key in SETTINGS:
        return SETTINGS[key]
    import difflib  # every hook reads the settings, and few find a mistake

    near = difflib.get_close_matches(key, SETTINGS, n=1)
    advice = f"Did you mean {near[0]}?" if near else "`mnemark config` lists them."
    raise Refused("unknown-setting", f"There is no setting {key!r}. {advice}")


def checked(key: str, value: Any) -> Any:
    """The value as the setting takes it. Raises Refused."""
    setting = definition(key)
    if isinstance(setting.default, list):
        return _checked_paths(key, [value] if isinstance(value, str) else value)
    if setting.choices and isinstance(value, str):
        value = value.strip().lower()
    return value if _is_exact(setting, value) else _validated(key, setting, value)


def _is_exact(setting: Setting[Any], value: Any) -> bool:
    """Such a value needs no validator. Importing even pydantic's core would cost a hook its whole time budget."""
    return (
        type(value) is type(setting.default)
        and (not setting.choices or value in setting.choices)
        and (not setting.bounds or setting.bounds[0] <= value <= setting.bounds[1])
    )


def _validated(key: str, setting: Setting[Any], value: Any) -> Any:
    from pydantic_core import CoreSchema, SchemaValidator, ValidationError, core_schema  # see _is_exact

    wanted = _KINDS[type(setting.default)]
    schema: CoreSchema = core_schema.bool_schema() if isinstance(setting.default, bool) else core_schema.str_schema()
    if setting.choices:
        schema, wanted = core_schema.literal_schema(list(setting.choices)), f"one of {', '.join(setting.choices)}"
    elif setting.bounds:
        low, high = setting.bounds
        schema, wanted = core_schema.int_schema(ge=low, le=high), f"{wanted} from {low} to {high}"
    elif type(setting.default) is int:
        schema = core_schema.int_schema()
    # Only text is converted: `keep_days = true` must not pass for one day.
    is_text = isinstance(value, str)
    try:
        return SchemaValidator(schema).validate_python(value.strip() if is_text else value, strict=not is_text)
    except ValidationError:
        raise Refused("invalid-setting", f"{key} must be {wanted}, not {value!r}.") from None


def _checked_paths(key: str, paths: Any) -> list[str]:
    if not isinstance(paths, list):
        raise Refused("invalid-setting", f"{key} must be {_KINDS[list]}, not {paths!r}.")
    for path in paths:
        if not isinstance(path, str) or not (os.path.isabs(os.path.expanduser(path)) or is_windows_path(path)):
            raise Refused("invalid-setting", f"{key} takes absolute paths or ~/paths, not {path!r}.")
    return paths


def from_words(key: str, words: list[str]) -> Any:
    """The value that a person typed for `key`."""
    text = " ".join(words).strip()
    if not isinstance(definition(key).default, list):
        return checked(key, text)
    if not text.startswith("["):
        return [w if w.startswith("~") or is_windows_path(w) else os.path.abspath(w) for w in words if w]
    try:
        return _parsed(f"list = {text}")["list"]
    except ValueError as error:
        raise Refused("invalid-setting", f"{text} is not a TOML list: {error}.") from None


def update(home: Home, changes: Mapping[str, Any]) -> None:
    """Set each key, or remove it where its value is None. All of them or none."""
    import tomlkit  # hooks only read
    from tomlkit.exceptions import TOMLKitError

    with files.locked(home.ensure(home.state) / "config.lock"):
        data = files.read_bytes(home.config, _LIMIT) if home.config.exists() else b""
        try:
            document = tomlkit.parse(files.decode(data))
        except TOMLKitError as error:
            raise _unusable(home, error) from error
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
        files.write_atomically(home.config, files.encode_edit(tomlkit.dumps(document), data, home.config))


def text_of(home: Home) -> str:
    return files.read_text(home.config, _LIMIT) if home.config.exists() else ""


def values_in(text: str) -> dict[str, Any]:
    """The checked values of a config.toml that is not saved yet. Raises Refused."""
    try:
        return {key: checked(key, value) for key, value in _flattened(_parsed(text))}
    except (ValueError, RecursionError) as error:
        raise Refused("config-invalid", f"That is not valid TOML: {error}.") from None


def replace(home: Home, text: str) -> None:
    values_in(text)
    with files.locked(home.ensure(home.state) / "config.lock"):
        files.write_atomically(home.config, text)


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
