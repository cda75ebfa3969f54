"""The agent's working notes, and the reminders to write them."""

from support.sandbox import run_json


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
