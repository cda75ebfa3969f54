"""Callbacks for options that take a date."""

import click

from mnemark.api.dates import coming_day, past_moment


def moment_option(context: click.Context, parameter: click.Parameter, value: str | None) -> str:
    """Turns a date into a stamp; `--until` takes in the whole of its day."""
    return past_moment(value or "", end=parameter.name == "until")


def coming_day_option(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    return value and coming_day(value)
