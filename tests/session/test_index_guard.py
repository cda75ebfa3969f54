import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark.hosts.hook_event import HookEvent, Moment
from mnemark.session.edit_preview import predict
from mnemark.session.index_guard import check_edit
from support.sandbox import hook, run


def lines(count, end="\n"):
    return "".join(f"- [Note {n}](note-{n}.md) — hook{end}" for n in range(count))


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def signal_for(path, tool, **arguments):
    signal = HookEvent("claude-code", Moment.BEFORE_TOOL, "s", os.getcwd())
    signal.tool, signal.paths, signal.arguments = tool, [str(path)], arguments
    return signal


@pytest.fixture
def index(project):
    return written(project / ".engramory-memory/MEMORY.md", lines(200))


@pytest.fixture
def verdict(memory):
    def judge(path, tool, **arguments):
        reply = check_edit(memory.workspace, signal_for(path, tool, **arguments))
        return "deny" if reply.refusal else "warn" if reply.context else "quiet"

    return judge


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (lines(10), lines(150), "quiet"),
        (lines(10), lines(151), "warn"),
        (lines(10), lines(200), "warn"),
        (lines(200), lines(201), "deny"),
        (lines(200), lines(200) + "no line end", "deny"),
        (lines(180), lines(170), "quiet"),
        (lines(300), lines(250), "warn"),
        (lines(300), lines(300).replace("hook", "longer hook"), "warn"),
        ("x" * 30_000, "x\n" * 100 + "x" * 29_000, "warn"),
        ("x" * 30_000, "x" * 30_001, "deny"),
        ("", "x" * 25_600, "warn"),
        ("", "字" * 8_534, "deny"),
    ],
    ids=range(12),
)
def test_a_write_is_denied_only_if_one_measure_both_grows_and_passes_its_cap(index, verdict, before, after, expected):
    assert verdict(written(index, before), "Write", content=after) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_edit_across_lines_is_predicted_however_the_file_was_saved(index, verdict, encoding, end):
    written(index, lines(200, end).encode(encoding))
    assert verdict(index, "Edit", old_string=lines(2), new_string=lines(3)) == "deny"
    assert verdict(index, "Edit", old_string=lines(2), new_string=lines(1)) == "quiet"


@pytest.mark.parametrize("ignored", [{"content": ""}, {"edits": []}, {"edits": None}])
def test_an_argument_of_another_tool_does_not_get_an_edit_past(index, verdict, ignored):
    assert verdict(index, "Edit", old_string=lines(2), new_string=lines(3), **ignored) == "deny"


def test_opencodes_own_arguments_count_and_not_their_namesakes(project, index):
    arguments = {
        "filePath": str(index),
        "oldString": lines(2),
        "newString": lines(3),
        "new_string": "",
        "file_path": "a",
    }
    payload = {"hook_event_name": "PreToolUse", "cwd": str(project), "tool_name": "edit", "tool_input": arguments}
    assert "Edit refused" in hook(payload, "opencode").json["refusal"]


def test_edits_apply_in_order(index, verdict):
    grow = {"old_string": "Note 7]", "new_string": "Note 7]\nmarker"}
    shrink = {"old_string": "\nmarker", "new_string": ""}
    assert verdict(index, "MultiEdit", edits=[grow]) == "deny"
    assert verdict(index, "MultiEdit", edits=[grow, shrink]) == "quiet"


def test_a_straight_quote_matches_a_curly_one(index, verdict):
    written(index, lines(199) + "- the user’s rule\n")
    assert verdict(index, "Edit", old_string="user's rule", new_string="user's\nrule") == "deny"


@pytest.mark.parametrize(
    "arguments",
    [
        {"old_string": "absent", "new_string": lines(5)},
        {"old_string": "hook", "new_string": lines(5)},
        {"old_string": "", "new_string": lines(300)},
        {"old_string": 5},
        {"edits": [None]},
        {"edits": "text"},
    ],
    ids=range(6),
)
def test_an_edit_that_the_host_will_reject_is_left_to_the_host(index, verdict, arguments):
    assert verdict(index, "Edit", **arguments) == "quiet"


def test_a_huge_replace_all_is_worked_out_and_not_built(index):
    written(index, "a" * 20_000)
    signal = signal_for(index, "Edit", old_string="a", new_string="b\n" * 500_000, replace_all=True)
    assert predict(signal, str(index))[1].bytes == 20_000_000_000


@given(st.text("ab字\n", min_size=1), st.text("ab\n", min_size=1, max_size=2), st.text("a字\n"), st.booleans())
def test_the_prediction_is_what_the_edit_makes(index, text, old, new, is_crlf):
    def saved(content):
        return content.replace("\n", "\r\n" if is_crlf else "\n").encode()

    text = "# 记忆索引\n" + text + old
    written(index, saved(text))
    _, after = predict(signal_for(index, "Edit", old_string=old, new_string=new, replace_all=True), str(index))
    result = saved(text.replace(old, new))
    assert (after.lines, after.bytes) == (len(result.splitlines()), len(result))


@pytest.mark.parametrize(
    ("sections", "expected"),
    [
        ("*** Update File: {index}\n@@\n context\n+- one more\n", "deny"),
        ("*** Update File: {index}\n@@\n-- [Note 0](note-0.md) — hook\n+- short\n", "quiet"),
        ("*** Update File: {index}\n@@\n-- gone\n*** Add File: other.md\n" + "+x\n" * 300, "quiet"),
        ("*** Delete File: {index}\n*** Add File: {index}\n" + "+x\n" * 201, "deny"),
        ("*** Delete File: {index}\n", "quiet"),
        ("*** Update File: long.md\n*** Move to: {index}\n@@\n+x\n", "deny"),
        ("*** Update File: {index}\n*** Move to: old.md\n@@\n+x\n", "quiet"),
    ],
    ids=range(7),
)
def test_patches(project, index, verdict, sections, expected):
    written(project / "long.md", lines(250))
    relative = ".engramory-memory/MEMORY.md"
    patch = f"*** Begin Patch\n{sections.format(index=relative)}*** End Patch\n"
    assert verdict(relative, "apply_patch", command=patch) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (".claude/projects/-any-project/memory/MEMORY.md", "deny"),
        (".dsh/.engramory-memory/memory.md", "deny"),
        ("work/shop/.claude/agent-memory/reviewer/MEMORY.md", "deny"),
        ("work/shop/MEMORY.md", "quiet"),
        ("work/shop/docs/memory/MEMORY.md", "quiet"),
        (".codex/memories/MEMORY.md", "quiet"),
        ("work/shop/.engramory-memory/archive/MEMORY.md", "quiet"),
        ("work/shop/.engramory-memory/note.md", "quiet"),
    ],
)
def test_only_an_agents_own_index_is_guarded(home, verdict, path, expected):
    assert verdict(home / path, "Write", content=lines(201)) == expected


@pytest.mark.posix
def test_an_index_is_recognised_at_either_end_of_a_link(home, project, index, verdict):
    real = written(home / "vault/index.md", lines(200))
    index.unlink()
    index.symlink_to(real)
    (project / "alias.md").symlink_to(index)
    assert {verdict(path, "Write", content=lines(201)) for path in (index, real, project / "alias.md")} == {"deny"}


@pytest.mark.posix
def test_a_pipe_is_never_opened(index, verdict):
    index.unlink()
    os.mkfifo(index)
    assert verdict(index, "Write", content=lines(201)) == "quiet"


def test_engramorys_variables_hold(project, index, verdict, monkeypatch):
    monkeypatch.setenv("ENGRAMORY_HARD", "300")
    monkeypatch.setenv("ENGRAMORY_HARD_BYTES", "lots")
    monkeypatch.setenv("ENGRAMORY_INDEX_PATH", str(project / "pinned.md"))
    assert verdict(index, "Write", content=lines(300)) == "warn"
    assert verdict(project / "pinned.md", "Write", content=lines(301)) == "deny"


def test_the_hook_denies_and_warns_but_never_approves(project, index, chat):
    def write(path, count):
        arguments = {"file_path": str(path), "content": lines(count)}
        return chat.hook("PreToolUse", tool_name="Write", tool_input=arguments).json.get("hookSpecificOutput", {})

    denied = write(index, 201)
    assert denied["permissionDecision"] == "deny"
    assert "201 of 200 lines" in denied["permissionDecisionReason"]
    written(index, "")
    assert set(write(index, 160)) == {"hookEventName", "additionalContext"}
    run("config", "set", "upkeep.guard_paths", project / "notes/index.txt")
    assert write(project / "notes/index.txt", 201)["permissionDecision"] == "deny"
    run("config", "set", "upkeep.guard", "false")
    assert write(index, 201) == {}


def test_the_hook_denies_a_codex_patch(project, index):
    patch = "*** Begin Patch\n*** Update File: .engramory-memory/MEMORY.md\n@@\n+- more\n*** End Patch"
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project), "tool_name": "apply_patch"}
    answer = hook(payload | {"tool_input": {"command": patch}}, "codex").json
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
