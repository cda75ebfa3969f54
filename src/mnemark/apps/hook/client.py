"""`mnemark-hook HOST [--home FOLDER] [--read-only]`: a host's payload on stdin, its answer on stdout.

Whatever happens, it exits 0 in time and writes nothing to stderr.
"""

from __future__ import annotations

import _thread
import gc
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.store.home import Home

_SECONDS_FOR_READING = 3.0
_SECONDS_AT_EXIT = 1.0  # a host that is closing waits three in all, and then reports the hook as failed
DEADLINE_SECONDS = 8.0  # the hosts are told to wait a little longer than this


def main() -> None:
    gc.disable()  # the process is over before collecting would pay
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    try:
        from mnemark.store.home import Home

        arguments = sys.argv[1:]
        home = Home.locate(arguments[arguments.index("--home") + 1] if "--home" in arguments[:-1] else None)
        _thread.start_new_thread(_give_up_at_deadline, (home,))
        sys.stdout.buffer.write(_answer(home, arguments).encode(errors="replace"))
        sys.stdout.flush()
    finally:
        os._exit(0)


def _answer(home: Home, arguments: list[str]) -> str:
    started = time.monotonic()
    import json

    from mnemark import hosts
    from mnemark.core.errors import Refused
    from mnemark.core.limits import PAYLOAD_BYTES
    from mnemark.session.dispatch import handle
    from mnemark.store import faults

    try:
        hooks = hosts.hooks(arguments[0] if arguments else "")
        data = sys.stdin.buffer.read(PAYLOAD_BYTES).decode("utf-8-sig", "replace")
        try:
            payload = json.loads(data)
        except (ValueError, RecursionError):
            payload = None
        if not isinstance(payload, dict):
            raise Refused(
                "payload-invalid", f"The hook's input was not a JSON object of up to {PAYLOAD_BYTES:,} bytes."
            )
        if (signal := hooks.parse(payload)) is None:
            return ""
        signal.cwd = signal.cwd or os.getcwd()
        signal.read_only = "--read-only" in arguments
        signal.deadline = started + (_SECONDS_AT_EXIT if signal.event == "SessionEnd" else _SECONDS_FOR_READING)
        return hooks.answer(signal, handle(home, signal))
    except Exception as error:
        faults.log(home, "hook", error)
        return ""


def _give_up_at_deadline(home: Home) -> None:
    try:
        time.sleep(DEADLINE_SECONDS)
        from mnemark.store import faults

        faults.record(home, "hook", "deadline", f"A hook gave up after {DEADLINE_SECONDS:.0f} seconds.")
    finally:
        os._exit(0)
