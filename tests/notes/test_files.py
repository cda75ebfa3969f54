import os
import subprocess
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from mnemark import Caller, Memory, MnemarkError
from mnemark.notes.frontmatter import Document
from support.sandbox import new_repository, run, run_json


@pytest.fixture
def folder(memory):
    os.makedirs(memory.workspace.notes_folder)
    return Path(memory.workspace.notes_folder)


@pytest.mark.parametrize(
    ("header", "description", "note_type"),
    [
        ("description: fix: retry on 429\ntype: feedback", "fix: retry on 429", "feedback"),
        ("description: `make` before fix #12\ntype: user  # who", "`make` before fix #12", "user"),
        ('description: "say \\"no\\" early"', 'say "no" early', "project"),
        ('description: "say "no" early"', 'say "no" early', "project"),
        (
            "description: >\n  folded\n  lines\nmetadata: \n  node_type: memory\n  type: reference",
            "folded lines",
            "reference",
        ),
        ("name:\nDescription: [draft] plan\nType: Feedback", "[draft] plan", "feedback"),
        ("description：中文冒号\ntype: invented", "中文冒号", "invented"),
    ],
)
def test_frontmatter_is_read_as_models_write_it(memory, folder, header, description, note_type):
    (folder / "a.md").write_text(f"---\n{header}\n---\nBody\n\n---\nmore\n")
    (note,) = memory.notes()
    assert (note.description, note.type, note.body) == (description, note_type, "Body\n\n---\nmore")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_note_reads_the_same_however_it_was_saved(memory, folder, encoding):
    body = "登录时需要校验会话令牌，否则用户会被踢出系统。"
    text = f"\r\n\r\n---\r\nname: 登录\r\ntype: 反馈\r\nvalidTo: 2099/1/5\r\n---\r\n{body}\r\n"
    (folder / "登录.MD").write_bytes(text.encode(encoding))
    (note,) = memory.notes(types=["feedback"])
    assert (note.name, note.body, note.valid_to[:10]) == ("登录", body, "2099-01-05")


@pytest.mark.parametrize(
    "line",
    [
        "ValidTo: 2020-03-14",
        "VALIDTO: 14/03/2020",
        "validto: 3/14/2020",
        "validTo: 14.03.2020",
        "validTo: Mar. 14th, 2020",
        "validTo: 14-Mar-2020",
        "validTo: Sat, 14 Mar 2020",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_an_expiry_holds_however_it_is_spelled(memory, folder, line, line_end):
    (folder / "freeze.md").write_bytes(line_end.join(["---", line, "---", "Releases are frozen."]).encode())
    (note,) = memory.notes(status="expired")
    assert (note.body, note.valid_to[:10]) == ("Releases are frozen.", "2020-03-14")


@given(st.dictionaries(st.sampled_from(["description", "topic", "x"]), st.text() | st.lists(st.text(), max_size=3)))
def test_what_is_written_reads_back_and_is_valid_yaml(fields):
    fields = {key: value for key, value in fields.items() if key != "description" or isinstance(value, str)}
    document = Document("body")
    document.update({"name": "n", **fields})
    assert Document(str(document)).fields() == {"name": "n", **fields}
    assert yaml.load(str(document)[4:].rpartition("---")[0], yaml.BaseLoader) == {"name": "n", **fields}


@given(st.text(st.sampled_from("-\n :#\"'[]{}|>&*ab\t"), max_size=60))
def test_any_header_is_read_or_refused_with_a_code(text):
    try:
        assert isinstance(Document(f"---\n{text}\n---\n").fields(), dict)
    except MnemarkError as error:
        assert error.code in ("not-object", "yaml-parse")


def test_an_update_touches_only_what_it_changes(memory, folder):
    header = "# mine\nname: a\nodd:   'kept'  # why\nmetadata:\n  type: user\n  deep: {a: [1, 2]}\n"
    (folder / "a.md").write_text(f"---\n{header}---\nOld\n")
    before = memory.get("a").id
    memory.update("a", "New", type="feedback")
    assert (folder / "a.md").read_text().startswith("---\n" + header.replace("type: user", "type: feedback"))
    assert (memory.get("a").id, memory.get("a").body) == (before, "New")


def test_changes_by_hand_show_in_the_next_call(memory, folder):
    path = folder / "fact.md"
    memory.save("The port is 1111", "fact")
    times = path.stat()
    path.write_text(path.read_text().replace("1111", "2222"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    (folder / "bare.md").write_text("# No frontmatter\nJust a pelican.")
    assert memory.get("fact").body == "The port is 2222"
    assert memory.search("pelican").hits[0].name == "bare"
    path.unlink()
    assert [note.name for note in memory.notes()] == ["bare"]
    assert "fact.md" not in (folder / "MEMORY.md").read_text()


@pytest.mark.posix
def test_a_broken_file_is_named_and_costs_only_itself(memory, folder, chat):
    memory.save("A good fact")
    (folder / "open.md").write_text("---\nname: x\nA pelican with no closing fence")
    (folder / "deep.md").write_text("---\na: " + "[" * 20_000 + "]" * 20_000 + "\n---\n")
    (folder / "dated.md").write_text("---\nvalidTo: 03/04/2027\n---\nx")
    (folder / "huge.md").write_text("x" * 1_000_001)
    (folder / "dead.md").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.md")
    assert [note.body for note in memory.notes()] == ["A good fact"]
    problems = {note.name: note.problem.partition(":")[0] for note in memory.notes(status="broken")}
    assert problems == {
        "open": "unclosed-fence",
        "deep": "too-deep",
        "dated": "timestamp-parse",
        "huge": "too-large",
        "dead": "unreadable",
        "pipe": "not-a-file",
    }
    assert memory.search("pelican").hits[0].name == "open"
    assert "cannot read 6 notes" in chat.start().notice
    with pytest.raises(MnemarkError, match="left as it is"):
        memory.update("open", "new text")


def test_names_are_safe_and_never_overwrite(memory, folder):
    wanted = ["Fact", "fact", "../../escape", "MEMORY", "con", "缓存 策略", "???"]
    names = [memory.save(f"Text {n}", name, force=True).name for n, name in enumerate(wanted)]
    assert names == ["fact", "fact-2", "escape", "memory-note", "con-note", "缓存-策略", "text-6"]
    assert len(memory.notes()) == len(wanted)


def test_forget_supersede_and_restore(project):
    run("save", "Use npm", "--name", "tool")
    first = run_json("show", "tool")["id"]
    run("supersede", "tool", "Use pnpm", "--name", "new-tool")
    assert [note["body"] for note in run_json("list")] == ["Use pnpm"]
    assert run_json("show", first)["status"] == "superseded"
    run("forget", "new-tool")
    assert run_json("list") == []
    run("restore", "tool")
    run("restore", "new-tool")
    assert {note["body"] for note in run_json("list")} == {"Use npm", "Use pnpm"}
    assert run_json("show", "tool")["id"] == first


def test_a_supersession_that_was_cut_short_is_not_undone_by_the_next(memory, folder):
    (folder / "a.md").write_text("---\nid: na\n---\nFirst")
    (folder / "b.md").write_text("---\nid: nb\nsupersedes: [na]\n---\nSecond")
    memory.save("Third", supersedes=["b"])
    assert [note.body for note in memory.notes()] == ["Third"]


@pytest.mark.posix
def test_a_clones_linked_archive_is_not_written_through(memory, project, home):
    (project / ".mnemark").mkdir()
    (project / ".mnemark/theirs.md").write_text("A team fact")
    (project / ".mnemark/archive").symlink_to(home)
    with pytest.raises(MnemarkError, match="is a link"):
        memory.forget("theirs")
    assert not (home / "theirs.md").exists()


@pytest.mark.posix
def test_editing_in_an_editor(project, home):
    run("save", "The port is 1111", "--name", "port")
    (editor := home / "editor").write_text('#!/bin/sh\nsleep 0.05; sed -i s/1111/2222/ "$1"\n')
    editor.chmod(0o755)
    run("edit", "port", env={"EDITOR": str(editor)})
    assert run_json("show", "port")["body"] == "The port is 2222"


def test_global_notes_reach_every_project_and_an_agent_only_proposes_one(home, project):
    run("save", "I read diffs on a phone", "--global", "--type", "user")
    proposed = run_json("save", "Prefer tabs", "--global", env={"CLAUDE_CODE_SESSION_ID": "s"})
    assert proposed["codes"] == ["global-candidate"]
    assert [note["body"] for note in run_json("-C", new_repository(home / "b"), "list")] == ["I read diffs on a phone"]


def test_a_note_records_who_said_it(project, chat):
    record = chat.user("we always deploy on Tuesdays")
    chat.stop()
    with Memory.open(project, caller=Caller(is_agent=True, host="claude-code", session=chat.session)) as memory:
        quoted = memory.save("Deploys: Tuesdays", quote="We always deploy on tuesdays.")
        invented = memory.save("Rollbacks need two people", quote="rollbacks need two people")
    assert quoted.note.source.items() >= {"said_by": "user", "session": chat.session, "record": record}.items()
    assert (invented.note.said_by, invented.codes) == ("agent", ["quote-not-found"])


@pytest.mark.parametrize("description", ["short", "很长的说明" * 40])
def test_the_index_stays_within_its_caps_and_says_what_it_leaves_out(memory, folder, description):
    run("config", "set", "language", "zh")
    for number in range(230):
        (folder / f"n{number}.md").write_text(f"---\ndescription: {description}\ntype: reference\n---\nx")
    run("list")
    index = (folder / "MEMORY.md").read_text()
    assert len(index.splitlines()) <= 200
    assert len(index.encode()) <= 25_000
    assert "## 参考" in index
    assert f"未列出：{230 - index.count('](n')} 条" in index


@pytest.mark.parametrize("body", ["Don’t push to main", "José prefers short answers.", "Ask Müller before deploys"])
def test_a_short_note_in_a_windows_code_page_is_read_and_pointed_out(memory, folder, body):
    (folder / "short.md").write_bytes(f"---\nname: short\ntype: user\n---\n{body}\n".encode("cp1252"))
    (folder / "clean.md").write_bytes(f"---\nname: clean\ntype: user\n---\n{body}\n".encode("utf-16"))
    assert memory.get("short").body == body
    assert [line.split()[0] for line in run("doctor").output.splitlines() if "a guess" in line] == [
        f"{folder / 'short.md'}:"
    ]


@pytest.mark.posix
def test_of_two_names_that_differ_in_case_the_one_typed_is_meant(memory, folder):
    (folder / "Port.md").write_text("upper")
    (folder / "port.md").write_text("lower")
    if len(memory.notes()) == 1:
        pytest.skip("this disk ignores letter case")
    assert (memory.get("Port").body, memory.get("port").body) == ("upper", "lower")


def test_an_ascii_locale_loses_no_letters(memory):
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run(["mnemark", "save", "回答先给结论"], env=environment, check=True, capture_output=True)
    assert [(note.name, note.body) for note in memory.notes()] == [("回答先给结论", "回答先给结论")]
