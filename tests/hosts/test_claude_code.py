import uuid

import pytest

from mnemark import hosts
from mnemark.core.clock import stamp

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."
MID_TURN = {"via": "mid_turn"}


@pytest.fixture(params=["at once", "line by line"])
def read(request, memory, chat):
    """The session's events, which must not depend on where the hooks happened to stop."""

    def read(*kinds):
        lines = chat.path.read_bytes().splitlines(keepends=True)
        for count in range(1, len(lines) + 1) if request.param == "line by line" else [len(lines)]:
            chat.path.write_bytes(b"".join(lines[:count]))
            assert memory.ingest(chat.path).skipped == 0
        journal = memory.workspace.journal
        return [
            (e.kind, e.text, vars(e.data)) for e in journal.history.of_session(journal.session(chat.session).id, kinds)
        ]

    return read


def user(chat, content, **fields):
    return chat.append(type="user", message={"role": "user", "content": content}, **fields)


def agent(chat, block, stop_reason=None, **fields):
    block = {"type": "text", "text": block} if isinstance(block, str) else block
    return chat.append(type="assistant", message={"content": [block], "stop_reason": stop_reason}, **fields)


def queue(chat, operation, content=None, **fields):
    chat.append(type="queue-operation", operation=operation, **({"content": content} if content else {}), **fields)


def attach(chat, prompt):
    chat.append(type="attachment", attachment={"type": "queued_command", "prompt": prompt})


def test_a_comment_beside_an_approved_call_is_the_users(chat, read):
    for name, beside in (("Bash", "and leave the lock file alone"), ("ToolSearch", "Tool loaded.")):
        agent(chat, {"type": "tool_use", "id": name, "name": name, "input": {"command": "make"}})
        user(chat, [{"type": "tool_result", "tool_use_id": name, "content": ""}, {"type": "text", "text": beside}])
    assert read("user") == [("user", "and leave the lock file alone", {"via": "approval"})]


def test_a_refusal_is_one_event_with_words_or_without(chat, read):
    chat.user("ship it")
    chat.tool("Bash", {"command": "git push\n  --force"}, REFUSAL, failed=True)
    user(chat, "[Request interrupted by user for tool use]")
    reason = "To tell you how to proceed, the user said:\nsplit step two\n\nNote: The user's next message may contain "
    chat.tool("ExitPlanMode", {}, f"{REFUSAL} {reason}a correction or preference.", failed=True)
    chat.tool("AskUserQuestion", {}, f"{REFUSAL} the user said:\nThe user wants to clarify this.", failed=True)
    assert read()[1:] == [
        ("interrupted", "", {"refused": "Bash: git push --force"}),
        ("user", "split step two", {"via": "refusal", "refused": "plan"}),
        ("interrupted", "", {"refused": "AskUserQuestion"}),
    ]


def test_only_words_that_ended_a_turn_are_final(chat, read):
    chat.user("look into it")
    agent(chat, "Reading the log.")
    chat.bash("cat log")
    agent(chat, "So the cause")
    user(chat, "[Request interrupted by user]")
    chat.user("go on")
    agent(chat, "You've hit your limit", "stop_sequence", isApiErrorMessage=True)
    chat.user("again")
    agent(chat, "It is the cache.")
    assert read("agent", "interrupted") == [
        ("agent", "Reading the log.", {}),
        ("agent", "So the cause", {}),
        ("interrupted", "", {}),
        ("interrupted", "You've hit your limit", {"error": True}),
        ("agent", "It is the cache.", {"final": True, "unsure": True}),
    ]


@pytest.mark.parametrize(
    "output",
    [
        "Exit code 143\nCommand timed out after 2m 0s",
        "Exit code 137\n[Request interrupted by user for tool use]\n3 passed",
        "<tool_use_error>Sibling tool call errored</tool_use_error>",
        "Permission to use Bash has been denied.",
    ],
)
def test_a_command_that_did_not_run_to_its_end_has_no_outcome(chat, read, output):
    chat.tool("Bash", {"command": "pytest"}, output, failed=True)
    assert read("command", "tool") == [("tool", output, {"tool": "shell", "input": "pytest", "ok": False})]


def test_a_queued_message_counts_once_and_only_if_it_was_sent(chat, read):
    chat.user("tidy the kiln module")
    queue(chat, "enqueue", "<task-notification>done</task-notification>\nRead the output file: /tmp/x")
    queue(chat, "enqueue", "only in the queue")
    queue(chat, "remove")
    queue(chat, "remove")
    queue(chat, "enqueue", "taken back")
    queue(chat, "popAll", "taken back")
    queue(chat, "enqueue", "attached later")
    queue(chat, "remove")
    chat.bash("ls")
    attach(chat, "attached later")
    queue(chat, "enqueue", "attached first")
    attach(chat, "attached first")
    queue(chat, "remove")
    queue(chat, "enqueue", "absorbed")
    queue(chat, "remove", "absorbed", reason="absorbed_mid_turn")
    attach(chat, "absorbed")
    for text in ("starts a turn", "waits behind it"):
        queue(chat, "enqueue", text)
    queue(chat, "dequeue")
    chat.user("starts a turn")
    queue(chat, "remove")
    queue(chat, "enqueue", "left when the session closed")
    chat.assistant("Done.")
    chat.user("only in the queue")
    queue(chat, "remove")
    assert [event[1:] for event in read("user")[1:]] == [
        *((text, MID_TURN) for text in ("only in the queue", "attached later", "attached first", "absorbed")),
        *(("starts a turn", {}), ("waits behind it", MID_TURN), ("only in the queue", {})),
    ]


def test_a_prompt_that_sets_off_a_compaction_is_kept(chat, read, memory):
    chat.exchange("start", "Started.")
    queue(chat, "enqueue", "one changelog entry for each release")
    queue(chat, "dequeue")
    unstored = hosts.transcripts("claude-code").read_unstored(memory.workspace.journal, str(chat.path), chat.session)
    assert unstored[-1].text == "one changelog entry for each release"
    chat.compacted()
    assert [text for _, text, _ in read("user")] == ["start", "one changelog entry for each release"]


def test_words_after_compact_count_once(chat, read):
    user(chat, "/compact keep the cone table")
    chat.compacted("manual")
    user(chat, "<command-name>/compact</command-name>\n<command-args>keep the cone table</command-args>")
    assert read("user") == [("user", "keep the cone table", {"via": "compact"})]
    payload = chat.payload("PreCompact", trigger="manual", custom_instructions="keep the cone table")
    assert hosts.hooks("claude-code").parse(payload).text == "keep the cone table"


def test_a_programs_prompt_is_told_from_the_expansion_of_a_command(chat, read, memory):
    user(chat, "<command-message>tidy</command-message>\n<command-name>/tidy</command-name>")
    user(chat, "Tidy everything. Never abbreviate.", isMeta=True)
    chat.tool("CronCreate", {"prompt": "check the walrus build"}, "Scheduled.")
    prompts = [
        "Stop hook feedback:\n" + "walrus " * 100,
        "check the walrus build",
        "<teammate-message>x</teammate-message>",
    ]
    for prompt in prompts:
        chat.assistant("Done.")
        user(chat, prompt, isMeta=prompt.startswith("Stop"))
    chat.assistant("Done.")
    chat.append(type="system", subtype="scheduled_task_fire")
    user(chat, "rotate the walrus logs")
    chat.user("check the walrus build")
    assert [event[:2] for event in read("user", "prompted")] == [
        ("user", "/tidy"),
        *(("prompted", prompt[:300]) for prompt in (*prompts, "rotate the walrus logs")),
        ("user", "check the walrus build"),
    ]
    assert memory.search("rotate").total == 0


@pytest.mark.parametrize(
    ("prompt", "text"),
    [("<task-notification>x</task-notification>\nSee /tmp/x", ""), ("<ide_selection>a</ide_selection>\nwhy?", "why?")],
)
def test_a_hooks_prompt_loses_what_a_program_wrote(chat, prompt, text):
    signal = hosts.hooks("claude-code").parse(chat.payload("UserPromptSubmit", prompt=prompt))
    assert (signal.text, signal.from_user) == (text, bool(text))


def test_the_users_own_command_has_output_and_no_status(chat, read):
    user(chat, "<bash-input>git status</bash-input>")
    user(chat, "<bash-stdout>clean</bash-stdout><bash-stderr></bash-stderr>")
    assert read() == [("command", "clean", {"command": "git status", "ok": True, "exit": None, "user_ran": True})]


def test_an_older_first_prompt_carries_its_plan(chat, read):
    trailer = "If you need specific details from before exiting plan mode, read the full transcript at: /a/b-1.jsonl"
    user(chat, f"Implement the following plan:\n\n1. Split it\n\n{trailer}\n\nUser feedback on this plan: go slowly")
    adopted, *rest = read()
    assert (adopted[0], adopted[2]["session"]) == ("adopted", "b-1")
    assert rest == [("approved_plan", "1. Split it", {}), ("user", "go slowly", {"via": "approval"})]


@pytest.mark.parametrize("detail", [None, {"answers": {"Which?": "Gas", "Why?": 'it is "hotter"'}}])
def test_an_answer_comes_with_its_options_description(chat, read, detail):
    questions = [{"question": "Which?", "options": [{"label": "Gas", "description": "Cone 10"}]}, {"question": "Why?"}]
    output = 'User has answered your questions: "Which?"="Gas", "Why?"="it is "hotter"". You can now continue.'
    chat.tool("AskUserQuestion", {"questions": questions}, output, detail=detail)
    assert read() == [
        ("answer", "Gas", {"question": "Which?", "typed": False, "detail": "Cone 10"}),
        ("answer", 'it is "hotter"', {"question": "Why?", "typed": True}),
    ]


def test_a_rewind_is_found_at_any_depth_and_a_repeated_history_is_none(chat, read, memory):
    root = parent = agent(chat, "Ready.", "end_turn")
    prompts = []
    for number in range(60):
        prompts.append(user(chat, f"step {number}", parentUuid=parent))
        parent = agent(chat, "Done.", "end_turn", parentUuid=prompts[-1])
    user(chat, "a notice", parentUuid=root, isMeta=True)
    user(chat, "start over", parentUuid=root)
    chat.path.write_bytes(chat.path.read_bytes() * 2)
    user(chat, "after a record that is gone", parentUuid=str(uuid.uuid4()), timestamp=stamp())
    assert read("rewound") == [("rewound", "", {"record": prompts[0]})]
    assert len(str(memory.workspace.journal.transcripts.cursor(str(chat.path)))) < 700
