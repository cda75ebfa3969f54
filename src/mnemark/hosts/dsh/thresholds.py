"""Where dsh compacts, and where mnemark rolls over just before that."""

from __future__ import annotations

from typing import Any

_DSH_DEFAULTS = {"thresholdRatio": 0.8, "maxTokens": 256_000, "headroomTokens": 65_536}
_ROLL_OVER_AT = 0.95
# By window. Only a running dsh knows its settings, so other processes assume the defaults.
_reported: dict[int, int] = {}


def report(window: int, settings: dict[str, Any], *, rolls_over: bool) -> None:
    _reported[window] = int(_threshold(window, settings) * (_ROLL_OVER_AT if rolls_over else 1))


def compaction_point(window: int, project: str = "") -> int:
    return _reported.get(window, int(_threshold(window, {}) * _ROLL_OVER_AT))


def _threshold(window: int, settings: dict[str, Any]) -> float:
    ratio, reply, headroom = (float(settings.get(key, default)) for key, default in _DSH_DEFAULTS.items())
    return max(0, min(window * ratio, window - reply - headroom))
