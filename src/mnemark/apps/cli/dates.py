"""Dates on the command line, which may be counted from today: `yesterday`, `7d`, `in 2 weeks`."""

import re
from datetime import date, timedelta

import click

from mnemark.notes.parsing import moment_of

_BACK, _AHEAD = -1, 1
_NEAR_DAYS = {"today": "0d", "yesterday": "-1d", "tomorrow": "in 1d", "last week": "-1w", "next week": "in 1w"}
_COUNTED = r"(?:(?P<ahead>in )|(?P<minus>-))?(?P<count>\d{1,4}) ?(?:d|days?|(?P<weeks>w|weeks?))(?P<ago> ago)?"


def moment_option(context: click.Context, parameter: click.Parameter, value: str | None) -> str:
    """A callback that turns a date into a stamp; `--until` takes in the whole of its day."""
    return moment_of(_day_meant(value, _BACK), end=parameter.name == "until") if value else ""


def coming_day_option(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    """A callback for which `30d` lies ahead."""
    return value and _day_meant(value, _AHEAD)


def _day_meant(value: str, direction: int) -> str:
    """The date of a day that is counted from today, in `direction` unless it says which. Anything else is kept."""
    spelled = value.strip().lower()
    match = re.fullmatch(_COUNTED, _NEAR_DAYS.get(spelled, spelled))
    if match is None:
        return value
    if match["ago"] or match["minus"]:
        direction = _BACK
    elif match["ahead"]:
        direction = _AHEAD
    unit = timedelta(weeks=1) if match["weeks"] else timedelta(days=1)
    return str(date.today() + direction * int(match["count"]) * unit)
