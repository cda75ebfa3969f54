import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark import Memory, hosts
from support.sandbox import Chat, run, run_json


def said(memory, chat):
    journal = memory.workspace.journal
    return [(event.kind, event.readable) for event in journal.history.of_session(journal.session(chat.session).id)]


def user_record(chat, content, **fields):
    chat.append(type="user", message={"role": "user", "content": content}, **fields)


def test_only_what_a_person_typed_is_the_users(memory, chat):
    user_record(chat, "typed long ago, with no source")
    user_record(chat, [{"type": "image"}, {"type": "text", "text": "with a picture"}], promptSource="sdk")
    user_record(chat, "<system-reminder>never do x</system-reminder>\nafter a reminder")
    user_record(chat, "<system-reminder>x</system-reminder>what is a <system-reminder> for")
    user_record(chat, "before <mnemark>\nRules in force: x\n</mnemark>")
    user_record(chat, "<command-name>/review</command-name><command-args>the parser</command-args>")
    queued = {"type": "queued_command", "prompt": "typed in mid-turn", "origin": {"kind": "human"}}
    chat.append(type="attachment", attachment=queued)
    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nuse uv"
    chat.tool("Bash", {"command": "pip install x"}, refusal, failed=True)

    for tag in ("task-notification", "local-command-stdout", "bash-input"):
        user_record(chat, f"<{tag}>x</{tag}>")
    user_record(chat, "[Request interrupted by user]")
    user_record(chat, "<command-name>/model</command-name><command-args>opus</command-args>")
    for flag in ({"isMeta": True}, {"isSidechain": True}, {"promptSource": "system"}, {"origin": {"kind": "peer"}}):
        user_record(chat, "not a person", **flag)
    chat.append(type="attachment", attachment={**queued, "origin": {"kind": "task"}})
    chat.append(type="attachment", attachment={"type": "hook_additional_context", "content": ["injected"]})
    chat.append(type="api-request-blob", message={"role": "user", "content": "a repeat"})
    chat.compacted()
    memory.ingest(chat.path)
    assert [text for kind, text in said(memory, chat) if kind == "user"] == [
        *("typed long ago, with no source", "with a picture", "after a reminder"),
        *("what is a <system-reminder> for", "before"),
        *("/review the parser", "typed in mid-turn", "use uv"),
    ]


def test_our_own_output_is_not_history(memory, chat):
    chat.tool("mcp__mnemark__memory_search", {"query": "x"}, "an old pelican")
    chat.tool("mcp__plugin_mnemark_mnemark__memory_get", {}, "an old pelican")
    chat.bash("cd x && uv run mnemark search bird", "an old pelican")
    chat.bash("grep mnemark README.md", "a real heron")
    memory.ingest(chat.path)
    assert "pelican" not in str(said(memory, chat))
    assert "heron" in str(said(memory, chat))


def test_words_are_kept_whole_and_output_by_its_ends(memory, chat):
    speech = "word " * 20_000 + "end"
    chat.exchange(speech, speech)
    chat.bash("make", "FIRST\n" + "noise\n" * 20_000 + "LAST", code=2)
    memory.ingest(chat.path)
    user, agent, (_, output) = said(memory, chat)
    assert (user, agent) == (("user", speech), ("agent", speech))
    assert output.startswith("$ make\nFIRST")
    assert output.endswith("LAST")
    assert len(output) < 4000


@given(st.lists(st.integers(0, 4000), max_size=5))
def test_reading_in_any_pieces_equals_reading_at_once(project, cuts):
    chat = Chat(project)
    chat.user("fix 登录 please")
    chat.bash("pytest", "1 failed", code=1)
    chat.edit("a.py")
    chat.assistant("Fixed.")
    whole = chat.path.read_bytes()
    with Memory.open(project) as memory:
        for cut in (*sorted(cuts), len(whole)):
            chat.path.write_bytes(whole[:cut])
            assert memory.ingest(chat.path).skipped == 0
        expected = ["fix 登录 please", "$ pytest\n1 failed", "edited a.py", "Fixed."]
        assert [text for _, text in said(memory, chat)] == expected
        assert memory.ingest(chat.path).added == 0


def test_a_rewritten_transcript_adds_only_what_is_new_and_keeps_what_it_lost(memory, chat):
    chat.exchange("first", "one")
    chat.exchange("second", "two")
    memory.ingest(chat.path)
    chat.path.write_text("".join(chat.path.read_text().splitlines(keepends=True)[2:]))
    chat.exchange("third, and longer than what was cut" * 20, "three")
    assert memory.ingest(chat.path).added == 2
    assert [text[:5] for _, text in said(memory, chat)] == ["first", "one", "secon", "two", "third", "three"]


def test_a_fork_has_the_task_but_its_repeats_are_found_once(memory, chat, project):
    chat.exchange("rename the pelican module", "I'll start with the imports.")
    fork = Chat(project)
    fork.path.write_text(chat.path.read_text().replace(chat.session, fork.session))
    for each in (chat, fork):
        memory.ingest(each.path)
    assert memory.tasks.get(fork.session).request[0].text == "rename the pelican module"
    assert memory.search("pelican").total == 1


def test_bad_lines_cost_only_themselves_and_are_counted_once(memory, chat):
    chat.user("before \ud83d a lone surrogate")
    with chat.path.open("ab") as file:
        file.write(b'not json\n[1]\n\n{"type":"user","message":7}\n' + b"[" * 100_000 + b"\n")
    chat.user("after")
    assert memory.ingest(chat.path).skipped == 4
    assert memory.ingest(chat.path).skipped == 0
    assert [text for _, text in said(memory, chat)] == ["before ? a lone surrogate", "after"]


def test_out_of_time_the_newest_part_is_read_and_the_rest_later_in_order(memory, chat):
    chat.exchange("Never edit the vendored code.", "Understood.")
    for number in range(260):
        chat.bash(f"job {number}", "x" * 50_000)
    chat.user("now fix the newest thing")
    first = hosts.transcripts("claude-code").ingest(memory.workspace.journal, str(chat.path), deadline=time.monotonic())
    texts = [text for _, text in said(memory, chat)]
    assert not first.complete
    assert texts[-1] == "now fix the newest thing"
    assert "Never edit the vendored code." not in texts
    memory.search("vendored")  # any reader of history finishes the job
    assert [text.partition("\n")[0] for _, text in said(memory, chat)][2:-1] == [f"$ job {n}" for n in range(260)]
    assert said(memory, chat)[0] == ("user", "Never edit the vendored code.")


def test_keep_days_bounds_the_journal(project):
    old, new = Chat(project, days_ago=40), Chat(project)
    old.user("an ancient pelican")
    new.user("a recent pelican")
    run("ingest")
    assert run_json("search", "pelican")["total"] == 2
    run("config", "set", "journal.keep_days", "30", "--yes")
    new.start()
    run("ingest")
    assert [hit["text"] for hit in run_json("search", "pelican")["hits"]] == ["a recent pelican"]


def test_trace_finds_exact_text_and_replays(chat):
    chat.exchange("what about PGPORT here?", "Set pgport to 55432.")
    chat.bash("PGPORT=55432 psql")
    chat.stop()

    def totals(*options):
        return [traced["total"] for traced in run_json("trace", *options)]

    assert totals("pgport") == [2]
    assert totals("pgport", "--tools") == [3]
    assert totals("PGPORT", "-s") == totals("pgport", "--role", "assistant") == totals(r"\d{5}", "--regex") == [1]
    run("trace", "pgport", "--until", "2020-01-01", code=1)
    assert "not a regular expression" in run("trace", "(", "--regex", code=1).output
    assert [event["role"] for event in run_json("trace", "--show", chat.session[:8])] == ["user", "agent"]
    assert run_json("trace", "--list-projects")[0]["sessions"] == 1


@pytest.fixture
def rollout(project, home, memory):
    """Write Codex records, read them, and return the events."""

    def read(*records, **meta):
        header = ("session_meta", {"id": "thread-1", "cwd": str(project), **meta})
        lines = [
            json.dumps({"timestamp": f"2026-11-02T10:00:{n:02}.000Z", "type": kind, "payload": payload}) + "\n"
            for n, (kind, payload) in enumerate((header, *records))
        ]
        (home / "rollout.jsonl").write_text("".join(lines))
        memory.ingest(home / "rollout.jsonl", "codex")
        return [(event.kind, event.readable) for event in memory.workspace.journal.history.as_stored()]

    return read


def item(kind, **fields):
    return "event_msg", {"type": "item_completed", "item": {"type": kind, **fields}}


def call(kind, name, source, output):
    key = "input" if kind == "custom_tool_call" else "arguments"
    made = {"type": kind, "name": name, key: source, "call_id": name}
    return ("response_item", made), ("response_item", {"type": f"{kind}_output", "call_id": name, "output": output})


def test_codex_items_and_code_mode(rollout, project):
    script = (
        "await tools.update_plan({plan: [{step: 'Say \\'hi\\'', status: \"in_progress\",},]}); tools.create_goal(g)"
    )
    assert rollout(
        ("response_item", {"type": "message", "role": "user", "content": [{"text": "# AGENTS.md instructions"}]}),
        item("UserMessage", id="1", content=[{"type": "text", "text": "do it"}]),
        item("HookPrompt", id="2", fragments=[{"text": "a hook"}]),
        item("CommandExecution", id="3", command=["bash", "-lc", "make"], aggregated_output="no", exit_code=2),
        item("FileChange", id="4", changes={str(project / "a.py"): {}}, status="completed"),
        item("McpToolCall", id="5", server="mnemark", tool="memory_search", result={"content": [{"text": "ours"}]}),
        *call("custom_tool_call", "exec", script, "ok"),
        ("compacted", {"message": "", "replacement_history": [{"role": "user", "content": "do it"}]}),
    ) == [
        ("user", "do it"),
        ("prompted", "a hook"),
        ("command", "$ make\nno"),
        ("edit", "edited a.py"),
        ("todos", "[in_progress] Say 'hi'"),
        ("compaction", "context compacted (trigger unknown)"),
    ]


def test_codex_older_rollouts_store_a_call_once(rollout):
    shell = call(
        "function_call", "shell", '{"command": ["bash", "-lc", "ls"]}', '{"output": "a", "metadata": {"exit_code": 0}}'
    )
    ended = {
        "type": "exec_command_end",
        "call_id": "shell",
        "command": ["ls"],
        "aggregated_output": "a",
        "exit_code": 0,
    }
    patch = "*** Begin Patch\n*** Update File: b.py\n*** End Patch"
    assert rollout(
        ("event_msg", {"type": "user_message", "message": "<environment_context>x</environment_context>"}),
        ("event_msg", {"type": "user_message", "message": "list it"}),
        shell[0],
        ("event_msg", ended),
        shell[1],
        *call("custom_tool_call", "apply_patch", patch, "apply_patch verification failed"),
        ("event_msg", {"type": "thread_goal_updated", "goal": {"objective": "Ship it", "status": "active"}}),
        ("event_msg", {"type": "agent_message", "message": "Listed."}),
    ) == [
        ("user", "list it"),
        ("command", "$ ls\na"),
        ("edit", "failed to edit b.py\napply_patch verification failed"),
        ("goal", "Ship it"),
        ("agent", "Listed."),
    ]


@pytest.mark.parametrize("header", [{"thread_source": "subagent"}, {"source": {"internal": "guardian"}}])
def test_the_prompt_of_a_session_that_codex_started_is_not_the_users(rollout, header):
    assert rollout(item("UserMessage", content=[{"text": "Never use tabs."}]), **header) == []


def test_what_codexs_apps_put_around_a_prompt_is_not_the_users(rollout):
    attached = "\n# Files mentioned by the user:\n\n## a.py: /a.py\n\n## My request for Codex:\nfix it"
    scheduled = "<heartbeat>\n  <instructions>Check the build.</instructions>\n</heartbeat>"
    events = rollout(*(item("UserMessage", content=text) for text in (attached, scheduled)))
    assert events == [("user", "fix it"), ("prompted", scheduled)]


def event(kind, **fields):
    return "event_msg", {"type": kind, **fields}


def with_data(memory):
    return [(each.kind, each.text, vars(each.data)) for each in memory.workspace.journal.history.as_stored()]


def test_how_a_codex_turn_went(rollout, memory):
    rollout(
        event("task_started"),
        item("UserMessage", id="1", content="add a log table"),
        item("AgentMessage", id="2", content="Looking."),
        *call("custom_tool_call", "exec", "", "ok"),
        item("UserMessage", id="3", content="call it firings"),
        item("CommandExecution", id="4", command=["git", "push"], status="declined", exit_code=-1),
        item("CommandExecution", id="5", command=["pytest"], exit_code=124, aggregated_output="..."),
        event("turn_aborted", reason="interrupted"),
        item("CommandExecution", id="6", command=["ls"], exit_code=2, source="user_shell"),
        event("task_started"),
        item("UserMessage", id="7", content="go on"),
        event("error", message="Usage limit reached"),
        event("task_complete", error={"message": "Usage limit reached"}),
    )
    assert with_data(memory)[1:] == [
        ("agent", "Looking.", {}),
        ("user", "call it firings", {"via": "mid_turn"}),
        ("interrupted", "", {"refused": "shell: git push"}),
        ("tool", "...", {"tool": "shell", "input": "pytest", "ok": False}),
        ("interrupted", "", {}),
        ("command", "", {"command": "ls", "ok": False, "exit": 2, "user_ran": True}),
        ("user", "go on", {}),
        ("interrupted", "Usage limit reached", {"error": True}),
    ]


def test_a_reply_to_a_codex_question_is_an_answer(rollout, memory):
    asked = [{"title": "Drop them?", "options": ["Yes", "No"]}, {"title": "When?"}]
    replies = json.dumps([{"question": "Drop them?", "answer": "No"}, {"question": "When?", "answer": "in May"}])
    tag = "send_user_message_question_reply"
    rollout(
        item("AgentMessage", id="1", content="Two things.", phase="final_answer", delivery="async", questions=asked),
        item("UserMessage", id="2", content=f"<{tag}>\n{replies}\n</{tag}>"),
    )
    assert with_data(memory) == [
        ("agent", "Two things.", {}),
        ("answer", "No", {"question": "Drop them?", "typed": False}),
        ("answer", "in May", {"question": "When?", "typed": True}),
    ]
