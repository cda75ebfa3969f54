"""Turning memory off for a while."""

import click

from mnemark.apps.cli.common import emit, examples, home, json_option
from mnemark.core import clock
from mnemark.hosts import shell_caller
from mnemark.store.off_switch import OffSwitch, is_set_in_environment

_MEANING = (
    "Any session that is used before `mnemark unpause` is given nothing, and stays out of memory for good.",
    "That includes the rest of a session that is open now. What it has already stored stays;",
    "`mnemark purge --session ID` destroys that.",
)


@click.command(epilog=examples("mnemark pause", "MNEMARK_OFF=1 claude"))
@json_option
def pause(as_json: bool) -> None:
    """Keep every agent's sessions out of memory, in all projects, until `mnemark unpause`.

    MNEMARK_OFF=1 in an agent's environment does the same for that agent alone. Your own commands still work.
    """
    switch = OffSwitch(home())
    changed = switch.set_paused(True)
    switch.keep_out(shell_caller().session)
    since = switch.paused_since()
    lead = "Memory is paused in all projects." if changed else f"Memory has been paused since {clock.local(since)}."
    emit(as_json, {"paused": True, "since": since, "changed": changed}, [lead, *_MEANING])


@click.command(epilog=examples("mnemark unpause"))
@json_option
def unpause(as_json: bool) -> None:
    """Turn memory on again. The sessions that were used during the pause stay out."""
    shell_caller().require_user("unpause memory")
    lines = ["Memory was not paused."]
    if changed := OffSwitch(home()).set_paused(False):
        lines = ["Memory is on again. Sessions that were used during the pause stay out, so start a new one."]
    if is_set_in_environment():
        lines.append("MNEMARK_OFF is set in this shell, so an agent started from it still has no memory.")
    emit(as_json, {"paused": False, "since": None, "changed": changed}, lines)
