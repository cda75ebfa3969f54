"""Floors under the benchmarks, on the project's own data. Each is a few points below the present figure."""

import json
import subprocess
import sys

import pytest

from support.embedding_model import model_folder
from support.sandbox import ROOT

pytestmark = pytest.mark.posix  # the benchmarks read CPU time with getrusage


def benchmark(name, *arguments):
    command = [sys.executable, ROOT / f"benchmarks/{name}.py", *arguments]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def test_note_search_and_recall():
    figures = benchmark("notes")
    assert figures["search_top3"] >= 0.86
    assert figures["prompt_hit"] >= 0.72
    assert figures["prompt_silent"] >= 0.95
    assert figures["prompt_precision"] >= 0.88


def test_note_search_in_other_words():
    assert benchmark("notes", ROOT / "benchmarks/data/held-out")["search_top3"] >= 0.72


def test_history_search():
    figures = benchmark("history", "--cold-runs", "0")
    assert figures["R@1"] >= 0.5
    assert figures["R@5"] >= 0.83


def test_history_search_among_long_answers():
    assert benchmark("history", "--cold-runs", "0", ROOT / "benchmarks/data/history-long.jsonl")["R@5"] >= 0.88


@pytest.mark.network
def test_meaning_adds_to_note_search_and_stays_quiet(monkeypatch):
    monkeypatch.setenv("MNEMARK_SEARCH_SEMANTIC", "1")
    monkeypatch.setenv("MNEMARK_SEARCH_MODEL", model_folder())
    figures = benchmark("notes")
    assert figures["search_top3"] >= 0.94
    assert figures["prompt_silent"] >= 0.92


def test_the_speed_benchmarks_still_run():
    assert benchmark("hooks", "--notes", "3", "--megabytes", "0", "--rounds", "1").keys() >= {"prompt", "compact"}
    assert benchmark("reading", "--megabytes", "1")["events"] > 0
    assert benchmark("million", "--messages", "3000", "--questions", "10")["mnemark"]["R@10"] > 0
