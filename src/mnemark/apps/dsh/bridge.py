"""The plugin's Python child. Each line in is `{id, op, data}`, each line out `{id, result}`. It ends with its input."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import BinaryIO

from mnemark.apps.dsh import rollover, tools, turns, web_ui
from mnemark.apps.dsh.closed_paths import reaches_memory
from mnemark.apps.dsh.request import Answer, Request
from mnemark.core.errors import Excluded, Refused
from mnemark.core.limits import PAYLOAD_BYTES
from mnemark.hosts.dsh import HOST
from mnemark.store import faults
from mnemark.store.home import Home

_SECONDS_TO_FINISH = 3.0


class Bridge:
    def __init__(self, home: Home, read_only: bool = False) -> None:
        self._home, self._read_only = home, read_only
        self._pages = web_ui.Pages()
        self._told: set[str] = set()
        self._operations: dict[str, Callable[[Request], Answer]] = {
            "tools": tools.listed,
            "offered": tools.offered,
            "call": tools.call,
            "step": turns.step,
            "before_tool": turns.before_tool,
            "stop": turns.stop,
            "pressure": rollover.pressure,
            "summary": rollover.summary,
            "abandoned": rollover.abandoned,
            "receipt": rollover.receipt,
            "page": self._pages.link,
            "activity": web_ui.activity,
        }

    def answer(self, operation: str, data: object) -> Answer:
        """Never raises. A fault is logged, told to the user once, and answered with `error`."""
        request = Request(self._home, self._read_only, data if isinstance(data, dict) else {})
        try:
            if operation not in self._operations:
                raise Refused("plugin-outdated", "dsh's plugin is not this version's. Run `mnemark setup dsh`.")
            return self._operations[operation](request)
        except Excluded as error:
            return {"error": str(error)}
        except Exception as error:
            failure = self._failure(operation, error)
        # Who is speaking could not be told, so the store is closed.
        return failure | {"refusal": turns.CLOSED} if operation == "before_tool" and _may_reach(request) else failure

    def serve(self, questions: BinaryIO, answers: BinaryIO) -> None:
        """Each question gets a thread, so that one session's slow tool holds up no other session."""
        writing, threads = threading.Lock(), list[threading.Thread]()

        def reply(number: object, operation: str, data: object) -> None:
            line = json.dumps({"id": number, "result": self.answer(operation, data)})
            with writing:
                answers.write(line.encode() + b"\n")
                answers.flush()

        try:
            while line := questions.readline(PAYLOAD_BYTES):
                try:
                    question = json.loads(line.decode("utf-8", "replace"))
                    arguments = (question["id"], str(question["op"]), question.get("data"))
                except (ValueError, KeyError, TypeError, RecursionError):
                    message = f"A message from dsh was not a JSON object of up to {PAYLOAD_BYTES:,} bytes."
                    faults.log(self._home, f"{HOST} bridge", Refused("payload-invalid", message))
                    continue
                threads = [thread for thread in threads if thread.is_alive()]
                threads.append(threading.Thread(target=reply, args=arguments, daemon=True))
                threads[-1].start()
        finally:
            deadline = time.monotonic() + _SECONDS_TO_FINISH
            for thread in threads:
                thread.join(max(0, deadline - time.monotonic()))
            self._pages.close()

    def _failure(self, operation: str, error: Exception) -> Answer:
        fault = faults.log(self._home, f"{HOST} {operation}", error)
        notice = "" if fault.code in self._told else f"mnemark: {fault.summary}"
        self._told.add(fault.code)
        return {"error": f"[{fault.code}] {fault.summary}", "notice": notice}


def _may_reach(request: Request) -> bool:
    try:
        return reaches_memory(request, request.text("tool"), request.data["arguments"])
    except Exception:
        return True


def main(home: Home, read_only: bool) -> None:
    # Answers get a descriptor of their own, so that nothing printed by accident can spoil one.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is dsh's to handle; it then closes our input
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    Bridge(home, read_only).serve(sys.stdin.buffer, answers)
