import json

from mnemark.core.clock import stamp
from support.sandbox import hook, run_json

RULE = "Never touch anything under legacy/."
PATCH = "*** Begin Patch\n*** Update File: legacy/pay.py\n@@\n-a\n+b\n*** End Patch\n"


def test_a_past_rollouts_rule_reaches_a_subagent_and_a_patch_that_it_covers(home, project):
    said = {"type": "UserMessage", "id": "u1", "content": [{"type": "text", "text": RULE}]}
    records = [
        {"type": "session_meta", "payload": {"id": "s1", "cwd": str(project)}},
        {"type": "event_msg", "payload": {"type": "item_completed", "item": said}},
    ]
    rollout = home / ".codex/sessions/2026/11/02/rollout-2026-11-02T14-02-11-s1.jsonl"
    rollout.parent.mkdir(parents=True)
    rollout.write_text("".join(json.dumps({"timestamp": stamp(), **record}) + "\n" for record in records))
    assert run_json("setup", "codex")["history"]["sessions"] == 1

    place = {"session_id": "s1", "cwd": str(project), "transcript_path": str(rollout)}
    assert RULE in hook({**place, "hook_event_name": "SubagentStart", "agent_id": "a1"}, "codex").context
    edit = {"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": {"command": PATCH}}
    assert RULE in hook({**place, **edit}, "codex").context
