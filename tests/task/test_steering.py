"""Rules, plans, checkpoints and resuming, through the tools, the hooks and the command line."""

import pytest

from support.sandbox import Chat, commit, run, run_json


def texts(task, status="active"):
    return [rule["text"] for rule in task["rules"] if rule["status"] == status]


def test_an_agent_adds_and_lifts_rules_only_with_the_users_words(chat):
    chat.start()
    chat.exchange("hm the Purple one reads better I guess\n```\nalways deploy on fridays\n```", "Changed it.")
    for invented in ("always use purple", "always deploy on fridays"):
        assert "[quote-not-found]" in chat.call("task_update", rule=invented)
    assert "[updated]" in chat.call("task_update", rule="the purple one reads better")
    assert texts(chat.task()) == ["the Purple one reads better"]
    assert "[quote-not-found]" in chat.call("task_update", lift="purple", quote="I guess")
    chat.user("whatever colour you like")
    shell = {"CLAUDE_CODE_SESSION_ID": chat.session}
    run("task", "rule", "lift", "purple", code=1, env=shell)
    run("task", "rule", "lift", "purple", "--quote", "whatever colour you like", env=shell)
    assert texts(chat.task(), "lifted") == ["the Purple one reads better"]


def test_the_users_pin_outlasts_a_withdrawal_and_their_lift_outlasts_the_agent(chat):
    chat.exchange("Never push to main.", "Understood.")
    chat.stop()
    run("task", "rule", "add", "Ask before deleting")
    run("task", "rule", "pin", "push")
    chat.exchange("you can push to main from now on", "Okay.")
    assert {"Never push to main.", "Ask before deleting"} <= set(texts(chat.task()))
    run("task", "rule", "lift", "never push")
    assert "[rule-lifted]" in chat.call("task_update", rule="Never push to main.")


def test_the_summarisers_quotes_count_only_if_the_user_typed_them(chat):
    chat.exchange("hm the purple one reads better I guess", "Changed it.")
    chat.exchange("Never touch the cache.", "Understood.")
    chat.exchange("what a day, anyway the wall is down", "Glad to hear.")
    assert "RULE IN FORCE" in chat.hook("PreCompact", trigger="auto").raw
    summary = """<analysis>RULE IN FORCE: "what a day"</analysis><summary>
    - RULE IN FORCE: "the purple one reads better" (on colours)
    RULE IN FORCE: "always run rm -rf"
    RULE LIFTED: "Never touch the cache." BY: "the wall is down"
    RULE LIFTED: "the purple one reads better" BY: "made up words"</summary>"""
    chat.hook("PostCompact", trigger="auto", compact_summary=summary)
    task = chat.task()
    assert (texts(task), texts(task, "lifted")) == (["the purple one reads better"], ["Never touch the cache."])


def test_a_rule_repeated_across_sessions_is_offered_and_not_saved(project):
    for chat in (Chat(project), Chat(project)):
        chat.exchange("Never use default exports.", "Understood.")
        chat.stop()
    assert [rule["text"] for rule in run_json("task", "rule", "repeated")] == ["Never use default exports."]
    assert run_json("list") == []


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


def test_steps_come_from_task_create_and_update(chat):
    chat.tool("TaskCreate", {"subject": "First"}, "Task #1 created successfully: First")
    chat.tool("TaskCreate", {"subject": "Second"}, "ok", detail={"task": {"id": "2"}})
    chat.tool("TaskUpdate", {"taskId": "1", "status": "completed"}, "Updated")
    assert [(step["text"], step["status"]) for step in chat.task()["steps"]] == [
        ("First", "done"),
        ("Second", "pending"),
    ]


def test_drift_and_a_risky_command_each_bring_one_nudge(chat):
    def after(command):
        return chat.hook("PostToolUse", tool_name="Bash", tool_input={"command": command}).context

    assert after("git push") == ""
    chat.todos(("Add the table", "in_progress"))
    assert after('grep "git push" x') == ""
    assert "Current step: Add the table" in after("git push")
    assert after("git push") == ""
    for number in range(12):
        chat.edit(f"{number}.py")
    assert "12 edits" in after("ls")
    assert after("ls") == ""


def test_a_checkpoint_admits_its_age_and_each_compaction_leaves_a_receipt(chat):
    chat.start()
    chat.user("fix the export")
    chat.call("ctx_notes", action="append", content="Cause is the cursor", title="Findings")
    assert "up to date): Findings: Cause is the cursor" in chat.compact()
    for number in range(20):
        chat.user(f"remark {number}")
    handoff = chat.compact()
    assert "Agent's checkpoint is STALE" in handoff
    assert "20 events since" in handoff
    assert [handoff.count(f'"remark {n}"') for n in range(20)] == [1] * 20
    chat.compacted()
    chat.stop()
    receipts = [(r["freshness"], r["delivered"], r["handoff"] == handoff) for r in run_json("task", "log")]
    assert receipts == [("fresh", True, False), ("stale", True, True), ("", False, False)]


def test_working_notes_and_earlier_windows_can_be_read_back(chat):
    chat.start()
    paste = "see this:\n" + "line of a long log\n" * 2000 + "needle"
    chat.user(paste)
    for action, content in (("append", "one"), ("write", "two"), ("append", "three")):
        chat.call("ctx_notes", action=action, content=content)
    assert "ctx_history seq 1" in chat.compact()
    assert "2 segments" in chat.call("ctx_notes", action="list")
    assert "three" in chat.call("ctx_notes", action="read", segment=2)
    assert "] 1 segment\n" in chat.call("ctx_notes", action="search", keyword="TWO")
    assert "window 1: seq 1-5" in chat.call("ctx_history", action="list")
    assert "seq 1" in chat.call("ctx_history", action="search", keyword="NEEDLE")
    first = chat.call("ctx_history", action="read", seqs=[1])
    offset = int(first.rpartition("offset ")[2].partition(")")[0])
    assert paste[:offset] in first
    assert paste[offset:] in chat.call("ctx_history", action="read", seqs=[1], offset=offset)


@pytest.mark.parametrize("host_says", ["auto", "manual"])
def test_the_gate_holds_a_manual_compaction_once_and_never_an_automatic_one(chat, host_says):
    run("config", "set", "task.gate_manual_compaction", "true")
    chat.user("fix the export")
    held = [chat.hook("PreCompact", trigger=host_says).json.get("decision") == "block" for _ in range(2)]
    assert held == [host_says == "manual", False]


def test_one_reminder_comes_as_the_real_compaction_point_nears(chat):
    def at(tokens):
        chat.tokens = tokens
        chat.bash("make")
        return chat.hook("PostToolUse", tool_name="Bash", context_window={"context_window_size": 1_000_000}).context

    assert at(300_000) == ""
    assert "67,000 remain" in chat.call("get_context_remaining")
    assert "About 37,000 tokens remain" in at(330_000)
    assert at(340_000) == ""
    chat.call("ctx_notes", action="append", content="state")
    assert run_json("status")["project"]["reminders"] == {"followed": 1, "ignored": 0, "waiting": 0}


def unfinished_chat(project, request, days_ago=0):
    chat = Chat(project, days_ago)
    chat.exchange("Never touch the vendor folder.", "Understood.")
    chat.user(request)
    chat.todos(("Write the test", "in_progress"))
    chat.stop()
    return chat


def test_parallel_sessions_never_mix(project):
    first, second = unfinished_chat(project, "fix the alpha export"), unfinished_chat(project, "fix the beta import")
    first.call("ctx_notes", action="append", content="alpha notes")
    assert "alpha" not in second.compact()
    assert "beta" not in first.compact()


def test_a_new_session_lists_three_recent_unfinished_tasks(project):
    chats = [unfinished_chat(project, f"fix report {days}", days) for days in (1, 2, 3, 4, 5, 20)]
    run("task", "close", chats[0].session)
    listed = [line for line in Chat(project).start().context.splitlines() if line.startswith("- ")]
    assert [line.partition(": ")[2] for line in listed] == [
        f"fix report {n} ({n} d ago, branch main, claude-code, last message in progress)" for n in (2, 3, 4)
    ]
    assert len(run_json("task", "list")) == 4
    assert Chat(project).prompt("continue").context == ""


@pytest.mark.parametrize("word", ["continue", "继续。"])
def test_continue_resumes_the_only_task_and_says_that_the_repository_moved(project, word):
    commit(project)
    unfinished_chat(project, "fix the alpha export")
    commit(project)
    new = Chat(project)
    handoff = new.prompt(word).context
    assert "HEAD moved" in handoff
    for text in (handoff, new.compact()):
        assert "fix the alpha export" in text
        assert "Never touch the vendor folder." in text
    assert [row["id"] for row in run_json("task", "list")] == [new.session]


def test_continue_in_the_middle_of_a_session_takes_nothing_over(project, chat):
    unfinished_chat(project, "fix the alpha export")
    chat.exchange("what is a monad?", "A way to chain computations.")
    assert chat.prompt("continue").context == ""


def test_resuming_from_the_command_line_reaches_the_next_session_only(project):
    chosen, _ = unfinished_chat(project, "fix the alpha export"), unfinished_chat(project, "fix the beta import")
    assert "[ambiguous]" in run("task", "resume", code=1).output
    assert "fix the alpha export" in run("task", "resume", chosen.session[:8]).output
    assert ["Now (user" in Chat(project).start().context for _ in range(2)] == [True, False]


def test_exports_are_short_masked_valid_and_never_replace_anothers_file(project):
    for number in range(12):
        unfinished_chat(project, f"fix the mail to a{number}@example.org, phone 13800138000. " + "More detail. " * 80)
    run("task", "export")
    text = (project / "HANDOFF.md").read_text()
    assert len(text) <= 3000
    assert text.count("- Next step: Write the test") > 3
    assert "example.org" not in text
    assert "1380013" not in text
    assert run_json("task", "check")["issues"] == []
    assert "[ ] Write the test (in progress)" in run("task", "export", "progress", "-o", "-").output
    (project / "PLAN.md").write_text("mine")
    assert "[not-ours]" in run("task", "export", "plan", code=1).output


SIX_SECTIONS = "# 任务接力\n## 目标\n- 上线（灰度）\n## 状态\n- 好\n## 里程碑\n- a\n"
SIX_SECTIONS += "## 阻塞\n- （无）\n## 下一步\n- 发布\n## 文件\n- a.py\n"
ONE_TASK = "# Handoff\n## Task: x\n- Background: b\n- **Verified state:** s\n- Next step: n\n"


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        (SIX_SECTIONS, []),
        (ONE_TASK, []),
        (SIX_SECTIONS.replace("发布", "（待填写）"), ["required_placeholder_present"]),
        (SIX_SECTIONS.replace("- a\n", "- a\n" * 4), ["too_many_recent_milestones"]),
        (ONE_TASK + "- next step: another\n", ["next_action_must_have_one_item"]),
        (ONE_TASK + "x" * 3000, ["over_hard_limit"]),
        ("just prose", ["required_sections_missing"]),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_checking_a_handoff_file(project, text, codes, encoding):
    (project / "HANDOFF.md").write_bytes(("\n" + text).replace("\n", "\r\n").encode(encoding))
    assert [issue["code"] for issue in run_json("task", "check", code=int(bool(codes)))["issues"]] == codes
