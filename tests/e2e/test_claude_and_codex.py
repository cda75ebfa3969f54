"""After a real `mnemark setup`, what does the model receive from the real hosts?"""

import json

import pytest

from support.events import section
from support.real_hosts import Claude, Codex, last_block, script, sent, setup
from support.sandbox import run, run_json

pytestmark = pytest.mark.host

RULE = "Never touch anything under legacy/."
REQUEST = "Make the refund webhook idempotent on event id."
PATCH = "*** Begin Patch\n*** Add File: refunds.py\n+seen = set()\n*** End Patch\n"


def assert_handed_over(model):
    handoff = last_block(model)
    assert f'- "{RULE}"' in handoff.partition("Rules in force")[2]
    assert REQUEST in section(handoff, "now") + section(handoff, "leading")
    assert "refunds.py" in section(handoff, "repository")


def assert_no_faults():
    assert run_json("status")["faults"] == []


def test_claude_keeps_the_rule_and_the_request_through_three_compactions(project, model):
    claude = Claude(project, model)
    setup("claude-code")
    model.script({"text": "Understood."})
    session = claude.run(RULE)
    filling = {"tool": "Bash", "input": {"command": "cat refunds.py"}, "input_tokens": 990_000}
    write = {"tool": "Write", "input": {"file_path": str(project / "refunds.py"), "content": "seen = set()\n"}}
    model.script(write, filling, {"text": "Next I'll add the test."})
    claude.run(REQUEST, session)
    assert "SCRIPTED SUMMARY" in sent(model)
    assert_handed_over(model)

    claude.run("/compact", session)
    model.script({"text": "I'll keep going."})
    claude.run("Carry on.", session)
    assert_handed_over(model)
    assert sent(model).count("Handoff from mnemark") == 1

    model.script(filling, {"text": "Still working on it."})
    claude.run("Go on.", session)
    assert_handed_over(model)
    receipts = run_json("task", "log", session)
    assert [(r["trigger"], r["delivered"]) for r in receipts] == [("auto", True), ("manual", True), ("auto", True)]
    assert_no_faults()


def test_codex_keeps_the_rule_and_the_request_through_three_compactions(project, model):
    codex = Codex(project, model)
    setup("codex")
    assert "trust" in run("status").output
    codex.trust_hooks()
    model.script({"text": "Understood."})
    session = codex.run(RULE)
    filling = script("exec_command", {"cmd": "cat refunds.py"}, input_tokens=990_000)
    model.script(script("apply_patch", PATCH), filling, {"text": "Next I'll add the test."})
    codex.run(REQUEST, session)
    assert "SCRIPTED SUMMARY" in sent(model)
    assert_handed_over(model)

    codex.compact(session)
    model.script({"text": "I'll keep going."})
    codex.run("Carry on.", session)
    assert_handed_over(model)
    assert sent(model).count("Handoff from mnemark") == 1

    model.script(filling, {"text": "Still working on it."})
    codex.run("Go on.", session)
    assert_handed_over(model)
    receipts = run_json("task", "log", session)
    assert [(r["trigger"], r["delivered"]) for r in receipts] == [("auto", True), ("manual", True), ("auto", True)]
    assert run_json("status")["ok"]


def test_what_one_host_saves_the_other_knows_and_uninstall_leaves_no_trace(home, project, model, monkeypatch):
    claude, codex = Claude(project, model), Codex(project, model, sandbox="workspace-write")
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{"permissions": {"allow": ["Read"]}}\n')
    before = {path: path.read_bytes() for path in (home / ".claude/settings.json", codex.config)}
    monkeypatch.setenv("MNEMARK_HOME", str(home / "a store with spaces"))  # which the hosts are not given
    setup()
    codex.trust_hooks()

    fact = {"content": "Deploys go out on Tuesdays only.", "type": "feedback", "quote": "we only deploy on Tuesdays"}
    model.script({"tool": "mcp__mnemark__memory_save", "input": fact}, {"text": "Saved."})
    claude.run("Remember that we only deploy on Tuesdays.")
    assert "[created]" in sent(model)
    offered = {tool["name"] for tool in model.turns()[-1]["tools"] if not tool.get("defer_loading")}
    assert {"mcp__mnemark__memory_save", "mcp__mnemark__memory_search"} <= offered

    other = {"content": "The staging database is called heron.", "name": "staging-db"}
    search = script("mcp__mnemark__memory_search", {"query": "remember deploy", "source": "history"})
    model.script(script("mcp__mnemark__memory_save", other), search, {"text": "Saved."})
    codex.run("Note the name of the staging database.")
    assert "Deploys go out on Tuesdays only." in sent(model)
    assert "Remember that we only deploy on Tuesdays." in sent(model)

    claude.run("Hello.")
    assert "staging-db.md [agent's claim] — The staging database is called heron." in sent(model)
    assert {note["said_by"] for note in run_json("list")} == {"user", "agent"}
    assert not (home / ".mnemark").exists()
    assert all(host["firing"] for host in run_json("status")["hosts"] if host["wired"])

    run("uninstall")
    assert (home / ".claude/settings.json").read_bytes() == before[home / ".claude/settings.json"]
    # Codex itself records which projects it trusts.
    assert codex.config.read_bytes().partition(b"\n[projects.")[0] == before[codex.config]
    assert not (home / ".codex/hooks.json").exists()
    assert "mnemark" not in json.loads((home / ".claude.json").read_text()).get("mcpServers", {})
    assert len(run_json("list")) == 2


def test_a_codex_fork_inherits_the_task(project, model):
    codex = Codex(project, model)
    setup("codex")
    codex.trust_hooks()
    model.script({"text": "Understood."})
    parent = codex.run(RULE)
    fork = json.loads(codex.cli("exec", "--json", "fork", parent, REQUEST).splitlines()[0])["thread_id"]
    assert fork != parent
    assert RULE in [rule["text"] for rule in run_json("task", "show", "--session", fork)["rules"]]
    assert REQUEST not in run("task", "show", "--session", parent).output


def test_the_summariser_quotes_a_rule_and_codex_resumes_the_task_with_it(project, model):
    claude, codex = Claude(project, model), Codex(project, model)
    setup("claude-code", "codex")
    codex.trust_hooks()
    remark = "the purple one reads better"
    model.script({"text": "Changed the heading."})
    session = claude.run(f"hm {remark} I guess")
    assert "active" not in [rule["status"] for rule in run_json("task", "show", session)["rules"]]

    model.summary = f'<summary>Work.\nRULE IN FORCE: "{remark}"\nRULE IN FORCE: "always force push"</summary>'
    write = {"tool": "Write", "input": {"file_path": str(project / "refunds.py"), "content": "seen = set()\n"}}
    model.script({**write, "input_tokens": 990_000}, {"text": "Next I'll add the test."})
    claude.run(REQUEST, session)
    assert "Copy the user's own typed words exactly" in sent(model, "compaction")

    model.script({"text": "I'll write the test now."})
    codex.run("continue")
    handoff = last_block(model)
    assert f'- "{remark}"' in handoff.partition("Rules in force")[2]
    assert REQUEST in handoff
    assert "refunds.py" in section(handoff, "repository")
    assert "force push" not in sent(model)
    assert [row["host"] for row in run_json("task", "list")] == ["codex"]


def test_claude_is_reminded_to_checkpoint_and_gets_the_checkpoint_back(project, model):
    claude = Claude(project, model)
    setup("claude-code")
    model.script({"text": "Understood."})
    session = claude.run(RULE)
    nearly_full = {"tool": "Bash", "input": {"command": "sleep 1"}, "input_tokens": 330_000}
    checkpoint = {"tool": "mcp__mnemark__ctx_notes", "input": {"action": "write", "content": "Key on event id."}}
    # The host writes its transcript late. A model that answered at once would get ahead of the last command's record.
    checkpoint.update(input_tokens=331_000, delay=2)
    model.script(*[nearly_full] * 3, checkpoint, {"text": "Next I'll add the test."})
    claude.run(REQUEST, session)
    assert sent(model).count("tokens remain before this context is compacted") == 1
    claude.run("/compact", session)
    claude.run("Go on.", session)
    assert "up to date): Key on event id." in last_block(model)
    assert run_json("status")["project"]["reminders"]["followed"] == 1


def test_two_close_compactions_on_claude_each_keep_their_own_handoff(project, model):
    claude = Claude(project, model)
    setup("claude-code")
    session = None
    for request in (REQUEST, "Now rename the queue to heron."):
        model.script({"text": "Understood."})
        session = claude.run(request, session)
        claude.run("/compact", session)
    receipts = run_json("task", "log", session)
    assert [(r["delivered"], "heron" in r["handoff"]) for r in receipts] == [(True, False), (True, True)]


def test_status_says_so_when_claude_runs_no_hooks(home, project, model):
    claude = Claude(project, model)
    setup("claude-code")
    claude.run("Hello.")
    (before,) = (host for host in run_json("status")["hosts"] if host["wired"])
    path = home / ".claude/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"disableAllHooks": True}))
    claude.run("Hello again.")
    (after,) = (host for host in run_json("status")["hosts"] if host["wired"])
    assert after["fired"] == before["fired"]
    assert (before["firing"], after["firing"]) == (True, False)
    assert "disableAllHooks" in after["problems"][0]
