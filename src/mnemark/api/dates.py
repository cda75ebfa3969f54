"""Dates as people give them, which may be counted from today: `yesterday`, `monday`, `7d`, `in 2 weeks`."""

import re
from datetime import date, timedelta

from mnemark.notes.parsing import moment_of

_BACK, _AHEAD = -1, 1
_NEAR_DAYS = {"today": "0d", "yesterday": "-1d", "tomorrow": "in 1d", "last week": "-1w", "next week": "in 1w"}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTED = r"(?:(?P<ahead>in )|(?P<minus>-))?(?P<count>\d{1,4}) ?(?:d|days?|(?P<weeks>w|weeks?))(?P<ago> ago)?"


def past_moment(text: str, *, end: bool = False) -> str:
    """A stamp, or empty for no text. With `end`, a day means its last second."""
    return text and moment_of(_day_meant(text, _BACK), end=end)


def coming_day(text: str) -> str:
    """Here `30d` lies ahead."""
    return _day_meant(text, _AHEAD)


def _day_meant(value: str, direction: int) -> str:
    """The date of a day that is counted from today, in `direction` unless it says which. Anything else is kept."""
    spelled = value.strip().lower()
    if spelled in _WEEKDAYS:
        spelled = f"{(_WEEKDAYS.index(spelled) - date.today().weekday()) * direction % 7}d"
    match = re.fullmatch(_COUNTED, _NEAR_DAYS.get(spelled, spelled))
    if match is None:
        return value
    if match["ago"] or match["minus"]:
        direction = _BACK
    elif match["ahead"]:
        direction = _AHEAD
    unit = timedelta(weeks=1) if match["weeks"] else timedelta(days=1)
    return str(date.today() + direction * int(match["count"]) * unit)
