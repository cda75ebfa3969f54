"""Our own sentences, made in English and translatable later."""

from collections.abc import Callable
from typing import Any, Self

_SEPARATOR = "; "


class Message(str):
    """English text that remembers its gettext id and its values. A value may be a message, or a list of them."""

    id: str
    values: dict[str, Any]

    def __new__(cls, id: str, /, **values: Any) -> Self:
        message = super().__new__(cls, fill(id, values))
        message.id, message.values = id, values
        return message

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id, "values": {name: _to_json(value) for name, value in self.values.items()}}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["id"], **{name: _from_json(value) for name, value in stored["values"].items()})

    @classmethod
    def restored(cls, text: str, stored: dict[str, Any] | None) -> str:
        """`text`, as a message if `stored` still spells it. Redaction or a purge may have changed either."""
        try:
            return message if stored and (message := cls.from_json(stored)) == text else text
        except (LookupError, ValueError):
            return text


def plural(one: str, many: str, n: int) -> Message:
    return Message(one if n == 1 else many, n=n)


def fill(template: str, values: dict[str, Any], translate: Callable[[Message], str] = str) -> str:
    def shown(value: object) -> object:
        if isinstance(value, list):
            return _SEPARATOR.join(str(shown(part)) for part in value)
        if isinstance(value, Message):
            return translate(value)
        return f"{value:,}" if isinstance(value, int) else value

    return template.format_map({name: shown(value) for name, value in values.items()}) if values else template


def _to_json(value: object) -> object:
    if isinstance(value, list):
        return [_to_json(part) for part in value]
    return value.as_json() if isinstance(value, Message) else value


def _from_json(value: object) -> object:
    if isinstance(value, list):
        return [_from_json(part) for part in value]
    return Message.from_json(value) if isinstance(value, dict) else value
