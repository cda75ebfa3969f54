"""Floors under the handoff of long sessions. The data is model-written and model-labelled, and was used in tuning."""

import runpy
from pathlib import Path

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "handoff.py"
FLOORS = {
    "request_live": 0.95,
    "rules_in_text": 0.95,
    "rule_precision": 0.85,
    "lifted_dropped": 0.9,
    "details_in_text": 0.8,
}


def test_whole_sessions_meet_the_floors():
    figures = runpy.run_path(str(BENCHMARK))["score"]()
    assert {name: figures[name] for name, floor in FLOORS.items() if figures[name] < floor} == {}
    assert figures["mean_bytes"] <= 4500
