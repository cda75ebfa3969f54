"""Only the user, or their quoted words, end a lasting rule or bring one back."""

from mnemark.notes.rules import Scope
from support.sandbox import run, run_json, write
from support.tasks import in_force

RULE = "Never push to main"
AGENT = {"CLAUDE_CODE_SESSION_ID": "some-session"}


def kept_rule(chat, memory):
    chat.user("fix the export")
    chat.stop()
    memory.tasks.add_rule(RULE, chat.session, Scope.PROJECT)
    return run_json("rules")["rules"][0]


def test_a_tasks_copy_of_a_rule_ends_with_it(chat, memory):
    rule = kept_rule(chat, memory)
    assert in_force(chat.task()) == [RULE]
    run("rules", "lift", rule["id"])
    assert [(each["text"], each["status"]) for each in chat.task()["rules"]] == [(RULE, "lifted")]


def test_an_agent_cannot_restore_a_rule_into_or_out_of_force(chat, memory):
    rule = kept_rule(chat, memory)
    run("rules", "lift", rule["id"])
    lifting = memory.upkeep.snapshots.recent()[0].id
    for command in (("snapshot", "restore", lifting), ("restore", rule["id"])):
        assert "[user-only]" in run(*command, env=AGENT, code=1).output
    restoring = run_json("snapshot", "restore", lifting)["snapshot"]
    assert "[user-only]" in run("snapshot", "restore", restoring, env=AGENT, code=1).output
    assert in_force(run_json("rules")) == [RULE]


def test_an_agents_verdict_cannot_retire_a_rule(chat, memory):
    rule = kept_rule(chat, memory)
    header = f"---\nname: push\ntype: feedback\nconflicts_with: [{rule['id']}]\n---\n"
    write(memory.workspace.notes_folder / "push.md", header + "Always push to main.\n")
    (item,) = memory.upkeep.inbox.items()
    assert "[user-only]" in run("review", "rule", item.id, "keep-right", env=AGENT, code=1).output
    assert in_force(run_json("rules")) == [RULE]
