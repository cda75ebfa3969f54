"""Changing a plan through the tool."""

from support.sandbox import run_json


def test_a_plan_cannot_lose_a_step(chat):
    chat.call("task_update", plan=["Migrate staging", "Migrate table 1", "Write docs"], criteria=["No downtime"])
    chat.call("task_update", step="docs", status="in_progress")
    refusal = chat.call("task_update", plan=["Migrate production", "Migrate table 2", "Write the docs"])
    assert "[steps-unaccounted]" in refusal
    assert refusal.endswith("Migrate staging; Migrate table 1")
    assert "[steps-unaccounted]" in chat.call("task_update", plan=[])
    assert "[steps-unaccounted]" in chat.call("task_update", finished=True)
    assert "[reason-required]" in chat.call("task_update", step="staging", status="dropped")
    assert "[ambiguous]" in chat.call(
        "task_update", plan=[], close=[{"step": "Migrate", "action": "done", "reason": "x"}]
    )
    closed = [
        {"step": "staging", "action": "done", "reason": "ran it"},
        {"step": "table 1", "action": "merged", "reason": "same"},
    ]
    assert "[criteria-dropped] No downtime" in chat.call(
        "task_update", plan=["Write the docs"], close=closed, criteria=[]
    )
    assert [(step["text"], step["status"]) for step in chat.task()["steps"]] == [
        ("Migrate staging", "done"),
        ("Migrate table 1", "dropped"),
        ("Write the docs", "in_progress"),
    ]
    assert len(run_json("task", "plan", "--history")) == 2
