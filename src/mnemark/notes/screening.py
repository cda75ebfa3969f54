"""What may be written into a note: no secret, no private span, and no more than its limit."""

from collections.abc import Mapping
from typing import Any

from mnemark.core.errors import Refused
from mnemark.core.limits import NOTE_BYTES
from mnemark.notes.hidden_secrets import SECRET_ALLOWED
from mnemark.text.private import require_no_doubt, without_private
from mnemark.text.redact import find_secrets, storable


def checked_text(text: str, allow_suspects: bool) -> str:
    """`text` without its private spans. Raises Refused if it holds a secret, or a span that may not be meant."""
    require_no_doubt(text)
    text = storable(without_private(text)).replace("\0", "")
    found = find_secrets(text)
    if certain := [secret for secret in found if secret.certain]:
        advice = "Nothing was saved. Say where the key is kept instead of its value."
        raise Refused("secret-critical", f"This holds a secret ({certain[0].kind}). {advice}")
    if found and not allow_suspects:
        advice = "Leave it out, or if it is no secret save again with allowSecret (--allow-secret)."
        raise Refused("secret-suspected", f"This seems to hold a {found[0].kind}. Nothing was saved. {advice}")
    return text


def tidied(text: str) -> str:
    return storable(text).replace("\0", "").replace("\r\n", "\n").strip("\n") + "\n"


def require_room(content: str | bytes) -> None:
    if len(content) > NOTE_BYTES:
        raise Refused("too-large", f"A note may have {NOTE_BYTES:,} bytes. Split this one.")


def checked_body(body: str, fields: Mapping[str, Any]) -> str:
    require_room(body)
    return tidied(checked_text(body, bool(fields.get(SECRET_ALLOWED))))


def checked_fields(value: Any, fields: Mapping[str, Any] | None = None) -> Any:
    fields = value if fields is None else fields
    if isinstance(value, Mapping):
        return {key: checked_fields(item, fields) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [checked_fields(item, fields) for item in value]
    return checked_text(value, bool(fields.get(SECRET_ALLOWED))) if isinstance(value, str) else value
