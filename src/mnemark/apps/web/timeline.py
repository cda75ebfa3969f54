"""A session's context use as a plot. Coordinates are percentages; the x axis is the order of replies, not time."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

_MOST_POINTS = 400
_HEADROOM = 1.08


@dataclass
class Timeline:
    points: list[tuple[float, float]]
    compactions: list[tuple[float, dict[str, Any]]]
    limit_y: float | None
    peak: int

    @property
    def line(self) -> str:
        return " ".join(f"{x},{y}" for x, y in self.points)

    @property
    def area(self) -> str:
        return f"0,100 {self.line} {self.points[-1][0]},100"


def timeline(usage: list[tuple[int, str, int]], receipts: list[dict[str, Any]], compacts_at: int) -> Timeline | None:
    """`usage` is the journal's (position, time, tokens). None if there is too little to draw."""
    if len(usage) < 2:
        return None
    positions, tokens = [row[0] for row in usage], [row[2] for row in usage]
    top = max(*tokens, compacts_at, 1) * _HEADROOM

    def x_of(index: float) -> float:
        return round(100 * index / len(usage), 2)

    def y_of(count: int) -> float:
        return round(100 - 100 * count / top, 2)

    # The first reply after each compaction. One that the transcript does not show yet comes last.
    after = [len(usage) if r["position"] is None else bisect_left(positions, r["position"]) for r in receipts]
    kept = {*range(0, len(usage), -(-len(usage) // _MOST_POINTS)), len(usage) - 1}
    kept |= {index for first in after for index in (first - 1, first) if 0 <= index < len(usage)}
    points, drops = [], set(after)
    for index in sorted(kept):
        if index in drops and index:
            points.append((x_of(index - 1), y_of(tokens[index])))
        points.append((x_of(index), y_of(tokens[index])))
    marks = [(x_of(max(0, first - 1)), receipt) for first, receipt in zip(after, receipts, strict=True)]
    return Timeline(points, marks, y_of(compacts_at) if compacts_at else None, max(tokens))
