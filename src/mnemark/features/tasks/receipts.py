"""What happened at each compaction."""

from typing import Any

from mnemark.journal.deliveries import DeliveryKind
from mnemark.journal.events import Kind
from mnemark.journal.storage import Journal, Session


def receipts(journal: Journal, session: Session) -> list[dict[str, Any]]:
    """A compaction is known from the transcript, from a hook, or both; `number` joins them."""
    found: dict[int, dict[str, Any]] = {}

    def receipt(number: int, at: str) -> dict[str, Any]:
        blank = {"trigger": "", "freshness": "", "delivered": False, "bytes": 0, "handoff": "", "position": None}
        return found.setdefault(number, {"number": number, "at": at, **blank})

    for number, event in enumerate(journal.history.of_session(session.id, (Kind.COMPACTION,)), 1):
        receipt(number, event.at).update(trigger=event.data.trigger, position=event.position)
    announced = 0
    for delivery in journal.deliveries.of(session.id, DeliveryKind.COMPACTION, DeliveryKind.HANDOFF):
        if delivery.compaction:
            # A handoff belongs to the compaction announced before it, even if it was filed under the one before.
            number = max(delivery.compaction, announced if delivery.cause == "compact" else 0)
            announced = number if delivery.kind is DeliveryKind.COMPACTION else 0
            entry = receipt(number, delivery.at)
            entry.update(freshness=delivery.freshness, trigger=entry["trigger"] or delivery.trigger)
            if delivery.kind is DeliveryKind.HANDOFF:
                entry.update(delivered=True, handoff=delivery.text, bytes=delivery.bytes)
    return [found[number] for number in sorted(found)]
