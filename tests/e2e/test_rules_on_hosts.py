"""Does a correction typed in Claude Code reach a new Codex session?"""

import pytest

from mnemark.session.rule_reminder import REMINDER
from support.events import section
from support.real_hosts import Claude, Codex, last_block, sent, setup
from support.sandbox import run_json

pytestmark = pytest.mark.host

CORRECTION = "we use pnpm in this repo, never npm"
RECORDING = {"tool": "mcp__mnemark__task_update", "input": {"rule": CORRECTION, "scope": "project"}}


@pytest.mark.parametrize(("calls", "heading"), [([RECORDING], "rules"), ([], "earlier")], ids=["recorded", "unjudged"])
def test_a_correction_crosses_hosts(project, model, calls, heading):
    claude, codex = Claude(project, model), Codex(project, model)
    setup("claude-code", "codex")
    codex.trust_hooks()
    model.script({"text": "Added with npm."}, *calls, {"text": "Redone. All done."})
    claude.run(CORRECTION, claude.run("add zod"))
    assert REMINDER in sent(model)

    model.script({"text": "Looking."})
    codex.run("why is ci slow")
    assert section(last_block(model), heading).count(CORRECTION) == 1
    assert [rule["text"] for rule in run_json("rules")["rules"]] == [CORRECTION] * len(calls)
    assert run_json("status")["faults"] == []
