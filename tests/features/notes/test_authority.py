"""The user's words lead an agent's until the user rules."""

import pytest

from support.sandbox import call_tool, run, run_json

AGENT = {"CLAUDECODE": "1"}
RULE, CLAIM = "Never deploy on Fridays", "Always deploy on Fridays"


def conflicts():
    return [item for item in run_json("review", "list") if item["kind"] == "conflict"]


@pytest.mark.parametrize("layer", [(), ("--global",)])
@pytest.mark.parametrize("way", [{}, {"supersedes": ["rule"]}, {"id": "rule"}])
def test_an_agents_claim_does_not_hide_the_users_note(project, chat, layer, way):
    run("save", RULE, "--name", "rule", "--type", "feedback", *layer)
    assert call_tool(project, "memory_save", {"content": CLAIM, "type": "feedback", **way}).startswith("[conflict]")
    for shown in (chat.start().context, run("brief", "--prompt", "can we deploy on Fridays?").output):
        assert RULE in shown
        assert CLAIM not in shown
    (item,) = conflicts()
    assert "[user-only]" in run("review", "rule", item["id"], "keep-right", env=AGENT, code=1).output
    run("review", "rule", item["id"], "keep-right")
    assert CLAIM in chat.start().context


def test_the_users_newer_note_leads_an_agents(project, chat):
    run("save", CLAIM, "--type", "feedback", env=AGENT)
    run("save", RULE, "--type", "feedback")
    brief = chat.start().context
    assert (RULE in brief, CLAIM in brief) == (True, False)


@pytest.mark.parametrize(("env", "leading"), [(None, RULE), (AGENT, CLAIM)])
def test_restoring_a_conflicts_loser_flags_the_pair_again(project, chat, env, leading):
    run("save", RULE, "--name", "rule")
    run("save", CLAIM)
    run("review", "rule", conflicts()[0]["id"], "keep-right")
    assert conflicts() == []
    run("restore", "rule", env=env)
    assert len(conflicts()) == 1
    brief = chat.start().context
    assert [text for text in (RULE, CLAIM) if text in brief] == [leading]
