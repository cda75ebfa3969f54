"""Taking back the record of a delivery that never reached the host.

A server that answers a hook may die after it has marked a note as shown. So before each such write is committed, the
hook is told how to undo it. If no answer follows, the hook undoes them all and handles the event itself.
"""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from contextvars import ContextVar
from enum import Enum

from mnemark.core.database import HOOK_LOCK_TIMEOUT, connect

Step = tuple[str, str, tuple[object, ...]]  # a database's path, a statement and its values

listener: ContextVar[Callable[[Step], None] | None] = ContextVar("undo_listener", default=None)


def record(db: sqlite3.Connection, statement: str, *values: object) -> None:
    """Call inside the transaction that `statement` undoes. The listener may raise, to stop it."""
    if tell := listener.get():
        plain = tuple(value.value if isinstance(value, Enum) else value for value in values)
        tell((db.execute("PRAGMA database_list").fetchone()[2], statement, plain))


def undo(steps: Sequence[Step]) -> None:
    # A journal that cannot be written must not cost the answer too.
    with suppress(sqlite3.Error):
        for path, statement, values in reversed(steps):
            if os.path.exists(path):
                with closing(connect(path, HOOK_LOCK_TIMEOUT)) as db:
                    db.execute("PRAGMA secure_delete=ON")
                    db.execute(statement, values)
