"""What reaches the next window after a compaction."""

import shutil

import pytest

from support.events import section
from support.sandbox import commit, git, run, run_json

CHORES = [
    ("what does this regex do", "It matches a date."),
    ("the spinner never stops on an empty result", "The loading flag was not cleared. Fixed."),
    ("rename getUsr to getUser", "Renamed it and its call sites."),
    ("why do we always flush here?", "So that a crash loses no lines."),
]


ROUTINE = "When you change deploy/*.conf, always do this in order:\n1. back it up\n2. pull\n3. edit\n4. push"


REQUEST = "make the refund webhook idempotent and add a test"


def test_a_finished_task_is_not_resumed(chat):
    chat.user("add a --json flag")
    chat.edit("cli.py")
    chat.bash("pytest", "4 passed")
    chat.assistant("Added the --json flag. All tests pass.")
    chat.exchange("now rename Config to Settings", "Let me find every use of Config.")
    handoff = chat.compact()
    assert section(handoff, "now").endswith('"now rename Config to Settings"')
    assert "add a --json flag" in section(handoff, "said")
    assert chat.task()["request"]["text"] == "now rename Config to Settings"


def test_a_plans_progress_survives(chat):
    chat.user("audit and fix the logging")
    chat.todos(("Audit", "completed"), ("List gaps", "completed"), ("Fix gaps", "in_progress"), ("Verify", "pending"))
    assert section(chat.compact(), "steps").endswith("2 marked done):\n- now: Fix gaps\n- to do: Verify")


def test_a_lifted_restriction_is_not_revived(chat):
    chat.exchange("Plan only, do not touch any files.", "Understood.")
    chat.exchange("how would you add caching to the price lookup", "I'd wrap it in an LRU cache. Shall I go ahead?")
    chat.exchange("would that survive a restart?", "No, it is in memory.")
    chat.user("Approved, go ahead and implement.")
    chat.edit("prices.py")
    chat.edit("cache.py")
    handoff = chat.compact()
    assert "Rules in force" not in handoff
    assert "Approved, go ahead and implement." in section(handoff, "now")
    assert "add caching to the price lookup" in section(handoff, "leading")
    assert "Plan only" in section(handoff, "said")


def test_nothing_drifts_over_six_compactions(chat):
    rule = "Never change the public API."
    chat.exchange(rule, "Understood.")
    chat.user("work through the checklist")
    for closed in range(1, 7):
        chat.todos(*((f"Item {n}", "completed" if n < closed else "pending") for n in range(10)))
        handoff = chat.compact()
    assert [line for line in handoff.splitlines() if "to do" in line] == [f"- to do: Item {n}" for n in range(6, 10)]
    assert handoff.count(f'"{rule}"') == 1
    assert len(handoff.encode()) <= 4500


@pytest.mark.parametrize("rule", ["Never add a co-author trailer to commits.", "提交信息里永远不要加共同作者。"])
def test_a_rule_outlasts_eighty_turns_and_two_compactions(chat, rule):
    chat.exchange("hello", "Hello.")
    chat.exchange(rule, "Understood.")
    for _ in range(2):
        for chore in CHORES * 10:
            chat.exchange(*chore)
        handoff = chat.compact()
        assert handoff.count(f'"{rule}"') == 1
        assert [said for said, _ in CHORES if said in section(handoff, "rules")] == []


@pytest.mark.parametrize("stored_as", ["message", "note"])
def test_a_routine_returns_whole_and_once_more_at_the_matching_edit(chat, stored_as):
    if stored_as == "note":
        run("save", ROUTINE, "--type", "feedback")
    else:
        chat.exchange(ROUTINE, "Understood.")
    chat.user("raise the worker count")
    assert ROUTINE in chat.compact().replace("\n  ", "\n")
    assert chat.before_edit("app/main.conf").context == ""
    assert ROUTINE in chat.before_edit("deploy/app.conf").context.replace("\n  ", "\n")
    assert chat.before_edit("deploy/app.conf").context == ""


def test_dead_ends_and_what_worked_survive(chat):
    chat.user("find the orphaned orders")
    chat.bash("pytest", "ModuleNotFoundError: No module named 'shop'", code=1)
    chat.bash("uv run pytest", "12 passed")
    chat.bash('psql -c "select user_id from orders"', 'ERROR: column "user_id" does not exist', code=1)
    chat.bash('psql -c "select account_uid from orders"', "(3 rows)")
    needed = section(chat.compact(), "needed")
    assert "`uv run pytest` (without uv run: ModuleNotFoundError" in needed
    assert "psql" not in needed  # another query is another action


@pytest.mark.git
def test_the_agents_own_actions_survive(chat):
    chat.user("set up the migration")
    chat.tool("Write", {"file_path": str(chat.project / "a.py")}, "Created.")
    commit(chat.project, {"a.py": ""}, "Add a")
    made = git(chat.project, "rev-parse", "--short", "HEAD")
    chat.bash("git add -A && git commit -m 'Add a'", f"[main {made}] Add a\n 1 file changed")
    (chat.project / "db.bak").touch()
    chat.bash("cp db.sqlite db.bak")
    chat.edit("b.py", ok=False)
    handoff = chat.compact()
    assert section(handoff, "edit_failed") == "Edit failed: b.py"
    assert [fact for fact in (made, "Add a", "db.bak") if fact not in section(handoff, "repository")] == []


def test_the_handoff_needs_no_earlier_hook(chat, store):
    chat.exchange("Never touch legacy/ at all.", "Understood.")
    chat.user("fix the export")
    assert not store.exists()
    handoff = chat.compact()
    assert "fix the export" in section(handoff, "now")
    assert "Never touch legacy/" in section(handoff, "rules")


def test_precompact_never_blocks_and_stores_nothing_twice(chat):
    chat.user("fix the export")
    for trigger in ("auto", "manual") * 3:
        assert not chat.hook("PreCompact", trigger=trigger).json
    assert len(run_json("trace", "--show", chat.session)) == len(run_json("task", "log")) == 1


def test_a_log_that_cannot_be_written_does_not_cost_the_handoff(chat, store):
    chat.user(REQUEST)
    chat.stop()
    shutil.rmtree(store / "log")
    (store / "log").write_text("")
    assert REQUEST in chat.compact()


@pytest.mark.parametrize("host_says", ["auto", "manual"])
def test_the_gate_holds_a_manual_compaction_once_and_never_an_automatic_one(chat, host_says):
    run("config", "set", "task.gate_manual_compaction", "true")
    chat.user("fix the export")
    held = [chat.hook("PreCompact", trigger=host_says).json.get("decision") == "block" for _ in range(2)]
    assert held == [host_says == "manual", False]
