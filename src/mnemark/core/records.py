"""Dataclasses to JSON and back. Importing pydantic for this would cost a hook more than all its work."""

import json
from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin

T = TypeVar("T")


def dumps(record: object) -> str:
    return json.dumps(record, default=vars, ensure_ascii=False, separators=(",", ":"))


def as_data(record: object) -> Any:
    """Plain lists and dicts, sharing nothing with `record`."""
    return json.loads(dumps(record))


def load(kind: type[T], data: object) -> T:
    """Unknown keys are ignored and missing ones take their defaults. Raises TypeError or ValueError."""
    record: T = _loader(cast(Hashable, kind))(data)
    return record


@cache
def _loader(kind: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return lambda data: data
    if origin is UnionType:  # only `X | None`
        present = _loader(arguments[0])
        return lambda data: None if data is None else present(data)
    if origin is list:
        item = _loader(arguments[0])
        return lambda data: [item(each) for each in _checked(list, data)]
    if origin is dict:
        value = _loader(arguments[1])
        return lambda data: {key: value(each) for key, each in _checked(dict, data).items()}
    if isinstance(kind, type) and is_dataclass(kind):
        return _dataclass_loader(kind, {field.name: field.type for field in fields(kind)})
    if kind is float:
        return lambda data: float(data) if type(data) is int else _checked(float, data)
    if issubclass(kind, Enum):
        return lambda data: kind(data)
    return lambda data: data if type(data) is kind else _checked(kind, data)


def _dataclass_loader(kind: type, types: dict[str, Any]) -> Callable[[Any], Any]:
    def load_one(data: Any) -> Any:
        values = {}
        for name, value in _checked(dict, data).items():
            if wanted := types.get(name):
                values[name] = value if type(value) is wanted else _loader(wanted)(value)
        return kind(**values)

    return load_one


def _checked(kind: type, data: Any) -> Any:
    if not isinstance(data, kind):
        raise TypeError(f"Expected {kind.__name__}, not {type(data).__name__}.")
    return data
