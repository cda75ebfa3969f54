"""Small pieces of text that every surface spells alike. Hooks import this, so it imports nothing."""

_SHORT_ID_CHARACTERS = 13  # Codex's ids begin with the time, and this much of one reaches the millisecond


def counted(number: int, noun: str) -> str:
    """`1 note`, `2,310 notes`, `2 entries`."""
    if number == 1:
        return f"1 {noun}"
    takes_ies = noun.endswith("y") and noun[-2] not in "aeiou"
    return f"{number:,} {noun[:-1]}ies" if takes_ies else f"{number:,} {noun}s"


def short_id(session: str) -> str:
    """Enough of a session's id to name it by."""
    return session[:_SHORT_ID_CHARACTERS]
