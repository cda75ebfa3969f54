"""Recording what a context window began with."""

import sqlite3
import zlib

from mnemark.core.limits import CONTEXT_BYTES
from mnemark.hosts.hook_event import HookEvent
from mnemark.journal.deliveries import Delivery, DeliveryKind, Mark
from mnemark.session.workspace import Workspace


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def record_receipt(workspace: Workspace, hook: HookEvent, receipt: Delivery) -> None:
    """The reply matters more than its receipt, so a store that cannot be written does not hold it back."""
    deliveries, config = workspace.journal.deliveries, workspace.config
    for_task = config.handoff.budget if receipt.kind is DeliveryKind.HANDOFF else 0
    receipt.budget = min(CONTEXT_BYTES, config.brief.budget + for_task)
    try:
        with workspace.journal.transaction():
            if receipt.compaction:
                deliveries.start_window(hook.session)
            deliveries.add(hook.session, receipt)
            if hook.session:
                deliveries.claim(hook.session, Mark.BRIEF, checksum(receipt.text))
                for note in receipt.notes:
                    if note.why == "full":
                        deliveries.claim(hook.session, Mark.NOTE, note.id)
    except sqlite3.OperationalError as error:
        hook.faults.append(error)
