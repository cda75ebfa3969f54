"""Checking that the user really typed something."""

import re

from mnemark.journal.authorship import typed_text
from mnemark.journal.events import Event
from mnemark.journal.storage import Journal

_QUOTATION_MARKS = "\"'“”‘’「」`"
_PLAIN = str.maketrans("“”‘’", "\"\"''")
_CLAUSE_END = r"[.,;:!?]\s|[\n，。；：！？]"
_NEGATION = r"(?i)\b(?:never|no|not|do not|cannot|avoid|stop|without|dont|\w{1,8}n['’]t)\b|不|别|勿|禁止|严禁|避免"
_SHORTEST = 6  # bytes: two Chinese characters


def as_typed(quote: str, message: str) -> str:
    """The stretch of `message` that `quote` repeats, forgiving case, spacing and the style of quotation marks."""
    wanted = "".join(quote.strip().strip(_QUOTATION_MARKS).translate(_PLAIN).lower().split()).rstrip(".。")
    if len(wanted.encode(errors="replace")) < _SHORTEST:
        return ""
    if quote.strip() in message:
        return quote.strip()
    plain = message.translate(_PLAIN)
    if wanted not in "".join(plain.lower().split()):
        return ""
    kept = [(lower, index) for index, c in enumerate(plain) if not c.isspace() for lower in c.lower()]
    start = "".join(lower for lower, _ in kept).find(wanted)
    return message[kept[start][1] : kept[start + len(wanted) - 1][1] + 1] if start >= 0 else ""


def last_typed(quote: str, messages: list[Event]) -> tuple[str, Event | None]:
    """`quote` as the user typed it, and the last of `messages` in which they did. What they pasted does not count."""
    for message in reversed(messages):
        if (text := as_typed(quote, message.text)) and as_typed(quote, typed_text(message.text)):
            return _with_negation(text, message.text), message
    return "", None


def _with_negation(quote: str, message: str) -> str:
    """Cut out of "never push to main", the words "push to main" are the user's but say the opposite."""
    start = message.rfind(quote)
    clause = re.split(_CLAUSE_END, message[max(0, start - 200) : start])[-1]
    negation = re.search(_NEGATION, clause)
    return clause[negation.start() :] + quote if negation else quote


def find_quote(journal: Journal, quote: str, session: str) -> Event | None:
    """The latest message in which the user typed `quote`: in `session`, or else lately in this project."""
    for within in (session, None):
        for event in journal.history.recent_user_messages(2000, within):
            if as_typed(quote, event.text) and as_typed(quote, typed_text(event.text)):
                return event
    return None
