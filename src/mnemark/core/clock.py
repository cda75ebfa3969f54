"""Times are stored as UTC text, `2026-11-02T14:02:11Z`, and shown in local time."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

DAY = 86_400
_YEAR_ONE = -719_162 * DAY


def stamp(seconds: float | None = None) -> str:
    if seconds is not None and _YEAR_ONE < seconds < 0:  # Windows has no gmtime for these
        return (datetime(1970, 1, 1) + timedelta(seconds=seconds // 1)).isoformat() + "Z"
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() if seconds is None else seconds))


def today() -> str:
    return stamp()[:10]


def seconds_of(text: str) -> float:
    """Parse an ISO date or time. One with no offset is local. Raises ValueError."""
    moment = datetime.fromisoformat(text)
    try:
        return moment.timestamp()
    except OSError:  # Windows knows no local time before 1970 or after 3000
        return moment.replace(tzinfo=UTC).timestamp()


def normalised(text: object) -> str:
    """A host's timestamp in the stored form; now, if it has none that can be read."""
    if isinstance(text, str):
        with suppress(ValueError, OverflowError, OSError):
            seconds = seconds_of(text)
            return text[:19] + "Z" if len(text) >= 20 and text[-1] + text[10] == "ZT" else stamp(seconds)
    return stamp()


def local(stored: str) -> str:
    """`14:02` for today, otherwise with the date."""
    try:
        moment = datetime.fromisoformat(stored).astimezone()
    except (ValueError, OverflowError, OSError):
        return stored
    is_today = moment.date() == datetime.now(UTC).astimezone().date()
    return moment.strftime("%H:%M" if is_today else "%Y-%m-%d %H:%M")


def day(stored: str) -> str:
    """The local date."""
    try:
        return datetime.fromisoformat(stored).astimezone().strftime("%Y-%m-%d")
    except (ValueError, OverflowError, OSError):
        return stored[:10]


def age(stored: str) -> str:
    elapsed = max(0.0, time.time() - seconds_of(stored))
    for unit, length in (("d", DAY), ("h", 3600), ("min", 60)):
        if elapsed >= length:
            return f"{int(elapsed // length)} {unit} ago"
    return "just now"
