"""What became of each record of a source."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any


class Outcome(StrEnum):
    IMPORTED = "imported"
    ALREADY_THERE = "already_there"
    SKIPPED = "skipped"


@dataclass
class Entry:
    """`into` is note, archive, task or history. `reason` says why it was skipped, or what is unusual about it."""

    store: str
    record: str
    outcome: Outcome
    reason: str = ""
    project: str = ""
    into: str = ""
    note: str = ""
    session: str = ""
    redacted: bool = False


@dataclass
class Report:
    """`unlinked` names the projects that received records and have no checkout here."""

    format: str
    path: str
    dry_run: bool
    records: list[Entry] = field(default_factory=list)
    unlinked: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)

    def having(self, outcome: Outcome) -> list[Entry]:
        return [entry for entry in self.records if entry.outcome == outcome]

    def as_dict(self) -> dict[str, Any]:
        counts = Counter(entry.outcome for entry in self.records)
        totals = {outcome.value: counts[outcome] for outcome in Outcome}
        return {"total": len(self.records), **totals, **asdict(self)}
