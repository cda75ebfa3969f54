"""Finding secrets. Everything that is stored or injected passes through here."""

from mnemark.text.private import without_private
from mnemark.text.redact import assignments, blocks, contexts, vendors
from mnemark.text.redact.pattern import Secret

# Raise it when more is caught: what is already stored is then redacted again.
REDACTION_VERSION = 3
_SHORTEST_TEXT = 6
_MARK = "[redacted:"


def find_secrets(text: str) -> list[Secret]:
    """In order, and not overlapping."""
    if len(text) < _SHORTEST_TEXT:
        return []
    lowered = text.replace("İ", "I").lower()  # the one letter that grows in lower case
    places = assignments.places_in(lowered)
    found = [*vendors.find(text), *blocks.find(text), *contexts.find(text, lowered, places)]
    found += assignments.find(text, lowered, places)
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda s: (s.start, not s.certain)):
        if text.endswith(_MARK, 0, secret.start):
            continue  # the kind in an earlier redaction's mark
        if merged and secret.start < merged[-1].end:
            merged[-1].end = max(merged[-1].end, secret.end)
            merged[-1].certain |= secret.certain
        else:
            merged.append(secret)
    return merged


def redact(text: str, *, suspects: bool = True) -> str:
    """Replace each private span and secret, and keep the rest."""
    return without_secrets(without_private(text), suspects=suspects)


def without_secrets(text: str, *, suspects: bool = True) -> str:
    found = [secret for secret in find_secrets(text) if suspects or secret.certain]
    return redacted_slice(text, found, 0, len(text)) if found else text


def redacted_slice(text: str, secrets: list[Secret], start: int, end: int) -> str:
    """`text[start:end]`, with a mark for each secret that is wholly or partly in it."""
    pieces = []
    for secret in secrets:
        if secret.start < end and secret.end > start:
            pieces += [text[start : secret.start], f"{_MARK}{secret.kind}]"]
            start = secret.end
    return "".join(pieces) + text[start:end]


def storable(text: str) -> str:
    """Transcripts hold lone surrogates, which neither SQLite nor UTF-8 accepts."""
    return text if text.isascii() else text.encode(errors="replace").decode()
